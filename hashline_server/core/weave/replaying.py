"""Makes a file's weave from its recorded changes, and from a text of it that is at hand.

The store has no copy of the lines that no change has touched. So the changes are first walked back from that text.
"""

from collections.abc import Mapping, Sequence

from hashline_server.core.weave import weaving
from hashline_server.core.weave.change import Change
from hashline_server.core.weave.model import Maker, Weave

Texts = Mapping[str, list[bytes]]  # Lines, by their version's fingerprint.


def replayed(weave: Weave | None, changes: Sequence[tuple[Change, Maker]], at_hand: Texts) -> Weave:
    """Adds these changes to the weave. With None for that, there must be at least one change."""
    texts = _walked_back([change for change, _ in changes], at_hand)
    if weave is None:
        first = changes[0][0]
        lines = texts.get(first.before.fingerprint) or first.before.lines_in(None)
        weave = Weave(first.renamed_from or first.path, first.before, list(lines))
    for change, maker in changes:
        is_continued = change.before.fingerprint == weave.version.fingerprint
        known = None if is_continued else _fitting(texts, change.before.fingerprint, change.before.line_count)
        weaving.jump(weave, change.before, known)
        is_whole = change.splices is None
        new_lines = _fitting(texts, change.after.fingerprint, change.after.line_count) if is_whole else None
        weaving.add(weave, change, maker, new_lines)
    return weave


def _fitting(texts: Texts, fingerprint: str, line_count: int) -> list[bytes] | None:
    lines = texts.get(fingerprint)
    return lines if lines is not None and len(lines) == line_count else None


def _walked_back(changes: Sequence[Change], at_hand: Texts) -> dict[str, list[bytes]]:
    """Gives the texts that replaying cannot tell: those that a whole change left, or that no change led to."""
    texts = dict(at_hand)
    fingerprint, lines = None, list[bytes]()
    for index, change in reversed(list(enumerate(changes))):
        if change.after.fingerprint != fingerprint and change.after.fingerprint in texts:
            fingerprint, lines = change.after.fingerprint, list(texts[change.after.fingerprint])
        if change.after.fingerprint != fingerprint or len(lines) != change.after.line_count:
            if change.content is not None:
                texts[change.before.fingerprint] = change.before.lines_in(change.content)
            continue
        if change.splices is None:
            texts.setdefault(change.after.fingerprint, lines)
            lines = change.before.lines_in(change.content)
        for splice in change.splices or []:  # From the top, where all above has its old number again.
            lines[splice.start : splice.start + splice.added] = splice.old_lines
        fingerprint = change.before.fingerprint
        if not index or changes[index - 1].after.fingerprint != fingerprint:
            texts.setdefault(fingerprint, list(lines))
    return texts
