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


def as_git_left_it(before: Text, after: Text, moves: Sequence[tuple[Text, Text]]) -> Text:
    """Gives the text between `before` and `after` that has git's share of the change, and nothing else.

    Each move has the file in the commit that git came from, and in the one that it went to or merged.
    """
    text = before
    for base, theirs in moves:
        theirs = _with_endings_of(before, theirs)
        brought = _carried_over(_with_endings_of(before, base), theirs, text)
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
    return _spliced(
        text, after, [gap for gap in _gaps(text, after) if _touches(gap.new, conflicts)] if conflicts else []
    )


def _carried_over(base: Text, theirs: Text, text: Text) -> list[Gap]:
    """Gives the changes from `base` to `theirs` at their places in `text`, less those that clash there."""
    own, found = _gaps(base, text), []
    stops, growths = [gap.old.stop for gap in own], [0, *(gap.new.stop - gap.old.stop for gap in own)]
    for gap in _gaps(base, theirs):
        at = bisect_right(stops, gap.old.start)
        is_in_one_place = not gap.old and any(other.old == gap.old for other in own[max(at - 1, 0) : at])
        if not is_in_one_place and not (at < len(own) and own[at].old.start < gap.old.stop):
            found.append(Gap(range(gap.old.start + growths[at], gap.old.stop + growths[at]), gap.new))
    return found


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


def _with_endings_of(model: Text, text: Text) -> Text:
    """Gives a text of git's with CRLF if `model` has that, since git may store other endings than it checks out."""
    is_converted = model.ending == b"\r\n" and b"\r" not in text.data
    return Text(text.data.replace(b"\n", b"\r\n")) if is_converted else text
