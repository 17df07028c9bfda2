"""Finds the other hunks that a hunk needs in a staged text, and takes along those that add nothing of anyone's work.

alice's line is under a heading that a formatter has wrapped      the formatting goes along
alice's line is in a function that bob wrote                      her hunk rests on his, and cannot be staged alone
"""

from collections.abc import Iterator

from hashline_server.core.authorship.wanted_hunks import WantedHunks
from hashline_server.core.weave.model import Aspect, Hunk
from hashline_server.core.weave.work import as_it_stands, reached, rewrites, sources_of, standing, standing_heirs


class Prerequisites:
    """Adds to `wanted` what each admitted hunk needs. `own` are the hunks of the work that is being staged."""

    def __init__(self, wanted: WantedHunks, own: list[Hunk]) -> None:
        self._wanted, self._holding, self._weave = wanted, wanted.holding, wanted.holding.weave
        self._as_it_stands = as_it_stands(own)
        self._returned_by: dict[Hunk, list[Hunk]] = {}  # For each hunk, those whose removed lines it wrote again.
        for remover in self._weave.hunks[Aspect.LINES]:
            for returner in remover.returners:
                self._returned_by.setdefault(returner, []).append(remover)

    def is_over_work(self, hunk: Hunk) -> bool:
        """Tells whether a hunk is in the way of one that is being staged, as formatting or a rewording of it is."""
        under = (*hunk.rests_on, *self._returned_by.get(hunk, []))
        return any(hunk in each.followers and self._wanted.get(each) for each in under)

    def admit(self, hunks: set[Hunk]) -> set[Hunk]:
        """Stages these hunks with all that can go along with them, or else gives the other hunks that they need."""
        going = reached(hunks, lambda each: filter(self._goes_along, self._lacking_under(each)))
        blockers = {under for each in going for under in self._lacking_under(each)} - going
        blockers |= {each for each in going - hunks if self._would_bring_lines(each, going)}
        if not blockers:
            self._wanted.update(dict.fromkeys(going, True))
        return blockers

    def _lacking_under(self, hunk: Hunk) -> Iterator[Hunk]:
        """Gives the standing hunks that this one needs, and that the staged text would lack."""
        if self._holding.has(hunk):
            return
        for layout in filter(self._rearranges_held_lines, hunk.laid_out_like):
            if layout.is_on and not self._wanted.is_on(layout):
                yield layout
        if hunk.amid and hunk.written and hunk.amid.is_on and not self._wanted.is_on(hunk.amid):
            yield hunk.amid
        for other_end in (*self._returned_by.get(hunk, []), *hunk.move_partners):  # Or lines are doubled or dropped.
            if other_end.is_on and not self._wanted.is_on(other_end):
                yield other_end
        yield from self._deleters_of_stranded_lines(hunk)
        only_removes = hunk.has_content and not hunk.written and not hunk.is_layout
        for under in hunk.rests_on:
            if only_removes and not (self._rearranges_held_lines(under) or self._ends_a_rewriting(hunk, under)):
                continue
            if under.is_on and not self._wanted.is_on(under) and not _can_go_without(hunk, under):
                yield under

    def _deleters_of_stranded_lines(self, hunk: Hunk) -> Iterator[Hunk]:
        """Gives the hunks that have deleted lines which this one would otherwise leave behind, outside their block."""
        is_on = self._wanted.is_on
        for run in hunk.strands:
            if (
                (not run.writer or is_on(run.writer))
                and not any(map(is_on, run.removers))
                and not self._wanted.leaves_out(run)
            ):
                yield from (
                    each for each in run.removers if each.is_on and each.time < hunk.time and _left_nothing(each)
                )

    def _rearranges_held_lines(self, hunk: Hunk) -> bool:
        """Tells whether the other text has some of this hunk's lines in an earlier layout or place."""
        earlier = reached([hunk], lambda each: (run.writer for run in sources_of(each) if run.writer))
        runs = (run for each in earlier for run in sources_of(each))
        return any(run.writer is None or self._holding.has(run.writer) for run in runs)

    def _ends_a_rewriting(self, hunk: Hunk, under: Hunk) -> bool:
        """Tells whether a hunk removes a rewriting of lines that the other text has, which would be left over."""
        if hunk not in under.heirs or not all(run.gone for run in under.written):
            return False
        earlier = reached(
            [under],
            lambda each: (run.writer for run in each.removed if run.writer and not self._wanted.is_on(run.writer)),
        )
        return any(run.writer is None or self._holding.has(run.writer) for each in earlier for run in each.removed)

    def _only_rearranges(self, hunk: Hunk) -> bool:
        """Tells whether a hunk is formatting, or a person's move with no new lines but rewordings of the work."""
        if hunk.agent or not hunk.is_moved:
            return hunk.is_layout
        return hunk in self._as_it_stands or all(run.is_carried_over for run in hunk.written)

    def _goes_along(self, hunk: Hunk) -> bool:
        """Tells whether taking this hunk in would add nothing of anyone's work."""
        if self._only_rearranges(hunk) or not hunk.has_content:
            return True
        is_replaced = all(run.gone for run in hunk.written) and (hunk.aspect is Aspect.LINES or bool(hunk.heirs))
        is_persons_rewriting = not hunk.agent and (bool(hunk.written) or hunk.aspect is Aspect.WHOLE)
        is_persons_part = is_persons_rewriting or (not hunk.agent and self._is_in_a_removed_block(hunk))
        return is_replaced and (is_persons_part or self._has_come_to_nothing(hunk))

    def _is_in_a_removed_block(self, hunk: Hunk) -> bool:
        """Tells whether all the lines that a hunk removed stood in a block that the work has since removed."""
        work = (each for each in hunk.followers if self._wanted.get(each))
        return bool(hunk.removed) and {run for each in work for run in each.strands}.issuperset(hunk.removed)

    def _has_come_to_nothing(self, hunk: Hunk) -> bool:
        return self._wanted.sweeps(hunk) or bool(standing(self._weave, hunk.acts[:1]).wiped_out)

    def _would_bring_lines(self, hunk: Hunk, going: set[Hunk]) -> bool:
        """Tells whether a hunk that only goes along has lines whose rewriting stays behind, so that they would show."""

        def keeps_out(remover: Hunk) -> bool:
            return remover in going or self._wanted.is_on(remover) or (remover.is_on and not rewrites(remover))

        return not self._only_rearranges(hunk) and not all(any(map(keeps_out, run.removers)) for run in hunk.written)


def _left_nothing(hunk: Hunk) -> bool:
    """Tells whether no line stands in the place of those that a hunk removed."""
    later = reached([hunk], standing_heirs)
    return not hunk.is_layout and all(run.gone for each in later for run in each.written)


def _can_go_without(hunk: Hunk, under: Hunk) -> bool:
    """Tells whether a hunk can be staged without an earlier one that it rests on."""
    if under.aspect is not Aspect.LINES:
        return False
    if hunk in under.heirs:
        # Of lines that the person only added, some may be rewritten without the others.
        return not (under.agent or under.removed or under.is_moved)
    # A person's rewording goes in with the lines that it rewords, whichever heading it has come under.
    return not hunk.agent and not hunk.is_layout and not under.is_layout
