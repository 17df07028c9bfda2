"""Finds the runs of lines that have the same tokens in two texts, and cuts them as fine as those allow.

A cut is made where both texts start a line at the same token, in the same context. So either side of any run can stand
with either side of the others, and the code is still the same.

    old               new
    a=1               a = 1          a run
    b=f(x,y)          b = f(         a run
                          x, y
                      )
    c = (p +          c = p + \\      one run, since its two brackets come and go together
         q)               q
    d=1               d = 2          none
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

from hashline_server.core.identity.diff import Gap, longest_chain
from hashline_server.core.layout.reading import Reading

# So many tokens in a row, found once in each text, say where the two agree.
SEED_TOKENS = 3


class LinePair(NamedTuple):
    """The start of a line in each text."""

    old: int
    new: int


def same_runs(old: Reading, new: Reading) -> list[Gap]:
    """Returns the runs of lines whose tokens are the same, in order. Some may have the same bytes too."""
    old_seams, new_seams = _seams_by_position(old), _seams_by_position(new)
    positions = list(old_seams)
    runs: list[Gap] = []
    reached = LinePair(old.lines.start, new.lines.start)
    for start, stop, shift in _agreements(old.tokens, new.tokens):
        cuts = []
        for position in positions[bisect_left(positions, start) : bisect_left(positions, stop + 1)]:
            cuts += _cuts_between(old_seams[position], new_seams.get(position + shift, []))
        cuts = [cut for cut in cuts if cut.old >= reached.old and cut.new >= reached.new]
        if len(cuts) > 1:
            runs += [Gap(range(top.old, end.old), range(top.new, end.new)) for top, end in pairwise(cuts)]
            reached = cuts[-1]
    return runs


def _seams_by_position(reading: Reading) -> dict[int, list[tuple[int, Hashable]]]:
    """Returns the line and context of each seam, by the number of tokens before it."""
    found: dict[int, list[tuple[int, Hashable]]] = {}
    for line, seam in sorted(reading.seams.items()):
        found.setdefault(seam.position, []).append((line, seam.context))
    return found


def _cuts_between(old: list[tuple[int, Hashable]], new: list[tuple[int, Hashable]]) -> list[LinePair]:
    """Returns the first and last pair of seams with equal contexts, among those between the same two tokens.

    The lines between the two pairs are blank, or make no difference.
    """
    ends = []
    for step in (1, -1):
        lines = {context: line for line, context in new[::-step]}
        ends += [LinePair(line, lines[context]) for line, context in old[::step] if context in lines][:1]
    return ends if ends and ends[0] != ends[1] and ends[0].new <= ends[1].new else ends[:1]


def _agreements(old: list[Hashable], new: list[Hashable]) -> Iterator[tuple[int, int, int]]:
    """Yields the stretches of `old` that `new` has too: each one's start, its stop, and how much later `new` has it.

    Each reaches as far as it can, so that two may overlap where a change could be drawn in several places.
    """
    if old == new:
        yield 0, len(old), 0
        return
    last = None
    for was, now in [(0, 0), *_seeds(old, new), (len(old), len(new))]:
        shift, start, stop = now - was, was, was
        if last and last[2] == shift and was <= last[1]:
            continue
        while min(start, start + shift) > 0 and old[start - 1] == new[start - 1 + shift]:
            start -= 1
        while stop < len(old) and stop + shift < len(new) and old[stop] == new[stop + shift]:
            stop += 1
        yield (last := (start, stop, shift))


def _seeds(old: list[Hashable], new: list[Hashable]) -> list[tuple[int, int]]:
    """Returns the old and new position of each few tokens in a row that occur once in each text, in the same order."""
    before, after = (list(zip(*(side[at:] for at in range(SEED_TOKENS)), strict=False)) for side in (old, new))
    in_old, in_new = Counter(before), Counter(after)
    places = {seed: at for at, seed in enumerate(after) if in_old[seed] == in_new[seed] == 1}
    return longest_chain([(at, places[seed]) for at, seed in enumerate(before) if seed in places])
