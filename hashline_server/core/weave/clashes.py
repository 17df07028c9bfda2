"""Keeps lines from coming back that both sides of a conflict have replaced.

    run      written by    removed by
    b        -             alice, git     git *supersedes* it: its side has replaced `b` too
    theirs   git
    x        alice

git only adds its side to the file, since `b` has gone already. With alice's hunk off, `theirs` is all that is left.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby

from hashline_server.core.text.conflicts import MARKER
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import Clash, Splice, bodies_of
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Step, Weave


def runs_replaced_in(weave: Weave, clash: Clash) -> list[LineRun]:
    """Gives the gone runs with a clash's old lines, cut from any others. The weave must show the change's `before`."""
    old, starts, found = set(bodies_of(clash.old)), weave.starts()[:-1], []
    for index in reversed(range(bisect_left(starts, clash.start), bisect_right(starts, clash.stop))):
        if (run := weave.runs[index]).gone and not run.superseder:
            parts = [
                (is_old, len(list(lines))) for is_old, lines in groupby(bodies_of(run.gone.lines), old.__contains__)
            ]
            for at, (is_old, size) in enumerate(parts, index):
                if size < weave.runs[at].size:
                    weave.split(at, size)
                found += [weave.runs[at]] if is_old else []
    return found


def supersede(step: Step, splices: Sequence[Splice], clash: Clash, runs: list[LineRun]) -> None:
    """Has the hunk that brought git's side of a clash, if the step has one, remove these runs too."""

    def distance(hunk: Hunk) -> int:
        """Counts the lines between the clash and the place where a hunk has added lines."""
        start = splices[hunk.id.number].start
        return max(clash.start - start, start - clash.stop, 0)

    made = (act.hunk for act in step.acts if act.hunk.step is step and act.hunk.aspect is Aspect.LINES)
    sides = [hunk for hunk in made if not hunk.splice.removed and (_has_marker(hunk) or not distance(hunk))]
    # A hunk with only markers is switched off when they are removed.
    if side := min(sides, key=lambda hunk: (_has_only_markers(hunk), distance(hunk)), default=None):
        for run in (run for run in runs if run.gone and not run.superseder and side not in run.removers):
            run.superseder = side
            run.removers.append(side)
            side.removed.append(run)
            ties.rest(side, run.writer, is_heir=True)


def supersede_by_rivals(returned: Iterable[Hunk]) -> None:
    """Has the hunks that replaced the same lines while these were off count as the other side of a clash."""
    for run in (run for hunk in returned for run in hunk.removed):
        if len(rivals := [rival for rival in run.rivals if rival.is_on]) > 1:
            run.superseder = min(rivals, key=lambda rival: rival.acts[-1].time)


def _has_marker(hunk: Hunk) -> bool:
    return any(map(MARKER.match, hunk.splice.new))


def _has_only_markers(hunk: Hunk) -> bool:
    return all(map(MARKER.match, hunk.splice.new))
