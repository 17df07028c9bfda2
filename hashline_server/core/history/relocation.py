"""Where an edit's lines stand now, and what has happened to them since.

Lines that it wrote are found by their anchors. The gap that it left is found by its two neighbours, and if those
no longer stand side by side, by `weave.py`. An undo must not follow lines that have been moved:

    def f():                 def f():             Undoing `return x` to `return None` would now
        return None    to    def g():             put f's `return x` into g.
    def g():                     return None
"""

from functools import cached_property

from hashline_server.core.history.outcome import Delta, heading_hash
from hashline_server.core.history.weave import Weave
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.lineage import Step
from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.identity.served import BOTTOM, TOP
from hashline_server.core.text.indentation import first_indent, header_above
from hashline_server.core.text.text import identities_of


class Relocation:
    """One edit, in a document whose anchors are still the ones that the edit knew."""

    def __init__(self, document: Document, edit_id: str, observed_at: int | None) -> None:
        """The lineage does not have an observed change as its own deltas, so that is found by its anchors alone."""
        self._document, self._edit_id, self._observed_at = document, edit_id, observed_at

    def start_of(self, delta: Delta, index: int) -> int | None:
        """`index` says which of the edit's deltas this is. None if its place is gone or in doubt."""
        if self.rewriters(delta):
            return None
        anchors = self._document.anchors
        if delta.new_anchors:
            is_found = NONE not in delta.new_anchors and (start := anchors.find(delta.new_anchors)) >= 0
            return start if is_found else self._start_by_text(delta)
        sides = delta.above + delta.below
        if NONE not in sides and not self._were_moved(sides) and (start := f"{TOP}{anchors}{BOTTOM}".find(sides)) >= 0:
            return start
        if self._clock is None:
            return self._start_in_gap(delta, self._gap_by_sides(delta))
        return self._gap_by_weave(delta, self._clock, index)

    def start_by_version(self, delta: Delta, fingerprint: str) -> int | None:
        """For a change that has no anchors, if the document remembers the text that it left."""
        lineage, lines = self._document.lineage, range(delta.new_start, delta.new_stop)
        if (clock := lineage.versions.get(fingerprint)) is None or not lineage.reaches(clock):
            return None
        margin = 0 if lines else 1
        lines = range(lines.start - margin, lines.stop + margin)
        for step in lineage.since(clock):
            if step.writes_within(lines):
                return None
            lines = step.forward(lines)
        return lines.start + margin

    def finds_elsewhere(self, deltas: list[Delta]) -> bool:
        """Later edits can leave the very same text, with other lines in it."""
        owns = [delta.without_line_above() for delta in deltas]
        if all(map(self._is_where_it_was, owns)) or self._clock in (None, self._document.lineage.clock):
            return False
        starts = [self.start_of(delta, index) for index, delta in enumerate(owns)]
        is_elsewhere = None not in starts and starts != [delta.new_start for delta in owns]
        return is_elsewhere and any(step.author for step in self._later)

    def rewriters(self, delta: Delta) -> list[Step]:
        """The later edits that moved its lines, or sent them back among others."""
        if self._ever_rewritten.isdisjoint(delta.new_anchors or delta.above):
            return []
        if delta.new_anchors:
            return [step for step in self._later if not set(step.rewritten).isdisjoint(delta.new_anchors)]
        return [step for step in self._later if delta.above in step.rewritten and delta.below in step.rewritten]

    def blockers(self, delta: Delta, index: int) -> list[Step]:
        """The changes that stand in the way, latest first."""
        if self._clock is None:
            return (self.rewriters(delta) or self._movers_of_sides(delta))[::-1]
        lines, inside, beside = range(delta.new_start, delta.new_stop), [], []
        for step in self._document.lineage.since(self._clock):
            if step.writes_within(lines):
                inside.append(step)
            elif step.writes_within(range(lines.start - 1, lines.stop + 1)):
                beside.append(step)
            lines = step.forward(lines)
        if delta.header != NONE:
            inside += self._header_changers(delta, self._weave.place_of(self._clock, index))
        found = self._standing(self.rewriters(delta) + inside) or self._standing(beside)
        return found[::-1]

    @cached_property
    def _weave(self) -> Weave:
        return Weave(self._document)

    @cached_property
    def _headings(self) -> set[int]:
        return set(map(heading_hash, self._document.text.lines()))

    @cached_property
    def _clock(self) -> int | None:
        return None if self._observed_at is not None else self._document.lineage.clock_after(self._edit_id)

    @cached_property
    def _since(self) -> list[Step]:
        return self._document.lineage.since(self._clock or self._observed_at or 0)

    @cached_property
    def _later(self) -> list[Step]:
        return self._document.lineage.standing_since(self._clock or self._observed_at or 0)

    @cached_property
    def _ever_rewritten(self) -> set[str]:
        return set("".join([step.rewritten for step in self._since]))

    def _is_where_it_was(self, delta: Delta) -> bool:
        """It spares each of a session's undos a walk through all that session's edits."""
        own = delta.new_anchors
        return bool(own) and NONE not in own and self._document.anchors.startswith(own, delta.new_start)

    def _were_moved(self, anchors: str) -> bool:
        """By an undo too, which can bring two lines together around another gap."""
        return not self._ever_rewritten.isdisjoint(anchors)

    def _movers_of_sides(self, delta: Delta) -> list[Step]:
        sides = {delta.above, delta.below} - {NONE}
        return [step for step in self._later if not sides.isdisjoint(step.rewritten)]

    def _start_by_text(self, delta: Delta) -> int | None:
        """Where its lines stand, around a certain one or between its neighbours, if only a diff has lost them."""
        anchors, text, written = self._document.anchors, self._document.text, list(identities_of(delta.new_lines))
        lost = set(delta.new_anchors).difference(anchors, NONE)
        for step in self._later:
            if step.author and any(not lost.isdisjoint(shift.anchors) for shift in step.reversal):
                return None
        found = (
            anchors.find(anchor) - at
            for at, anchor in enumerate(delta.new_anchors)
            if anchor != NONE and has_word(written[at])
        )
        start = next((each for each in found if each >= 0), -1)
        if start < 0 and len(between := self._gap_by_sides(delta) or range(0)) == len(written):
            start = between.start
        return start if start >= 0 and list(identities_of(text.lines(start, start + len(written)))) == written else None

    def _gap_by_sides(self, delta: Delta) -> range | None:
        """Between its two neighbours, or beside the one that is left."""
        framed = f"{TOP}{self._document.anchors}{BOTTOM}"
        start, stop = (-1 if side == NONE else framed.find(side) for side in (delta.above, delta.below))
        if start == stop or 0 <= stop < start:
            return None
        moved = {
            side
            for step in self._movers_of_sides(delta)
            for side in (delta.above, delta.below)
            if side in step.rewritten
        }
        # A neighbour that has stayed where it was vouches for one that is still beside it.
        if moved and not (len(moved) == 1 and 0 <= start == stop - 1):
            return None
        if start < 0:
            return range(stop - 1, stop - 1)
        return range(start, start if stop < 0 else stop - 1)

    def _gap_by_weave(self, delta: Delta, clock: int, index: int) -> int | None:
        if not (over := self._standing(self._weave.steps_over(clock, index))):
            return self._start_in_gap(delta, self._weave.place_of(clock, index))
        # A step that is known only by its bytes also covers the look-alikes around what it changed.
        return None if any(step.author for step in over) else self._start_in_gap(delta, self._gap_by_sides(delta))

    def _start_in_gap(self, delta: Delta, place: range | None) -> int | None:
        if place is None or self._is_guesswork(delta, place) or self._has_header_elsewhere(delta, place):
            return None
        # Lines that were written into the gap may have a header of their own, which must not come to enclose ours.
        above = self._document.anchors.find(delta.above)
        earliest = max(above + 1, place.start) if 0 <= above < place.stop else place.stop
        for start in (place.stop, earliest):
            if self._has_its_header(delta, start):
                return start
        return None if self._header_changers(delta, range(place.start, earliest)) else earliest

    def _is_guesswork(self, delta: Delta, place: range) -> bool:
        """Whether a change that is known only by its bytes has filled the gap, or may have brought the lines back."""
        lineage, text = self._document.lineage, self._document.text
        changed = [
            lineage.place_of_dead(anchor)
            for anchor in (delta.above, delta.below)
            if anchor not in self._document.anchors
        ]
        runs = [place, *filter(None, changed)]
        standing = {line for run in runs for line in identities_of(text.lines(run.start, run.stop))} - {b""}
        by_outside = [line for run in runs for line in run if (step := lineage.last_change(line)) and not step.author]
        if not by_outside:
            return False
        one_side_holds = any(anchor in self._document.anchors for anchor in (delta.above, delta.below))
        return not (any(changed) and one_side_holds and standing.isdisjoint(identities_of(delta.old_lines)))

    def _has_header_elsewhere(self, delta: Delta, place: range) -> bool:
        """Where two blocks have changed places, a diff may take each header for renamed."""
        if delta.header == NONE or delta.header in self._document.anchors:
            return False
        text = self._document.text
        header = header_above(text, place.start, first_indent(delta.old_lines) or 0)
        return (header is None or heading_hash(text.line(header)) != delta.heading) and delta.heading in self._headings

    def _has_its_header(self, delta: Delta, start: int) -> bool:
        if delta.header == NONE:
            return True
        document = self._document
        header = header_above(document.text, start, first_indent(delta.old_lines) or 0)
        if header is None or delta.header in document.anchors:
            return header is not None and document.anchors[header] == delta.header
        # A header may be renamed. If all went from there to the gap, what stands there now is something else.
        if delta.header != delta.above and any(
            delta.header in shift.anchors and delta.above in shift.anchors
            for step in self._later
            for shift in step.reversal
        ):
            return False
        return header in (document.lineage.place_of_dead(delta.header) or ())

    def _header_changers(self, delta: Delta, place: range) -> list[Step]:
        """The steps that took away its header with more, or wrote another into its gap. An undo does neither."""
        header = header_above(self._document.text, place.stop, first_indent(delta.old_lines) or 0)
        writer = self._document.lineage.last_change(header) if header is not None and header in place else None

        def took_header(step: Step) -> bool:
            removed = next((shift.anchors for shift in step.reversal if delta.header in shift.anchors), "")
            return bool(removed) and (len(removed) > 1 or not step.author or delta.header in step.rewritten)

        edits = (step for step in self._later if not (step.author and step.author.undoes))
        return [step for step in edits if step is writer or took_header(step)]

    def _standing(self, steps: list[Step]) -> list[Step]:
        wanted = set(map(id, steps))
        return [step for step in self._later if id(step) in wanted]
