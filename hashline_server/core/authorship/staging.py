"""Brings one session's changes of a file into another text of it, such as the one in git's index."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from hashline_server.core.authorship.net import Net
from hashline_server.core.authorship.snapshots import Snapshot, counts_of, gaps_of, with_gaps
from hashline_server.core.identity.diff import Gap
from hashline_server.core.identity.look_alikes import has_word


def carried_over(net: Net, target: Snapshot) -> Snapshot | None:
    """None if the work rests on someone else's that the target lacks."""
    if target.raw in (net.before.raw, net.after.raw):
        return net.after
    merged = _merged(net.before, net.after, target)
    if merged and not _has_earlier_work(net, merged):
        return merged
    if any(version.raw == target.raw for version in net.versions()):
        return net.after
    # The target may have the session's earlier changes of some lines, and not its later ones.
    for earlier, later in pairwise(net.versions()):
        target = _merged(earlier, later, target) or target
    results = filter(None, [merged, _merged(net.before, net.after, target)])
    return min(results, key=lambda result: sum(counts_of(result, net.after, gaps_of(result, net.after))), default=None)


def _has_earlier_work(net: Net, merged: Snapshot) -> bool:
    """Whether it differs from the file in lines that the session has written, and perhaps removed since."""
    written, gaps = net.written_lines(), gaps_of(net.after, merged) or []
    differing = (
        text.lines(run.start, run.stop)
        for gap in gaps
        for text, run in zip((net.after.text, merged.text), gap, strict=True)
        if text
    )
    return any(line in written and has_word(line) for lines in differing for line in lines)


def _merged(base: Snapshot, changed: Snapshot, target: Snapshot) -> Snapshot | None:
    wanted, present = gaps_of(base, changed), gaps_of(base, target)
    if wanted is None or present is None:
        return None
    starts, stops = [other.old.start for other in present], [other.old.stop for other in present]
    moved = []
    for gap in wanted:
        rivals = present[bisect_left(stops, gap.old.start) : bisect_right(starts, gap.old.stop)]
        if any(_holds(other, target, gap, changed, base) for other in rivals):
            continue
        if any(other.old.start < gap.old.stop and gap.old.start < other.old.stop for other in rivals):
            return None
        above = bisect_right(stops, gap.old.start)
        growth = present[above - 1].new.stop - stops[above - 1] if above else 0
        moved.append(Gap(range(gap.old.start + growth, gap.old.stop + growth), gap.new))
    return with_gaps(target, changed, moved)


def _holds(rival: Gap, target: Snapshot, gap: Gap, changed: Snapshot, base: Snapshot) -> bool:
    """Whether the target has this change already, perhaps together with one beside it."""
    assert target.text and changed.text and base.text
    there = b"\n" + target.text.span(rival.new.start, rival.new.stop)
    written, removed = changed.text.span(gap.new.start, gap.new.stop), base.text.span(gap.old.start, gap.old.stop)
    covers = rival.old.start <= gap.old.start and gap.old.stop <= rival.old.stop
    return covers and b"\n" + written in there and (bool(written) or b"\n" + removed not in there)
