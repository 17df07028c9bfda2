"""Tells the lines that a change has reworded from those that it has added or removed beside them.

-END = 2     +END = 3         a rewording, which can be staged without the rest
             +def mine():

-f(a)        +f(a,            no rewording by itself: it needs the next line
             +  b)
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rapidfuzz import fuzz

from hashline_server.core.authorship.snapshots import ALIKE
from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.text.indentation import indent_of

MAX_COMPARED_BYTES = 500
MAX_COMPARED_PAIRS = 2_500
CLEAR_LEAD = 15  # Of 100, as ALIKE is.
IDENTIFIER = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
GOES_ON = b",\\+-*/|&=:."  # A line that ends in one of these is tied to the next.

Pair = tuple[int, int]


def are_alike(one: bytes, other: bytes) -> bool:
    return _likeness(one, other) >= ALIKE


def is_only_rewording(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    """Tells whether each new line with words is like the old one in its place."""
    old, new = (list(filter(has_word, lines)) for lines in (old, new))
    return len(old) == len(new) and all(map(are_alike, old, new))


def reworded_pairs(old: list[bytes], new: list[bytes]) -> list[Pair]:
    """Gives, from the top, the indexes of each old line and its rewording, if that makes sense without the others."""
    if len(old) * len(new) > MAX_COMPARED_PAIRS:
        return []
    scores = dict(_scores_of(old, new))
    pairs = _best_in_order(scores)
    old_left = set(range(len(old))).difference(was for was, _ in pairs)
    new_left = set(range(len(new))).difference(now for _, now in pairs)
    names_left = {
        name for line in (*(old[at] for at in old_left), *(new[at] for at in new_left)) for name in _names_in(line)
    }
    old_depths, new_depths = _bracket_depths(old), _bracket_depths(new)

    def stands_alone(was: int, now: int) -> bool:
        others = [(at, now) for at in old_left] + [(was, at) for at in new_left]
        is_clear = all(scores.get(other, 0) + CLEAR_LEAD <= scores[was, now] for other in others)
        has_same_frame = _frame_of(old[was]) == _frame_of(new[now])
        has_same_brackets = old_depths[was : was + 2] == new_depths[now : now + 2]
        # A name that is new to the line may be defined beside it, or have come from a line that was joined to it.
        needs_the_rest = not names_left.isdisjoint(_names_in(new[now]) - _names_in(old[was]))
        return is_clear and has_same_frame and has_same_brackets and not needs_the_rest

    return [pair for pair in pairs if stands_alone(*pair)]


def _scores_of(old: list[bytes], new: list[bytes]) -> Iterator[tuple[Pair, float]]:
    """Gives each old and new line with words that are alike, and how much."""
    old_lines, new_lines = ([(at, line) for at, line in enumerate(lines) if has_word(line)] for lines in (old, new))
    for was, one in old_lines:
        for now, other in new_lines:
            if (score := _likeness(one, other)) >= ALIKE:
                yield (was, now), score


def _best_in_order(scores: dict[Pair, float]) -> list[Pair]:
    """Picks pairs, the most alike first, so that none shares a line with another or crosses it."""
    pairs: list[Pair] = []
    for was, now in sorted(scores, key=lambda pair: -scores[pair]):
        at = bisect_left(pairs, (was, now))
        is_below_last = at == 0 or (pairs[at - 1][0] < was and pairs[at - 1][1] < now)
        if is_below_last and (at == len(pairs) or (was < pairs[at][0] and now < pairs[at][1])):
            pairs.insert(at, (was, now))
    return pairs


def _likeness(one: bytes, other: bytes) -> float:
    return fuzz.ratio(one.strip()[:MAX_COMPARED_BYTES], other.strip()[:MAX_COMPARED_BYTES])


def _names_in(line: bytes) -> set[bytes]:
    return set(IDENTIFIER.findall(line))


def _frame_of(line: bytes) -> tuple[int, bytes]:
    """Gives what ties a line to its neighbours: its indent, and a last sign that says that more follows."""
    last = line.rstrip()[-1:]
    return indent_of(line), last if last in GOES_ON else b""


def _bracket_depths(lines: list[bytes]) -> list[int]:
    """Gives how many brackets these lines have opened above each line, and below the last."""
    opened = (sum(map(line.count, b"([{")) - sum(map(line.count, b")]}")) for line in lines)
    return list(accumulate(opened, initial=0))
