"""What is kept of an edit, and the plan that takes it back."""

from collections.abc import Mapping
from itertools import pairwise

from msgspec import Struct

from hashline_server.core import messages
from hashline_server.core.history.outcome import Delta, Outcome
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.served import BOTTOM, TOP
from hashline_server.core.planning.addresses import nearby
from hashline_server.core.planning.file import Attributes, File, FileChange, Plan
from hashline_server.core.planning.hunks import Hunk, NewLine, settled
from hashline_server.core.text.encoding import Encoding, encode
from hashline_server.core.text.text import Text, body_of, ending_of, fingerprint_of, identities_of, is_utf8
from hashline_server.protocol.refusal import Refusal

FEW_ANCHORS = 16


class Reversal(Struct, omit_defaults=True):
    """One file of an edit. It holds either `deltas` or, where the file changed as a whole, its old `content`."""

    path: str
    fingerprint: str | None  # Of what the edit left: its text if there are deltas, else its bytes.
    existed: bool = True
    renamed_from: str | None = None
    content: bytes | None = None
    attributes: Attributes | None = None
    new_folders: list[str] = []
    deltas: list[Delta] = []
    generation: tuple[int, int] = (0, 0)
    encoding: str | None = "utf-8"  # None if the lines were known to be Unicode.
    ending: bytes = b"\n"
    patch: str = ""


def reversal_of(outcome: Outcome) -> Reversal:
    change, file = outcome.change, outcome.change.file
    reversal = Reversal(change.final.path, None, file.exists, file.path if change.destination else None)
    if change.text is not None and file.exists and not change.gains_bom:
        reversal.fingerprint, reversal.deltas = change.text.fingerprint, outcome.deltas
        reversal.generation, reversal.encoding = file.document.generation, _disk_encoding(file)
        reversal.ending = change.text.ending
    else:
        reversal.fingerprint = fingerprint_of(change.raw)
        reversal.content = None if change.raw == file.raw else file.raw
    return reversal


def plan_undo(reversals: list[Reversal], files: Mapping[str, File]) -> Plan:
    """Raises Refusal if taking the edit back would lose later work."""
    for file in files.values():
        file.require_known()
    return Plan([_undoing(reversal, files) for reversal in reversals])


def _undoing(reversal: Reversal, files: Mapping[str, File]) -> FileChange:
    file = files[reversal.path]
    change = FileChange(file, file.raw, spare_folders=reversal.new_folders)
    if reversal.fingerprint is None:
        if file.exists:
            raise messages.undo_path_taken(file.name)
        change.raw, change.attributes = reversal.content, reversal.attributes
    elif file.raw is None:
        raise messages.undo_file_gone(file.name)
    elif not file.is_loaded:
        raise messages.undo_stale(file.name)
    elif reversal.deltas:
        if file.obstacle:
            raise messages.undo_stale(file.name)
        change.hunks = _hunks(reversal, file)
        change.text = file.document.text.splice(change.hunks)
        change.raw = encode(file.name, change.text, file.encoding)
    elif reversal.content is not None or not reversal.existed:
        if fingerprint_of(file.raw) != reversal.fingerprint:
            raise messages.undo_stale(file.name)
        change.raw = reversal.content
    if reversal.renamed_from:
        change.destination = files[reversal.renamed_from]
        if change.destination.exists:
            raise messages.undo_path_taken(change.destination.name)
    return change


def _hunks(reversal: Reversal, file: File) -> list[Hunk]:
    document, text = file.document, file.document.text
    untouched = text.fingerprint == reversal.fingerprint
    ending = _converted_ending(reversal, text)
    hunks = []
    for delta in reversal.deltas:
        start = delta.new_start if untouched else _locate(delta, reversal, document)
        current = [] if start is None else text.lines(start, start + len(delta.new_lines))
        written = _in_todays_form(delta.new_lines, reversal, file, ending)
        if start is None or list(map(body_of, current)) != list(map(body_of, written)):
            raise _stale(delta, file)
        restored = _in_todays_form(delta.old_lines, reversal, file, ending)
        hunks.append(Hunk(start, start + len(current), list(map(NewLine, restored, delta.old_anchors))))
    hunks.sort(key=lambda hunk: (hunk.start, hunk.stop))
    if any(one.stop > other.start for one, other in pairwise(hunks)):
        raise messages.undo_stale(file.name)
    unavailable = _anchors_in_use(hunks, document)
    if reversal.generation != document.generation:
        unavailable = {line.anchor for hunk in hunks for line in hunk.new}
    elif unavailable and not untouched:
        raise messages.undo_stale(file.name)  # The lines that it would restore are back already.
    for hunk in hunks:
        hunk.new = [NewLine(text, NONE if anchor in unavailable else anchor, False) for text, anchor, _ in hunk.new]
    return settled(document, hunks, keep_unended=False)


def _locate(delta: Delta, reversal: Reversal, document: Document) -> int | None:
    """Where the lines that a delta wrote, or the gap that it left, stand now."""
    anchors = document.anchors
    if reversal.generation[0] != document.generation[0] or NONE in delta.new_anchors + delta.above + delta.below:
        return None
    if delta.new_anchors:
        return start if (start := anchors.find(delta.new_anchors)) >= 0 else None
    if reversal.generation != document.generation:
        return None
    padded = TOP + anchors + BOTTOM
    above, below = padded.find(delta.above), padded.find(delta.below) - 1
    if above >= 0 and below >= 0:
        return above if above == below else None
    # One neighbour has changed since. The other still fixes the place, if that change is right beside it
    # and has not brought the lines back already. The file's edge fixes nothing.
    changed = document.lineage.place_of_dead(delta.below if above >= 0 else delta.above)
    if changed is None or not (0 < above == changed.start or changed.stop == below < len(anchors)):
        return None
    standing = set(identities_of(document.text.lines(changed.start, changed.stop))) - {b""}
    return max(above, below) if standing.isdisjoint(identities_of(delta.old_lines)) else None


def _in_todays_form(lines: list[bytes], reversal: Reversal, file: File, ending: bytes | None) -> list[bytes]:
    """Recorded lines, allowing for an encoding that was named or endings that were converted since."""
    then, now = reversal.encoding, _disk_encoding(file)
    if then and now and then != now:
        try:
            lines = [Encoding(now).to_utf8(Encoding(then).from_utf8(line)) for line in lines]
        except UnicodeError:
            raise messages.undo_stale(file.name) from None
    elif then != now and not (data := b"".join(lines)).isascii() and not (is_utf8(data) and file.document.text.is_utf8):
        # Between an editor's text and bytes in an unknown encoding, there is no telling what they mean.
        raise messages.would_mix_encodings_by_undo(file.name)
    if ending:
        lines = [body_of(line) + ending if ending_of(line) else line for line in lines]
    return lines


def _disk_encoding(file: File) -> str | None:
    return None if file.in_buffer or file.encoding.bom else file.encoding.name


def _converted_ending(reversal: Reversal, text: Text) -> bytes | None:
    """The ending that every line has now, if the file had another at the time of the edit."""
    data, ending = text.data, text.ending
    if not ending or not reversal.ending or ending == reversal.ending:
        return None
    return ending if data.count(b"\r") + data.count(b"\n") == data.count(ending) * len(ending) else None


def _anchors_in_use(hunks: list[Hunk], document: Document) -> set[str]:
    """The anchors of restored lines that other lines of the document have."""
    wanted = {line.anchor for hunk in hunks for line in hunk.new}
    wanted.difference_update(NONE, *(document.anchors[hunk.start : hunk.stop] for hunk in hunks))
    if len(wanted) <= FEW_ANCHORS:
        return {anchor for anchor in wanted if anchor in document.anchors}
    return wanted.intersection(document.anchors)


def _stale(delta: Delta, file: File) -> Refusal:
    document = file.document
    for anchor in (delta.new_anchors[:1] + delta.above + delta.below).replace(NONE, ""):
        index = document.anchors.find(anchor)
        place = range(index, index + 1) if index >= 0 else document.lineage.place_of_dead(anchor)
        if place is not None:
            return messages.undo_stale(file.name, nearby(file, place))
    return messages.undo_stale(file.name)
