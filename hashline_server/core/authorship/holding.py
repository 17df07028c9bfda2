"""Which of a weave's hunks another text of the file holds, such as the one in git's index or in HEAD.

Mostly that text is the weave with some hunks flipped. Where it is not, its lines are matched one by one with those
that have ever stood at that place, and the rest are *foreign*.
"""

from collections.abc import Iterator, Set

from hashline_server.core.authorship.matching import Row, matched, with_sorted_imports
from hashline_server.core.authorship.snapshots import Snapshot, gaps_of_lines, splices_of_lines
from hashline_server.core.identity.diff import Gap
from hashline_server.core.weave.change import HunkId
from hashline_server.core.weave.model import Act, Aspect, Hunk, LineRun, Weave
from hashline_server.core.weave.restoring import flips_for, restored_by
from hashline_server.core.weave.work import reached, rewrites

EXECUTABLE = 0o100


class Holding:
    """A weave compared with the `other` text of its file, which git has under the name `path`."""

    def __init__(
        self,
        weave: Weave,
        path: str,
        other: Snapshot,
        is_executable: bool = False,
        staged: Set[HunkId] | None = None,
        wipes: Set[Hunk] = frozenset(),
    ) -> None:
        """Works out which hunks that text holds.

        `staged` has the hunks that went into it, if a stage made it, since its bytes may allow other readings. It holds
        none of the `wipes`, which are off: they only copied its lines, and would hide that it lacks the work below.
        """
        self.weave, self.path, self.version, self.is_executable = weave, path, other.version, is_executable
        self.lines = self.version.lines_in(other.raw)
        self._wipes = wipes
        if staged is None:
            self._flips = self._less_lacking_conversions(self._nearest_state().difference(wipes))
        else:
            self._flips = {hunk for hunk in self._all_of_content() if hunk.is_on != (hunk.id in staged)}
        self._gaps, self._lacks_deleted = self._gaps_from(weave.lines_with(self._flips)), False
        if self._gaps and self.version.is_text:
            self._try_without_deleted_lines()
        self._held = {hunk for hunk in self._all_of_content() if hunk.is_on_with(self._flips)}
        if self._gaps or not self.version.exists:
            self._judge_by_lines()
        # Where the text has a person's change that has since been taken back, it lacks the lines that show again.
        self.displacers = {under: hunk for hunk in self._held if _is_taken_back(hunk) for under in _replaced_by(hunk)}
        self._held -= self.displacers.keys()
        if self.version.exists:
            flips = weave.flips_back_to_name(path) or set()
            self._held.update(hunk for hunk in weave.hunks[Aspect.NAME] if hunk.is_on_with(flips))

    def has(self, hunk: Hunk) -> bool:
        """Tells whether the other text holds this hunk's change."""
        if hunk.changes_encoding:
            return hunk.step.change.after.encoding == self.version.encoding
        if self._lacks_conversion(hunk):
            return False
        if hunk.aspect is Aspect.MODE:
            return bool((hunk.step.change.after.mode or 0) & EXECUTABLE) == self.is_executable
        return hunk in self._held

    def agrees_with(self, act: Act) -> bool:
        """Tells whether the other text has a hunk as this act left it: on or off."""
        if act.hunk.converts_endings and self.version.ending:  # That holds for the file, whichever lines it has.
            return (self.version.ending == act.hunk.step.change.after.ending) == act.turns_on
        return self.has(act.hunk) == act.turns_on

    def rows(self) -> list[Row]:
        """Gives every line of the weave and of the other text."""
        return with_sorted_imports(list(self._rows_in_place()))

    def _rows_in_place(self) -> Iterator[Row]:
        """Gives the weave's runs in order, each as held or not, with the other text's foreign lines among them.

        Outside the gaps, the nearest state says which runs are held. Inside one, the lines are matched one by one.
        """
        gaps, position, other = self._gaps[::-1], 0, 0  # Lines of the nearest state, and of the other text.
        unsure: list[Row] = []
        for run, start in zip(self.weave.runs, self.weave.starts(), strict=False):
            if run.writer in self._wipes:
                continue
            lines, offset = self.weave.lines_of(run, start), 0
            if not self._is_in_nearest_state(run):
                row = Row(run, 0, lines, False)
                if gaps and gaps[-1].old.start <= position:
                    unsure.append(row)
                else:
                    yield row
                continue
            while offset < run.size:
                if gaps and position == gaps[-1].old.stop:
                    other = (gap := gaps.pop()).new.stop
                    yield from matched(unsure, self.lines[gap.new.start : other])
                    unsure = []
                    continue
                is_in_gap = bool(gaps) and position >= gaps[-1].old.start
                limit = (gaps[-1].old.stop if is_in_gap else gaps[-1].old.start) - position if gaps else run.size
                size = min(run.size - offset, limit)
                if is_in_gap:
                    unsure.append(Row(run, offset, lines[offset : offset + size], False))
                else:
                    yield Row(run, offset, self.lines[other : other + size], True)
                    other += size
                position, offset = position + size, offset + size
        yield from matched(unsure, self.lines[other:])

    def _try_without_deleted_lines(self) -> None:
        """Supposes that the other text lacks the new lines that have since been deleted, if that is nearer to it.

        A stage leaves those out, and a diff could take an equal line beside them for the one that is missing.
        """
        weave, self._lacks_deleted = self.weave, True
        runs = (each for each in zip(weave.runs, weave.starts(), strict=False) if self._is_in_nearest_state(each[0]))
        gaps = self._gaps_from([line for run, start in runs for line in weave.lines_of(run, start)])
        self._lacks_deleted = _size_of(gaps) < _size_of(self._gaps)
        self._gaps = gaps if self._lacks_deleted else self._gaps

    def _is_in_nearest_state(self, run: LineRun) -> bool:
        return run.shows_with(self._flips) and not (self._lacks_deleted and run.writer and is_deleted(run))

    def _all_of_content(self) -> list[Hunk]:
        """Gives the hunks that change the file's bytes, newest first, less the wipes."""
        hunks = self.weave.hunks[Aspect.LINES] + self.weave.hunks[Aspect.WHOLE]
        return sorted((hunk for hunk in hunks if hunk not in self._wipes), key=lambda hunk: -hunk.time)

    def _nearest_state(self) -> set[Hunk]:
        """Gives the flips with which the weave shows the other text or, failing that, comes closest to it."""
        weave = self.weave
        time = self._time_of_text()
        if time is None and not weave.version.exists:
            removal = weave.latest(Aspect.WHOLE)
            time = removal.time if removal else None
        elif time is None and self.version.is_text and not weave.version.is_text:
            of_texts = (hunk for hunk in weave.hunks[Aspect.WHOLE] if hunk.is_on and hunk.step.change.before.is_text)
            time = max((hunk.time for hunk in of_texts), default=None)
        if time is not None:
            return {hunk for hunk in weave.flips_back_to(time) if hunk.has_content}
        if not (self.version.is_text and weave.version.is_text):
            return set()
        if exact := flips_for(weave, self.lines):
            return set(exact)
        splices = splices_of_lines(weave.lines, self.lines)
        from_now = {hunk for each in restored_by(weave, splices, lambda _: True, is_exact=False) for hunk in each.flips}
        at_first = {hunk for hunk in weave.flips_back_to(0) if hunk.has_content}
        return min(from_now, at_first, key=self._distance_from)

    def _lacks_conversion(self, hunk: Hunk) -> bool:
        return hunk.converts_endings and self.version.ending not in (b"", hunk.step.change.after.ending)

    def _less_lacking_conversions(self, flips: set[Hunk]) -> set[Hunk]:
        """Switches off the conversions of endings that the other text lacks, which no comparison of lines has seen."""
        lacking = filter(self._lacks_conversion, self.weave.hunks[Aspect.LINES])
        return flips ^ {hunk for hunk in lacking if all(run.shows_with(flips) for run in hunk.written)}

    def _time_of_text(self) -> int | None:
        """Gives when the file had the other text: of several times, the last with the fewest hunks that are off now."""
        weave, fingerprint = self.weave, self.version.fingerprint
        off_now, times = set[Hunk](), list[tuple[int, int]]()
        for step in reversed(weave.steps if fingerprint in weave.versions else []):
            if step.change.after.fingerprint == fingerprint:
                times.append((len(off_now), step.first_act + len(step.acts)))
            off_now ^= {act.hunk for act in step.acts if not act.hunk.is_on and act.hunk.has_content}
        if weave.first_version.fingerprint == fingerprint:
            times.append((0, 0))
        return min(times, key=lambda each: each[0])[1] if times else None

    def _distance_from(self, flips: set[Hunk]) -> int:
        """Counts the lines in which the other text differs from the weave with these hunks flipped."""
        return _size_of(self._gaps_from(self.weave.lines_with(flips)))

    def _gaps_from(self, lines: list[bytes]) -> list[Gap]:
        """Gives the places where the other text differs from these lines."""
        if lines == self.lines:
            return []
        return (
            gaps_of_lines(lines, self.lines)
            if self.version.is_text
            else [Gap(range(len(lines)), range(len(self.lines)))]
        )

    def _judge_by_lines(self) -> None:
        """Corrects the held hunks by the lines that the other text really has, where no flips give just that text."""
        rows = self.rows()
        held = {row.run for row in rows if row.is_held}
        absent = {row.run for row in rows if not row.is_held}
        missing = {run for run in absent if run and run.shows_with(self._flips) and not is_deleted(run)}
        for hunk in self._all_of_content():
            if hunk.aspect is Aspect.WHOLE:
                is_replaced = any(heir in self._held and heir.aspect is Aspect.WHOLE for heir in hunk.heirs)
                has_it = hunk in self._held and (self.version.exists or hunk.removes_file or is_replaced)
            elif hunk in self._held:
                lost_heirs = (heir for heir in hunk.heirs if heir.is_on_with(self._flips) and heir not in self._held)
                has_its_lines = missing.isdisjoint(hunk.written) and not (
                    held.isdisjoint(hunk.written) and any(lost_heirs)
                )
                has_it = self.version.exists and has_its_lines and held.isdisjoint(hunk.removed)
            else:
                lacking = (run for run in hunk.written if run in absent and self._held.isdisjoint(run.removers))
                has_it = bool(hunk.written) and not any(lacking)
            (self._held.add if has_it else self._held.discard)(hunk)


def is_deleted(run: LineRun) -> bool:
    """Tells whether someone has simply removed these lines, so that a stage of their writer leaves them out."""
    return any(remover.is_on and not rewrites(remover) for remover in run.removers)


def _size_of(gaps: list[Gap]) -> int:
    return sum(len(gap.old) + len(gap.new) for gap in gaps)


def _is_taken_back(hunk: Hunk) -> bool:
    """Tells whether this is a person's change of lines that has since been switched off."""
    return hunk.aspect is Aspect.LINES and not (hunk.is_on or hunk.agent or hunk.is_layout)


def _replaced_by(hunk: Hunk) -> Iterator[Hunk]:
    """Gives the standing hunks whose lines this one had taken, also through layout."""

    def under(each: Hunk) -> Iterator[Hunk]:
        is_followed = each is hunk or each.is_layout
        return (below for below in each.rests_on if is_followed and each in below.heirs and below.is_on)

    return (each for each in reached([hunk], under) if each is not hunk and each.aspect is Aspect.LINES)
