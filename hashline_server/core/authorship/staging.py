"""Brings one session's changes of a file into another text of it, such as the one in git's index."""

from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cache, partial
from itertools import pairwise

from hashline_server.core.authorship.net import Net
from hashline_server.core.authorship.snapshots import Snapshot, counts_of, gaps_of, with_gaps
from hashline_server.core.identity.diff import Gap
from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.text.text import Text, with_lf


def carried_over(net: Net, target: Snapshot) -> Snapshot | None:
    """None if the work rests on someone else's that the target lacks. The target keeps its line endings."""
    ours, theirs = _ending_of(net.after), _ending_of(target)
    if not (ours and theirs and theirs != ours == _ending_of(net.before)):
        return _carried_over(net, target)
    merged = _carried_over(net, _with_ending(target, ours))
    return merged and _with_ending(merged, theirs)


def _carried_over(net: Net, target: Snapshot) -> Snapshot | None:
    if target.raw == net.now.raw:
        return target
    # `git add -N` leaves an empty entry for a new file.
    if target.raw in (net.before.raw, net.after.raw) or (net.before.raw is None and not target.raw):
        return net.after
    if any(version.raw == target.raw for version in net.versions()):
        return net.after
    most = _worded_lines(target) | _worded_lines(net.after) | _worded_lines(net.now)

    def brought(base: Snapshot, changed: Snapshot, into: Snapshot) -> Snapshot | None:
        """A line would come once too often if the target has the work already, as someone has since reworked it."""
        result = _merged(base, changed, into, net.now)
        return result if result and (result is into or _worded_lines(result) <= most) else None

    merged = brought(net.before, net.after, target)
    if merged and not _has_earlier_work(net, merged):
        return merged
    # The target may have the session's earlier changes of some lines, and not its later ones.
    for earlier, later in pairwise(net.versions()):
        target = brought(earlier, later, target) or target
    results = filter(None, [merged, brought(net.before, net.after, target)])
    return min(results, key=lambda result: sum(counts_of(result, net.after, gaps_of(result, net.after))), default=None)


def _worded_lines(version: Snapshot) -> Counter[bytes]:
    return Counter(filter(has_word, version.text.data.splitlines() if version.text else []))


def _ending_of(version: Snapshot) -> bytes | None:
    """None unless all its lines have the same."""
    data = version.text.data if version.text else b""
    lfs, crs = data.count(b"\n"), data.count(b"\r")
    if not lfs or crs not in (0, lfs):
        return None
    return b"\r\n" if crs else b"\n"


def _with_ending(version: Snapshot, ending: bytes) -> Snapshot:
    assert version.text
    text = Text(with_lf(version.text.data).replace(b"\n", ending))
    return Snapshot(version.encoding.to_bytes(text.data), text, version.encoding)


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


def _merged(base: Snapshot, changed: Snapshot, target: Snapshot, now: Snapshot) -> Snapshot | None:
    wanted, present = gaps_of(base, changed), gaps_of(base, target)
    if wanted is None or present is None:
        return None
    starts, stops = [other.old.start for other in present], [other.old.stop for other in present]
    moved, unstaged = [], cache(partial(gaps_of, target, now))
    for gap in wanted:
        rivals = present[bisect_left(stops, gap.old.start) : bisect_right(starts, gap.old.stop)]
        if any(_holds(other, target, gap, changed, base) for other in rivals):
            continue
        if clashing := [other for other in rivals if _clashes(other, target, gap, changed)]:
            # Where the target is as the file is now, there is nothing to bring.
            if (left := unstaged()) is None or any(_touch(each.old, other.new) for each in left for other in clashing):
                return None
            continue
        above = bisect_right(stops, gap.old.start)
        growth = present[above - 1].new.stop - stops[above - 1] if above else 0
        moved.append(Gap(range(gap.old.start + growth, gap.old.stop + growth), gap.new))
    return with_gaps(target, changed, moved)


def _clashes(rival: Gap, target: Snapshot, gap: Gap, changed: Snapshot) -> bool:
    """Whether both change the same lines, or put some of the same in one place."""
    assert target.text and changed.text
    there = set(filter(has_word, target.text.lines(rival.new.start, rival.new.stop)))
    is_alike = not there.isdisjoint(changed.text.lines(gap.new.start, gap.new.stop))
    return (rival.old.start < gap.old.stop and gap.old.start < rival.old.stop) or (rival.old == gap.old and is_alike)


def _touch(one: range, other: range) -> bool:
    return one.start <= other.stop and other.start <= one.stop


def _holds(rival: Gap, target: Snapshot, gap: Gap, changed: Snapshot, base: Snapshot) -> bool:
    """Whether the target has this change already, perhaps together with one beside it."""
    assert target.text and changed.text and base.text
    there = b"\n" + target.text.span(rival.new.start, rival.new.stop)
    written, removed = changed.text.span(gap.new.start, gap.new.stop), base.text.span(gap.old.start, gap.old.stop)
    covers = rival.old.start <= gap.old.start and gap.old.stop <= rival.old.stop
    return covers and b"\n" + written in there and (bool(written) or b"\n" + removed not in there)
