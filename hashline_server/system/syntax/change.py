"""The one stretch of bytes in which two texts differ."""

from dataclasses import dataclass
from functools import cached_property

from hashline_server.core.text import Text, common_prefix, common_suffix


@dataclass(frozen=True)
class Place:
    offset: int
    line: int
    column: int

    @property
    def point(self) -> tuple[int, int]:
        return self.line, self.column


class Change:
    """Everything before `start` is the same in both texts, and so is everything after the two ends."""

    def __init__(self, old: Text, new: Text) -> None:
        prefix = common_prefix(old.data, new.data)
        if old.data.endswith(b"\r", 0, prefix):
            # Whether this CR ends a line depends on the byte after it.
            prefix -= 1
        suffix = common_suffix(old.data, new.data, min(len(old.data), len(new.data)) - prefix)
        self.start = _place(old, prefix)
        self.old_end = _place(old, len(old.data) - suffix)
        self.new_end = _place(new, len(new.data) - suffix)

    @cached_property
    def old_lines(self) -> range:
        return self._lines_up_to(self.old_end)

    @cached_property
    def new_lines(self) -> range:
        return self._lines_up_to(self.new_end)

    def _lines_up_to(self, end: Place) -> range:
        ends_between_lines = self.old_end.column == self.new_end.column == 0
        return range(self.start.line, end.line if ends_between_lines else end.line + 1)


def _place(text: Text, offset: int) -> Place:
    if offset == len(text.data) and text.data.endswith((b"\n", b"\r")):
        return Place(offset, text.line_count, 0)
    line = text.line_at(offset)
    return Place(offset, line, offset - text.offset(line))
