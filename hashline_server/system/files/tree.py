"""What `lstat` says of every name in a folder and below it, at one moment, and how two such moments differ.

A tree may have 100,000 files and is listed twice for each shell command. So a folder's statuses are packed into one
`bytes`, and are taken over from the last listing while the sum of their times of change stays the same.
"""

import os
import stat
import struct
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice, starmap
from operator import attrgetter
from typing import NamedTuple

MAX_NAMES = 1_000_000
# A file can change again within the tick of its timestamps, so until then they prove nothing.
FRESH_NS = 100_000_000
FRESH_NS_IF_WHOLE_SECONDS = 2_100_000_000
CLOCK_SLACK_SECONDS = 0.02  # Files' timestamps lag behind the clock.

ROW = struct.Struct("QQQdq")
_fields_of = attrgetter("st_mode", "st_ino", "st_size", "st_mtime", "st_ctime_ns")


class Stat(NamedTuple):
    mode: int
    inode: int
    size: int
    modified_at: float
    changed_at_ns: int

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


class Listing(NamedTuple):
    """Holds one folder's names. `rows` has the packed status of each."""

    stamp: tuple[int, int] | None  # The folder's own inode and time, once timestamps can vouch for all in it.
    names: tuple[str, ...]
    rows: bytes
    folders: tuple[str, ...]
    links: dict[str, bytes]  # Their targets.
    changed_at_ns: int  # The latest of any name's.
    sum_of_times: int

    def statuses(self) -> dict[str, Stat]:
        return dict(zip(self.names, starmap(Stat, ROW.iter_unpack(self.rows)), strict=True))


class StatDifference(NamedTuple):
    """Holds a path's status at two moments, or None where nothing had the name.

    `was_listed` is False if its folder was not entered at the earlier moment, so that nobody knows what was there.
    """

    path: str
    before: Stat | None
    after: Stat | None
    was_listed: bool = True


class Tree:
    """Lists a folder and all below it. Raises OSError if the top exists and cannot be listed.

    `most_names` gives, for a folder, how many names it may have and still be entered. A folder that has a `.git` is
    only noted in `nested`. The listings of an `earlier` tree are reused where nothing has changed.
    """

    def __init__(self, top: str, most_names: Callable[[str], int], earlier: "Tree | None" = None) -> None:
        self.top, self.listed_at_ns = top, time.time_ns()
        self.listings: dict[str, Listing] = {}
        self.nested: list[str] = []
        known, pending, room = earlier.listings if earlier else {}, [top], MAX_NAMES
        for folder in pending:
            if folder != top and os.access(f"{folder}/.git", os.F_OK, follow_symlinks=False):
                self.nested.append(folder)
                continue
            try:
                listing = _listing_of(folder, min(most_names(folder), room), known.get(folder), self.listed_at_ns)
            except OSError:
                if folder == top and os.path.isdir(top) and not os.path.islink(top):
                    raise
                continue
            if listing:
                self.listings[folder], room = listing, room - len(listing.names)
                pending += [f"{folder}/{name}" for name in listing.folders if name != ".git"]

    def status(self, path: str) -> Stat | None:
        folder, _, name = path.rpartition("/")
        if (listing := self.listings.get(folder)) is None or name not in listing.names:
            return None
        return Stat(*ROW.unpack_from(listing.rows, listing.names.index(name) * ROW.size))

    def may_have(self, path: str) -> bool:
        """Tells whether a path was listed, or lies in a folder that was not entered."""
        return self.status(path) is not None or self._hides(path.rpartition("/")[0])

    def is_outdated_at(self, path: str) -> bool:
        """Tells whether a file has changed or gone since it was listed."""
        try:
            now = Stat(*_fields_of(os.lstat(path)))
        except OSError:
            return True
        return is_fresh_at(now.changed_at_ns, self.listed_at_ns) and now != self.status(path)

    def target_of(self, link: str) -> bytes:
        folder, _, name = link.rpartition("/")
        return self.listings[folder].links[name]

    def files_in(self, folders: Collection[str]) -> Iterator[tuple[str, Stat]]:
        """Yields the regular files right in these folders, which must have been listed."""
        for folder in folders:
            for name, status in self.listings[folder].statuses().items():
                if status.is_file:
                    yield f"{folder}/{name}", status

    def files_fresh_at(self, moment_ns: int) -> list[str]:
        """Gives the files that changed so shortly before a moment that their timestamps prove nothing yet."""
        folders = [folder for folder, each in self.listings.items() if is_fresh_at(each.changed_at_ns, moment_ns)]
        return [path for path, status in self.files_in(folders) if is_fresh_at(status.changed_at_ns, moment_ns)]

    def files_sized(self, sizes: set[int]) -> Iterator[str]:
        """Yields the regular files that have one of these sizes."""

        def has_one(listing: Listing) -> bool:
            return not sizes.isdisjoint(memoryview(listing.rows).cast("Q")[2 :: len(Stat._fields)])

        folders = [folder for folder, listing in self.listings.items() if has_one(listing)]
        return (path for path, status in self.files_in(folders) if status.size in sizes)

    def differences_from(self, earlier: "Tree") -> Iterator[StatDifference]:
        """Yields the paths whose status differs from that in an earlier tree, less those that this tree hides."""
        for folder in sorted(earlier.listings.keys() | self.listings.keys()):
            old, new = earlier.listings.get(folder), self.listings.get(folder)
            if (old and new and (old.names, old.rows) == (new.names, new.rows)) or self._hides(folder):
                continue
            before, after = old.statuses() if old else {}, new.statuses() if new else {}
            was_listed = not earlier._hides(folder)
            for name in sorted(before.keys() | after.keys()):
                if was_listed and before.get(name) != after.get(name):
                    yield StatDifference(f"{folder}/{name}", before.get(name), after.get(name))
                elif not was_listed and after[name].changed_at_ns > earlier.listed_at_ns - CLOCK_SLACK_SECONDS * 1e9:
                    yield StatDifference(f"{folder}/{name}", None, after[name], was_listed=False)

    def _hides(self, folder: str) -> bool:
        """Tells whether a folder may exist, though it was not entered."""
        if folder in self.listings or not self.listings:
            return False
        above, _, name = folder.rpartition("/")
        return name in self.listings[above].folders if above in self.listings else self._hides(above)


def is_fresh_at(changed_at_ns: int, moment_ns: int) -> bool:
    """Tells whether a file could change again at this moment and still keep its timestamp."""
    margin = FRESH_NS if changed_at_ns % 1_000_000_000 else FRESH_NS_IF_WHOLE_SECONDS
    return moment_ns - changed_at_ns < margin


def _listing_of(folder: str, most_names: int, known: Listing | None, now_ns: int) -> Listing | None:
    """Lists one folder, or gives the `known` listing if that still holds. Gives None if it has too many names."""
    if not most_names:
        return None
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        own = os.fstat(descriptor)
        stamp = None if is_fresh_at(own.st_ctime_ns, now_ns) else (own.st_ino, own.st_ctime_ns)
        has_same_names = stamp is not None and known is not None and known.stamp == stamp
        if known and has_same_names and len(known.names) <= most_names and _is_unchanged(known, descriptor):
            return known
        if len(names := _names_in(descriptor, most_names + 1)) > most_names:
            return None
        names, statuses = _statuses_in(descriptor, names)
        rows = b"".join(starmap(ROW.pack, map(_fields_of, statuses)))
        others = [pair for pair in zip(names, statuses, strict=True) if not stat.S_ISREG(pair[1].st_mode)]
        folders = tuple(name for name, status in others if stat.S_ISDIR(status.st_mode))
        links = {name: _target_in(descriptor, name) for name, status in others if stat.S_ISLNK(status.st_mode)}
        times = [status.st_ctime_ns for status in statuses]
        latest = max(times, default=0)
        return Listing(None if is_fresh_at(latest, now_ns) else stamp, names, rows, folders, links, latest, sum(times))
    finally:
        os.close(descriptor)


def _is_unchanged(listing: Listing, descriptor: int) -> bool:
    """Tells whether no file of a listing has changed, by the sum of their times of change.

    Whatever happens to a file renews that time. This loop is nearly all that a command's hooks cost.
    """
    names, lstat = os.fsencode("/".join(listing.names)).split(b"/") if listing.names else [], os.lstat
    try:
        return sum([lstat(name, dir_fd=descriptor).st_ctime_ns for name in names]) == listing.sum_of_times
    except FileNotFoundError:
        return False


def _names_in(descriptor: int, most: int) -> tuple[str, ...]:
    with os.scandir(descriptor) as entries:
        return tuple(map(attrgetter("name"), islice(entries, most)))


def _statuses_in(descriptor: int, names: tuple[str, ...]) -> tuple[tuple[str, ...], list[os.stat_result]]:
    """Gives a folder's names with their statuses, less the names that have gone since the folder was read."""
    with suppress(FileNotFoundError):
        return names, [os.lstat(name, dir_fd=descriptor) for name in names]
    found = {}
    for name in names:
        with suppress(FileNotFoundError):
            found[name] = os.lstat(name, dir_fd=descriptor)
    return tuple(found), list(found.values())


def _target_in(descriptor: int, link: str) -> bytes:
    """Gives a link's target, or nothing if the link has just gone."""
    try:
        return os.readlink(os.fsencode(link), dir_fd=descriptor)
    except OSError:
        return b""
