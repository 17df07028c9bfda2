"""Puts some agents' hunks on top of another text of their file, such as the one in git's index.

alice wrote     one  two  three
since           the person removed `one` and reworded `two`, and bob rewrote `three`
she stages      two, as reworded, and three, as she left it
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from hashline_server.core.authorship.holding import EXECUTABLE, Holding, is_deleted
from hashline_server.core.authorship.rewording import is_only_rewording
from hashline_server.core.authorship.staged_lines import RestsOnOthers, StagedLines, WantedHunks
from hashline_server.core.planning.file import Form
from hashline_server.core.weave.change import HunkId
from hashline_server.core.weave.model import Act, Aspect, Hunk, LineRun
from hashline_server.core.weave.texts import MixedEncodings, Supposed, text_of
from hashline_server.core.weave.work import (
    as_it_stands,
    reached,
    rewordings_of,
    rewrites,
    standing,
    standing_heirs,
    sweepers_of,
    swept_away,
)

__all__ = ["NotInGit", "RestsOnOthers", "Staged", "Staging"]


class NotInGit(Exception):
    """The other text does not exist, and the work did not make the file."""


class Staged(NamedTuple):
    """`rewriters` have since changed lines that go in as their author left them.

    It `has_persons_lines` if lines of a person's go in, other than a plain rewording of the work's.
    It `lacks_swept_work` if a change of older lines stays out, because someone else has removed all that it wrote.
    """

    path: str
    raw: bytes | None
    is_executable: bool
    rewriters: set[Hunk]
    is_link: bool = False
    has_persons_lines: bool = False
    lacks_swept_work: bool = False


class Staging:
    """What these acts come to on top of the text that `holding` describes."""

    def __init__(self, holding: Holding, acts: Iterable[Act]) -> None:
        """Works out which hunks the staged text is to have on, and which off.

        Those are the standing acts' own, and then such formatting and rewording of their lines as needs nothing else.
        `rests_on` gets the hunks of others without which the work cannot be staged.
        """
        self._holding, self._weave = holding, holding.weave
        acts = sorted(acts)
        self._agents = {act.step.maker.agent for act in acts}
        left = standing(self._weave, acts)
        wiped_out = {act.hunk for act in left.wiped_out}
        # A move goes in with both its ends, whatever has become of the lines.
        wiped_out -= {end for act in acts if act.stands and act.hunk not in wiped_out for end in act.hunk.move_partners}
        work = {act.hunk: act.turns_on for act in acts if act.stands and act.hunk not in wiped_out}
        self._swept_away = {hunk for hunk, by in swept_away(left).items() if not any(map(holding.has, by))}
        work |= dict.fromkeys(self._taken_back(acts) | self._swept_away, False)
        self._wording = as_it_stands([hunk for hunk, is_on in work.items() if is_on and not hunk.is_layout])
        self._wanted = WantedHunks(holding)
        self._wanted |= {
            hunk: is_on for hunk, is_on in work.items() if not (is_on and self._lays_out_persons_lines(hunk))
        }
        self._returned_by: dict[Hunk, list[Hunk]] = {}  # For each hunk, those whose removed lines it wrote again.
        for remover in self._weave.hunks[Aspect.LINES]:
            for returner in remover.returners:
                self._returned_by.setdefault(returner, []).append(remover)
        own = [hunk for hunk, is_on in self._wanted.items() if is_on]
        self._wanted |= {holding.displacers[hunk]: False for hunk in own if hunk in holding.displacers}
        self._as_it_stands = as_it_stands(own)
        self.rests_on = {blocker for hunk in own for blocker in self._admit({hunk})}
        for heir in sorted(reached(own, standing_heirs).difference(own), key=lambda hunk: hunk.time):
            if self._is_swept_by_staged_work(heir):  # Or the lines that it replaced would be left over.
                self._admit({heir})
        for hunk in sorted(self._as_it_stands - self._wanted.keys(), key=lambda hunk: hunk.time):
            under = (*hunk.rests_on, *self._returned_by.get(hunk, []))
            is_over_work = any(hunk in each.followers and self._wanted.get(each) for each in under)
            if is_over_work and not self._lays_out_persons_lines(hunk):
                self._admit({hunk} if hunk.is_layout else reached([hunk], rewordings_of))

    def hunks(self) -> frozenset[HunkId]:
        """Gives those that the staged text holds."""
        return frozenset(hunk.id for each in self._weave.hunks.values() for hunk in each if self._wanted.is_on(hunk))

    def staged(self) -> Staged:
        """Gives the file as git is to have it. Raises RestsOnOthers, NotInGit, and what `Supposed.raw` does."""
        holding, weave = self._holding, self._weave
        if self.rests_on:
            raise RestsOnOthers(self.rests_on)
        changed = self._wanted.changed()
        hunks = [hunk for of_aspect in weave.hunks.values() for hunk in of_aspect]
        before = Supposed(weave, {hunk for hunk in hunks if holding.has(hunk) != hunk.is_on})
        after = Supposed(weave, {hunk for hunk in hunks if self._wanted.is_on(hunk) != hunk.is_on})
        wholes = [hunk for hunk in changed if hunk.aspect is Aspect.WHOLE]
        if changed and not wholes and after.version.exists and not holding.version.exists:
            raise NotInGit
        version = after.version if wholes else holding.version
        if before.version.is_unended != after.version.is_unended:
            version = structs.replace(version, is_unended=after.version.is_unended)
        if any(hunk.changes_encoding for hunk in changed):
            version = structs.replace(version, encoding=after.version.encoding)
        is_renamed = bool(wholes) or any(hunk.aspect is Aspect.NAME for hunk in changed)
        path, is_executable = after.path if is_renamed else holding.path, holding.is_executable
        if any(hunk.aspect is Aspect.MODE for hunk in changed):
            is_executable = bool((after.version.mode or 0) & EXECUTABLE)
        rewriters = {
            heir
            for hunk in changed
            for heir in hunk.heirs
            if heir.is_on and rewrites(heir) and not self._wanted.is_on(heir)
        }
        if version.form in (None, Form.FOLDER):  # git has no folders.
            return Staged(path, None, is_executable, rewriters)
        lines = list(StagedLines(self._wanted, self._agents).lines(after))
        raw = version.encoding.to_bytes(text_of(lines, version)) if version.is_text else b"".join(lines)
        if raw is None:
            raise MixedEncodings
        has_persons_lines = any(self._brings_persons_lines(hunk) for hunk in changed)
        lacks_swept_work = any(hunk.removed for hunk in self._swept_away)
        is_link = version.form is Form.LINK
        return Staged(path, raw, is_executable, rewriters, is_link, has_persons_lines, lacks_swept_work)

    def _brings_persons_lines(self, hunk: Hunk) -> bool:
        """Tells whether a staged hunk has new lines that may be a person's own."""
        if not self._wanted.is_on(hunk) or (not hunk.agent and hunk.agent in self._agents):
            return False
        if hunk.agent:
            return self._takes_over_persons_lines(hunk)
        shown = (run for run in hunk.written if not (is_deleted(run) or any(map(self._wanted.is_on, run.removers))))
        has_new_lines = any(not run.is_carried_over for run in shown)
        return has_new_lines and not is_only_rewording(hunk.splice.old, hunk.splice.new)

    def _takes_over_persons_lines(self, hunk: Hunk) -> bool:
        """Tells whether an agent's hunk has moved or reworded lines that a person wrote and the other text lacks."""

        def is_persons(writer: Hunk | None) -> bool:
            return writer is not None and not (writer.agent or self._holding.has(writer) or writer in self._wording)

        is_rewording = bool(hunk.written) and not hunk.is_layout and is_only_rewording(hunk.splice.old, hunk.splice.new)
        runs = [*(hunk.removed if is_rewording else []), *(hunk.written if hunk.is_moved else [])]
        return any(is_persons(run.wording) for run in runs)

    def _lays_out_persons_lines(self, hunk: Hunk) -> bool:
        """Tells whether a hunk is formatting that would bring along lines of the person's that the other text lacks."""

        def is_new_layout(writer: Hunk | None) -> bool:
            return writer is not None and writer.is_layout and not self._holding.has(writer)

        def is_persons(writer: Hunk | None) -> bool:
            return writer is None or not (writer.agent or writer.is_layout or writer in self._wording)

        if not is_new_layout(hunk):
            return False
        layouts = reached(
            [hunk], lambda each: (run.writer for run in _sources_of(each) if run.writer and is_new_layout(run.writer))
        )
        return any(is_persons(run.writer) and run in self._lacking for each in layouts for run in _sources_of(each))

    @cached_property
    def _lacking(self) -> set[LineRun]:
        """The runs of which the other text lacks some lines."""
        return {row.run for row in self._holding.rows() if row.run and not row.is_held}

    def _taken_back(self, acts: list[Act]) -> set[Hunk]:
        """Gives the hunks that these acts made and the other text holds, but that have since been switched off.

        One stays if that text also holds someone else's hunk that is in its way.
        """
        has = self._holding.has
        off = {act.hunk for act in acts if act.hunk.step is act.step and not act.stands and has(act.hunk)}
        return {hunk for hunk in off if reached([hunk], lambda each: filter(has, _work_over(each))) <= off}

    def _admit(self, hunks: set[Hunk]) -> set[Hunk]:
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
                and not self._is_left_out(run)
            ):
                yield from (
                    each for each in run.removers if each.is_on and each.time < hunk.time and _left_nothing(each)
                )

    def _is_left_out(self, run: LineRun) -> bool:
        return run.writer is not None and bool(self._wanted.get(run.writer)) and is_deleted(run)

    def _rearranges_held_lines(self, hunk: Hunk) -> bool:
        """Tells whether the other text has some of this hunk's lines in an earlier layout or place."""
        earlier = reached([hunk], lambda each: (run.writer for run in _sources_of(each) if run.writer))
        runs = (run for each in earlier for run in _sources_of(each))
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
        return self._is_swept_by_staged_work(hunk) or bool(standing(self._weave, hunk.acts[:1]).wiped_out)

    def _is_swept_by_staged_work(self, hunk: Hunk) -> bool:
        return any(map(self._wanted.is_on, sweepers_of({hunk}, {hunk})))

    def _would_bring_lines(self, hunk: Hunk, going: set[Hunk]) -> bool:
        """Tells whether a hunk that only goes along has lines whose rewriting stays behind, so that they would show."""

        def keeps_out(remover: Hunk) -> bool:
            return remover in going or self._wanted.is_on(remover) or (remover.is_on and not rewrites(remover))

        return not self._only_rearranges(hunk) and not all(any(map(keeps_out, run.removers)) for run in hunk.written)


def _work_over(hunk: Hunk) -> Iterator[Hunk]:
    """Gives the later hunks that are in this one's way, also through formatting."""
    covered = reached([hunk], lambda each: (later for later in each.followers if later.is_layout))
    return (later for each in covered for later in each.followers if not later.is_layout)


def _left_nothing(hunk: Hunk) -> bool:
    """Tells whether no line stands in the place of those that a hunk removed."""
    later = reached([hunk], standing_heirs)
    return not hunk.is_layout and all(run.gone for each in later for run in each.written)


def _sources_of(hunk: Hunk) -> list[LineRun]:
    """Gives the lines that a hunk has formatted or moved, as they were before."""
    return [run for each in (hunk, *hunk.move_partners) if each.is_layout or each.is_moved for run in each.removed]


def _can_go_without(hunk: Hunk, under: Hunk) -> bool:
    """Tells whether a hunk can be staged without an earlier one that it rests on."""
    if under.aspect is not Aspect.LINES:
        return False
    if hunk in under.heirs:
        # Of lines that the person only added, some may be rewritten without the others.
        return not (under.agent or under.removed or under.is_moved)
    # A person's rewording goes in with the lines that it rewords, whichever heading it has come under.
    return not hunk.agent and not hunk.is_layout and not under.is_layout
