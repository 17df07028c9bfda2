"""Carries a document's anchors over changes that no session made.

Such a change is known only by its bytes. `diff.py` and `twins.py` say which lines certainly survived it, and
the rest lose their anchors. Two kinds of change would lose more than they must:

- A save in two steps. We may look while the file is empty or half written, so a text that has shrunk is
  remembered as `last_whole`. If the next text shows that it was only cut short, the anchors are carried
  from the whole one:  `a b c`, then `a`, then `new a b c`  keeps all three.
- A return to a known version, as by `git stash pop`. The lines get back the anchors that they had then.
"""

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, Shift, filled, shifted
from hashline_server.core.identity.diff import Gap
from hashline_server.core.identity.document import UNKNOWN_TEXT, Document, Version
from hashline_server.core.identity.twins import lost_between
from hashline_server.core.text.digests import digested
from hashline_server.core.text.text import (
    Text,
    common_prefix,
    common_suffix,
    gains_trailing_space,
    has_trailing_space,
)


def follow(document: Document, text: Text) -> None:
    """Brings a document up to a text that is known only by its bytes."""
    if document.recognise(text):
        return
    if document.has_text:
        _follow_from(document, Version(document.text, document.lineage.clock), text, text)
    else:
        _change(document, text, [Shift(0, len(document.anchors), NONE * text.line_count)])


def follow_stored(document: Document, stored: Version, is_digest: bool, text: Text) -> None:
    """The same, for a document of which there is only the store's copy. After a kill, that may be an old one."""
    compared = digested(text) if is_digest else text
    if stored.clock == document.lineage.clock:
        _follow_from(document, stored, compared, text)
    elif document.lineage.reaches(stored.clock):
        before = document.lineage.anchors_at(stored.clock, document.anchors)
        carried = shifted(before, shifts_over(lost_between(stored.text, compared)))
        respaced = _respaced(stored.text, before, compared, carried)
        _change(document, text, [Shift(0, len(document.anchors), carried)], respaced)
    else:
        follow(document, text)


def retype(document: Document, text: Text, keystrokes: list[list[Shift]], was_saved: bool) -> None:
    """Brings a document up to an editor's text, by the exact changes that led there."""
    old, before = document.text, document.anchors
    for shifts in keystrokes[:-1]:
        document.change(events.Changed("", shifts, is_keystroke=not was_saved), UNKNOWN_TEXT)
    respaced = _respaced(old, before, text, shifted(document.anchors, keystrokes[-1]))
    _change(document, text, keystrokes[-1], respaced, is_keystroke=not was_saved)


def shifts_over(gaps: list[Gap]) -> list[Shift]:
    return [Shift(gap.old.start, gap.old.stop, NONE * len(gap.new)) for gap in gaps]


def _follow_from(document: Document, old: Version, compared: Text, text: Text) -> None:
    """`compared` is the new `text`, in the form that `old` has."""
    shifts = shifts_over(lost_between(old.text, compared))
    whole, before = document.last_whole, document.anchors
    if whole and document.lineage.reaches(whole.clock) and _was_cut_short(whole.text, old.text, compared):
        before = document.lineage.anchors_at(whole.clock, document.anchors)
        carried = shifted(before, shifts_over(lost_between(whole.text, compared)))
        direct = shifted(document.anchors, shifts)
        # The short text may have been meant, and seen. An anchor that the two readings place apart is in doubt.
        unmoved = document.anchors if compared.data.startswith(old.text.data) else direct
        places = {anchor: index for index, anchor in enumerate(unmoved)}
        agreed = "".join([anchor if places.get(anchor, at) == at else NONE for at, anchor in enumerate(carried)])
        shifts = _covering(document.anchors, shifts, filled(agreed, direct, barred=before))
    else:
        whole = old
    respaced = _respaced(whole.text, before, compared, shifted(document.anchors, shifts))
    may_be_cut_short = compared is text and len(text.data) < len(whole.text.data)
    _change(document, text, shifts, respaced, last_whole=whole if may_be_cut_short else None)


def _was_cut_short(whole: Text, short: Text, new: Text) -> bool:
    return whole.data.startswith(short.data) or new.data.startswith(short.data)


def _respaced(old: Text, old_anchors: str, new: Text, new_anchors: str) -> str:
    """The surviving lines that were given trailing white space, which in Markdown is a line break."""
    head = common_prefix(old.data, new.data)
    tail = common_suffix(old.data, new.data, min(len(old.data), len(new.data)) - head)
    start, stop = new.line_at(max(head - 1, 0)), new.line_at(len(new.data) - tail) + 1
    if not has_trailing_space(new.span(start, stop)):
        return ""
    old_start = old.line_at(max(head - 1, 0))
    was = dict(zip(old_anchors[old_start:], old.lines(old_start, old.line_at(len(old.data) - tail) + 1), strict=False))
    return "".join(
        anchor
        for anchor, line in zip(new_anchors[start:stop], new.lines(start, stop), strict=True)
        if anchor != NONE and anchor in was and gains_trailing_space(was[anchor], line)
    )


def _change(
    document: Document,
    text: Text,
    shifts: list[Shift],
    respaced: str = "",
    is_keystroke: bool = False,
    last_whole: Version | None = None,
) -> None:
    lineage, anchors = document.lineage, document.anchors
    clock = lineage.versions.get(text.fingerprint)
    if clock is not None and lineage.reaches(clock):
        shifts = _covering(anchors, shifts, filled(shifted(anchors, shifts), lineage.anchors_at(clock, anchors)))
    change = events.Changed(text.fingerprint, shifts, is_keystroke=is_keystroke, respaced=respaced)
    document.change(change, text, last_whole)


def _covering(old: str, shifts: list[Shift], new: str) -> list[Shift]:
    """Shifts that lead from `old` to `new`, and take in every line that `shifts` do."""
    if shifted(old, shifts) == new:
        return shifts
    head = min(common_prefix(old, new), shifts[0].start if shifts else len(old))
    limit = min(len(old) - head, len(new) - head, len(old) - shifts[-1].stop if shifts else len(old))
    tail = common_suffix(old, new, limit)
    return [Shift(head, len(old) - tail, new[head : len(new) - tail])]
