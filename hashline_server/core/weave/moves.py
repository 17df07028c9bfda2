"""Finds the lines that one change removed in one place, and wrote in another."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.weave.change import UNKNOWN, Change, Splice


class Line(NamedTuple):
    """One of a splice's old or new lines."""

    splice: int
    offset: int


def moves_in(splices: Sequence[Splice], lines: list[bytes]) -> dict[Line, Line]:
    """Gives, for each new line that was moved, the old line that it was. `lines` are the file's before the change.

    Only a line that the file had once shows a move. The equal lines around it have gone along.
    """
    if len(splices) < 2:
        return {}
    old = [[line.strip() for line in splice.old] for splice in splices]
    new = [[line.strip() for line in splice.new] for splice in splices]
    removed = {text: Line(number, at) for number, texts in enumerate(old) for at, text in enumerate(texts)}
    seeds = [
        (Line(number, at), removed[text], text)
        for number, texts in enumerate(new)
        for at, text in enumerate(texts)
        if text in removed and removed[text].splice != number and has_word(text)
    ]
    counts = Counter(map(bytes.strip, lines)) if seeds else Counter[bytes]()
    moves: dict[Line, Line] = {}
    for arrival, source, text in seeds:
        if counts[text] == 1 and arrival not in moves:
            moves[arrival] = source
            for direction in (-1, 1):
                now, was = arrival.offset + direction, source.offset + direction
                while _are_equal(new[arrival.splice], now, old[source.splice], was):
                    moves.setdefault(Line(arrival.splice, now), Line(source.splice, was))
                    now, was = now + direction, was + direction
    return moves


def mark_moves_between_files(changes: Sequence[Change], made: Sequence[bytes] = ()) -> None:
    """Marks the splices whose old lines another of these changes has written. `made` are the texts of new files."""
    if len(changes) < 2:
        return
    writers: dict[bytes, set[str]] = {}
    for change in changes:
        for line in (line for splice in change.splices or [] for line in splice.new):
            writers.setdefault(line.strip(), set()).add(change.path)
    in_new_files = {line.strip() for text in made for line in text.splitlines()}
    for change in changes:
        for splice in change.splices or []:
            longest = max(map(bytes.strip, splice.old), key=len, default=UNKNOWN)
            is_elsewhere = longest in in_new_files or not writers.get(longest, set()) <= {change.path}
            splice.is_moved_away = has_word(longest) and is_elsewhere


def _are_equal(new: list[bytes], now: int, old: list[bytes], was: int) -> bool:
    return 0 <= now < len(new) and 0 <= was < len(old) and new[now] == old[was]
