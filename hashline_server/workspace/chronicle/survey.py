"""A repository at one moment: the status of every path, and the bytes that git could not give back later.

The disk says what is there. git is asked only which files a commit has byte for byte, and a file stays among those
until its status changes. So while HEAD stays, a new survey is one walk of the tree, and reads only what has changed.
"""

import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.system.files import path_info
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.glimpses import Glimpse
from hashline_server.system.files.repositories import VERSION_CONTROL_FOLDERS, Repositories
from hashline_server.system.files.tree import MAX_NAMES, Stat, StatDifference, Tree
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.secret_lines import sample_of
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES
from hashline_server.workspace.chronicle.states import Absent, Folder, Link, Regular, State, Unknown

MAX_KEPT_FILES = 5000
MAX_TOTAL_BYTES = 64 * 2**20
MAX_IDLE_BYTES = 2**20
MAX_IDLE_SECONDS = 900
MAX_NAMES_IF_IGNORED = 200
MAX_IGNORED_FOLDERS = 100
CACHES = ("node_modules", "__pycache__", *VERSION_CONTROL_FOLDERS)
SIGNS_OF_A_CACHE = ("CACHEDIR.TAG", "pyvenv.cfg")

TOO_MANY = Unknown(states.TOO_MANY)


class GitBaseline(NamedTuple):
    """Holds what git said of a worktree. `commit` has the bytes of each tracked file that is not `uncommitted`."""

    commit: str | None
    uncommitted: list[str]  # The most precious first.
    ignored: list[str]


class FolderLimits:
    """Says how large a folder may be and still be entered. Of what git ignores, only a little is looked at."""

    def __init__(self, top: str, tracked_folders: set[str]) -> None:
        self._tracked_folders = tracked_folders
        self._repositories = Repositories()
        self._limits = {top: MAX_NAMES}
        self.ignored: set[str] = set()  # Those that may be entered.
        self.surplus: set[str] = set()  # The ignored ones that came too late for that.

    def __call__(self, folder: str) -> int:
        if folder not in self._limits:
            self._limits[folder] = self._limit_of(folder)
        return self._limits[folder]

    def _limit_of(self, folder: str) -> int:
        if folder in self._tracked_folders:
            return MAX_NAMES
        if os.path.basename(folder) in VERSION_CONTROL_FOLDERS:
            return 0
        if not self._repositories.is_ignored(folder, is_folder=True):
            return MAX_NAMES
        if is_a_cache(folder):
            return 0
        if len(self.ignored) >= MAX_IGNORED_FOLDERS:
            self.surplus.add(folder)
            return 0
        self.ignored.add(folder)
        return MAX_NAMES_IF_IGNORED


def is_a_cache(folder: str) -> bool:
    """Tells whether a folder is one that is never worth entering, such as `node_modules` or a virtual environment."""
    return os.path.basename(folder) in CACHES or any(path_info.exists(f"{folder}/{sign}") for sign in SIGNS_OF_A_CACHE)


@dataclass
class Survey:
    """Holds a repository at one moment.

    `guard` has the rules as they were then. `held` has each file whose bytes `commit` may lack.
    """

    tree: Tree
    limits: FolderLimits
    guard: Guard
    rules: Mapping[str, bytes]  # Its files of patterns.
    git_folder: str
    head_moved_at: float
    git_pointer: bytes | None  # The text of its `.git`, if that is a file which says where the git folder is.
    commit: str | None = None
    order: int = 0  # An id that comes before those of all changes that are found after it.
    held: dict[str, Regular | Unknown] = field(default_factory=dict)
    secrets: dict[str, bytes] = field(default_factory=dict)  # A sample of each. These never leave the memory.
    fresh: set[str] = field(default_factory=set)  # Files that could change again and keep their status.
    glimpses: dict[str, Glimpse] = field(default_factory=dict)  # Of ignored folders that were not entered.

    @property
    def taken_at(self) -> float:
        return self.tree.listed_at_ns / 1e9

    @property
    def is_worth_keeping(self) -> bool:
        """Tells whether an idle daemon should keep this survey. A first one costs twice as much as a later one."""
        held_bytes = sum(len(state.raw) for state in self.held.values() if isinstance(state, Regular))
        return held_bytes <= MAX_IDLE_BYTES and time.time() - self.taken_at < MAX_IDLE_SECONDS

    def has_rules_of(self, other: "Survey") -> bool:
        return self.rules == other.rules and self.guard.pinned_once_ignored == other.guard.pinned_once_ignored

    def state_of(self, path: str, status: Stat | None, followed: Container[str] = ()) -> State | None:
        """Gives what a path with this status was, or None for a file whose bytes are in `commit`.

        A repository among the `followed` ones has a survey of its own, and so counts as a plain folder here.
        """
        if status is None:
            return Absent()
        if os.path.basename(path) in VERSION_CONTROL_FOLDERS:
            return Unknown(states.REPOSITORY)
        if status.is_file:
            return self.held.get(path)
        if stat.S_ISLNK(status.mode):
            return Link(self.tree.target_of(path))
        if not status.is_folder:
            return Unknown(states.SPECIAL)
        if path in self.tree.listings or path in followed:
            return Folder(stat.S_IMODE(status.mode))
        if path in self.tree.nested:
            return Unknown(states.REPOSITORY)
        return Unknown(states.IGNORED if self.limits(path) < MAX_NAMES else states.UNREADABLE)

    def hold_all(
        self,
        disk: Disk,
        base: GitBaseline,
        asked_at_ns: int,
        earlier: "Survey | None",
        differences: list[StatDifference],
    ) -> None:
        """Reads into `held` every file that git could not give back, and marks the ignored and the secret ones.

        `asked_at_ns` is when git was asked. Bytes that the `earlier` survey holds are reused if the file is unchanged.
        """
        listings, small_and_ignored = self.tree.listings, self.limits.ignored & self.tree.listings.keys()
        known = earlier.still_held(differences) if earlier else {}
        reader = Reader(disk, self.guard, known=known)
        uncommitted = [path for path in base.uncommitted if path.rpartition("/")[0] in listings]
        if not base.commit:
            uncommitted = lonely_first(path for path, _ in self.tree.files_in(listings.keys() - small_and_ignored))
        ignored = [*base.ignored, *(path for path, _ in self.tree.files_in(small_and_ignored))]
        self.commit, self.held, self.secrets = base.commit, dict.fromkeys(ignored, Unknown(states.IGNORED)), {}
        for path in filter(self.guard.secret_rule, ignored[:MAX_KEPT_FILES]):
            self._hold(path, Unknown(states.PROTECTED))
        for path in uncommitted:
            self._hold(path, reader.read(path))
        # git may have called these clean just before they changed. If there is no room for them, it is believed.
        for path in self.tree.files_fresh_at(asked_at_ns):
            if path not in self.held and (state := reader.read(path)) != TOO_MANY:
                self._hold(path, state)
        if earlier:
            self._keep_to_the_listing(self.held.keys() - known.keys(), earlier, differences)

    def hold_changed(self, disk: Disk, earlier: "Survey", differences: list[StatDifference]) -> bool:
        """Takes over what an earlier survey holds, and reads what has changed since. Tells whether there was room."""
        self.commit, self.held = earlier.commit, earlier.still_held(differences)
        self.secrets = {path: sample for path, sample in earlier.secrets.items() if path in self.held}
        files = {each.path for each in differences if each.after and not each.after.is_folder}
        files |= (earlier.fresh & earlier.held.keys()).difference(each.path for each in differences)
        reader = Reader(disk, self.guard, spent_on=self.held.values() if files else ())
        for path in files:
            self._hold(path, reader.read(path))
        self._keep_to_the_listing(files, earlier, differences)
        return all(self.held.get(path) != TOO_MANY for path in files)

    def _keep_to_the_listing(self, read: set[str], earlier: "Survey", differences: list[StatDifference]) -> None:
        """Drops the bytes of those `read` files that changed between the walk and the reading.

        The survey then agrees with its own listing, and the next survey finds that change.
        """
        for path in filter(self.tree.is_outdated_at, read.difference(each.path for each in differences)):
            if path in earlier.held:
                self.held[path] = earlier.held[path]
            elif earlier.commit == self.commit:
                del self.held[path]

    def still_held(self, differences: list[StatDifference]) -> dict[str, Regular | Unknown]:
        """Gives what this survey holds of the files that have certainly not changed since."""
        held = dict(self.held)
        for path in (*self.fresh, *(each.path for each in differences)):
            held.pop(path, None)
        return held

    def forget(self, paths: Collection[str]) -> None:
        """Drops the bytes of these files, so that a running command cannot end by storing them."""
        self.held.update(dict.fromkeys(paths, Unknown(states.FORGOTTEN)))
        self.fresh.update(paths)  # The next survey reads them again.

    def _hold(self, path: str, state: State) -> None:
        self.held[path] = state if isinstance(state, Regular | Unknown) else Unknown(states.UNREADABLE)
        if state == Unknown(states.PROTECTED):
            self.secrets[path] = sample_of(path)


class Reader:
    """Reads regular files until its allowance is spent. It reads none that the store may not have.

    `known` has files that need not be read again.
    """

    def __init__(
        self, disk: Disk, guard: Guard, spent_on: Iterable[State] = (), known: Mapping[str, State] | None = None
    ) -> None:
        self._disk, self._guard, self._known = disk, guard, known or {}
        sizes = [len(state.raw) for state in spent_on if isinstance(state, Regular)]
        self._files, self._bytes = MAX_KEPT_FILES - len(sizes), MAX_TOTAL_BYTES - sum(sizes)
        self._looks = 2 * MAX_KEPT_FILES

    def read(self, path: str) -> State:
        if self._files <= 0 or not self._looks:
            return TOO_MANY
        self._looks -= 1
        if isinstance(known := self._known.get(path), Regular) and len(known.raw) <= self._bytes:
            return self._paid_for(known)
        if self._guard.secret_rule(path):
            return Unknown(states.PROTECTED)
        if self._guard.is_ignored(path):
            return Unknown(states.IGNORED)
        try:
            return self._read(path)
        except OSError:
            return Unknown(states.UNREADABLE)

    def _read(self, path: str) -> State:
        if (status := self._disk.status(path)) is None:
            return Absent()
        if not stat.S_ISREG(status.st_mode):
            return Unknown(states.SPECIAL)
        if status.st_size > min(MAX_KEPT_BYTES, self._bytes):
            return Unknown(states.TOO_LARGE) if status.st_size > MAX_KEPT_BYTES else TOO_MANY
        if (raw := self._disk.read(path)) is None:
            return Absent()
        if self._guard.is_key(path, raw):
            return Unknown(states.PROTECTED)
        return self._paid_for(Regular(raw, stat.S_IMODE(status.st_mode)))

    def _paid_for(self, file: Regular) -> Regular:
        self._files, self._bytes = self._files - 1, self._bytes - len(file.raw)
        return file


def lonely_first(paths: Iterable[str]) -> list[str]:
    """Sorts paths so that those with the fewest others in their folder come first.

    If there are too many files to hold, a person's work is more likely there than among a build's output.
    """
    paths = sorted(paths)
    crowds = Counter(path.rpartition("/")[0] for path in paths)
    return sorted(paths, key=lambda path: crowds[path.rpartition("/")[0]])
