"""Tells what git brought into a file from what else happened to it meanwhile.

    before      one commit   the next     as git left it   after
    one         one          ONE          ONE              ONE
    two         two          two          two              TWO        `sed`, after the pull
    my draft                              my draft         my draft   it was stashed and popped

So the change is two: git's, from `before` to the text that git left, and the command's own, from that to `after`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from hashline_server.core.authorship.snapshots import Snapshot, gaps_of
from hashline_server.core.identity.diff import Gap
from hashline_server.core.text.conflicts import conflicts_in
from hashline_server.core.text.text import Text
from hashline_server.core.weave.change import Clash


def as_git_left_it(before: Text, after: Text, moves: Sequence[tuple[Text, Text]]) -> Text:
    """Gives the text between `before` and `after` that has git's share of the change, and nothing else.

    Each move has the file in the commit that git came from, and in the one that it went to or merged.
    """
    text, their_sides = before, set[bytes]()
    for base, theirs in moves:
        theirs = with_endings_of(before, theirs)
        brought, clashing = _carried_over(with_endings_of(before, base), theirs, text)
        their_sides.update(theirs.span(gap.new.start, gap.new.stop) for gap, _ in clashing)
        changed = [gap.old for gap in _gaps(text, after)]
        supposed = _spliced(text, theirs, brought)
        differing, arrived, growth = [gap.old for gap in _gaps(supposed, after)], [], 0
        for gap in brought:
            start = gap.old.start + growth
            # `git reset --soft` moves HEAD, and brings nothing.
            if _touches(gap.old, changed) or not _touches(range(start, start + len(gap.new)), differing):
                arrived.append(gap)
            growth += len(gap.new) - len(gap.old)
        text = _spliced(text, theirs, arrived)
    conflicts = (
        [each.lines for each in conflicts_in(after)] if len(conflicts_in(after)) > len(conflicts_in(text)) else []
    )

    def is_gits(gap: Gap) -> bool:
        """Tells whether these lines are of a conflict, or are git's side of one that was resolved by keeping both."""
        return _touches(gap.new, conflicts) or (not gap.old and after.span(gap.new.start, gap.new.stop) in their_sides)

    return _spliced(text, after, list(filter(is_gits, _gaps(text, after))) if conflicts or their_sides else [])


def clashes_in(text: Text, base: Text, theirs: Text) -> list[Clash]:
    """Gives the places where `text` has changed lines of `base` that `theirs` has replaced with something else."""
    base, theirs = with_endings_of(text, base), with_endings_of(text, theirs)
    _, clashing = _carried_over(base, theirs, text)
    return [
        Clash(lines.start, lines.stop, base.span(gap.old.start, gap.old.stop).splitlines())
        for gap, lines in clashing
        if gap.old and text.span(lines.start, lines.stop) != theirs.span(gap.new.start, gap.new.stop)
    ]


def _carried_over(base: Text, theirs: Text, text: Text) -> tuple[list[Gap], list[tuple[Gap, range]]]:
    """Gives the changes from `base` to `theirs` at their places in `text`, less those that clash there.

    It then gives those that clash, as they are, each with the lines that `text` has in its place.
    """
    own, found, clashing = _gaps(base, text), [], []
    stops, growths = [gap.old.stop for gap in own], [0, *(gap.new.stop - gap.old.stop for gap in own)]
    for gap in _gaps(base, theirs):
        at, end = bisect_right(stops, gap.old.start), bisect_left(own, gap.old.stop, key=lambda other: other.old.start)
        start = gap.old.start + growths[at]
        if at < end:
            stop = max(gap.old.stop + growths[end], own[end - 1].new.stop)
            clashing.append((gap, range(min(start, own[at].new.start), stop)))
        elif not gap.old and at and own[at - 1].old == gap.old:
            clashing.append((gap, own[at - 1].new))
        else:
            found.append(Gap(range(start, start + len(gap.old)), gap.new))
    return found, clashing


def _touches(lines: range, others: list[range]) -> bool:
    at = bisect_left(others, lines.start, key=lambda other: other.stop)
    return at < len(others) and others[at].start <= lines.stop


def _gaps(old: Text, new: Text) -> list[Gap]:
    return gaps_of(Snapshot(old.data, old), Snapshot(new.data, new)) or []


def _spliced(text: Text, source: Text, gaps: list[Gap]) -> Text:
    """Gives `text` with the old lines of each gap replaced by the gap's new lines, which are in `source`."""
    parts, position = [], 0
    for old, new in gaps:
        parts += [text.span(position, old.start), source.span(new.start, new.stop)]
        position = old.stop
    return Text(b"".join([*parts, text.span(position, text.line_count)])) if gaps else text


def with_endings_of(model: Text, text: Text) -> Text:
    """Gives a text of git's with CRLF if `model` has that, since git may store other endings than it checks out."""
    is_converted = model.ending == b"\r\n" and b"\r" not in text.data
    return Text(text.data.replace(b"\n", b"\r\n")) if is_converted else text
