"""Makes the lines of a staged text, once `staging.py` has chosen its hunks."""

import math
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import groupby

from hashline_server.core.authorship.holding import is_deleted
from hashline_server.core.authorship.matching import Row
from hashline_server.core.authorship.wanted_hunks import WantedHunks
from hashline_server.core.text.conflicts import CLOSES, MARKER, OPENS
from hashline_server.core.text.text import body_of, ending_of
from hashline_server.core.weave.headings import heading_depth
from hashline_server.core.weave.model import Aspect, Hunk, LineRun
from hashline_server.core.weave.texts import Supposed
from hashline_server.core.weave.work import reached


@dataclass
class RestsOnOthers(Exception):
    """The work needs these hunks, which the other text lacks. With none, that text differs in the work's place."""

    hunks: set[Hunk]


class StagedLines:
    """The other text, with each `wanted` hunk on or off. `agents` are those being staged."""

    def __init__(self, wanted: WantedHunks, agents: Set[str]) -> None:
        self._holding, self._wanted, self._agents = wanted.holding, wanted, agents
        self._changed, self._rows = wanted.changed(), wanted.holding.rows()

    def lines(self, after: Supposed) -> Iterator[bytes]:
        """Gives the other text's lines, less those that the work removes, plus those that it brings.

        `after` is the file with the same hunks on. Raises RestsOnOthers.
        """
        rows = self._rows
        wholes = (hunk for hunk in self._changed if hunk.aspect is Aspect.WHOLE and hunk.is_on)
        begins_at = max((hunk.time for hunk in wholes), default=None)
        if begins_at is None and (dropped := self._dropped_for_work()):
            raise RestsOnOthers({hunk for run in dropped for hunk in run.removers if hunk.is_on and hunk.agent})
        if begins_at is None and (kept := self._lacking_sides()):
            raise RestsOnOthers({run.author for run in kept if run.author and run.author.agent})
        if begins_at is None and self._lacks_heading_of_work():
            raise RestsOnOthers(set())
        endings = {ending_of(line) for row in rows if row.is_held for line in row.lines} - {b""}
        if converter := max(filter(self._converts_file, self._wanted), key=lambda hunk: hunk.time, default=None):
            endings = {converter.step.change.after.ending}
        is_converted = begins_at is None and len(endings) == 1 and not endings & self._endings_of_file()
        # The conversion also takes in old lines that others have since changed in the file.
        converts_all = converter is not None and endings == set(map(ending_of, self._holding.weave.lines)) - {b""}
        for row in rows:
            run = row.run
            if begins_at is not None and not (run and run.writer and run.writer.time >= begins_at):
                continue
            if run and row.is_contested and self._is_removed_twice(row):
                raise RestsOnOthers(set())
            if run and run.writer and not run.gone and self._changes_endings(run.writer):
                yield from run.writer.splice.new[row.offset : row.offset + len(row.lines)]
            elif row.is_held:
                lines = [] if self._is_removed(row) else row.lines
                yield from [body_of(line) + min(endings) for line in lines] if converts_all else lines
            elif run and self._is_brought(row):
                lines = after.in_todays_form(run.gone._replace(lines=row.lines)) if run.gone else row.lines
                yield from [body_of(line) + min(endings) for line in lines] if is_converted else lines

    def _is_removed(self, row: Row) -> bool:
        """Tells whether the work takes these lines out of the other text."""
        if not (run := row.run):
            return False
        is_unwritten = run.writer is not None and self._wanted.get(run.writer) is False
        return is_unwritten or self._wanted.leaves_out(run) or any(map(self._wanted.get, run.removers))

    def _is_brought(self, row: Row) -> bool:
        """Tells whether the work brings these lines, which the other text lacks."""
        if (
            not (run := row.run)
            or self._changed.isdisjoint(run.hunks)
            or (run.writer and not self._wanted.is_on(run.writer))
        ):
            return False
        stays_out = self._wanted.leaves_out(run) if run.is_carried_over else is_deleted(run)
        return not stays_out and not any(map(self._wanted.is_on, run.removers))

    def _is_removed_twice(self, row: Row) -> bool:
        """Tells whether the work removes a line that the other text has replaced with something else."""
        if not (run := row.run) or (run.writer and not self._holding.has(run.writer)):
            return False
        return any(remover in self._changed and remover.is_on for remover in run.removers)

    def _dropped_for_work(self) -> list[LineRun]:
        """Gives lines that the other text has in the work's place, and that the file has dropped in the work's favour.

        Staging would put the two side by side. They are of a hunk that replaced the same lines as the work, or they are
        git's side of a conflict with it.
        """
        arriving = {hunk for hunk in self._changed if hunk.is_on and not self._holding.has(hunk)}
        others = {remover for hunk in arriving for run in hunk.removed for remover in run.removers} - arriving
        rivals = reached(others, lambda hunk: hunk.heirs)
        found = []
        for _, group in groupby(self._rows, lambda row: bool(row.is_held and row.run and not row.run.gone)):
            rows = list(group)
            work = (hunk for row in rows if row.run for hunk in row.run.hunks if hunk in arriving)
            since = min((hunk.time for hunk in work), default=math.inf)
            for run in (row.run for row in rows if row.run and row.is_held and not self._is_removed(row)):
                if (writer := run.writer) and _is_dropped(run):
                    is_gits_side = writer.step.maker.kind == "git" and writer.time > since
                    found += [run] if is_gits_side or writer in rivals else []
        return found

    def _lacking_sides(self) -> list[LineRun]:
        """Gives the lines that the work kept of a conflict in place of git's, and that the staged text would lack."""
        found, lacking = list[LineRun](), list[LineRun]()
        drops_gits_side = removes_marker = False
        for row in self._rows:
            if row.is_held:
                drops_gits_side |= self._is_removed(row)
            elif run := row.run:
                lacking += [] if run.gone or self._is_brought(row) else [run]
                for marker in filter(MARKER.match, row.lines):
                    if marker.startswith(OPENS):
                        lacking, drops_gits_side, removes_marker = [], False, False
                    removes_marker |= bool(run.gone) and not self._wanted.keys().isdisjoint(run.hunks)
                    if marker.startswith(CLOSES) and drops_gits_side and removes_marker:
                        found += lacking
        return found

    def _lacks_heading_of_work(self) -> bool:
        """Tells whether the work brings a line into a block that the other text lacks, and that no hunk has written.

        Such a block was written or moved before the history began.
        """
        lacking = math.inf  # The depth of that block's heading.
        for row in self._rows:
            depths = (depth for depth in map(heading_depth, row.lines) if depth is not None)
            if row.is_held or row.is_contested:
                lacking = lacking if next(depths, None) is None else math.inf
            elif row.run and not (row.run.writer or row.run.gone):
                lacking = min([lacking, *depths])
            elif lacking < math.inf and self._is_brought(row) and (depth := next(depths, None)) is not None:
                if depth > lacking:
                    return True
                lacking = math.inf
        return False

    def _endings_of_file(self) -> set[bytes]:
        """Gives the file's main line ending, and those from which the work of these agents has tipped it to that.

        The other text's lines have not been converted if they have one of these.
        """
        ending = self._holding.weave.version.ending
        changes = (hunk.step.change for hunk in self._changed if self._wanted[hunk] and hunk.agent in self._agents)
        return {ending, *(change.before.ending for change in changes if change.after.ending == ending)}

    def _converts_file(self, hunk: Hunk) -> bool:
        """Tells whether a hunk is being staged with which these agents gave the file its other line ending."""
        return self._changes_endings(hunk) and hunk.converts_endings

    def _changes_endings(self, hunk: Hunk) -> bool:
        """Tells whether a hunk of these agents is being staged that changes nothing but its lines' endings.

        The other text's lines are matched without their endings, so it would seem to be there already.
        """
        is_own = bool(self._wanted.get(hunk)) and hunk.agent in self._agents
        return is_own and len(hunk.written) == 1 and hunk.splice.changes_only_endings


def _is_dropped(run: LineRun) -> bool:
    """Tells whether these lines have gone from the file, other than by being formatted."""
    return bool(run.gone) and not any(remover.is_on and remover.is_layout for remover in run.removers)
