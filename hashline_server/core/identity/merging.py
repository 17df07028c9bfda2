"""Brings what the disk has gained into a text that was typed on top of an earlier one.

    base      typed      disk       the typed text gets
    one       one        ONE        line 1 replaced by `ONE`
    two       two        two
              mine

All three are line hashes (`text/line_hashes.py`), since that is all that the store keeps of a base.
"""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.identity.duplicates import duplicates_in_doubt
from hashline_server.core.text.text import Text


class Transfer(NamedTuple):
    """One step of a merge: these `typed` lines give way to these lines of the `disk`."""

    typed: range
    disk: range


def transfers(base: Text, typed: Text, disk: Text) -> list[Transfer] | None:
    """Returns the steps that bring the disk's changes since `base` into the typed text.

    It returns None for a conflict, where both have changed the same lines in different ways.
    """
    base, typed, disk = map(_exact, (base, typed, disk))
    own = gaps_between(base, typed)
    # A header that was typed over may leave a duplicate body where the disk's change belongs to another.
    duplicates = duplicates_in_doubt(own, base, typed, range(base.line_count)) if _reorders(own, base, typed) else []
    doubted = {was for was, _ in duplicates}
    starts, stops, found = [each.old.start for each in own], [each.old.stop for each in own], []
    growths = [0, *(each.new.stop - each.old.stop for each in own)]
    for gap in gaps_between(base, disk):
        touching = own[bisect_left(stops, gap.old.start) : bisect_right(starts, gap.old.stop)]
        rivals = [each for each in touching if _clash(each, gap, typed, disk)]
        has_same_place = len(rivals) == 1 and rivals[0].old == gap.old
        if has_same_place and _lines(typed, rivals[0].new) == _lines(disk, gap.new):
            continue  # Both have made this very change.
        if rivals or not doubted.isdisjoint(gap.old):
            return None
        growth = growths[bisect_right(stops, gap.old.start)]
        found.append(Transfer(range(gap.old.start + growth, gap.old.stop + growth), gap.new))
    return found


def distance(base: Text, typed: Text) -> int:
    """Counts the lines that were removed from `base` or added to it."""
    return sum(len(gap.old) + len(gap.new) for gap in gaps_between(_exact(base), _exact(typed)))


def _exact(line_hashes: Text) -> Text:
    """Marks each line that has trailing white space, which a diff would otherwise ignore."""
    return Text(line_hashes.data.replace(b" \n", b" |\n").replace(b"\t\n", b"\t|\n"))


def _clash(own: Gap, other: Gap, typed: Text, disk: Text) -> bool:
    """Tells whether a typed change and a change of the disk overlap, or touch and add an equal line."""
    if own.old.start < other.old.stop and other.old.start < own.old.stop:
        return True
    # Lines that both have put in one place may be the same lines, brought over once already.
    touch = own.old.start <= other.old.stop and other.old.start <= own.old.stop
    return touch and bool(set(_lines(typed, own.new)).intersection(_lines(disk, other.new)) - {b"\n"})


def _reorders(gaps: list[Gap], base: Text, typed: Text) -> bool:
    """Tells whether the typing has removed a line in one place and added an equal one."""
    removed = {line for gap in gaps for line in _lines(base, gap.old)} - {b"\n"}
    return not removed.isdisjoint(line for gap in gaps for line in _lines(typed, gap.new))


def _lines(text: Text, lines: range) -> list[bytes]:
    return text.lines(lines.start, lines.stop)
