"""Which hunks are in each other's way. The ties are made when the later hunk is woven in.

A later hunk is in the way of an earlier one if it has

- removed or moved lines that the earlier one wrote;
- written again what the earlier one removed;
- rewritten or moved the lines around the place where the earlier one removed some;
- written lines among those of layout that covers it, which have no place once that is switched off;
- brought the earlier one's lines under a different heading (`headings.py`);
- removed the other side of a conflict with the earlier one (`clashes.py`);
- or written lines under a heading that the earlier one wrote or moved, or its `else` or its decorator.

A change of the whole file is in the way of all before it, and has all after it in its way. Layout is never in the way:
it is switched off together with what it follows.
"""

import re
from collections.abc import Iterable, Set

from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.text.conflicts import MARKER
from hashline_server.core.text.indentation import is_blank
from hashline_server.core.weave import headings
from hashline_server.core.weave.change import Splice
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Weave

MARGIN = re.compile(rb"\A\s*(?:[-*+] +)?")
MAX_NEIGHBOURS = 20
SHORTEST_TELLING_LINE = 3


def in_the_way(weave: Weave, hunks: Iterable[Hunk], flips: Set[Hunk]) -> set[Hunk]:
    """Gives what keeps these hunks from being flipped. `flips` has them, and all else that is flipped with them."""
    found: set[Hunk] = set()
    for hunk in hunks:
        later = [each for each in _later_ones(weave, hunk) if each.is_on_with(flips)]
        if not hunk.is_on_with(flips):
            found.update(later)
            continue
        found.update(each for each in later if each not in flips)
        found.update(each for each in hunk.rests_on if not each.is_on_with(flips))
        rivals = (
            remover for run in hunk.removed if hunk in run.rivals for remover in run.rivals if remover is not hunk
        )
        found.update(rival for rival in rivals if rival.is_on_with(flips))
    return found


def add_layout(weave: Weave, hunks: Iterable[Hunk], flips: set[Hunk]) -> tuple[set[Hunk], set[Hunk]]:
    """Adds these hunks to `flips`, with the layout that follows them. Gives what it added, and what is in the way."""
    added, blockers = set[Hunk](), set[Hunk]()
    arriving = set(hunks) - flips
    while arriving:
        flips |= arriving
        added |= arriving
        blockers |= in_the_way(weave, arriving, flips)
        arriving = {hunk for hunk in blockers if hunk.is_layout and hunk.is_on} - flips
    return added, blockers - added


def rest(hunk: Hunk, on: Hunk | None, is_heir: bool = False) -> None:
    """Records that a hunk makes no sense without an earlier one. It `is_heir` if it has taken that one's lines."""
    if on and on.step is not hunk.step:
        hunk.rests_on[on] = on.followers[hunk] = None
        if is_heir:
            on.heirs[hunk] = None


def tie(weave: Weave, hunk: Hunk, covered: range) -> None:
    """Ties a new hunk of lines to earlier ones. `covered` are the indexes of the runs that it is about to replace."""
    inside = weave.runs[covered.start : covered.stop]
    above = _neighbours(reversed(weave.runs[max(covered.start - MAX_NEIGHBOURS, 0) : covered.start]))
    below = _neighbours(weave.runs[covered.stop : covered.stop + MAX_NEIGHBOURS])
    gone_inside, gone_beside = [run for run in inside if run.gone], [run for run in above + below if run.gone]
    for run in inside:
        rest(hunk, None if run.gone else run.writer, is_heir=True)
    beside = [run.writer for run in above + below if not (inside or run.gone) and run.writer and run.writer.is_layout]
    hunk.laid_out_like = [layout for layout in beside if _has_moved_margin(layout.splice)]
    if len(beside) == 2 and beside[0] is beside[1]:
        rest(hunk, beside[0])
    if hunk.is_layout:
        is_blank_only = all(map(is_blank, hunk.splice.old + hunk.splice.new))
        for run in inside + above + below if is_blank_only else inside:
            makers = (run.author, run.writer) if is_blank_only and not run.gone else ()
            for each in (*makers, *(each for each in run.hunks if each.aspect is Aspect.LINES)):
                rest(hunk, each if each and each.is_on else None)
        return
    around = [run.bringer for run in above + below if not run.gone]
    if len(around) == 2 and around[0] is around[1] and around[0] and (around[0].is_moved or _replaces_lines(around[0])):
        hunk.amid = around[0]
    _tie_returned(hunk, gone_inside + gone_beside)
    if hunk.is_moved or hunk.splice.is_moved_away:
        _follow(hunk, _with_only_a_place_in(gone_inside + gone_beside if inside else []))
    elif hunk.splice.added:
        _follow(hunk, _with_only_a_place_in(gone_inside))
    if not hunk.splice.added and not all(map(MARKER.match, hunk.splice.old)):
        _follow(hunk, _in_conflict_with(inside))
    # Whoever removes a heading may still bring back what they had removed under it.
    is_only_removal = not hunk.splice.added and not hunk.is_moved
    reheaded = list(headings.under_other_headings(weave, hunk, covered))
    hunk.strands = reheaded if reheaded and hunk.splice.removed and all(run.gone for run in reheaded) else ()
    moved_under = (each for run in reheaded for each in run.hunks)
    _follow(hunk, (each for each in moved_under if not (is_only_removal and hunk.agent and each.agent == hunk.agent)))
    rest(hunk, headings.bringer_of_heading(weave, hunk, covered.start))
    if below and not below[-1].gone:
        rest(hunk, headings.bringer_of_decorated(hunk, below[-1]))


def _later_ones(weave: Weave, hunk: Hunk) -> Iterable[Hunk]:
    """Gives the hunks that are in this one's way while they are on."""
    aspects = {Aspect.LINES: [Aspect.WHOLE], Aspect.WHOLE: [Aspect.WHOLE, Aspect.LINES]}.get(hunk.aspect, [hunk.aspect])
    yield from hunk.followers
    for aspect in aspects:
        for other in reversed(weave.hunks[aspect]):
            if other.time <= hunk.time:
                break
            yield other


def _neighbours(runs: Iterable[LineRun]) -> list[LineRun]:
    """Gives these runs up to the first that shows."""
    found = []
    for run in runs:
        found.append(run)
        if not run.gone:
            break
    return found


def _replaces_lines(hunk: Hunk) -> bool:
    """Tells whether a hunk has taken the place of lines with words, and is no formatting."""
    return hunk.aspect is Aspect.LINES and not hunk.is_layout and any(map(has_word, hunk.splice.old))


def _has_moved_margin(splice: Splice) -> bool:
    """Tells whether layout has changed the indentation or the bullet with which its lines begin."""
    firsts = (next((line for line in lines if not is_blank(line)), b"") for lines in (splice.old, splice.new))
    return len({MARGIN.findall(line)[0] for line in firsts if line}) > 1


def _follow(hunk: Hunk, earlier: Iterable[Hunk]) -> None:
    """Puts a new hunk in the way of these earlier ones, though it does not rest on them."""
    for each in earlier:
        if each.step is not hunk.step and each.aspect is Aspect.LINES:
            each.followers[hunk] = None


def _with_only_a_place_in(gone: list[LineRun]) -> Iterable[Hunk]:
    """Gives the hunks that would bring these runs back, and have no showing lines to mark where."""
    for run in gone:
        if run.writer and not run.writer.is_on and all(each.gone for each in run.writer.removed):
            yield run.writer
        yield from (each for each in run.removers if each.is_on and all(own.gone for own in each.written))


def _in_conflict_with(runs: list[LineRun]) -> Iterable[Hunk]:
    """Gives the hunks that have replaced the same older lines as git has with these."""
    for writer in {run.writer for run in runs if run.writer and not run.gone}:
        yield from (each for run in writer.removed if run.superseder is writer for each in run.rivals)


def _tie_returned(hunk: Hunk, gone: list[LineRun]) -> None:
    """Puts a new hunk in the way of those that removed the gone lines which it now writes again."""
    written = {line.strip() for line in hunk.splice.new if is_telling(line, hunk.step.maker.is_exact)}
    for run in gone if written else []:
        if run.gone and not written.isdisjoint(map(bytes.strip, run.gone.lines)):
            for remover in (each for each in run.removers if each.is_on and each.step is not hunk.step):
                remover.followers[hunk] = remover.returners[hunk] = None
            _follow(hunk, [run.writer] if run.writer and not run.writer.is_on else [])


def is_telling(line: bytes, is_exact: bool) -> bool:
    """Tells whether writing this line where it once stood is a sign of bringing it back, and no accident."""
    return has_word(line) and (not is_exact or len(line.strip()) >= SHORTEST_TELLING_LINE)
