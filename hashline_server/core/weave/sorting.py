"""Weaves in a sorting of imports as one small hunk for each import that it has moved.

    before             after
    import os          import json      moved, and only bob's line is covered
    import math        import math      moved, and only alice's line is covered
    import json        import os        the oldest line counts as having stayed

As one hunk, the sorting would tie together all the agents who have added an import.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from hashline_server.core.identity.diff import longest_chain
from hashline_server.core.text.imports import end_of_statement
from hashline_server.core.text.indentation import is_blank
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import MAX_SPLICES, Splice, bodies_of
from hashline_server.core.weave.hunks import Authors, new_hunk, replace_runs, runs_covered_by
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Step, Weave

MAX_SORTED_LINES = 500


class MovedStatement(NamedTuple):
    """A statement's lines among a splice's old lines, and among its new ones. A blank line may lack either."""

    old: range
    new: range


def sorting_moves(splice: Splice, authors: Authors) -> list[MovedStatement]:
    """Gives the fewest moves that make a splice of layout, or none if it does more than reorder statements.

    `authors` are those of its old lines. Where it is open which lines have moved, the newer ones have.
    """
    if not splice.is_layout or not 1 < splice.removed <= MAX_SORTED_LINES or not splice.old:
        return []
    old, new = _statements_in(splice.old), _statements_in(splice.new)
    if old is None or new is None or old.keys() != new.keys() or list(old) == list(new):
        return []
    moves = [MovedStatement(old[text], new[text]) for text in old]
    staying = _staying(moves, authors)
    if any(
        splice.old[move.old.start : move.old.stop] != splice.new[move.new.start : move.new.stop] for move in staying
    ):
        return []  # Their endings have changed as well.
    return [move for move in moves if move not in staying] + _moves_of_blanks(splice, staying)


def weave_moves(
    weave: Weave, step: Step, number: int, splice: Splice, moves: Sequence[MovedStatement], authors: Authors
) -> None:
    """Makes a hunk of layout for each move. `number` is the splice's in its change."""
    hunks: dict[MovedStatement, Hunk] = {}
    for count, move in enumerate(moves):
        old, new = splice.old[move.old.start : move.old.stop], splice.new[move.new.start : move.new.stop]
        own = Splice(splice.start + move.old.start, len(old), len(new), old, new, is_layout=True)
        hunks[move] = new_hunk(weave, step, Aspect.LINES, own, number + count * MAX_SPLICES)
    for move in sorted((move for move in moves if move.old), key=lambda move: -move.old.start):
        hunk, anchors = hunks[move], splice.anchors[move.old.start : move.old.stop]
        removal = Splice(hunk.splice.start, len(move.old), 0, anchors=anchors)
        covered = runs_covered_by(weave, removal, weave.cut((removal.start, removal.stop)))
        ties.tie(weave, hunk, covered)
        replace_runs(weave, hunk, removal, covered, [])
    # Blank lines come last, so that each is tied to the statements that it stands between.
    arrivals = sorted((move for move in moves if move.new), key=lambda move: (not move.old, move.new.start))
    for done, move in enumerate(arrivals):
        lacking_above = sum(len(other.new) for other in arrivals[done:] if other.new.start < move.new.start)
        hunk, line = hunks[move], splice.start + move.new.start - lacking_above
        place = range(index := weave.cut([line])[line], index)
        around = _runs_around(weave, index)
        for run in [] if move.old else around:
            ties.rest(hunk, run.author)
        ties.rest(hunk, _rewriter_of_both(around))
        insertion = Splice(line, 0, len(move.new), new=hunk.splice.new)
        replace_runs(weave, hunk, insertion, place, authors[move.old.start : move.old.stop] or [hunk])


def _runs_around(weave: Weave, index: int) -> list[LineRun]:
    """Gives the runs that show just above and below the start of the run with this index."""
    sides = reversed(weave.runs[:index]), weave.runs[index:]
    return [run for side in sides if (run := next((each for each in side if not each.gone), None))]


def _rewriter_of_both(around: list[LineRun]) -> Hunk | None:
    """Gives the hunk that wrote the lines on both sides of a place, in exchange for others.

    Its old lines have no such place, and may end in the middle of a statement.
    """
    writer = around[0].writer if len(around) == 2 and around[0].writer is around[1].writer else None
    return writer if writer and writer.aspect is Aspect.LINES and writer.removed else None


def _statements_in(lines: list[bytes]) -> dict[tuple[bytes, ...], range] | None:
    """Gives the lines of each statement, by its text. Gives None if one stands twice or is cut off."""
    found: dict[tuple[bytes, ...], range] = {}
    start = 0
    while start < len(lines):
        if (stop := end_of_statement(lines, start)) is None or (text := tuple(bodies_of(lines[start:stop]))) in found:
            return None
        if not is_blank(lines[start]):
            found[text] = range(start, stop)
        start = stop
    return found


def _staying(moves: list[MovedStatement], authors: Authors) -> list[MovedStatement]:
    """Picks statements that keep their order among each other: as many of the oldest as can, then of the next."""

    def written_at(move: MovedStatement) -> int:
        return max(author.time if author else -1 for author in authors[move.old.start : move.old.stop])

    staying: list[MovedStatement] = []
    for _, of_one_age in groupby(sorted(moves, key=written_at), written_at):
        fitting = {(move.old.start, move.new.start): move for move in of_one_age if _keeps_order(move, staying)}
        staying += map(fitting.__getitem__, longest_chain(list(fitting)))
    return staying


def _moves_of_blanks(splice: Splice, staying: list[MovedStatement]) -> list[MovedStatement]:
    """Gives a removal or an insertion for each blank line between statements that cannot stay where it is."""
    staying, moves = list(staying), list[MovedStatement]()
    new_blanks = _blanks_in(splice.new)
    for old in _blanks_in(splice.old):
        same = (MovedStatement(old, new) for new in new_blanks if splice.new[new.start] == splice.old[old.start])
        if stay := next((move for move in same if _keeps_order(move, staying)), None):
            staying.append(stay)
            new_blanks.remove(stay.new)
        else:
            moves.append(MovedStatement(old, range(0)))
    return moves + [MovedStatement(range(0), new) for new in new_blanks]


def _blanks_in(lines: list[bytes]) -> list[range]:
    in_statements = {at for statement in (_statements_in(lines) or {}).values() for at in statement}
    return [range(at, at + 1) for at in range(len(lines)) if at not in in_statements]


def _keeps_order(move: MovedStatement, others: list[MovedStatement]) -> bool:
    return all((move.old.start < other.old.start) == (move.new.start < other.new.start) for other in others)
