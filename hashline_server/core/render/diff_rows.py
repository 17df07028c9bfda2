"""A change as rows: `+` added, `-` removed, and a space for context."""

from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum

from msgspec import structs

from hashline_server.core import messages
from hashline_server.core.history.anchored_change import AnchoredChange, ShownDelta
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import Page, joined

MAX_REMOVED_ROWS = 12


class Brevity(Enum):
    """How much a result repeats of what its author has just sent. The value is the longest run that is shown whole."""

    FULL = None
    BRIEF = 10
    TERSE = 3  # And no context. Of a change in many places, only what its author did not type.


class DiffRows:
    """Writes one file's change on a page.

    With `omits_substitutions`, the lines that only a substitution changed are left to the summary.
    """

    def __init__(
        self,
        page: Page,
        anchored: AnchoredChange,
        has_landed: bool,
        brevity: Brevity,
        omits_substitutions: bool = False,
    ) -> None:
        self._page, self._anchored, self._has_landed, self._brevity = page, anchored, has_landed, brevity
        self._document = anchored.change.file.document
        self.shown = anchored.shown if brevity is Brevity.FULL else _condensed(anchored, brevity, omits_substitutions)

    @property
    def is_whole(self) -> bool:
        """Whether no part of the change is left out or shortened for brevity."""
        if self._brevity is Brevity.TERSE or self.shown != self._anchored.shown:
            return False
        return not any(self._is_long(max(len(delta.old_lines), len(delta.new_lines))) for delta, _, _ in self.shown)

    def show(self) -> int | None:
        """Writes every hunk with its context. Returns the line at which room ran out, or None if all fitted."""
        position = 0
        for index, (delta, above, below) in enumerate(self.shown):
            if self._brevity is Brevity.TERSE:
                above = below = ""
            elif self._page.numbered:
                # A number is an address, so only lines that the session knows may have one.
                above, below = above.lstrip(NONE), below.rstrip(NONE)
            above = above[max(len(above) - (delta.new_start - position), 0) :]
            if index + 1 < len(self.shown):
                below = below[: self.shown[index + 1].delta.new_start - delta.new_stop]
            skips_lines = index > 0 and delta.new_start - len(above) > position
            if skips_lines and not self._page.say("…"):
                return delta.new_start
            if (cut_at := self._show_one(ShownDelta(delta, above, below))) is not None:
                return cut_at
            position = delta.new_stop + len(below)
        return None

    def show_untyped(self, file: File, most: int) -> int:
        """Shows how lines came out that were moved, indented or made by a regex, and gives the number of places."""
        gist, page = self._anchored.change.gist, self._page
        reworked = [*gist.indented, *gist.samples]
        places = []
        for delta, _, _ in _condensed(self._anchored, self._brevity, omits_substitutions=False):
            old = range(delta.old_start, delta.old_start + max(len(delta.old_lines), 1))
            new = range(delta.new_start, delta.new_stop)
            is_reworked = any(run.start < old.stop and old.start < run.stop for run in reworked)
            if new and (is_reworked or any(line in new for line in gist.arrivals)):
                places.append(new)
            if len(places) >= most:
                break
        places = places[:most]
        for index, lines in enumerate(places):
            if page.say("…") if index else page.heading(file, always=True):
                self.show_new_lines(lines, "+")
        return len(places)

    def show_new_lines(self, lines: range, sign: str) -> int | None:
        """Shows new lines, or only the first and last of a long run.

        Returns the line at which room ran out, if it did.
        """
        page, document = self._page, self._document
        if not self._is_long(len(lines)):
            return reached if (reached := page.rows(document, lines, sign)) < lines.stop else None
        if page.numbered and page.session:
            document.show_numbers(page.session, lines.start, lines.stop)  # They follow from the first and the last.
        fits = page.rows(document, lines[:1], sign) > lines.start and page.say(messages.run_shortened(sign, len(lines)))
        return None if fits and page.rows(document, lines[-1:], sign) == lines.stop else lines.start

    def _show_one(self, shown: ShownDelta) -> int | None:
        """Shows one hunk between its context. Returns the line at which room ran out, or None if it fitted."""
        delta, above, below = shown
        if not self._show_context(above, delta.old_start - len(above), delta.new_start - len(above)):
            return delta.new_start
        if self._anchored.change.file.exists and not self._show_removed(
            delta.old_lines, delta.old_anchors, delta.old_start
        ):
            return delta.new_start
        if not self._has_landed:
            if not self._page.unserved_rows("+", delta.new_lines, NONE * len(delta.new_lines), None):
                return delta.new_start
        elif (cut_at := self.show_new_lines(range(delta.new_start, delta.new_stop), "+")) is not None:
            return cut_at
        self._show_context(below, delta.old_start + len(delta.old_lines), delta.new_stop)
        return None

    def _show_context(self, anchors: str, old_start: int, new_start: int) -> bool:
        """Shows unchanged lines beside a hunk, and tells whether they fitted."""
        page, lines = self._page, self._anchored.old_text.lines(old_start, old_start + len(anchors))
        fits = page.unserved_rows(
            "" if page.numbered else " ", lines, anchors, new_start if self._has_landed else old_start
        )
        shows_current_numbers = self._has_landed and page.numbered and bool(lines)
        if fits and shows_current_numbers and page.session:
            self._document.show_numbers(page.session, new_start, new_start + len(lines))
        return fits

    def _show_removed(self, lines: list[bytes], anchors: str, start: int) -> bool:
        """Shows removed lines, shortened if they are many, and tells whether they fitted."""
        page = self._page
        if self._is_long(len(lines)):
            return (
                page.unserved_rows("-", lines[:1], anchors, start)
                and page.say(messages.run_shortened("-", len(lines)))
                and page.unserved_rows("-", lines[-1:], anchors[-1], start + len(lines) - 1)
            )
        left_out = len(lines) - MAX_REMOVED_ROWS
        fits = page.unserved_rows("-", lines[:MAX_REMOVED_ROWS], anchors, start)
        return fits and (left_out <= 0 or page.say(messages.more_removed(left_out)))

    def _is_long(self, count: int) -> bool:
        return self._brevity.value is not None and count > self._brevity.value


def _condensed(anchored: AnchoredChange, brevity: Brevity, omits_substitutions: bool) -> list[ShownDelta]:
    """Returns the deltas for a brief result, with those of one long indented span joined, as blank lines split it."""
    gist = anchored.change.gist
    long_spans = joined([span for span in gist.indented if len(span) > (brevity.value or 0)])
    groups: list[list[ShownDelta]] = []
    for shown in anchored.shown:
        lines = range(shown.delta.old_start, shown.delta.old_start + len(shown.delta.old_lines))
        if omits_substitutions and lines and gist.substituted >= set(lines):
            continue
        if groups and _are_in_one_span(long_spans, groups[-1][-1], shown):
            groups[-1].append(shown)
        else:
            groups.append([shown])
    return [_as_one(anchored, group) if group[1:] else group[0] for group in groups]


def _are_in_one_span(spans: Sequence[range], above: ShownDelta, below: ShownDelta) -> bool:
    """Tells whether the lines between two deltas lie inside one of the spans, which are in order."""
    between = range(above.delta.old_start + len(above.delta.old_lines), below.delta.old_start)
    index = bisect_left(spans, between.start, key=lambda span: span.start) - 1
    return index >= 0 and between.stop < spans[index].stop


def _as_one(anchored: AnchoredChange, group: list[ShownDelta]) -> ShownDelta:
    """Joins deltas into one, in which the lines between them count as both removed and added."""
    deltas = [shown.delta for shown in group]
    stops = [deltas[0].old_start, *(delta.old_start + len(delta.old_lines) for delta in deltas)]
    # Each with the unchanged lines above it.
    parts = [
        (anchored.old_text.lines(stop, delta.old_start), delta) for stop, delta in zip(stops, deltas, strict=False)
    ]
    whole = structs.replace(
        deltas[0],
        old_lines=[line for same, delta in parts for line in same + delta.old_lines],
        old_anchors="".join([NONE * len(same) + delta.old_anchors for same, delta in parts]),
        new_lines=[line for same, delta in parts for line in same + delta.new_lines],
        new_anchors="".join([NONE * len(same) + delta.new_anchors for same, delta in parts]),
    )
    return ShownDelta(whole, group[0].above, group[-1].below)
