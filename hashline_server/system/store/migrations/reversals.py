"""Turns the reversals of formats 1 and 2 into changes, by walking each file's back from its last known text.

Those formats did not record every change. Where the text is not as an entry left it, the entry's lines are found by
their anchors, and it is recorded as if it had come after what is missing. If they cannot be found, it is recorded as
it was, apart from the rest: listed and shown, but with all later changes in its way.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct, structs

from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.served import BOTTOM, TOP
from hashline_server.core.planning.file import Attributes, Form
from hashline_server.core.planning.hunks import NewLine, PlannedHunk
from hashline_server.core.text.encoding import Encoding, decode
from hashline_server.core.text.text import Text, fingerprint_of
from hashline_server.core.weave.change import Change, FileState, Splice, bodies_of
from hashline_server.protocol.limits import MAX_LINES
from hashline_server.protocol.refusal import Refusal


class Delta(Struct, array_like=True):
    old_start: int
    old_lines: list[bytes]
    old_anchors: str
    new_start: int
    new_lines: list[bytes]
    new_anchors: str
    above: str
    below: str


class Reversal(Struct):
    """Says how to take back one file's change: by `deltas`, or by its old `content` if it changed as a whole."""

    path: str
    fingerprint: str | None  # Of what the entry left: its text if there are deltas, else its bytes.
    existed: bool = True
    renamed_from: str | None = None
    content: bytes | None = None
    attributes: Attributes | None = None
    new_folders: list[str] = []
    deltas: list[Delta] = []
    generation: tuple[int, int] = (0, 0)
    patch: str = ""
    order: int = 0  # Only for a change that was observed.
    aliases: str = ""  # The anchors, old and new by turns, of unchanged lines that lost theirs.


class PastFile(NamedTuple):
    """Holds a file as it was at one point of the walk. Its `anchors`, if any, are of the document with this `seed`."""

    raw: bytes | None
    text: Text | None = None
    encoding: Encoding = Encoding()
    anchors: str = ""
    seed: int | None = None

    @classmethod
    def of_bytes(cls, raw: bytes | None, named_encoding: str | None) -> "PastFile":
        try:
            text, encoding = decode("", raw or b"", named_encoding)
        except Refusal:
            return cls(raw)
        return cls(raw, text if raw is not None and text.line_count <= MAX_LINES else None, encoding)

    @property
    def version(self) -> FileState:
        return FileState.of(self.raw, self.text, self.encoding, Form.FILE, None)

    def was_left_by(self, reversal: Reversal) -> bool:
        own = self.text.fingerprint if reversal.deltas and self.text else fingerprint_of(self.raw)
        return own == reversal.fingerprint


def without_repeats(reversals: Iterable[Reversal]) -> Iterator[Reversal]:
    """Gives one file's reversals, oldest first, with each save less what agents' edits had put into its buffer.

    Format 2 could have those lines in both entries. The anchors tell that they are the same lines.
    """

    def identity_of(delta: Delta) -> tuple[bytes, bytes, str]:
        return b"".join(delta.old_lines), b"".join(delta.new_lines), delta.new_anchors or delta.above + delta.below

    edited: set[tuple[bytes, bytes, str]] = set()
    for reversal in reversals:
        if reversal.order:
            own = [delta for delta in reversal.deltas if identity_of(delta) not in edited]
            yield structs.replace(reversal, deltas=own)
            edited.clear()
        else:
            yield reversal
            edited.update(map(identity_of, reversal.deltas))


def walked_back(reversal: Reversal, order: int, after: PastFile, named_encoding: str | None) -> tuple[Change, PastFile]:
    """Gives the change, and the file before it as far as that can be told."""
    change = Change(reversal.path, after.version, after.version, order, renamed_from=reversal.renamed_from)
    change.attributes, change.new_folders = reversal.attributes, reversal.new_folders
    change.generation, change.patch = reversal.generation, reversal.patch
    if reversal.deltas:
        starts = _starts_of(reversal, after)
        before = None if starts is None else _without(reversal, starts, after)
        if starts is None or before is None:
            return _apart(change, reversal), after
        change.before, change.splices = before.version, _splices(reversal.deltas, starts)
        return change, before
    if reversal.existed and reversal.content is None:  # It was only renamed.
        change.splices = []
        return change, after
    before = PastFile.of_bytes(reversal.content, named_encoding)
    change.before, change.content = before.version, reversal.content
    if not after.was_left_by(reversal):
        change.after = FileState(Form.FILE, reversal.fingerprint, 1) if reversal.fingerprint else FileState()
    if before.text and len(after.anchors) == before.text.line_count and after.raw is None:
        before = before._replace(anchors=after.anchors, seed=after.seed)  # A file that has gone keeps its anchors.
    return change, before


def _starts_of(reversal: Reversal, after: PastFile) -> list[int] | None:
    """Gives where each delta's new lines stand, or None if that is not certain."""
    if after.was_left_by(reversal) and after.text:
        return [delta.new_start for delta in reversal.deltas]
    if not after.text or after.seed != reversal.generation[0]:
        return None
    starts, framed, end = [], f"{TOP}{after.anchors}{BOTTOM}", 0
    for delta in reversal.deltas:
        marks = delta.new_anchors or delta.above + delta.below
        start = (after.anchors if delta.new_anchors else framed).find(marks)
        lines = after.text.lines(start, start + len(delta.new_lines))
        if NONE in marks or start < end or bodies_of(lines) != bodies_of(delta.new_lines):
            return None
        starts.append(start)
        end = start + len(lines)
    return starts


def _without(reversal: Reversal, starts: list[int], after: PastFile) -> PastFile | None:
    assert after.text
    placed = list(zip(starts, reversal.deltas, strict=True))
    text = after.text.splice(
        [PlannedHunk(at, at + len(each.new_lines), list(map(NewLine, each.old_lines))) for at, each in placed]
    )
    anchors = after.anchors.translate(str.maketrans(reversal.aliases[1::2], reversal.aliases[::2]))
    for start, delta in reversed(placed) if anchors else ():
        anchors = anchors[:start] + delta.old_anchors + anchors[start + len(delta.new_lines) :]
    growth = sum(len(delta.new_lines) - len(delta.old_lines) for delta in reversal.deltas)
    raw = after.encoding.to_bytes(text.data)
    is_sound = raw is not None and text.line_count == after.text.line_count - growth
    return after._replace(raw=raw, text=text, anchors=anchors) if is_sound else None


def _splices(deltas: list[Delta], starts: list[int]) -> list[Splice]:
    splices, growth = [], 0
    for start, delta in zip(starts, deltas, strict=True):
        splices.append(Splice.of(start - growth, delta.old_lines, delta.new_lines, delta.old_anchors))
        growth += len(delta.new_lines) - len(delta.old_lines)
    return splices


def _apart(change: Change, reversal: Reversal) -> Change:
    """Gives the change between two texts of which only the changed lines are known."""
    splices = _splices(reversal.deltas, [delta.new_start for delta in reversal.deltas])
    old_count = splices[-1].stop
    new_count = old_count + sum(splice.added - splice.removed for splice in splices)
    before = FileState(Form.FILE, f"before {change.order}", old_count, is_text=True)
    after = FileState(Form.FILE, f"after {change.order}", new_count, is_text=True)
    return structs.replace(change, before=before, after=after, splices=splices)
