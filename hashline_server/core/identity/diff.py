"""Which lines certainly survived a change that is known only by its bytes.

Lines that occur once in each version are *seeds*. Other lines survive only where unchanged neighbours
tie them to a seed, and not where the change could equally be drawn another way.

    old        new
    def a():   def a():    a seed
        x          x       survives, tied to the seed above
        y          y       lost: either `y` on the right could be this one
                   y
    def b():   def b():    a seed

This says only that a line is still there. `duplicates.py` asks whether it still belongs where it did.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from hashline_server.core.text.text import Text, common_prefix, common_suffix, identities_of, identity_of

# Searching a text for a line costs far less than splitting it, but only for so many lines.
MAX_SEARCHED_LINES = 24
MAX_HITS_PER_SEARCH = 200


class Gap(NamedTuple):
    """One place where two texts differ: the `old` lines are gone, and the `new` lines stand there."""

    old: range
    new: range


def gaps_between(old: Text, new: Text) -> list[Gap]:
    """Returns the changes from `old` to `new`, in order. Each line outside them has certainly survived."""
    if old.data == new.data:
        return []
    same_head = common_prefix(old.data, new.data)
    same_tail = common_suffix(old.data, new.data, min(len(old.data), len(new.data)) - same_head)
    growth = new.line_count - old.line_count
    first = min(old.line_at(same_head), new.line_at(same_head))
    last = max(old.line_at(len(old.data) - same_tail), new.line_at(len(new.data) - same_tail) - growth)

    # Nothing beyond the nearest seed on each side can be in doubt.
    above = _nearest_seed(old, new, range(first - 1, -1, -1))
    below = _nearest_seed(old, new, range(last + 1, old.line_count))
    start = 0 if above is None else above + 1
    stop = old.line_count if below is None else below

    def found_elsewhere(candidates: set[bytes]) -> set[bytes]:
        """Returns those of the candidates that also occur outside the compared part, and so are no seeds."""
        if len(candidates) <= MAX_SEARCHED_LINES:
            return {line for line in candidates if not occurs_once(old, line)}
        return candidates.intersection(identities_of(old.lines(0, start) + old.lines(stop)))

    lines = old.lines(start, stop), new.lines(start, stop + growth)
    return gaps_within(*lines, start, (above is not None, below is not None), found_elsewhere)


def gaps_within(
    old_lines: list[bytes],
    new_lines: list[bytes],
    start: int,
    firm_edges: tuple[bool, bool] = (True, True),
    found_elsewhere: Callable[[set[bytes]], set[bytes]] = lambda _: set(),
) -> list[Gap]:
    """Returns the changes between two lists of lines that both begin at line `start`.

    `firm_edges` says whether the top and the bottom tie the lines beside them, as a seed does. `found_elsewhere` picks
    the lines that are unique in these lists but not in the whole text.
    """
    old, new = list(identities_of(old_lines)), list(identities_of(new_lines))
    if old == new:
        return []
    unique = unique_among(old) & unique_among(new)
    unique -= found_elsewhere(unique)
    new_places = {line: index for index, line in enumerate(new) if line in unique}
    seeds = longest_chain([(index, new_places[line]) for index, line in enumerate(old) if line in unique])

    gaps = []
    for (old_above, new_above), (old_below, new_below) in pairwise([(-1, -1), *seeds, (len(old), len(new))]):
        before, after = old[old_above + 1 : old_below], new[new_above + 1 : new_below]
        if before != after:
            firm = (old_above >= 0 or firm_edges[0], old_below < len(old) or firm_edges[1])
            top, bottom = _certain_ends(before, after, firm)
            old_range = range(start + old_above + 1 + top, start + old_below - bottom)
            gaps.append(Gap(old_range, range(start + new_above + 1 + top, start + new_below - bottom)))
    return gaps


def survivors(gaps: list[Gap], old_count: int) -> Iterator[tuple[int, int]]:
    """Yields the old and the new index of every line outside the gaps."""
    position = growth = 0
    for gap in gaps:
        yield from ((index, index + growth) for index in range(position, gap.old.start))
        position, growth = gap.old.stop, gap.new.stop - gap.old.stop
    yield from ((index, index + growth) for index in range(position, old_count))


def _certain_ends(old: list[bytes], new: list[bytes], firm: tuple[bool, bool]) -> tuple[int, int]:
    """Counts the lines at the top and at the bottom of a changed stretch that have certainly survived."""
    shorter = min(len(old), len(new))
    top, bottom = equal_count(old, new), equal_count(reversed(old), reversed(new))
    # Lines that both ends could claim go to neither.
    top, bottom = min(top, shorter - bottom), min(bottom, shorter - top)
    if not firm[0]:
        top = 0
    if not firm[1]:
        bottom = 0
    # A line that also occurs in the changed middle may be that one, moved.
    doubted = {*old[top : len(old) - bottom], *new[top : len(new) - bottom]} - {b""}
    return _until(doubted, old[:top]), _until(doubted, old[len(old) - bottom :][::-1])


def equal_count(old: Iterable[bytes], new: Iterable[bytes]) -> int:
    """Counts the leading lines that are equal in both."""
    count = 0
    for one, other in zip(old, new, strict=False):
        if one != other:
            break
        count += 1
    return count


def _until(doubted: set[bytes], lines: list[bytes]) -> int:
    """Counts the lines before the first doubted one."""
    return next((index for index, line in enumerate(lines) if line in doubted), len(lines))


def unique_among(lines: Iterable[bytes]) -> set[bytes]:
    return {line for line, count in Counter(lines).items() if count == 1}


def longest_chain(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Returns the most pairs whose second halves ascend as their first halves do, by patience sorting."""
    tops: list[int] = []
    ends: list[int] = []
    previous = []
    for index, (_, place) in enumerate(pairs):
        pile = bisect_left(tops, place)
        tops[pile : pile + 1], ends[pile : pile + 1] = [place], [index]
        previous.append(ends[pile - 1] if pile else -1)
    chain, index = [], ends[-1] if ends else -1
    while index >= 0:
        chain.append(pairs[index])
        index = previous[index]
    return chain[::-1]


def _nearest_seed(old: Text, new: Text, unchanged: range) -> int | None:
    """Returns the first of these unchanged lines that occurs once in each text, if one is among the first few."""
    for index in unchanged[:MAX_SEARCHED_LINES]:
        line = identity_of(old.line(index))
        if line and occurs_once(old, line) and occurs_once(new, line):
            return index
    return None


def occurs_once(text: Text, identity: bytes) -> bool:
    """Tells whether exactly one line of the text is this line, apart from trailing white space."""
    data, count, position = text.data, 0, -1
    for _ in range(MAX_HITS_PER_SEARCH):
        position = data.find(identity, position + 1)
        if position < 0:
            return count == 1
        follows_an_ending = 0 < position < len(data) and data[position - 1] in b"\r\n"
        if position == 0 or follows_an_ending:
            line = text.line_at(position)
            count += text.offset(line) == position and identity_of(text.line(line)) == identity
        if count > 1:
            return False
    return list(identities_of(text.lines())).count(identity) == 1
