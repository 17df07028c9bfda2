"""One session's changes of a file that a person has not yet kept, as hunks of the file as it is now.

A hunk stands for the *pieces* that have made it. A piece is one delta of one entry, or a change of the whole file.
Keeping or undoing a hunk is keeping or undoing those, so a hunk that is out of date can do no harm.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from hashline_server.core.history.past import Part, Past
from hashline_server.core.history.rewinding import Rewind, hunks_of, places_of
from hashline_server.core.history.undo import Leniency, Undoing
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import joined

WHOLE = -1

Action = Literal["edited", "created", "deleted", "renamed", "replaced"]


class Piece(NamedTuple):
    part: Part
    delta: int

    @property
    def key(self) -> str:
        """Tells it from the other pieces of its entry."""
        return f"{self.part.index}.{self.delta}"


class ReviewHunk(NamedTuple):
    """`lines` are the runs that it has written, or one empty run where it has only removed lines."""

    action: Action
    pieces: list[Piece]
    lines: list[range]
    removed: list[bytes]
    is_blocked: bool = False


def pieces_of(part: Part) -> list[Piece]:
    is_whole = part.reversal.renamed_from or not part.reversal.deltas
    return [Piece(part, delta) for delta in range(WHOLE if is_whole else 0, len(part.reversal.deltas))]


def undoings_of(pieces: Iterable[Piece]) -> dict[Part, set[int] | None]:
    """For each part, its deltas, or None for all of it."""
    chosen: dict[Part, set[int]] = {}
    for part, delta in pieces:
        chosen.setdefault(part, set()).add(delta)
    return {part: None if WHOLE in deltas else deltas for part, deltas in chosen.items()}


def review_hunks(file: File, past: Past, pieces: list[Piece]) -> list[ReviewHunk]:
    """`pieces` are those of this file, oldest first."""
    pieces = [piece for piece in pieces if piece.delta != WHOLE or not past.wiper(piece.part)]
    renames = [piece for piece in pieces if piece.delta == WHOLE and piece.part.reversal.renamed_from]
    if wholes := [piece.part.reversal for piece in pieces if piece.delta == WHOLE and piece not in renames]:
        existed = wholes[0].existed
        if not file.exists:
            return [ReviewHunk("deleted", pieces, [], [])] if existed else []
        lines = [range(file.document.text.line_count)] if file.has_rows else []
        return [ReviewHunk("replaced" if existed else "created", pieces, lines, [])]
    hunks = [ReviewHunk("renamed", renames, [], [])] if renames and file.exists else []
    if file.has_rows:
        hunks += _of_lines(file, past, [piece for piece in pieces if piece.delta != WHOLE])
    return hunks


def _of_lines(file: File, past: Past, pieces: list[Piece]) -> list[ReviewHunk]:
    rewind, chosen = Rewind({file.path: file}), undoings_of(reversed(pieces))
    rewind.take_back([Undoing(part, past, Leniency.ALL, deltas) for part, deltas in chosen.items()])
    track, text = rewind.tracks[file.path], file.document.text
    places = {Piece(part, delta): place for part, delta, place in places_of(track)}
    found = []
    for hunk in hunks_of(track):
        own = [piece for piece, place in places.items() if place.start <= hunk.stop and hunk.start <= place.stop]
        if hunk.lines != text.lines(hunk.start, hunk.stop):
            found.append(ReviewHunk("edited", own, [range(hunk.start, hunk.stop)], hunk.lines))
    # Someone has changed a part of these, so they can be kept, but not undone alone.
    for piece in [piece for piece in pieces if piece not in places]:
        delta = piece.part.reversal.deltas[piece.delta]
        standing = [
            at for anchor in delta.new_anchors.replace(NONE, "") if (at := file.document.anchors.find(anchor)) >= 0
        ]
        if standing:
            found.append(
                ReviewHunk("edited", [piece], joined([range(at, at + 1) for at in standing]), delta.old_lines, True)
            )
    return sorted(found, key=lambda hunk: hunk.lines[0].start)
