"""Which changes are one file's, when files have been renamed."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Rename(NamedTuple):
    order: int
    source: str
    destination: str


class FileId(NamedTuple):
    """A file's last name. It has that `until` now, unless it was deleted and another file was then renamed to it."""

    path: str
    until: float = math.inf

    @property
    def is_current(self) -> bool:
        return self.until == math.inf


class Span(NamedTuple):
    """A file had this name for the changes whose order is from `since` up to `until`."""

    path: str
    since: int
    until: float


class Arrival(NamedTuple):
    rename: Rename
    file: FileId


class Names:
    def __init__(self, renames: Iterable[Rename]) -> None:
        self._renames = sorted(renames)
        self._by_path: dict[str, list[Rename]] = {}  # Oldest first.
        for rename in self._renames:
            for path in (rename.source, rename.destination):
                self._by_path.setdefault(path, []).append(rename)

    def file_at(self, path: str, order: int) -> FileId:
        """Gives the file that had this name after the change with this order."""
        while rename := next((each for each in self._by_path.get(path, ()) if each.order > order), None):
            if rename.source != path:
                return FileId(path, rename.order)
            path, order = rename.destination, rename.order
        return FileId(path)

    def spans_of(self, file: FileId) -> list[Span]:
        """Gives the names that a file has had, latest first."""
        spans, (path, until) = [], file
        while True:
            rename = next((each for each in reversed(self._by_path.get(path, ())) if each.order < until), None)
            spans.append(Span(path, rename.order if rename else 0, until))
            if not rename or rename.destination != path:
                return spans
            path, until = rename.source, rename.order

    def earlier_holder(self, span: Span) -> FileId | None:
        """Gives the file that was renamed away from this name before the span began."""
        renames = self._by_path.get(span.path, ())
        rename = next((each for each in renames if (each.order, each.source) == (span.since, span.path)), None)
        return rename and self.file_at(rename.destination, rename.order)

    def displacer_of(self, file: FileId) -> str | None:
        """Gives the old name of the file that has taken a deleted one's."""
        return next((each.source for each in self._by_path.get(file.path, ()) if each.order == file.until), None)

    def arrivals(self) -> list[Arrival]:
        """Gives each rename with its file."""
        return [Arrival(rename, self.file_at(rename.destination, rename.order)) for rename in self._renames]
