"""Which entry wrote each line. A line that was moved, or that went and came back, is still its first author's."""

from hashline_server.core.history.past import Part
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.text.text import fingerprint_of


def writers(parts: list[Part], anchors: str) -> list[Part | None]:
    """`parts` are all of a file's, oldest first. A line that is older than they are has no writer."""
    found: dict[str, Part | None] = {}
    founder = None  # The part that made the file, whose lines have no anchors in the history.
    removed_as: set[str | None] = set()
    for part in parts:
        reversal = part.reversal
        if not reversal.deltas and not reversal.renamed_from:
            if reversal.fingerprint is None:
                removed_as.add(fingerprint_of(reversal.content))
            elif reversal.fingerprint not in removed_as:
                founder = None if reversal.existed else part
        for delta in reversal.deltas:
            for anchor in delta.old_anchors:
                found.setdefault(anchor, founder)
        for old, new in zip(reversal.aliases[::2], reversal.aliases[1::2], strict=True):
            found.setdefault(new, found.get(old, founder))
        for delta in reversal.deltas:
            for anchor in delta.new_anchors:
                found.setdefault(anchor, founder if part.is_undo else part)
    found.pop(NONE, None)
    return [found.get(anchor, founder) for anchor in anchors]
