"""Brings one session's changes of a file into another text of it, such as the one in git's index."""

from collections.abc import Sequence
from itertools import pairwise

from hashline_server.core.authorship.snapshots import Snapshot, gaps_of, with_gaps
from hashline_server.core.identity.diff import Gap


def carried_over(versions: Sequence[Snapshot], target: Snapshot) -> Snapshot | None:
    """`versions` lead from the file without the session's work to the file as it is.

    None if the work rests on someone else's that the target lacks.
    """
    first, last = versions[0], versions[-1]
    if any(version.raw == target.raw for version in versions):
        return last
    if merged := _merged(first, last, target):
        return merged
    # The target may have the session's earlier changes of some lines, and not its later ones.
    for earlier, later in pairwise(versions):
        target = _merged(earlier, later, target) or target
    return _merged(first, last, target)


def _merged(base: Snapshot, changed: Snapshot, target: Snapshot) -> Snapshot | None:
    wanted, present = gaps_of(base, changed), gaps_of(base, target)
    if wanted is None or present is None:
        return None
    moved = []
    for gap in wanted:
        rivals = [other for other in present if _meet(gap.old, other.old)]
        if any(_holds(other, target, gap, changed, base) for other in rivals):
            continue
        if any(other.old.start < gap.old.stop and gap.old.start < other.old.stop for other in rivals):
            return None
        growth = sum(len(other.new) - len(other.old) for other in present if other.old.stop <= gap.old.start)
        moved.append(Gap(range(gap.old.start + growth, gap.old.stop + growth), gap.new))
    return with_gaps(target, changed, moved)


def _meet(one: range, other: range) -> bool:
    return one.start <= other.stop and other.start <= one.stop


def _holds(rival: Gap, target: Snapshot, gap: Gap, changed: Snapshot, base: Snapshot) -> bool:
    """Whether the target has this change already, perhaps together with one beside it."""
    assert target.text and changed.text and base.text
    there = b"\n" + target.text.span(rival.new.start, rival.new.stop)
    written, removed = changed.text.span(gap.new.start, gap.new.stop), base.text.span(gap.old.start, gap.old.stop)
    covers = rival.old.start <= gap.old.start and gap.old.stop <= rival.old.stop
    return covers and b"\n" + written in there and (bool(written) or b"\n" + removed not in there)
