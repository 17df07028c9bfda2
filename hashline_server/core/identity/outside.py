"""Carries a document's anchors over changes that no session made.

Such a change is known only by its bytes. `diff.py` and `duplicates.py` say which lines certainly survived it, and
the rest lose their anchors. Two kinds of change would lose more than they must:

- A save in two steps. We may look while the file is empty or half written, so a text that has shrunk is
  remembered as `last_whole`. If the next text shows that it was only cut short, the anchors are carried
  from the whole one:  `a b c`, then `a`, then `new a b c`  keeps all three.
- A return to a known version, as by `git stash pop`. The lines get back the anchors that they had then.
"""

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, AnchorSplice, filled, spliced
from hashline_server.core.identity.diff import Gap
from hashline_server.core.identity.document import UNKNOWN_TEXT, Document, VersionedText
from hashline_server.core.identity.duplicates import lost_between
from hashline_server.core.text.line_hashes import hash_lines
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
        _follow_from(document, VersionedText(document.text, document.lineage.version), text, text)
    else:
        _change(document, text, [AnchorSplice(0, len(document.anchors), NONE * text.line_count)])


def follow_stored(document: Document, stored: VersionedText, is_hashed: bool, text: Text) -> None:
    """Brings a document up to a text, when the only earlier text to compare with is the store's copy.

    After a kill, that copy may be of an older version. With `is_hashed`, it has only the hashes of its lines.
    """
    compared = hash_lines(text) if is_hashed else text
    if stored.version == document.lineage.version:
        _follow_from(document, stored, compared, text)
    elif document.lineage.reaches(stored.version):
        before = document.lineage.anchors_at(stored.version, document.anchors)
        carried = spliced(before, splices_over(lost_between(stored.text, compared)))
        respaced = _respaced(stored.text, before, compared, carried)
        _change(document, text, [AnchorSplice(0, len(document.anchors), carried)], respaced)
    else:
        follow(document, text)


def retype(document: Document, text: Text, keystrokes: list[list[AnchorSplice]], was_saved: bool) -> None:
    """Brings a document up to an editor's text, by the exact changes that led there."""
    old, before = document.text, document.anchors
    for splices in keystrokes[:-1]:
        document.change(events.Changed("", splices, is_keystroke=not was_saved), UNKNOWN_TEXT)
    respaced = _respaced(old, before, text, spliced(document.anchors, keystrokes[-1]))
    _change(document, text, keystrokes[-1], respaced, is_keystroke=not was_saved)


def splices_over(gaps: list[Gap]) -> list[AnchorSplice]:
    """Returns the splices that drop the anchors of the gaps' old lines, and leave the new lines without any."""
    return [AnchorSplice(gap.old.start, gap.old.stop, NONE * len(gap.new)) for gap in gaps]


def _follow_from(document: Document, old: VersionedText, compared: Text, text: Text) -> None:
    """Carries the anchors from `old` to `text`, or from the last whole text if `old` was only half saved.

    `compared` is `text` in the form that `old` has: its lines, or their hashes.
    """
    splices = splices_over(lost_between(old.text, compared))
    whole, before = document.last_whole, document.anchors
    if whole and document.lineage.reaches(whole.version) and _was_cut_short(whole.text, old.text, compared):
        before = document.lineage.anchors_at(whole.version, document.anchors)
        carried = spliced(before, splices_over(lost_between(whole.text, compared)))
        direct = spliced(document.anchors, splices)
        # The short text may have been meant, and seen. An anchor that the two readings place apart is in doubt.
        unmoved = document.anchors if compared.data.startswith(old.text.data) else direct
        places = {anchor: index for index, anchor in enumerate(unmoved)}
        agreed = "".join([anchor if places.get(anchor, at) == at else NONE for at, anchor in enumerate(carried)])
        splices = _covering(document.anchors, splices, filled(agreed, direct, barred=before))
    else:
        whole = old
    respaced = _respaced(whole.text, before, compared, spliced(document.anchors, splices))
    may_be_cut_short = compared is text and len(text.data) < len(whole.text.data)
    _change(document, text, splices, respaced, last_whole=whole if may_be_cut_short else None)


def _was_cut_short(whole: Text, short: Text, new: Text) -> bool:
    """Tells whether `short` is the start of the text before it or of the one after, as a half-saved file is."""
    return whole.data.startswith(short.data) or new.data.startswith(short.data)


def _respaced(old: Text, old_anchors: str, new: Text, new_anchors: str) -> str:
    """Returns the anchors of surviving lines that gained trailing white space, which is a line break in Markdown."""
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
    splices: list[AnchorSplice],
    respaced: str = "",
    is_keystroke: bool = False,
    last_whole: VersionedText | None = None,
) -> None:
    """Records the splices in the document. If `text` is a version that it has had, old anchors come back too."""
    lineage, anchors = document.lineage, document.anchors
    version = lineage.versions.get(text.fingerprint)
    if version is not None and lineage.reaches(version):
        splices = _covering(anchors, splices, filled(spliced(anchors, splices), lineage.anchors_at(version, anchors)))
    change = events.Changed(text.fingerprint, splices, is_keystroke=is_keystroke, respaced=respaced)
    document.change(change, text, last_whole)


def _covering(old: str, splices: list[AnchorSplice], new: str) -> list[AnchorSplice]:
    """Returns `splices` if they lead from `old` to `new`, or else one wider splice that does, and covers them."""
    if spliced(old, splices) == new:
        return splices
    head = min(common_prefix(old, new), splices[0].start if splices else len(old))
    limit = min(len(old) - head, len(new) - head, len(old) - splices[-1].stop if splices else len(old))
    tail = common_suffix(old, new, limit)
    return [AnchorSplice(head, len(old) - tail, new[head : len(new) - tail])]
