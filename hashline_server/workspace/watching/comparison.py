"""What has changed between two surveys. Each change is kept, with both its states, or else named with the reason.

the path was                  its bytes come from
held by the earlier survey    that survey
any other file                that survey's commit, if a checkout can have given a file of that size
"""

import asyncio
import os
import stat
from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import NamedTuple

from hashline_server.core.history.unstored import UnstoredChange
from hashline_server.protocol.uris import UNDECODABLE
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.tree import Stat, StatDifference
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES
from hashline_server.workspace.chronicle.states import Absent, Regular, State, Unknown
from hashline_server.workspace.chronicle.survey import MAX_TOTAL_BYTES, TOO_MANY, Reader, Survey, is_a_cache
from hashline_server.workspace.watching.describing import Describer
from hashline_server.workspace.watching.unentered import folders_with_losses

MAX_CHANGED_FILES = 5000
MAX_NEW_FILES = 500
MAX_FILES_OF_A_MOVE = 500  # git has the rest.


class PathChange(NamedTuple):
    """Holds one path's states before a command and after it.

    `loses` says that the path has gone or shrunk, so that another file may be all that is left of it.
    """

    path: str
    before: State
    after: State
    time: float
    loses: bool
    is_newly_ignored: bool = False
    unstored: Sequence[UnstoredChange] = ()

    @property
    def not_kept(self) -> str:
        """Gives the reason why the change cannot be kept, or nothing if it can."""
        return next((side.reason for side in (self.before, self.after) if isinstance(side, Unknown)), "")


class Comparison:
    """Compares two surveys of a repository. `guard` has the rules of now, and `git` reads the earlier one's objects."""

    def __init__(
        self, disk: Disk, guard: Guard, git: Git | None, earlier: Survey, latest: Survey, followed: Container[str]
    ) -> None:
        self._guard, self._git, self._earlier, self._latest = guard, git, earlier, latest
        self._reader, self._reader_by_old_rules = Reader(disk, guard), Reader(disk, earlier.guard)
        self._followed = {top for top in earlier.tree.nested if top in followed}
        self.left_out: Counter[str] = Counter()  # How many changes are not even named, by the reason.

    async def changes(self, differences: list[StatDifference], describer: Describer) -> list[PathChange]:
        """Turns differences of status into changes. A file that has only been touched gives none."""
        chosen, surplus = await asyncio.to_thread(self._within_limits, differences)
        committed = await self._as_committed([each for each in chosen if self._was_committed(each)])
        committed_secrets = await self._committed_secrets(chosen)

        def compared() -> list[PathChange]:
            found = []
            for each in chosen:
                if change := self._change_of(each, committed.get(each.path)):
                    is_committed = isinstance(committed.get(each.path), Regular) or each.path in committed_secrets
                    unstored = describer.changes_for(each, change.not_kept, is_committed) if change.not_kept else ()
                    found.append(change._replace(unstored=unstored))
            # One of the surplus is named, so that an entry tells of them, and of a loss among them.
            for each in sorted(surplus, key=_loses)[-1:]:
                found.append(PathChange(each.path, TOO_MANY, TOO_MANY, self._time_of(each), _loses(each)))
                self.left_out[states.TOO_MANY] += len(surplus) - 1
            return self._with_unentered_losses(found)

        return await asyncio.to_thread(compared)

    def _with_unentered_losses(self, changes: list[PathChange]) -> list[PathChange]:
        """Marks each unentered folder that has lost a name. One whose own status shows nothing gets a change too."""
        losing, ignored = folders_with_losses(self._earlier, self._latest), Unknown(states.IGNORED)
        unnamed = sorted(losing.difference(change.path for change in changes))
        marked = [change._replace(loses=True) if change.path in losing else change for change in changes]
        return marked + [PathChange(path, ignored, ignored, self._latest.taken_at, loses=True) for path in unnamed]

    def _within_limits(self, differences: list[StatDifference]) -> tuple[list[StatDifference], list[StatDifference]]:
        """Divides the differences that matter into those to look at and the surplus, which is only counted."""
        earlier, latest = self._earlier, self._latest
        unmoved = earlier.fresh.difference(each.path for each in differences)
        groups: dict[str, list[StatDifference]] = {"new": [], "committed": [], "other": []}
        for each in filter(self._matters, differences):
            groups["new" if not each.before else "committed" if self._was_committed(each) else "other"].append(each)
        groups["other"].sort(key=lambda each: not isinstance(earlier.held.get(each.path), Regular))
        groups["new"].sort(key=lambda each: each.path.count("/"))
        most_committed = MAX_CHANGED_FILES if earlier.commit == latest.commit else MAX_FILES_OF_A_MOVE
        limits = {"new": MAX_NEW_FILES, "committed": most_committed, "other": MAX_CHANGED_FILES}
        chosen = [each for name, group in groups.items() for each in group[: limits[name]]]
        surplus = [each for name, group in groups.items() for each in group[limits[name] :]]
        for path in filter(self._has_other_bytes, sorted(unmoved)):
            chosen.append(StatDifference(path, earlier.tree.status(path), latest.tree.status(path)))
        return chosen, surplus

    def _has_other_bytes(self, path: str) -> bool:
        """Tells whether a file's bytes differ between the surveys. A young file can change and keep its status."""
        before, after = self._earlier.held.get(path), self._latest.held.get(path)
        return isinstance(before, Regular) and isinstance(after, Regular) and before != after

    def _matters(self, difference: StatDifference) -> bool:
        """Tells whether a difference is a change to record.

        A folder's status changes with the names in it. That counts only if nothing else follows those names.
        """
        path, before, after, _ = difference
        is_folder_now, was_no_folder = (
            after is not None and after.is_folder,
            before is not None and not before.is_folder,
        )
        if not is_folder_now or was_no_folder:
            return True
        trees = self._earlier.tree, self._latest.tree
        are_names_followed = path in self._followed or all(path in tree.listings for tree in trees)
        if before and after and are_names_followed:
            return before.mode != after.mode
        if before and all(path in tree.nested for tree in trees):
            return False
        return path in self._latest.tree.listings or not is_a_cache(path)

    def _was_committed(self, difference: StatDifference) -> bool:
        """Tells whether the earlier survey left the path's bytes to its commit."""
        return self._earlier.state_of(difference.path, difference.before) is None

    async def _as_committed(self, differences: list[StatDifference]) -> dict[str, State]:
        """Reads these files from the earlier survey's commit. A file that git cannot give is left out."""
        found: dict[str, State] = {}
        room, wanted = MAX_TOTAL_BYTES, dict[str, Stat]()
        for path, status, _, _ in differences:
            assert status
            if status.size > min(room, MAX_KEPT_BYTES):
                found[path] = Unknown(states.TOO_LARGE) if status.size > MAX_KEPT_BYTES else TOO_MANY
            else:
                room, wanted[path] = room - status.size, status
        if wanted and self._git and self._earlier.commit:
            with suppress(*GIT_ERRORS):
                for path, blob in (await self._git.texts_in(self._earlier.commit, list(wanted))).items():
                    if (raw := as_checked_out(blob, wanted[path].size)) is not None:
                        found[path] = Regular(raw, stat.S_IMODE(wanted[path].mode))
        return found

    async def _committed_secrets(self, differences: list[StatDifference]) -> set[str]:
        """Gives the secrets that were exactly as the commit has them, going by a sample that is the whole file."""
        samples = self._earlier.secrets
        sampled = [each for each in differences if each.before and each.before.is_file and each.path in samples]
        texts = await self._as_committed(sampled)
        return {path for path, text in texts.items() if isinstance(text, Regular) and text.raw == samples[path]}

    def _change_of(self, difference: StatDifference, committed: State | None) -> PathChange | None:
        """Gives a path's change, or None if it has none. `committed` is its old state, if that came from git."""
        path, was, now, was_listed = difference
        known = self._earlier.state_of(path, was, self._followed) if was_listed else None
        before = known or committed or Unknown(states.UNKNOWN_BEFORE)
        after = self._latest.state_of(path, now, self._followed)
        if after is None or after == TOO_MANY:
            after = self._reader.read(path)
        if before == after and not isinstance(before, Unknown):
            return None
        is_folder = any(status and status.is_folder for status in (was, now))
        if reason := self._why_private_before(path, before, is_folder) or self._why_barred(path, before):
            before, after = (side if isinstance(side, Absent) else Unknown(reason) for side in (before, after))
        elif not isinstance(after, Absent) and self._guard.is_ignored(path, is_folder):
            # What it was before the command ignored it can still come back.
            is_file = isinstance(before, Regular) and now is not None and now.is_file
            after = self._reader_by_old_rules.read(path) if is_file else Unknown(states.IGNORED)
            return PathChange(path, before, after, self._time_of(difference), _loses(difference), is_newly_ignored=True)
        return PathChange(path, before, after, self._time_of(difference), _loses(difference))

    def _why_private_before(self, path: str, before: State, is_folder: bool) -> str:
        """Gives the reason why the rules from before the command forbid storing a path, or nothing."""
        guard = self._earlier.guard
        if guard.secret_rule(path):
            return states.PROTECTED
        return states.IGNORED if not isinstance(before, Absent) and guard.is_ignored(path, is_folder) else ""

    def _why_barred(self, path: str, before: State) -> str:
        """Gives the reason why a path may not be stored or written by the rules of now, or nothing."""
        if UNDECODABLE.search(path):
            return states.ODD_NAME
        is_key = isinstance(before, Regular) and self._guard.is_key(path, before.raw)
        is_protected = is_key or self._guard.secret_rule(path) or self._guard.is_control(path)
        return states.PROTECTED if is_protected and os.path.basename(path) != ".git" else ""

    def _time_of(self, difference: StatDifference) -> float:
        now = self._latest.taken_at
        return min(difference.after.changed_at_ns / 1e9, now) if difference.after else now


def _loses(difference: StatDifference) -> bool:
    """Tells whether a path has gone, has become another kind of thing, or has shrunk."""
    _, before, after, _ = difference
    if not before or not after:
        return before is not None
    return stat.S_IFMT(before.mode) != stat.S_IFMT(after.mode) or (before.is_file and after.size < before.size)


def as_checked_out(blob: bytes, size: int) -> bytes | None:
    """Gives the file of this size that a checkout makes of a blob, or None if that cannot be told.

    With no filter, git changes only line endings, so the size shows which they were, unless they were mixed.
    """
    if len(blob) == size:
        return blob
    return blob.replace(b"\n", b"\r\n") if len(blob) + blob.count(b"\n") == size and b"\r\n" not in blob else None
