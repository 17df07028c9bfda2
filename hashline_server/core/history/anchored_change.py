"""A planned change with its anchors handed out: what is recorded, shown and later taken back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct, structs

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, AnchorSplice
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.events import Event
from hashline_server.core.identity.lineage import Author
from hashline_server.core.planning.file import Form
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import Text, body_of, fingerprint_of

CONTEXT_LINES = 2


class Delta(Struct, array_like=True):
    """Both sides of one hunk."""

    old_start: int
    old_lines: list[bytes]
    old_anchors: str
    new_start: int
    new_lines: list[bytes]
    new_anchors: str

    @property
    def new_stop(self) -> int:
        return self.new_start + len(self.new_lines)

    def without_line_above(self) -> "Delta":
        """Gives this delta, less a first line of which only the ending changes.

        That happens when lines are added after a last line that has no ending.
        """
        old, new = self.old_lines, self.new_lines
        if not (old and new and old[0] and max(len(old), len(new)) > 1):
            return self
        if body_of(old[0]) != body_of(new[0]) or self.old_anchors[0] not in (NONE, self.new_anchors[0]):
            return self
        return structs.replace(
            self,
            old_start=self.old_start + 1,
            old_lines=old[1:],
            old_anchors=self.old_anchors[1:],
            new_start=self.new_start + 1,
            new_lines=new[1:],
            new_anchors=self.new_anchors[1:],
        )

    def visible(self) -> "Delta":
        """Gives this delta as a person would count it: without such a first line, or the row of an empty text."""
        delta = self.without_line_above()
        old, new = list(filter(None, delta.old_lines)), list(filter(None, delta.new_lines))
        old_anchors, new_anchors = delta.old_anchors[: len(old)], delta.new_anchors[: len(new)]
        return structs.replace(delta, old_lines=old, old_anchors=old_anchors, new_lines=new, new_anchors=new_anchors)


class ShownDelta(NamedTuple):
    """A delta as a person would count it, and the anchors of its context: none for a line not yet seen."""

    delta: Delta
    above: str
    below: str


@dataclass(slots=True)
class AnchoredChange:
    """One file's planned change, with both sides of each hunk and their anchors."""

    change: FileChange
    old_text: Text
    deltas: list[Delta]
    shown: list[ShownDelta]
    unseen: str
    patch: str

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
        """Gives the events that bring the file's document up to date once the change has landed."""
        change = self.change
        is_new = change.is_write and not change.file.exists and change.file.document.state.encoding
        happened: list[events.Event] = [events.EncodingNamed(None)] if is_new else []
        if change.text is not None:
            splices = [self._anchor_splice_of(delta, happened) for delta in self.deltas]
            happened.append(events.Changed(change.text.fingerprint, splices, author, self.unseen, change.rewritten))
            if not change.file.in_buffer:
                happened.append(events.OnDisk(lf_hash(change.text.data), by_edit=True))
        if not change.file.in_buffer:
            is_as_text = change.text is not None and change.raw is change.text.data
            fingerprint = change.text.fingerprint if change.text and is_as_text else fingerprint_of(change.raw)
            happened.append(events.Accounted((change.form is Form.FILE and fingerprint) or events.MISSING))
        return happened

    def _anchor_splice_of(self, delta: Delta, happened: list[Event]) -> AnchorSplice:
        """Gives the anchors that a delta replaces.

        A line of which only the ending changes stays out, or it would seem to be rewritten. Its anchor is added to
        `happened` instead.
        """
        if (own := delta.without_line_above()) is not delta and delta.new_anchors[0] not in self.change.rewritten:
            happened.append(events.Anchored(delta.old_start, delta.new_anchors[0]))
            delta = own
        return AnchorSplice(delta.old_start, delta.old_start + len(delta.old_lines), delta.new_anchors)

    def _whole_count(self, raw: bytes | None) -> int:
        return Text(raw).line_count if raw and self.change.raw != self.change.file.raw else 0


def with_anchors(
    change: FileChange, session: str, dry_run: bool, patch_of: Callable[[list[Delta]], str]
) -> AnchoredChange:
    """Hands out the anchors that the change needs, unless this is a dry run."""
    document = change.file.document
    new = [line for hunk in change.hunks for line in hunk.new]
    anchors = "".join([line.anchor for line in new])
    if not dry_run:
        beside = [at for hunk in change.hunks for at in (hunk.start - 1, hunk.stop)]
        document.anchor_runs([range(at, at + 1) for at in beside])
        anchors = document.allocate([line.text for line in new], anchors)
    unseen = "".join([anchor for anchor, line in zip(anchors, new, strict=True) if not line.seen])

    arriving = set(anchors)
    deltas, position, growth = [], 0, 0
    for hunk in change.hunks:
        old = zip(
            document.anchors[hunk.start : hunk.stop], document.reserved_anchors(hunk.start, hunk.stop), strict=True
        )
        delta = Delta(
            hunk.start,
            document.text.lines(hunk.start, hunk.stop),
            "".join([anchor if anchor in arriving else reserved for anchor, reserved in old]),
            hunk.start + growth,
            hunk.lines,
            anchors[position : position + len(hunk.new)],
        )
        position += len(hunk.new)
        growth += len(hunk.new) - (hunk.stop - hunk.start)
        deltas.append(delta)
    shown = [_with_context(document, session, delta.visible()) for delta in deltas]
    return AnchoredChange(change, document.text, deltas, shown, unseen.replace(NONE, ""), patch_of(deltas))


def _with_context(document: Document, session: str, delta: Delta) -> ShownDelta:
    """Gives a delta with the anchors of the lines around it, as far as the session has already seen them.

    Context never shows a line for the first time: a parallel call, sent before this diff was read, could pass on that.
    """
    served, anchors = document.served(session), document.anchors
    lines = range(delta.old_start, delta.old_start + len(delta.old_lines))
    if not document.text.data:
        return ShownDelta(delta, "", "")
    above, below = served.context(anchors, lines, CONTEXT_LINES)
    if served.version == document.lineage.version:
        above = above.rjust(min(CONTEXT_LINES, lines.start), NONE)
        below = below.ljust(min(CONTEXT_LINES, len(anchors) - lines.stop), NONE)
    return ShownDelta(delta, above, below)
