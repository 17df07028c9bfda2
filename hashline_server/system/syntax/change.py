"""Where two texts differ."""

from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.core.text.text import Splice, Text, common_prefix, common_suffix, with_lf


class Place(NamedTuple):
    offset: int
    line: int
    column: int

    @property
    def point(self) -> tuple[int, int]:
        return self.line, self.column


class Part(NamedTuple):
    """One changed stretch, in the positions that it would have if it were the only one."""

    start: Place
    old_end: Place
    new_end: Place

    @property
    def old_lines(self) -> range:
        return range(self.start.line, self.old_end.line + self._ends_within_a_line)

    @property
    def new_lines(self) -> range:
        return range(self.start.line, self.new_end.line + self._ends_within_a_line)

    @property
    def _ends_within_a_line(self) -> bool:
        return bool(self.old_end.column or self.new_end.column)


class Change:
    """`whole` takes in every difference. `parts` are narrower, if the splices that made them are known."""

    def __init__(self, old: Text, new: Text, splices: Sequence[Splice] = ()) -> None:
        prefix = common_prefix(old.data, new.data)
        if old.data.endswith(b"\r", 0, prefix):
            # Whether this CR ends a line depends on the byte after it.
            prefix -= 1
        suffix = common_suffix(old.data, new.data, min(len(old.data), len(new.data)) - prefix)
        line = old.line_at(prefix)
        line_start = Place(old.offset(line), line, 0)
        start = _advance(line_start, old.data, prefix)
        self.whole = Part(start, *(_advance(start, text.data, len(text.data) - suffix) for text in (old, new)))
        self.old_lines, self.new_lines = self.whole.old_lines, self.whole.new_lines
        self.parts = [_part_for(old, splice) for splice in splices] if len(splices) > 1 else [self.whole]


def _part_for(old: Text, splice: Splice) -> Part:
    start, added = Place(old.offset(splice.start), splice.start, 0), b"".join(splice.lines)
    new_end = _advance(start._replace(offset=0), added, len(added))
    old_end = _advance(start, old.data, old.offset(splice.stop))
    return Part(start, old_end, new_end._replace(offset=start.offset + len(added)))


def _advance(place: Place, data: bytes, offset: int) -> Place:
    passed = data[place.offset : offset]
    # A CR whose LF lies beyond the offset has not ended its line yet.
    is_mid_ending = passed.endswith(b"\r") and data.startswith(b"\n", offset)
    passed = with_lf(passed[:-1] + b" " if is_mid_ending else passed)
    endings = passed.count(b"\n")
    column = len(passed) - passed.rfind(b"\n") - 1
    return Place(offset, place.line + endings, column if endings else place.column + column)
