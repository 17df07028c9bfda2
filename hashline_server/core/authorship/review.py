"""One session's acts in a file, as hunks of the file as it is now.

Keeping or undoing such a hunk is keeping or undoing its acts, so one that is out of date can do no harm.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from hashline_server.core.render.page import joined
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import UNKNOWN, bodies_of
from hashline_server.core.weave.model import Act, Aspect, Hunk, LineRun, Weave
from hashline_server.core.weave.texts import Supposed, text_of
from hashline_server.core.weave.work import as_it_stands, standing, with_layout

Action = Literal["edited", "created", "deleted", "renamed", "replaced"]


class ReviewHunk(NamedTuple):
    """`lines` are the runs that it has written, or one empty run where it has only removed lines."""

    action: Action
    acts: list[Act]
    lines: list[range]
    removed: list[bytes]
    is_blocked: bool = False

    @property
    def start(self) -> int:
        return self.lines[0].start if self.lines else 0


class Reviewing:
    """Draws acts as hunks of a file's present lines. The weave must not change while this is used.

    A deleted file counts as replaced if another now has its name.
    """

    def __init__(self, weave: Weave, is_name_held: bool = False) -> None:
        self._weave, self._is_name_held = weave, is_name_held or weave.version.exists
        self._places = {
            run: (index, start) for index, (run, start) in enumerate(zip(weave.runs, weave.starts(), strict=False))
        }

    def hunks_of(self, acts: Iterable[Act]) -> list[ReviewHunk]:
        """Gives what is left of these acts as hunks, from the top."""
        work = standing(self._weave, acts)
        if any(act.hunk.aspect is Aspect.WHOLE for act in work.acts):
            found = self._as_a_whole(sorted(work.acts))
        else:
            of_lines = [group for group in work.groups if group[0].hunk.aspect is Aspect.LINES]
            found = self._of_aspect(Aspect.NAME, work.acts) + self._of_aspect(Aspect.MODE, work.acts)
            # Work that another agent has wholly rewritten has no lines left, but an undo still meets it.
            merged = _merged(map(self._of_lines, of_lines))
            found += [hunk for hunk in merged if self._has_effect(hunk) or self._is_blocked(hunk.acts)]
        return [hunk._replace(is_blocked=self._is_blocked(hunk.acts)) for hunk in found]

    def _as_a_whole(self, acts: list[Act]) -> list[ReviewHunk]:
        """Gives one hunk for acts that have made, removed or replaced the file, or none if it came and went."""
        weave, own = self._weave, {act.hunk for act in acts}
        before = Supposed(weave, own).version
        if not (before.exists or weave.version.exists):
            return []
        hunk = self._of_lines(acts)
        lines = list(filter(None, hunk.lines)) if weave.version.is_text else []
        action: Action = "deleted" if not self._is_name_held else "replaced" if before.exists else "created"
        return [ReviewHunk(action, acts, lines, hunk.removed if before.is_text else [])]

    def _of_aspect(self, aspect: Aspect, acts: list[Act]) -> list[ReviewHunk]:
        """Gives one hunk for the acts that renamed the file or changed its mode, unless they come to nothing."""
        own = sorted(act for act in acts if act.hunk.aspect is aspect)
        now, without = Supposed(self._weave, set()), Supposed(self._weave, {act.hunk for act in own})
        if (now.path, now.version) == (without.path, without.version):
            return []
        return [ReviewHunk("renamed" if aspect is Aspect.NAME else "edited", own, [], [])]

    def _of_lines(self, acts: list[Act]) -> ReviewHunk:
        """Gives a hunk with the lines that have come of these acts, and the lines that they removed."""
        own = {act.hunk for act in acts}
        flips, carried = with_layout(own), as_it_stands(own)
        runs = sorted(_runs_of(carried), key=self._places.__getitem__)
        shown = [run for run in runs if not run.gone and not run.shows_with(carried)]
        lines = joined([range(start := self._places[run][1], start + run.size) for run in shown])
        removed = [line for run in runs if run.gone and run.shows_with(flips) for line in run.gone.lines]
        place = self._places[runs[0]][1] if runs else 0
        return ReviewHunk("edited", acts, lines or [range(place, place)], [each for each in removed if each != UNKNOWN])

    def _has_effect(self, hunk: ReviewHunk) -> bool:
        """Tells whether a hunk's lines differ from those that it removed."""
        lines = self._weave.lines
        shown = [line for run in hunk.lines for line in lines[run.start : run.stop]]
        is_in_place = len(hunk.lines) == 1 and not any(act.hunk.is_layout for act in hunk.acts)
        return shown != hunk.removed and not (
            is_in_place and len(hunk.acts) > 1 and bodies_of(shown) == bodies_of(hunk.removed)
        )

    def _is_blocked(self, acts: list[Act]) -> bool:
        """Tells whether later work is in the way of undoing these acts."""
        return bool(ties.add_layout(self._weave, (act.hunk for act in acts), set())[1])


def text_without(weave: Weave, acts: Iterable[Act]) -> bytes:
    """Gives the text to compare the file with. Here even a blocked hunk has its old lines again."""
    work = standing(weave, acts)
    flips = as_it_stands(act.hunk for act in work.acts)
    flips |= work.uncovered_by(flips)
    version = Supposed(weave, flips).version
    lines = [line for line in weave.lines_with(flips) if line != UNKNOWN]
    return text_of(lines, version) if version.is_text else b""


def _runs_of(hunks: Iterable[Hunk]) -> set[LineRun]:
    return {run for hunk in hunks for run in (*hunk.written, *hunk.removed)}


def _merged(hunks: Iterable[ReviewHunk]) -> list[ReviewHunk]:
    """Gives the hunks from the top, with those that touch or overlap as one."""
    merged: list[ReviewHunk] = []
    for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.lines[0].stop)):
        if merged and hunk.start <= merged[-1].lines[0].stop:
            upper = merged.pop()
            lines = joined(list(filter(None, upper.lines + hunk.lines))) or upper.lines
            hunk = hunk._replace(acts=sorted(upper.acts + hunk.acts), lines=lines, removed=upper.removed + hunk.removed)
        merged.append(hunk)
    return merged
