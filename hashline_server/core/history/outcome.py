"""A planned change with its anchors handed out: what is recorded, shown and later taken back."""

from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, Shift
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.lineage import Author
from hashline_server.core.identity.served import neighbours
from hashline_server.core.planning.file import FileChange
from hashline_server.core.text.text import Text, body_of

CONTEXT_LINES = 2
MAX_SINGLY_ANCHORED = 200


class Delta(Struct, array_like=True):
    """Both sides of one hunk, and the anchors of the lines above and below it."""

    old_start: int
    old_lines: list[bytes]
    old_anchors: str
    new_start: int
    new_lines: list[bytes]
    new_anchors: str
    above: str
    below: str

    @property
    def new_stop(self) -> int:
        return self.new_start + len(self.new_lines)

    def visible(self) -> "Delta":
        """This, less the row of an empty text, and less a first line of which only the ending changes."""
        skip = int(
            bool(self.old_lines and self.new_lines)
            and max(len(self.old_lines), len(self.new_lines)) > 1
            and body_of(self.old_lines[0]) == body_of(self.new_lines[0])
            and self.old_anchors[0] in (NONE, self.new_anchors[0])
            and self.old_lines[0] != b""
        )
        old, new = list(filter(None, self.old_lines[skip:])), list(filter(None, self.new_lines[skip:]))
        return Delta(
            self.old_start + skip,
            old,
            self.old_anchors[skip : skip + len(old)],
            self.new_start + skip,
            new,
            self.new_anchors[skip : skip + len(new)],
            self.above,
            self.below,
        )


class ShownDelta(NamedTuple):
    """A delta as a person would count it, and the anchors of its context: none for a line not yet seen."""

    delta: Delta
    above: str
    below: str


@dataclass(slots=True)
class Outcome:
    change: FileChange
    old_text: Text
    deltas: list[Delta]
    shown: list[ShownDelta]
    unseen: str
    patch: str = ""

    @property
    def added(self) -> int:
        if self.change.text is None:
            return self._whole_count(self.change.raw)
        return sum(len(delta.new_lines) for delta, _, _ in self.shown)

    @property
    def removed(self) -> int:
        if self.change.text is None or not self.change.file.exists:
            return self._whole_count(self.change.file.raw)
        return sum(len(delta.old_lines) for delta, _, _ in self.shown)

    def events(self, author: Author) -> list[events.Event]:
        """What happens to the document when the change has landed."""
        change = self.change
        is_new = change.is_write and not change.file.exists and change.file.document.state.encoding
        happened: list[events.Event] = [events.EncodingNamed(None)] if is_new else []
        if change.text is not None:
            shifts = [Shift(d.old_start, d.old_start + len(d.old_lines), d.new_anchors) for d in self.deltas]
            happened.append(events.Changed(change.text.fingerprint, shifts, author, self.unseen, change.rewritten))
        return happened

    def _whole_count(self, raw: bytes | None) -> int:
        return Text(raw).line_count if raw and self.change.raw != self.change.file.raw else 0


def outcome_of(change: FileChange, session: str, dry_run: bool) -> Outcome:
    """Hands out the anchors that the change needs, unless this is a dry run."""
    document = change.file.document
    new = [line for hunk in change.hunks for line in hunk.new]
    anchors = "".join([line.anchor for line in new])
    if not dry_run:
        beside = [range(at, at + 1) for hunk in change.hunks for at in (hunk.start - 1, hunk.stop)]
        # Each handing out copies the file's anchors, so many are done as one.
        for lines in beside if len(beside) <= MAX_SINGLY_ANCHORED else [range(beside[0].start, beside[-1].stop)]:
            document.anchor(lines.start, lines.stop)
        anchors = document.claim([line.text for line in new], anchors)
    unseen = "".join([anchor for anchor, line in zip(anchors, new, strict=True) if not line.seen])

    arriving = set(anchors)
    deltas, position, growth = [], 0, 0
    for hunk in change.hunks:
        old = zip(document.anchors[hunk.start : hunk.stop], document.held_of(hunk.start, hunk.stop), strict=True)
        delta = Delta(
            hunk.start,
            document.text.lines(hunk.start, hunk.stop),
            "".join([anchor if anchor in arriving else held for anchor, held in old]),
            hunk.start + growth,
            hunk.lines,
            anchors[position : position + len(hunk.new)],
            *neighbours(document.anchors, hunk.start, hunk.stop),
        )
        position += len(hunk.new)
        growth += len(hunk.new) - (hunk.stop - hunk.start)
        deltas.append(delta)
    shown = [_with_context(document, session, delta.visible()) for delta in deltas]
    return Outcome(change, document.text, deltas, shown, unseen.replace(NONE, ""))


def _with_context(document: Document, session: str, delta: Delta) -> ShownDelta:
    """Context never serves a line: a parallel call, sent before this diff was read, could pass on that."""
    served, anchors = document.served(session), document.anchors
    lines = range(delta.old_start, delta.old_start + len(delta.old_lines))
    if not document.text.data:
        return ShownDelta(delta, "", "")
    above, below = served.context(anchors, lines, CONTEXT_LINES)
    if served.clock == document.lineage.clock:
        above = above.rjust(min(CONTEXT_LINES, lines.start), NONE)
        below = below.ljust(min(CONTEXT_LINES, len(anchors) - lines.stop), NONE)
    return ShownDelta(delta, above, below)
