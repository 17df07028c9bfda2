"""The sum of some acts: a file as it would be without them, and as it is with them."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.weave.model import Act, Aspect, Hunk, Step, Weave
from hashline_server.core.weave.texts import Supposed
from hashline_server.core.weave.work import as_it_is_staged, reached, rewrites, standing, standing_heirs


class Net(NamedTuple):
    """The file without the acts, at `old_path`, and with them. It has the work of `mixed` too, which they built on."""

    old_path: str
    path: str
    before: Snapshot
    after: Snapshot
    mixed: set[Hunk]


def net_of(weave: Weave, acts: Iterable[Act]) -> Net | None:
    """Gives None if nothing is left of the acts. Raises what `Supposed.raw` does.

    Lines that a person has reworded are taken as they stand, and lines that another agent has rewritten as they were.
    """
    work = standing(weave, acts)
    if not (own := {act.hunk for act in work.acts}):
        return None
    first = min(hunk.time for hunk in own)
    wholes = (hunk for hunk in weave.hunks[Aspect.WHOLE] if hunk.is_on and hunk.time > first)
    if replacement := next((hunk for hunk in wholes if hunk not in own and _is_after_all(hunk, own)), None):
        then = {hunk for hunk in weave.flips_back_to(replacement.time) if hunk.has_content}
        return _between(weave, then | own, then, set())
    on = {hunk for hunk in own if hunk.is_on and hunk.has_content}
    carried = as_it_is_staged(on)
    others = set(filter(rewrites, reached(on, standing_heirs))) - carried
    others |= (_deleters_of_older_lines(carried) | _writers_in_new_file(weave, on)) - carried
    moves = {hunk for hunk in carried if hunk.is_moved and not hunk.is_layout}
    mixed = others & reached(on | moves, lambda hunk: hunk.rests_on)
    without = own | carried | others
    return _between(weave, without | work.uncovered_by(without), others - mixed, mixed)


def net_as_then(weave: Weave, steps: Sequence[Step]) -> Net:
    """Gives the file as the last of these steps left it, with and without them. Raises what `Supposed.raw` does."""
    after = weave.flips_back_to(steps[-1].first_act + len(steps[-1].acts))
    before = set(after)
    for step in steps:
        before ^= {act.hunk for act in step.acts}
    return _between(weave, before, after, set())


def _deleters_of_older_lines(work: set[Hunk]) -> set[Hunk]:
    """Gives the standing hunks that have removed older lines which this work had only formatted or moved."""
    runs = (run for hunk in work for run in hunk.written if run.is_carried_over and run.wording not in work)
    return {remover for run in runs for remover in run.removers if remover.is_on}


def _writers_in_new_file(weave: Weave, work: set[Hunk]) -> set[Hunk]:
    """Gives the standing hunks that wrote lines in a file which this work made, where they would seem to be its own."""
    made_at = min((hunk.time for hunk in work if hunk.makes_file), default=len(weave.acts))
    return {hunk for hunk in weave.hunks[Aspect.LINES] if hunk.is_on and hunk.time > made_at and rewrites(hunk)}


def _is_after_all(hunk: Hunk, own: set[Hunk]) -> bool:
    return all(each.time < hunk.time for each in own if each.has_content)


def _between(weave: Weave, without: Set[Hunk], with_them: Set[Hunk], mixed: set[Hunk]) -> Net:
    before, after = Supposed(weave, without), Supposed(weave, with_them)
    snapshots = (Snapshot.of_version(side.version, side.raw()) for side in (before, after))
    return Net(before.path, after.path, next(snapshots), next(snapshots), mixed)
