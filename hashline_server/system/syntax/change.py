"""The one stretch of bytes in which two texts differ."""

from typing import NamedTuple

from hashline_server.core.text import Text, common_prefix, common_suffix, with_lf


class Place(NamedTuple):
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
        line = old.line_at(prefix)
        line_start = Place(old.offset(line), line, 0)
        self.start = _advance(line_start, old, prefix)
        self.old_end = _advance(self.start, old, len(old.data) - suffix)
        self.new_end = _advance(self.start, new, len(new.data) - suffix)

        last_line = 0 if self.old_end.column == self.new_end.column == 0 else 1
        self.old_lines = range(self.start.line, self.old_end.line + last_line)
        self.new_lines = range(self.start.line, self.new_end.line + last_line)


def _advance(place: Place, text: Text, offset: int) -> Place:
    passed = text.data[place.offset : offset]
    # A CR whose LF lies beyond the offset has not ended its line yet.
    is_mid_ending = passed.endswith(b"\r") and text.data.startswith(b"\n", offset)
    passed = with_lf(passed[:-1] + b" " if is_mid_ending else passed)
    endings = passed.count(b"\n")
    column = len(passed) - passed.rfind(b"\n") - 1
    return Place(offset, place.line + endings, column if endings else place.column + column)
