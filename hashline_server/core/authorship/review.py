"""One session's changes of a file that a person has not yet kept, as hunks of the file as it is now.

A hunk stands for the *pieces* that have made it. A piece is one delta of one entry, or a change of the whole file.
Keeping or undoing a hunk is keeping or undoing those, so a hunk that is out of date can do no harm.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.history.outcome import Delta
from hashline_server.core.history.past import Part, Past
from hashline_server.core.history.reversal import Reversal
from hashline_server.core.history.rewinding import Rewind, Track, hunks_of, places_of
from hashline_server.core.history.undo import Leniency, Undoing
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import joined
from hashline_server.core.text.text import Text, body_of

WHOLE = -1

Action = Literal["edited", "created", "deleted", "renamed", "replaced"]


class Piece(NamedTuple):
    part: Part
    delta: int

    @property
    def key(self) -> str:
        """Tells it from the other pieces of its entry."""
        return f"{self.part.index}.{self.delta}"

    @property
    def lines(self) -> Delta | None:
        return None if self.delta == WHOLE else self.part.reversal.deltas[self.delta]

    @property
    def is_rename(self) -> bool:
        return self.delta == WHOLE and bool(self.part.reversal.renamed_from)


class ReviewHunk(NamedTuple):
    """`lines` are the runs that it has written, or one empty run where it has only removed lines."""

    action: Action
    pieces: list[Piece]
    lines: list[range]
    removed: list[bytes]
    is_blocked: bool = False

    @property
    def start(self) -> int:
        return self.lines[0].start if self.lines else 0


class Trial(NamedTuple):
    """An undo that is only supposed. A piece that has been wiped out is neither `taken` nor `blocked`."""

    rewind: Rewind
    taken: list[Piece]
    blocked: list[Piece]


def pieces_of(part: Part) -> list[Piece]:
    return [Piece(part, delta) for delta in piece_numbers(part.reversal)]


def piece_numbers(reversal: Reversal) -> range:
    is_whole = reversal.renamed_from or not reversal.deltas
    return range(WHOLE if is_whole else 0, len(reversal.deltas))


def undoings_of(past: Past, pieces: Iterable[Piece]) -> dict[Part, set[int] | None]:
    """For each part, newest first, its deltas or None for all of it."""
    chosen: dict[Part, set[int]] = {}
    for part, delta in sorted(pieces, key=lambda piece: -piece.part.order):
        chosen.setdefault(part, set()).add(delta)

    def is_all(part: Part) -> bool:
        return len(chosen[part]) == len(part.reversal.deltas) and part.paths == [past.path_now(part)]

    return {part: None if WHOLE in deltas or is_all(part) else deltas for part, deltas in chosen.items()}


def try_undo(files: Mapping[str, File], past: Past, pieces: list[Piece]) -> Trial:
    """`files` has every name that the pieces' files have had since."""
    rewind = Rewind(files)
    undoings = {part: Undoing(part, past, Leniency.ALL, deltas) for part, deltas in undoings_of(past, pieces).items()}
    rewind.take_back(list(undoings.values()))
    stepped = {undoing.part for track in [*rewind.tracks.values(), *rewind.displaced] for undoing, _ in track.steps}
    trial = Trial(rewind, [], [])
    for piece in pieces:
        undoing = undoings[piece.part]
        is_possible = not undoing.was_blocked if piece.delta == WHOLE else piece.delta in undoing.places
        if piece.part in stepped and is_possible:
            trial.taken.append(piece)
        elif not _has_left_no_trace(past, piece):
            trial.blocked.append(piece)
    return trial


def review_hunks(files: Mapping[str, File], past: Past, pieces: list[Piece]) -> list[ReviewHunk]:
    """`pieces` are those of one file, oldest first."""
    file, pieces = files[past.path_now(pieces[0].part)], _not_wiped_out(past, pieces)

    def is_blocked(own: list[Piece]) -> bool:
        return bool(try_undo(files, past, own).blocked)

    if whole := _first_whole(pieces):
        removed = _lines_in(Snapshot.of_bytes(whole.reversal.content).text)
        if not file.exists:
            return [ReviewHunk("deleted", pieces, [], removed, is_blocked(pieces))] if whole.reversal.existed else []
        action: Action = "replaced" if whole.reversal.existed else "created"
        return [ReviewHunk(action, pieces, _still_its_own(file, past, whole, pieces), removed, is_blocked(pieces))]
    hunks, renames = [], [piece for piece in pieces if piece.is_rename]
    if renames and file.exists and file.path != renames[0].part.reversal.renamed_from:
        hunks.append(ReviewHunk("renamed", renames, [], [], is_blocked(renames)))
    if file.has_rows:
        track, blocked = _without_lines(files, file, past, pieces)
        hunks += _undoable_hunks(track) + blocked_hunks(file.document, past, pieces, blocked)
    return sorted(hunks, key=lambda hunk: hunk.start)


def text_without(files: Mapping[str, File], past: Past, pieces: list[Piece]) -> bytes:
    """One file, to be compared with how it is. Here even a blocked hunk has its old lines again."""
    file, pieces = files[past.path_now(pieces[0].part)], _not_wiped_out(past, pieces)
    if whole := _first_whole(pieces):
        return b"".join(_lines_in(Snapshot.of_bytes(whole.reversal.content).text))
    if not file.has_rows:
        return b""
    track, blocked = _without_lines(files, file, past, pieces)
    text = track.file.document.text
    slots = [[line] for line in text.lines(0, text.line_count)] + [[]]
    hunks = blocked_hunks(track.file.document, past, pieces, blocked)
    for index in (index for hunk in hunks for run in hunk.lines for index in run):
        slots[index] = []
    for hunk in hunks:
        slots[hunk.start][:0] = hunk.removed
    lines = [line for slot in slots for line in slot if line]
    return b"".join([body_of(line) + b"\n" for line in lines[:-1]] + lines[-1:])


def blocked_hunks(document: Document, past: Past, pieces: list[Piece], blocked: list[Piece]) -> list[ReviewHunk]:
    """What is left of `blocked`, which are some of `pieces`: lines that still stand, and lines that are still gone."""
    if not blocked:
        return []
    own = {anchor for piece in pieces if piece.lines for anchor in piece.lines.new_anchors} - {NONE}
    later = (part for part in past.after(blocked[0].part) if part.stands)
    written_at = {
        line.strip(): part.order for part in later for delta in part.reversal.deltas for line in delta.new_lines
    }
    present = set(map(bytes.strip, [b"", *_lines_in(document.text)]))
    found = []
    for piece in blocked:
        if delta := piece.lines:
            removed = [line for line, old in zip(delta.old_lines, delta.old_anchors, strict=True) if old not in own]
            standing = _runs_with(document, delta.new_anchors)
            absent = set(map(bytes.strip, removed)) - present
            if standing or any(written_at.get(line, 0) <= piece.part.order for line in absent):
                found.append(ReviewHunk("edited", [piece], standing or [_gap_of(document, delta)], removed, True))
    return _merged(found)


def _has_left_no_trace(past: Past, piece: Piece) -> bool:
    """If its lines were only deleted, those that it had replaced are still gone."""
    if not (wiper := past.wiper(piece.part, piece.lines)):
        return False
    deleted = {anchor for delta in wiper.reversal.deltas if not delta.new_lines for anchor in delta.old_anchors}
    return wiper.is_git or wiper.is_undo or not piece.lines or deleted.isdisjoint(piece.lines.new_anchors)


def _not_wiped_out(past: Past, pieces: list[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.delta != WHOLE or not past.wiper(piece.part)]


def _first_whole(pieces: list[Piece]) -> Part | None:
    """The first part that made, deleted or replaced the file."""
    return next((piece.part for piece in pieces if piece.delta == WHOLE and not piece.is_rename), None)


def _still_its_own(file: File, past: Past, whole: Part, pieces: list[Piece]) -> list[range]:
    """All of a file's lines, but for those that other changes have written since."""
    own = {piece.part for piece in pieces}
    others = (part for part in past.after(whole) if part not in own and part.stands and not part.is_undo)
    theirs = {anchor for part in others for delta in part.reversal.deltas for anchor in delta.new_anchors} - {NONE}
    anchors = file.document.anchors if file.has_rows and file.document.text.data else ""
    return joined([range(at, at + 1) for at, anchor in enumerate(anchors) if anchor not in theirs])


def _without_lines(files: Mapping[str, File], file: File, past: Past, pieces: list[Piece]) -> tuple[Track, list[Piece]]:
    """The file under its present name, and the pieces that could not be taken out of it."""
    trial = try_undo(files, past, [piece for piece in pieces if piece.lines])
    return trial.rewind.tracks[file.path], trial.blocked


def _undoable_hunks(track: Track) -> list[ReviewHunk]:
    hunks, found = list(hunks_of(track)), []
    starts, stops = [hunk.start for hunk in hunks], [hunk.stop for hunk in hunks]
    touching: list[list[Piece]] = [[] for _ in hunks]
    for part, delta, place in places_of(track):
        for index in range(bisect_left(stops, place.start), bisect_right(starts, place.stop)):
            touching[index].append(Piece(part, delta))
    for hunk, own in zip(hunks, touching, strict=True):
        now = track.origin.document.text.lines(hunk.start, hunk.stop)
        if hunk.lines != now:
            # Lines that are added after an unended last line change that line's ending too.
            skipped = _is_only_ended(hunk.lines, now)
            lines = range(hunk.start + skipped, hunk.stop if any(now) else hunk.start)
            found.append(ReviewHunk("edited", own, [lines], list(filter(None, hunk.lines[skipped:]))))
    return found


def _is_only_ended(old: list[bytes], new: list[bytes]) -> bool:
    if not (old and new and old[0] and new[0]) or len(old) == len(new):
        return False
    return old[0] != new[0] and body_of(old[0]) == body_of(new[0])


def _runs_with(document: Document, anchors: str) -> list[range]:
    found = (document.anchors.find(anchor) for anchor in anchors.replace(NONE, ""))
    return joined([range(at, at + 1) for at in found if at >= 0])


def _gap_of(document: Document, delta: Delta) -> range:
    """About where a delta stood, none of whose lines is left."""
    if above := _runs_with(document, delta.above):
        return range(above[0].stop, above[0].stop)
    dead = (delta.new_anchors[:1] + delta.old_anchors[:1]).replace(NONE, "")
    places = [*filter(None, map(document.lineage.place_of_dead, dead)), *_runs_with(document, delta.below)]
    start = min(places[0].start, len(document.anchors)) if places else 0
    return range(start, start)


def _merged(hunks: list[ReviewHunk]) -> list[ReviewHunk]:
    """Those that touch or overlap, as one."""
    merged: list[ReviewHunk] = []
    for hunk in sorted(hunks, key=lambda hunk: hunk.start):
        if merged and hunk.start <= merged[-1].lines[-1].stop:
            upper = merged.pop()
            lines = joined(upper.lines + hunk.lines) or upper.lines
            hunk = hunk._replace(pieces=upper.pieces + hunk.pieces, lines=lines, removed=upper.removed + hunk.removed)
        merged.append(hunk)
    return merged


def _lines_in(text: Text | None) -> list[bytes]:
    return text.lines(0, text.line_count) if text and text.data else []
