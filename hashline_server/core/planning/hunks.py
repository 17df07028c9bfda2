"""Exact changes to a text: which lines go, which come, and with what endings and anchors."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.diff import Gap, gaps_between, survivors
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.duplicates import duplicates_in_doubt
from hashline_server.core.identity.look_alikes import MAX_ALIGNED_PAIRS, equal_runs, narrowed
from hashline_server.core.text.text import Text, body_of, ending_of, gains_trailing_space, identities_of, identity_of


class NewLine(NamedTuple):
    """A line on its way into a text. It has an anchor if it already stands, or once stood, in that text."""

    text: bytes
    anchor: str = NONE
    seen: bool = True


@dataclass(slots=True)
class PlannedHunk:
    """Lines `start` up to `stop` give way to `new`."""

    start: int
    stop: int
    new: list[NewLine] = field(default_factory=list)

    @property
    def lines(self) -> list[bytes]:
        return [line.text for line in self.new]


def replacing(
    document: Document, lines: range, bodies: list[NewLine], ends_last_line: bool = False
) -> tuple[list[PlannedHunk], str]:
    """Returns the smallest hunks that put `bodies` in place of `lines`.

    It also returns the anchors of the old lines that the new ones only repeat.
    """
    text = document.text
    old = text.lines(lines.start, lines.stop)
    endings = [ending_of(line) for line in old or [text.line(max(lines.start - 1, 0))]]
    endings[-1] = endings[-1] or _last_ending(text)
    new = [
        NewLine(body + endings[min(index, len(endings) - 1)], anchor, seen)
        for index, (body, anchor, seen) in enumerate(bodies)
    ]
    kept = [(was, now) for was, now in _aligned(old, new) if new[now].anchor == NONE]
    anchors = document.anchors[lines.start : lines.stop]
    return _around(kept, old, anchors, new, lines.start, ends_last_line), "".join([anchors[was] for was, _ in kept])


def rewriting(document: Document, text: Text) -> tuple[list[PlannedHunk], str]:
    """Gives the hunks that turn a document into `text`, and the anchors of surviving lines that others must see again.

    Surviving lines keep their own endings.
    """
    old, hunks, old_start, new_start = document.text, [], 0, 0
    if not old.data or not text.data:
        return [PlannedHunk(0, old.line_count, list(map(NewLine, text.lines())))], ""
    wide = gaps_between(old, text)
    gaps = [each for gap in wide for each in narrowed(gap, old, text)]
    unsure = {was for was, _ in duplicates_in_doubt(wide, old, text, range(old.line_count))}
    unsure |= {was for gap in wide for was in gap.old}.difference(*(gap.old for gap in gaps))
    pairs = survivors(gaps, max(unsure, default=-1) + 1)
    doubted = [document.anchors[was] for was, _ in pairs if was in unsure]
    end = Gap(range(old.line_count, old.line_count), range(text.line_count, text.line_count))
    for gap in [*gaps, end]:
        if old.span(old_start, gap.old.start) != text.span(new_start, gap.new.start):
            # The same lines, but for trailing white space or endings.
            before, after = old.lines(old_start, gap.old.start), text.lines(new_start, gap.new.start)
            kept, anchors = ([(at, at) for at in range(len(before))], document.anchors[old_start : gap.old.start])
            hunks += _around(kept, before, anchors, list(map(NewLine, after)), old_start, exact_last_ending=True)
            doubted += compress(anchors, map(gains_trailing_space, before, after))
        if gap is not end:
            hunks.append(
                PlannedHunk(gap.old.start, gap.old.stop, list(map(NewLine, text.lines(gap.new.start, gap.new.stop))))
            )
        old_start, new_start = gap.old.stop, gap.new.stop
    return hunks, "".join(doubted).replace(NONE, "")


def settled(document: Document, hunks: Iterable[PlannedHunk], keep_unended: bool) -> list[PlannedHunk]:
    """Returns the hunks with those that touch joined, and with endings mended so that each line stays one line.

    With `keep_unended`, a file that has no final newline still has none afterwards.
    """
    return settled_to_end(document, hunks, unended=keep_unended and document.text.is_unended)


def settled_to_end(document: Document, hunks: Iterable[PlannedHunk], unended: bool) -> list[PlannedHunk]:
    """Settles the hunks so that one which reaches the file's end leaves a final newline, or none if `unended`."""
    text, merged = document.text, _merged(hunks)
    if not text.data and merged:
        merged = [PlannedHunk(0, 1, [line for hunk in merged for line in hunk.new])]
    if b"\r" in text.data or (merged and merged[-1].stop == text.line_count):
        merged = _merged(part for hunk in merged for part in _with_line_above(document, hunk, unended))
    for hunk in merged:
        _mend_endings(text, hunk, unended)
    return merged


def _aligned(old: list[bytes], new: list[NewLine]) -> Iterable[tuple[int, int]]:
    """Returns the old and the new index of each line that is in both lists, in order."""
    if set(identities_of(old)).isdisjoint([identity_of(line.text) for line in new]):
        return []
    if len(old) * len(new) > MAX_ALIGNED_PAIRS:
        texts = Text(b"".join(old)), Text(b"".join([body_of(line.text) + b"\n" for line in new]))
        return survivors(gaps_between(*texts), len(old))
    runs = equal_runs(list(identities_of(old)), [identity_of(line.text) for line in new])
    return [(was + offset, now + offset) for was, now, size in runs for offset in range(size)]


def _around(
    kept: list[tuple[int, int]],
    old: list[bytes],
    anchors: str,
    new: list[NewLine],
    start: int,
    exact_last_ending: bool = False,
) -> list[PlannedHunk]:
    """Returns hunks for all but the `kept` pairs of lines, and for kept lines whose trailing white space changes."""
    hunks, old_next, new_next = [], 0, 0
    for was, now in kept:
        if (was, now) != (old_next, new_next):
            hunks.append(PlannedHunk(start + old_next, start + was, new[new_next:now]))
        old_next, new_next = was + 1, now + 1
        line = new[now].text
        if line == old[was]:
            continue
        # A line keeps its own ending, but a blank one cannot do without any.
        may_stay_unended = bool(body_of(line)) and not exact_last_ending
        if ending_of(line) and (ending_of(old[was]) or may_stay_unended):
            line = body_of(line) + ending_of(old[was])
        if line != old[was]:
            hunks.append(PlannedHunk(start + was, start + was + 1, [NewLine(line, anchors[was], new[now].seen)]))
    if (len(old), len(new)) != (old_next, new_next):
        hunks.append(PlannedHunk(start + old_next, start + len(old), new[new_next:]))
    return hunks


def _merged(hunks: Iterable[PlannedHunk]) -> list[PlannedHunk]:
    """Returns copies of the hunks, in which those that touch are one."""
    merged: list[PlannedHunk] = []
    for hunk in hunks:
        if merged and merged[-1].stop == hunk.start:
            merged[-1].stop = hunk.stop
            merged[-1].new += hunk.new
        else:
            merged.append(PlannedHunk(hunk.start, hunk.stop, list(hunk.new)))
    return merged


def _with_line_above(document: Document, hunk: PlannedHunk, unended: bool) -> list[PlannedHunk]:
    """Returns the hunk, preceded by one for the line above it if that line's ending has to change."""
    if not hunk.start:
        return [hunk]
    text = document.text
    above = text.line(hunk.start - 1)
    below = hunk.lines[:1] or text.lines(hunk.stop, hunk.stop + 1)
    would_fuse = above.endswith(b"\r") and below in ([b"\n"], [b""])
    must_lose_ending = unended and not below
    if would_fuse or must_lose_ending or not ending_of(above):
        return [
            PlannedHunk(hunk.start - 1, hunk.start, [NewLine(above, document.anchors[hunk.start - 1], False)]),
            hunk,
        ]
    return [hunk]


def _mend_endings(text: Text, hunk: PlannedHunk, unended: bool) -> None:
    """Gives each new line of a hunk an ending, in place. The file's last line loses its own if `unended`."""
    at_end = hunk.stop == text.line_count
    new = [line for line in hunk.new if line.text]
    if not new and at_end and hunk.start == 0:
        hunk.new = hunk.new[:1] or [NewLine(b"")]  # An empty text still has its one row.
        return
    for index in reversed(range(len(new))):
        line = new[index].text
        if at_end and index == len(new) - 1:
            line = (body_of(line) or line) if unended else line
        elif not line.endswith(b"\n"):
            line = line if line.endswith(b"\r") else line + _last_ending(text)
            below = new[index + 1].text if index + 1 < len(new) else text.line(hunk.stop)
            if line.endswith(b"\r") and below == b"\n":
                line += b"\n"  # Or the blank line below would become a part of this one's ending.
        if line != new[index].text:
            new[index] = new[index]._replace(text=line)
    hunk.new = new


def _last_ending(text: Text) -> bytes:
    """Returns the ending for a last line that had none, which is that of the line before it."""
    return ending_of(text.line(max(text.line_count - 2, 0))) or b"\n"
