"""Applies a change that an editor reports to a buffer's text, and works out which lines keep their anchors."""

from typing import NamedTuple

from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.identity.diff import gaps_within
from hashline_server.core.identity.duplicates import lost_between, with_doubtful_duplicates
from hashline_server.core.identity.outside import splices_over
from hashline_server.core.planning.hunks import NewLine, PlannedHunk
from hashline_server.core.text.text import Text, ending_of, with_lf


class Point(NamedTuple):
    """A place in a buffer. `column` counts bytes."""

    line: int
    column: int


class ChangedText(NamedTuple):
    """A buffer's text after one change, and the runs of old lines that lose their anchors by it."""

    text: Text
    splices: list[AnchorSplice]


def with_all_replaced(text: Text, data: bytes) -> ChangedText:
    """Replaces the whole text. Only a diff can then tell which lines are the same."""
    new = Text(with_lf(data))
    return ChangedText(new, splices_over(lost_between(text, new)))


def with_range_replaced(text: Text, start: Point, end: Point, data: bytes) -> ChangedText:
    """Replaces what lies between two points. A point on the line after the last one means the text's end."""
    count, data = text.line_count, with_lf(data)
    first, last = min(start.line, count - 1), min(end.line, count - 1)
    old = text.lines(first, last + 1)
    head = old[0][: start.column] if start.line < count else old[0]
    tail = old[-1][end.column :] if end.line < count else b""
    new = (head + data + tail).splitlines(keepends=True)
    if not new and len(old) == count:
        new = [b""]  # An empty text has one empty line.
    changed = text.splice([PlannedHunk(first, last + 1, list(map(NewLine, new)))])

    # A range may only touch its first or last line, as when Enter is pressed at a line's end. That line stays itself.
    keeps_last = bool(tail) and end.column == 0 and (head + data)[-1:] in (b"", b"\n")
    ends_at_line_break = head == old[0].removesuffix(b"\n") and (data + tail)[:1] in (b"", b"\n")
    head_is_whole_line = bool(head) and (bool(ending_of(head)) or ends_at_line_break)
    top, bottom = int(head_is_whole_line and not keeps_last), int(keeps_last)
    gaps = gaps_within(old[top : len(old) - bottom], new[top : len(new) - bottom], first + top)
    touched = range(first + top, last + 1 - bottom)
    return ChangedText(changed, splices_over(with_doubtful_duplicates(gaps, text, changed, touched)))
