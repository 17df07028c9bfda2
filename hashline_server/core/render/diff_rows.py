"""A change as rows: `+` added, `-` removed, and a space for context."""

from hashline_server.core import messages
from hashline_server.core.history.outcome import Outcome, ShownDelta
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.render.page import Page

MAX_REMOVED_ROWS = 12


def show_diff(page: Page, outcome: Outcome, has_landed: bool) -> int | None:
    """Gives the line at which room ran out, if it did."""
    position = 0
    for index, shown in enumerate(outcome.shown):
        delta, above, below = shown
        if page.numbered:
            # A number is an address, so only lines that the session knows may have one.
            above, below = above.lstrip(NONE), below.rstrip(NONE)
        above = above[max(len(above) - (delta.new_start - position), 0) :]
        if index + 1 < len(outcome.shown):
            below = below[: outcome.shown[index + 1].delta.new_start - delta.new_stop]
        if index and delta.new_start - len(above) > position and not page.say("…"):
            return delta.new_start
        if (cut_at := _show_one(page, outcome, ShownDelta(delta, above, below), has_landed)) is not None:
            return cut_at
        position = delta.new_stop + len(below)
    return None


def _show_one(page: Page, outcome: Outcome, shown: ShownDelta, has_landed: bool) -> int | None:
    (delta, above, below), document = shown, outcome.change.file.document

    def context(anchors: str, old_start: int, new_start: int) -> bool:
        lines = outcome.old_text.lines(old_start, old_start + len(anchors))
        sign = "" if page.numbered else " "
        fits = page.unserved_rows(sign, lines, anchors, new_start if has_landed else old_start)
        if fits and lines and has_landed and page.numbered and page.session:
            document.show_numbers(page.session, new_start, new_start + len(lines))
        return fits

    removed = delta.old_lines if outcome.change.file.exists else []
    left_out = len(removed) - MAX_REMOVED_ROWS
    if not (
        context(above, delta.old_start - len(above), delta.new_start - len(above))
        and page.unserved_rows("-", removed[:MAX_REMOVED_ROWS], delta.old_anchors, delta.old_start)
        and (left_out <= 0 or page.say(messages.more_removed(left_out)))
        and (has_landed or page.unserved_rows("+", delta.new_lines, NONE * len(delta.new_lines), None))
    ):
        return delta.new_start
    added = range(delta.new_start, delta.new_stop)
    if has_landed and (reached := page.rows(document, added, "+")) < added.stop:
        return reached
    context(below, delta.old_start + len(delta.old_lines), delta.new_stop)
    return None
