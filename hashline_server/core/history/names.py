"""Which changes are one file's, when files have been renamed."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Rename(NamedTuple):
    """One file's change of name. `order` is that change's place in the history."""

    order: int
    source: str
    destination: str


class FileId(NamedTuple):
    """Identifies a file by its last name.

    `until` is infinite, unless the file was deleted and another was then renamed to that name. It is then the order of
    that rename.
    """

    path: str
    until: float = math.inf

    @property
    def is_current(self) -> bool:
        return self.until == math.inf

    @property
    def as_source(self) -> str:
        """Gives what a change is `renamed_from` if it brings this file back, after another has taken its name."""
        return f"{self.until}:{self.path}"

    @classmethod
    def of_source(cls, rename: Rename) -> "FileId":
        """Gives the file that a rename moved, as it was identified just before. It reads what `as_source` wrote."""
        until, _, path = rename.source.partition(":")
        return cls(rename.source, rename.order) if rename.source.startswith("/") else cls(path, int(until))


class NamePeriod(NamedTuple):
    """A file had this name for the changes whose order is from `since` up to `until`."""

    path: str
    since: int
    until: float


class Arrival(NamedTuple):
    """A rename, with the file that it moved."""

    rename: Rename
    file: FileId


class NameHistory:
    """Follows files through their renames. Renames with the same order happened at once, as in a swap."""

    def __init__(self, renames: Iterable[Rename]) -> None:
        self._renames = sorted(renames)
        self._by_path: dict[str, list[Rename]] = {}  # Oldest first.
        self._moved: dict[Rename, FileId] = {}  # Saves following one file through all its later renames again.
        for rename in self._renames:
            for path in (rename.source, rename.destination):
                self._by_path.setdefault(path, []).append(rename)

    def file_at(self, path: str, order: int) -> FileId:
        """Gives the file that had this name after the change with this order."""
        passed, file = list[Rename](), None
        while file is None:
            step = self._next_step(path, order)
            if isinstance(step, FileId):
                file = step
            else:
                passed.append(step)
                file, path, order = self._moved.get(step), step.destination, step.order
        self._moved.update(dict.fromkeys(passed, file))
        return file

    def _next_step(self, path: str, order: int) -> Rename | FileId:
        """Gives the next rename of the file that had this name then, or that file if it was never renamed again."""
        if not (later := self._next_renames(path, order)):
            return FileId(path)
        rename = min(later, key=lambda each: each.source != path)
        if rename.source == path:
            return rename
        displaced = FileId(path, rename.order)
        return self._by_path[displaced.as_source][0] if displaced.as_source in self._by_path else displaced

    def _next_renames(self, path: str, order: int) -> list[Rename]:
        """Gives the first renames from or to this name after the change with this order, which happened at once."""
        renames = self._by_path.get(path, [])
        return _at_once_with(renames, bisect_right(renames, order, key=_order_of))

    def spans_of(self, file: FileId) -> list[NamePeriod]:
        """Gives the names that a file has had, latest first."""
        spans, (path, until) = [], file
        while True:
            renames = self._by_path.get(path, [])
            latest = _at_once_with(renames, bisect_left(renames, until, key=_order_of) - 1)
            rename = max(latest, key=lambda each: each.destination == path, default=None)
            spans.append(NamePeriod(path, rename.order if rename else 0, until))
            if not rename or rename.destination != path:
                return spans
            path, until = FileId.of_source(rename)

    def namesakes_of(self, file: FileId) -> list[FileId]:
        """Gives the other files that have had one of this file's names, or one of such a file's, and so on."""
        found, seen = {file: None}, set[str]()
        pending = [span.path for span in self.spans_of(file)]
        while pending:
            if (path := pending.pop()) not in seen:
                seen.add(path)
                for order in [-1, *(rename.order for rename in self._by_path.get(path, ()))]:
                    if (holder := self.file_at(path, order)) not in found:
                        found[holder] = None
                        pending += [span.path for span in self.spans_of(holder)]
        return list(found)[1:]

    def arrivals(self) -> list[Arrival]:
        """Gives each rename with its file."""
        return [Arrival(rename, self.file_at(rename.destination, rename.order)) for rename in self._renames]

    def displaced(self) -> list[FileId]:
        """Gives the file, if there was one, whose name each rename took, unless it has been brought back."""
        files = (FileId(rename.destination, rename.order) for rename in self._renames)
        return [file for file in files if file.as_source not in self._by_path]


def _at_once_with(renames: list[Rename], index: int) -> list[Rename]:
    """Gives those of these sorted renames that have the order of the one at `index`, or none if there is none there."""
    if not 0 <= index < len(renames):
        return []
    order = renames[index].order
    return renames[bisect_left(renames, order, key=_order_of) : bisect_right(renames, order, key=_order_of)]


def _order_of(rename: Rename) -> int:
    return rename.order
