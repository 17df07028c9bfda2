"""Finds the hunks whose flipping gives a text, as when git stashes work, or an author takes back their own.

    the weave has    a  [b, removed by alice]  x  c
    the change       -x  +b
    so it is         alice's hunk, switched off

It goes through the runs around a change, and follows each choice of flips for as long as the text still matches.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hashline_server.core.weave.change import Splice, bodies_of, spliced
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Weave

MAX_CHOICES = 200
MAX_MARGIN = 100


class Restored(NamedTuple):
    """Flipping these hunks does what the splices with these numbers do."""

    splices: range
    flips: frozenset[Hunk]


class _Choice(NamedTuple):
    """One set of flips that has given the wanted text so far."""

    matched: int  # Lines of the wanted text.
    flips: frozenset[Hunk]


def restored_by(
    weave: Weave, splices: Sequence[Splice], may_flip: Callable[[Hunk], bool], is_exact: bool, may_split: bool = True
) -> list[Restored]:
    """Gives the groups of splices that do just what flipping some hunks would do, each with those hunks.

    Tries neighbouring splices together first, and then, if `may_split`, ever fewer of them. If not `is_exact`, it also
    looks a few lines around each splice, since a diff may have drawn it there. The weave's runs are cut at those lines.
    """
    numbers = [number for number, splice in enumerate(splices) if _may_restore(weave, splice)]
    if not weave.hunks[Aspect.LINES] or not numbers or not (may_split or len(numbers) == len(splices)):
        return []
    surroundings = {number: _lines_around(weave, splices, number, is_exact) for number in numbers}
    indexes = weave.cut(line for lines in surroundings.values() for line in (lines.start, lines.stop))
    found: list[Restored] = []
    flipped: set[Hunk] = set()
    pending = list(_unbroken(numbers))
    while pending:
        group = pending.pop()
        lines = range(surroundings[group[0]].start, surroundings[group[-1]].stop)
        first = indexes[lines.start]
        while first and weave.runs[first - 1].gone:
            first -= 1
        runs = weave.runs[first : indexes[lines.stop]]
        if not (free := _wholly_within(runs, lambda hunk: hunk not in flipped and may_flip(hunk))):
            continue
        wanted = spliced(weave.lines[lines.start : lines.stop], splices[group.start : group.stop], lines.start)
        if flips := _flips_that_give(weave, runs, lines.start, bodies_of(wanted), free):
            found.append(Restored(group, flips))
            flipped.update(flips)
        elif may_split and len(group) > 1:
            pending += _halves(group, splices)
    return found


def flips_for(weave: Weave, lines: list[bytes]) -> frozenset[Hunk]:
    """Gives the fewest flips with which the whole weave shows these lines, or none if it finds no such flips.

    Failing that, it allows for what a stage does: that leaves out lines which were written and have gone again, and
    takes a hunk that removed some lines without the hunk that wrote them.
    """
    search = partial(
        _flips_that_give, weave, weave.runs, 0, bodies_of(lines), _wholly_within(weave.runs, lambda _: True)
    )
    return search() or search(is_staged=True)


def _may_restore(weave: Weave, splice: Splice) -> bool:
    """Tells whether each line that a splice brings has been in the file before, so that it may be a return."""
    old, new = bodies_of(splice.old_lines), bodies_of(splice.new_lines)
    return old != new and weave.ever_gone.issuperset(set(new).difference(old, [b""]))


def _lines_around(weave: Weave, splices: Sequence[Splice], number: int, is_exact: bool) -> range:
    """Gives a splice's lines with a margin, which ends half way to the next splice."""
    splice = splices[number]
    margin = 0 if is_exact else min(max(splice.removed, splice.added) + 2, MAX_MARGIN)
    top = (splices[number - 1].stop + splice.start) // 2 if number else 0
    bottom = (splice.stop + splices[number + 1].start) // 2 if number + 1 < len(splices) else len(weave.lines)
    return range(max(splice.start - margin, top), min(splice.stop + margin, bottom))


def _unbroken(numbers: list[int]) -> Iterator[range]:
    """Gives ascending numbers as ranges with no gaps: 1, 2, 5 as 1 to 2, and 5."""
    first = numbers[0]
    for number, following in zip(numbers, [*numbers[1:], -1], strict=True):
        if following != number + 1:
            yield range(first, number + 1)
            first = following


def _halves(group: range, splices: Sequence[Splice]) -> list[range]:
    """Parts them where they are furthest apart, and of such places at the one nearest the middle."""
    middle = (group.start + group.stop) / 2
    cut = max(group[1:], key=lambda number: (splices[number].start - splices[number - 1].stop, -abs(number - middle)))
    return [range(group.start, cut), range(cut, group.stop)]


def _wholly_within(runs: list[LineRun], may_flip: Callable[[Hunk], bool]) -> dict[Hunk, range]:
    """Gives the hunks that have no other runs than these, each with the indexes from its first run to its last."""
    places: dict[Hunk, list[int]] = {}
    for index, run in enumerate(runs):
        for hunk in run.hunks:
            places.setdefault(hunk, []).append(index)
    return {
        hunk: range(own[0], own[-1] + 1)
        for hunk, own in places.items()
        if hunk.aspect is Aspect.LINES and len(own) == len(hunk.written) + len(hunk.removed) and may_flip(hunk)
    }


def _flips_that_give(
    weave: Weave,
    runs: list[LineRun],
    start: int,
    wanted: list[bytes],
    free: dict[Hunk, range],
    is_staged: bool = False,
) -> frozenset[Hunk]:
    """Gives the fewest flips with which these runs show the wanted lines, or none if there are no such flips."""
    choices, open_hunks = [_Choice(0, frozenset())], set[Hunk]()
    for index, run in enumerate(runs):
        for hunk in (hunk for hunk in run.hunks if hunk in free and free[hunk].start == index):
            open_hunks.add(hunk)
            choices += [_Choice(matched, flips | {hunk}) for matched, flips in choices]
            choices = sorted(choices, key=lambda choice: len(choice.flips))[:MAX_CHOICES]
        open_hunks -= {hunk for hunk in run.hunks if hunk in free and free[hunk][-1] == index}
        bodies = bodies_of(weave.lines_of(run, start))
        start += 0 if run.gone else run.size
        # Choices that differ only in hunks which have ended have the same future, so the first of them will do.
        survivors: dict[tuple[int, frozenset[Hunk]], _Choice] = {}
        for matched, flips in choices:
            shown = bodies if run.shows_with(flips) else []
            if wanted[matched : matched + len(shown)] != shown:
                if not (is_staged and run.writer and run.gone):
                    continue
                shown = []
            if _is_possible(run, flips, is_staged):
                survivors.setdefault((matched + len(shown), flips & open_hunks), _Choice(matched + len(shown), flips))
        if not (choices := list(survivors.values())):
            break
    return next((flips for matched, flips in choices if matched == len(wanted)), frozenset())


def _is_possible(run: LineRun, flips: frozenset[Hunk], is_staged: bool) -> bool:
    """Tells whether these flips make sense for a run: it is removed at most once, and only if it was written."""
    removals = sum(remover.is_on_with(flips) for remover in run.rivals)
    return removals <= (is_staged or run.writer is None or run.writer.is_on_with(flips))
