"""Carries a document's anchors over changes that no session made."""

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, Shift, filled, shifted
from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.identity.document import Document
from hashline_server.core.text.text import Text, common_prefix, common_suffix


def follow(document: Document, text: Text) -> None:
    """Brings a document up to a text that is known only by its bytes."""
    old, state = document.text, document.state
    if text.fingerprint == state.fingerprint:
        document.text = text
        return
    # A daemon that was killed may have stored only an earlier text, which is then `last_whole`, or none.
    is_known = old.fingerprint == state.fingerprint
    everything = Gap(range(len(state.anchors)), range(text.line_count))
    shifts = shifts_over(gaps_between(old, text) if is_known else [everything])
    whole, clock = document.last_whole or (old, document.lineage.clock)
    was_cut_short = whole.data.startswith(old.data) or text.data.startswith(old.data)
    if whole is not old and was_cut_short and document.lineage.reaches(clock):
        before = document.lineage.anchors_at(clock, state.anchors)
        carried, direct = (shifted(before, shifts_over(gaps_between(whole, text))), shifted(state.anchors, shifts))
        # The short text may have been meant, and seen. An anchor that the two readings place apart is in doubt.
        unmoved = state.anchors if is_known and text.data.startswith(old.data) else direct
        places = {anchor: index for index, anchor in enumerate(unmoved)}
        agreed = "".join([anchor if places.get(anchor, at) == at else NONE for at, anchor in enumerate(carried)])
        shifts = _covering(state.anchors, shifts, filled(agreed, direct, barred=before))
    else:
        whole, clock = old, document.lineage.clock
    _change(document, text, shifts)
    document.last_whole = (whole, clock) if is_known and len(text.data) < len(whole.data) else None


def retype(document: Document, text: Text, keystrokes: list[list[Shift]], was_saved: bool) -> None:
    """Brings a document up to an editor's text, by the exact changes that led there."""
    for shifts in keystrokes[:-1]:
        document.record(events.Changed("", shifts, is_keystroke=not was_saved))
    _change(document, text, keystrokes[-1], is_keystroke=not was_saved)
    document.last_whole = None


def shifts_over(gaps: list[Gap]) -> list[Shift]:
    return [Shift(gap.old.start, gap.old.stop, NONE * len(gap.new)) for gap in gaps]


def _change(document: Document, text: Text, shifts: list[Shift], is_keystroke: bool = False) -> None:
    lineage, anchors = document.lineage, document.anchors
    clock = lineage.versions.get(text.fingerprint)
    if clock is not None and lineage.reaches(clock):
        shifts = _covering(anchors, shifts, filled(shifted(anchors, shifts), lineage.anchors_at(clock, anchors)))
    document.record(events.Changed(text.fingerprint, shifts, is_keystroke=is_keystroke))
    document.text = text


def _covering(old: str, shifts: list[Shift], new: str) -> list[Shift]:
    """Shifts that lead from `old` to `new`, and take in every line that `shifts` do."""
    if shifted(old, shifts) == new:
        return shifts
    head = min(common_prefix(old, new), shifts[0].start if shifts else len(old))
    limit = min(len(old) - head, len(new) - head, len(old) - shifts[-1].stop if shifts else len(old))
    tail = common_suffix(old, new, limit)
    return [Shift(head, len(old) - tail, new[head : len(new) - tail])]
