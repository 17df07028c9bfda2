"""Turns the flip of some hunks into exact changes of a document, where lines that come back have their old anchors."""

from collections.abc import Set

from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.hunks import NewLine, PlannedHunk, settled
from hashline_server.core.text.text import body_of, ending_of
from hashline_server.core.weave import model
from hashline_server.core.weave.texts import Supposed

FEW_ANCHORS = 16


def replacements_for(
    weave: model.Weave, flips: Set[model.Hunk], result: Supposed, document: Document
) -> list[PlannedHunk]:
    """Gives the replacements of lines that carry out these flips in a document.

    The weave must show the document's text. Raises what `Supposed.in_todays_form` does.
    """
    ending, hunks = result.version.ending or b"\n", []
    for start, stop, revealed in weave.differences(flips):
        hunk = PlannedHunk(start, stop)
        if weave.version.is_unended and start == len(weave.lines) and (lost := _lost_ending(revealed[0], weave)):
            # Lines return below a last line that has no ending, so that line gets its old ending back.
            hunk = PlannedHunk(start - 1, stop, [NewLine(weave.lines[-1] + lost, document.anchors[-1], seen=False)])
        for gone in revealed:
            anchors = gone.anchors if gone.change.generation == document.generation else ""
            for line, anchor in zip(result.in_todays_form(gone), anchors.ljust(len(gone.lines), NONE), strict=True):
                hunk.new.append(NewLine(line if ending_of(line) else line + ending, anchor, seen=False))
        hunks.append(hunk)
    if [(hunk.start, hunk.stop, hunk.new) for hunk in hunks] == [(0, len(weave.lines), [])]:
        # The file becomes empty, but keeps one row.
        hunks[0].new.append(NewLine(b"", _anchor_when_empty(flips, document), seen=False))
    _drop_anchors_in_use(hunks, document)
    keeps_final_ending = result.version.is_unended == weave.version.is_unended
    if not keeps_final_ending:
        _set_final_ending(hunks, weave.lines, document, b"" if result.version.is_unended else ending)
    if converted := result.converted_lines():
        for number in converted.keys() - {number for hunk in hunks for number in range(hunk.start, hunk.stop)}:
            same_line = NewLine(converted[number], document.anchors[number], seen=False)
            hunks.append(PlannedHunk(number, number + 1, [same_line]))
        hunks.sort(key=lambda hunk: (hunk.start, hunk.stop))
    return settled(document, hunks, keep_unended=keeps_final_ending)


def moved_anchors(hunks: list[PlannedHunk], document: Document) -> str:
    """Gives the anchors of the lines that one of these hunks removes and another brings."""
    arriving = {line.anchor: hunk for hunk in hunks for line in hunk.new if line.anchor != NONE}
    leaving = ((anchor, hunk) for hunk in hunks for anchor in document.anchors[hunk.start : hunk.stop])
    return "".join([anchor for anchor, hunk in leaving if arriving.get(anchor, hunk) is not hunk])


def _anchor_when_empty(flips: Set[model.Hunk], document: Document) -> str:
    """Gives the anchor that the text's one row had, before these hunks filled it."""
    first = min(flips, key=lambda hunk: hunk.time)
    change = first.step.change
    is_known = not change.before.line_count and change.generation == document.generation
    return (first.splice.anchors if is_known else "") or NONE


def _lost_ending(gone: model.Gone, weave: model.Weave) -> bytes:
    """Gives the ending that the last line lost when these lines below it were removed, or b""."""
    is_as_left = gone.change.splices and gone.change.after.ending == weave.version.ending
    return gone.change.splices[-1].lost_ending if gone.change.splices and is_as_left else b""


def _drop_anchors_in_use(hunks: list[PlannedHunk], document: Document) -> None:
    """Takes its old anchor from each returning line whose anchor now names another line."""
    wanted = {line.anchor for hunk in hunks for line in hunk.new}
    wanted.difference_update(NONE, *(document.anchors[hunk.start : hunk.stop] for hunk in hunks))
    if len(wanted) <= FEW_ANCHORS:
        taken = {anchor for anchor in wanted if anchor in document.anchors}
    else:
        taken = wanted.intersection(document.anchors)
    for hunk in hunks:
        for index, line in enumerate(hunk.new):
            if line.anchor in taken:
                hunk.new[index] = line._replace(anchor=NONE)
            taken.add(line.anchor)


def _set_final_ending(hunks: list[PlannedHunk], lines: list[bytes], document: Document, ending: bytes) -> None:
    """Gives the text's last line this ending, which is none for b""."""
    if not hunks or hunks[-1].stop < len(lines):
        hunks.append(PlannedHunk(len(lines), len(lines)))
    last = hunks[-1]
    if not last.new and last.start:
        last.start -= 1
        last.new.append(NewLine(lines[last.start], document.anchors[last.start], seen=False))
    if last.new and bool(ending_of(line := last.new[-1].text)) != bool(ending):
        last.new[-1] = last.new[-1]._replace(text=body_of(line) + ending or line)
