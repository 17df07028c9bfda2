"""Puts some agents' hunks on top of another text of their file, such as the one in git's index.

alice wrote     one  two  three
since           the person removed `one` and reworded `two`, and bob rewrote `three`
she stages      two, as reworded, and three, as she left it
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import structs

from hashline_server.core.authorship.holding import EXECUTABLE, Holding
from hashline_server.core.authorship.persons_lines import PersonsLines
from hashline_server.core.authorship.prerequisites import Prerequisites
from hashline_server.core.authorship.staged_lines import RestsOnOthers, StagedLines
from hashline_server.core.authorship.wanted_hunks import WantedHunks
from hashline_server.core.planning.file import Form
from hashline_server.core.weave.change import HunkId
from hashline_server.core.weave.model import Act, Aspect, Hunk
from hashline_server.core.weave.texts import MixedEncodings, Supposed, text_of
from hashline_server.core.weave.work import (
    as_it_is_staged,
    reached,
    rewordings_of,
    rewrites,
    standing,
    standing_heirs,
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
        self._wanted = WantedHunks(holding)
        self._persons_lines = PersonsLines(self._wanted, [hunk for hunk, is_on in work.items() if is_on], self._agents)
        self._wanted |= {
            hunk: is_on for hunk, is_on in work.items() if not (is_on and self._persons_lines.are_laid_out_by(hunk))
        }
        own = [hunk for hunk, is_on in self._wanted.items() if is_on]
        self._wanted |= {holding.displacers[hunk]: False for hunk in own if hunk in holding.displacers}
        prerequisites = Prerequisites(self._wanted, own)
        self.rests_on = {blocker for hunk in own for blocker in prerequisites.admit({hunk})}
        for heir in sorted(reached(own, standing_heirs).difference(own), key=lambda hunk: hunk.time):
            if self._wanted.sweeps(heir):  # Or the lines that it replaced would be left over.
                prerequisites.admit({heir})
        for hunk in sorted(as_it_is_staged(own) - self._wanted.keys(), key=lambda hunk: hunk.time):
            if prerequisites.is_over_work(hunk) and not self._persons_lines.are_laid_out_by(hunk):
                prerequisites.admit({hunk} if hunk.is_layout else reached([hunk], rewordings_of))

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
        has_persons_lines = any(self._persons_lines.are_brought_by(hunk) for hunk in changed)
        lacks_swept_work = any(hunk.removed for hunk in self._swept_away)
        is_link = version.form is Form.LINK
        return Staged(path, raw, is_executable, rewriters, is_link, has_persons_lines, lacks_swept_work)

    def _taken_back(self, acts: list[Act]) -> set[Hunk]:
        """Gives the hunks that these acts made and the other text holds, but that have since been switched off.

        One stays if that text also holds someone else's hunk that is in its way.
        """
        has = self._holding.has
        off = {act.hunk for act in acts if act.hunk.step is act.step and not act.stands and has(act.hunk)}
        return {hunk for hunk in off if reached([hunk], lambda each: filter(has, _work_over(each))) <= off}


def _work_over(hunk: Hunk) -> Iterator[Hunk]:
    """Gives the later hunks that are in this one's way, also through formatting."""
    covered = reached([hunk], lambda each: (later for later in each.followers if later.is_layout))
    return (later for each in covered for later in each.followers if not later.is_layout)
