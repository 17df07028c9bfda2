"""Finds work that comes back as one side of a conflict, as when a stash is popped onto a newer commit.

    the weave has    a  [b, removed by git, and by alice's hunk that is off]  theirs  [x, alice's]  c
    the change       +<<<<<<<  theirs  +=======  +x  +>>>>>>>
    so it is         alice's hunk, switched on, and new hunks for the markers

No flips give that text (`restoring.py`), since it has new lines too, and what two rivals have made of the same line.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import product, takewhile
from typing import NamedTuple

from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.text.conflicts import CLOSES, MARKER, OPENS
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import Splice, bodies_of
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Weave
from hashline_server.core.weave.work import reached


class Returning(NamedTuple):
    """Switching these hunks on shows these runs, each at its line of the new text.

    `replaced` are the runs that they remove, and that the change removes too.
    """

    flips: set[Hunk]
    lines: dict[LineRun, int]
    replaced: list[LineRun]


def returning_in(weave: Weave, splices: Collection[Splice]) -> Returning:
    """Gives the hunks that are off, and whose lines these splices bring back beside another side's.

    The weave's runs are cut at the splices.
    """
    found = Returning(set(), {}, [])
    if not any(has_word(line) for splice in splices for line in weave.ever_gone.intersection(bodies_of(splice.new))):
        return found
    weave.cut(line for splice in splices for line in (splice.start, splice.stop))
    starts, growth = weave.starts(), 0
    opening: int | None = None  # The line of a conflict that has not been closed yet.
    for splice in splices:
        signs = [line[:1] for line in splice.new if MARKER.match(line) and line.startswith((OPENS, CLOSES))]
        opening = splice.start if opening is None and OPENS in signs else opening
        if not weave.ever_gone.isdisjoint(new := bodies_of(splice.new)):
            nearby = _runs_above(weave, starts, range(splice.start if opening is None else opening, splice.stop))
            runs = dict(takewhile(lambda each: each[0] not in found.lines, nearby))
            for flips, offsets in _found_in(weave, list(runs), new, opening is not None, found.flips):
                found.flips.update(flips)
                found.lines.update({run: splice.start + growth + offset for run, offset in offsets.items()})
                removed = (run for hunk in flips for run in hunk.removed if not run.gone)
                found.replaced.extend(run for run in removed if runs[run] >= splice.start)
        opening = None if signs[-1:] == [CLOSES] else opening
        growth += splice.added - splice.removed
    return found


def untouched_by(weave: Weave, splices: list[Splice]) -> dict[LineRun, int]:
    """Gives the showing runs that these splices leave, each with its line after them. The runs must be cut there."""
    found, at, growth = {}, 0, 0
    for run, start in zip(weave.runs, weave.starts(), strict=False):
        while at < len(splices) and splices[at].stop <= start:
            growth += splices[at].added - splices[at].removed
            at += 1
        if not run.gone and (at == len(splices) or start < splices[at].start):
            found[run] = start + growth
    return found


def in_order(
    starts: dict[LineRun, int], returned: dict[LineRun, int], untouched: dict[LineRun, int]
) -> list[tuple[int, int, int]]:
    """Gives the line, new line and size of each returned run, and of each other that shows and has passed none."""
    old, new = sorted(starts[run] for run in returned), sorted(returned.values())
    staying = {
        run: line
        for run, line in untouched.items()
        if not run.gone and bisect_right(old, starts[run]) == bisect_right(new, line)
    }
    return sorted((starts[run], line, run.size) for run, line in (returned | staying).items())


def _runs_above(weave: Weave, starts: list[int], lines: range) -> Iterator[tuple[LineRun, int]]:
    """Gives the runs of these lines and of git's just above them, from the bottom up, each with its line.

    It ends at an agent's line, which work from above could only pass by taking it from that agent.
    """
    for index in reversed(range(bisect_right(starts, lines.stop, hi=len(weave.runs)))):
        run, start = weave.runs[index], starts[index]
        if run.gone:
            yield run, start
        elif start < lines.stop:
            if (run.author and run.author.agent) or (start + run.size <= lines.start and not _is_gits(run.writer)):
                return
            yield run, start


def _found_in(
    weave: Weave, runs: list[LineRun], new: list[bytes], is_marked: bool, taken: set[Hunk]
) -> Iterator[tuple[set[Hunk], dict[LineRun, int]]]:
    """Gives hunks that have built on each other, with the offsets of their runs in `new`. All is from the bottom up."""
    stop, below = len(new), -1
    places = {run: place for place, run in enumerate(runs)}
    writers = dict.fromkeys(run.writer for run in runs if run.writer and not run.writer.is_on)
    # What took a hunk's lines may not be work at all: git empties or removes a file before it writes it.
    for last, partners in product(writers, (_gone_with, _needed_by)):
        flips = reached([last], partners) - taken
        if not flips or not _may_return(weave, flips, taken, places, is_marked):
            continue
        shown = [run for run in runs if run.writer in flips and run.shows_with(flips | taken)]
        if shown and places[shown[0]] > below and (offsets := _offsets_of(shown, new[:stop])):
            stop, below, taken = offsets[shown[-1]], places[shown[-1]], taken | flips
            yield flips, offsets


def _needed_by(hunk: Hunk) -> Iterator[Hunk]:
    return (each for each in hunk.rests_on if not each.is_on)


def _gone_with(hunk: Hunk) -> Iterator[Hunk]:
    """Gives the hunks that are off and that this one needs, or that had taken its lines until it went off with them."""
    yield from _needed_by(hunk)
    yield from (each for each in hunk.heirs if not each.is_on and each.acts[-1].step is hunk.acts[-1].step)


def _may_return(weave: Weave, flips: set[Hunk], taken: set[Hunk], places: dict[LineRun, int], is_marked: bool) -> bool:
    """Tells whether only rivals are in their way. With no markers to show a conflict, one of those must be git's."""
    runs = [run for hunk in flips for run in (*hunk.written, *hunk.removed)]
    rivals = {rival for run in runs for rival in run.rivals if rival.is_on}
    return (
        all(hunk.aspect is Aspect.LINES for hunk in flips)
        and all(run in places for run in runs)
        and (is_marked or any(map(_is_gits, rivals)))
        and ties.in_the_way(weave, flips, flips | taken) <= rivals
    )


def _offsets_of(runs: list[LineRun], new: list[bytes]) -> dict[LineRun, int]:
    """Gives the last places in `new` of gone runs, which are from the bottom up. It gives all of them or none."""
    offsets, stop, has_words = {}, len(new), False
    for run in runs:
        lines = bodies_of(run.gone.lines) if run.gone else []
        starts = (at for at in reversed(range(stop - run.size + 1)) if lines[:1] == [new[at]])
        if (start := next((at for at in starts if new[at : at + run.size] == lines), None)) is None:
            return {}
        offsets[run] = stop = start
        has_words = has_words or any(map(has_word, lines))
    return offsets if has_words else {}


def _is_gits(hunk: Hunk | None) -> bool:
    return hunk is not None and hunk.step.maker.kind == "git"
