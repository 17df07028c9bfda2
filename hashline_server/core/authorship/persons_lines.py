"""Tells when staging a hunk would take along lines that a person wrote, and that the other text lacks."""

from collections.abc import Iterable, Set
from functools import cached_property

from hashline_server.core.authorship.holding import is_deleted
from hashline_server.core.authorship.rewording import is_only_rewording
from hashline_server.core.authorship.wanted_hunks import WantedHunks
from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.weave.model import Aspect, Hunk, LineRun
from hashline_server.core.weave.work import as_it_stands, reached, sources_of


class PersonsLines:
    """A person's own lines, beside the `work` of the `agents` that are being staged. A rewording of that is none."""

    def __init__(self, wanted: WantedHunks, work: Iterable[Hunk], agents: Set[str]) -> None:
        self._wanted, self._holding, self._agents = wanted, wanted.holding, agents
        self._wording = as_it_stands([hunk for hunk in work if not hunk.is_layout])

    def are_brought_by(self, hunk: Hunk) -> bool:
        """Tells whether a staged hunk has changes that may be a person's own."""
        if not self._wanted.is_on(hunk) or (not hunk.agent and hunk.agent in self._agents):
            return False
        if hunk.agent:
            return self._are_taken_over_by(hunk)
        if (hunk.aspect is Aspect.WHOLE and hunk in self._wording) or self._drops_older_lines(hunk):
            return True
        shown = (run for run in hunk.written if not (is_deleted(run) or any(map(self._wanted.is_on, run.removers))))
        has_new_lines = any(not run.is_carried_over for run in shown)
        return has_new_lines and not is_only_rewording(hunk.splice.old, hunk.splice.new)

    def _drops_older_lines(self, hunk: Hunk) -> bool:
        """Tells whether a move also removes lines that are not the work's, and that it writes nowhere."""
        if not hunk.is_moved or hunk.is_layout:
            return False
        written = {line.strip() for end in (hunk, *hunk.move_partners) for line in end.splice.new}
        older = (run.gone for run in hunk.removed if run.gone and run.wording not in self._wording)
        return any(has_word(line) and line.strip() not in written for gone in older for line in gone.lines)

    def _are_taken_over_by(self, hunk: Hunk) -> bool:
        """Tells whether an agent's hunk has moved or reworded lines that a person wrote and the other text lacks."""

        def is_persons(writer: Hunk | None) -> bool:
            return writer is not None and not (writer.agent or self._holding.has(writer) or writer in self._wording)

        is_rewording = bool(hunk.written) and not hunk.is_layout and is_only_rewording(hunk.splice.old, hunk.splice.new)
        runs = [*(hunk.removed if is_rewording else []), *(hunk.written if hunk.is_moved else [])]
        return any(is_persons(run.wording) for run in runs)

    def are_laid_out_by(self, hunk: Hunk) -> bool:
        """Tells whether a hunk is formatting that would bring along lines of the person's that the other text lacks."""

        def is_new_layout(writer: Hunk | None) -> bool:
            return writer is not None and writer.is_layout and not self._holding.has(writer)

        def is_persons(writer: Hunk | None) -> bool:
            return writer is None or not (writer.agent or writer.is_layout or writer in self._wording)

        if not is_new_layout(hunk):
            return False
        layouts = reached(
            [hunk], lambda each: (run.writer for run in sources_of(each) if run.writer and is_new_layout(run.writer))
        )
        return any(is_persons(run.writer) and run in self._lacking for each in layouts for run in sources_of(each))

    @cached_property
    def _lacking(self) -> set[LineRun]:
        """The runs of which the other text lacks some lines."""
        return {row.run for row in self._holding.rows() if row.run and not row.is_held}
