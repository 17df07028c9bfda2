"""Where two texts differ, as runs of whole lines."""

from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.core.text.text import LineSplice, Text, common_prefix, common_suffix, with_lf

# More splices than this are taken as one.
MAX_PARTS = 1000


class ByteSplice(NamedTuple):
    """A `LineSplice`: lines `start` up to `stop` give way to `data`."""

    start: int
    stop: int
    data: bytes

    @property
    def lines(self) -> list[bytes]:
        return [self.data]

    @property
    def growth(self) -> int:
        """How many lines it adds."""
        data = with_lf(self.data)
        return data.count(b"\n") + (data[-1:] not in b"\n") - (self.stop - self.start)


# In order, and numbered as in the old text.
Splices = list[ByteSplice]


def change_between(old: Text, new: Text, splices: Sequence[LineSplice] = ()) -> Splices:
    """The splices, if they are given and add up, keep apart what would be one wide part."""
    if 1 < len(splices) <= MAX_PARTS:
        parts = [ByteSplice(splice.start, splice.stop, b"".join(splice.lines)) for splice in splices]
        added_bytes = sum(len(part.data) - len(old.span(part.start, part.stop)) for part in parts)
        added_lines = sum(part.growth for part in parts)
        if (added_bytes, added_lines) == (len(new.data) - len(old.data), new.line_count - old.line_count):
            return parts
    return [] if old.data == new.data else [_difference(old, new)]


def changed_lines(change: Splices) -> tuple[range, range]:
    """From the first changed line to the last, before and after."""
    start, stop = change[0].start, change[-1].stop
    return range(start, stop), range(start, stop + sum(part.growth for part in change))


def _difference(old: Text, new: Text) -> ByteSplice:
    if not old.data:
        return ByteSplice(0, 1, new.data)
    prefix = common_prefix(old.data, new.data)
    # Whether a CR ends a line depends on the byte after it.
    start = old.line_at(prefix - old.data.endswith(b"\r", 0, prefix))
    offset, growth = old.offset(start), len(new.data) - len(old.data)
    end = len(old.data) - common_suffix(old.data, new.data, min(len(old.data), len(new.data)) - offset)
    stop = old.line_at(end)
    while stop < old.line_count and not (old.offset(stop) >= end and _starts_a_line(new, old.offset(stop) + growth)):
        stop += 1
    return ByteSplice(start, stop, new.data[offset : old.offset(stop) + growth])


def _starts_a_line(text: Text, offset: int) -> bool:
    return text.data[offset - 1 : offset] in b"\r\n" and text.data[offset - 1 : offset + 1] != b"\r\n"
