"""A change that is known only by the file before and after it, as what history keeps of an edit."""

from typing import NamedTuple

from rapidfuzz import fuzz

from hashline_server.core.history.anchored_change import Delta
from hashline_server.core.identity.anchors import NONE, AnchorSplice, spliced
from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.look_alikes import narrowed
from hashline_server.core.planning.file import Attributes, File, Form
from hashline_server.core.planning.hunks import NewLine, PlannedHunk
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.render.unified_diff import unified_diff
from hashline_server.core.text.encoding import Encoding, decode
from hashline_server.core.text.text import Text, body_of, identities_of
from hashline_server.core.weave.change import MAX_SPLICES, Change, FileState, Splice
from hashline_server.protocol.limits import MAX_LINES
from hashline_server.protocol.refusal import Refusal

MAX_RETYPED_LINES = 20
ALIKE = 60  # Of 100.
NO_DOCUMENT = Document.meet(Text(b""), seed=0)


class Snapshot(NamedTuple):
    """A file at one moment. It has no `raw` if there was none, and no `anchors` if its lines had none."""

    raw: bytes | None
    text: Text | None = None
    encoding: Encoding = Encoding()
    anchors: str = ""
    attributes: Attributes | None = None
    form: Form = Form.FILE

    @classmethod
    def of_bytes(
        cls, raw: bytes | None, attributes: Attributes | None = None, named_encoding: str | None = None
    ) -> "Snapshot":
        """Gives a file with these bytes, and with its text if they can be read as lines."""
        try:
            text, encoding = decode("", raw or b"", named_encoding)
        except Refusal:
            return cls(raw, attributes=attributes)
        return cls(raw, text if raw is not None and text.line_count <= MAX_LINES else None, encoding, "", attributes)

    @classmethod
    def of_blob(cls, raw: bytes | None, is_link: bool, named_encoding: str | None) -> "Snapshot":
        """Gives what git has at a path: a file's bytes, a link's target, or nothing."""
        return cls(raw, form=Form.LINK) if is_link else cls.of_bytes(raw, named_encoding=named_encoding)

    @classmethod
    def of_bodies(cls, lines: list[bytes]) -> "Snapshot":
        """Gives these lines, each with LF for its ending."""
        text = Text(b"".join([body_of(line) + b"\n" for line in lines]))
        return cls(text.data, text)

    @classmethod
    def of_file(cls, file: File) -> "Snapshot":
        return cls(file.raw, file.document.text if file.has_rows else None, file.encoding)

    @classmethod
    def of_version(cls, version: FileState, raw: bytes | None) -> "Snapshot":
        """Gives a file in this state with these bytes. A folder counts as nothing, as it does to git."""
        if raw is None or version.form is Form.FOLDER:
            return cls(None)
        text = Text(version.encoding.to_utf8(raw[len(version.encoding.bom) :])) if version.is_text else None
        attributes = None if version.mode is None else Attributes(version.mode, 0, 0, {})
        return cls(raw, text, version.encoding, "", attributes, version.form or Form.FILE)

    @property
    def mode(self) -> int | None:
        return self.attributes.mode if self.attributes else None

    def has_bytes_of(self, other: "Snapshot") -> bool:
        return (self.raw, self.form) == (other.raw, other.form)

    def is_same_as(self, other: "Snapshot") -> bool:
        """Tells whether the two have the same bytes, form and mode. A mode that is not known makes no difference."""
        return self.has_bytes_of(other) and (None in (self.mode, other.mode) or self.mode == other.mode)

    @property
    def version(self) -> FileState:
        return FileState.of(self.raw, self.text, self.encoding, self.form, self.mode)

    def all_anchors(self) -> str:
        return self.anchors or NONE * (self.text.line_count if self.text else 0)


def gaps_of(before: Snapshot, after: Snapshot) -> list[Gap] | None:
    """Gives the lines that differ between two snapshots, outside of which every byte is the same.

    Gives None if the change cannot be told in lines.
    """
    old, new = before.text, after.text
    if not old or not new or before.encoding != after.encoding:
        return None
    if not old.data or not new.data:
        return [Gap(range(old.line_count), range(new.line_count))] if old.data != new.data else []
    found: list[Gap] = []
    was = now = 0
    end = Gap(range(old.line_count, old.line_count), range(new.line_count, new.line_count))
    for gap in [*gaps_between(old, new), end]:
        if old.span(was, gap.old.start) != new.span(now, gap.new.start):  # In their white space or endings.
            pairs = zip(old.lines(was, gap.old.start), new.lines(now, gap.new.start), strict=True)
            for at in (at for at, (one, other) in enumerate(pairs) if one != other):
                _append(found, Gap(range(was + at, was + at + 1), range(now + at, now + at + 1)))
        for each in narrowed(gap, old, new):
            _append(found, each)
        was, now = gap.old.stop, gap.new.stop
    return found


def before_recoding(before: Snapshot, after: Snapshot) -> Snapshot | None:
    """Gives the new lines in the old encoding, if a change has touched both the lines and the encoding's BOM."""
    if not (before.text and after.text) or before.encoding.bom == after.encoding.bom:
        return None
    raw = None if before.text.data == after.text.data else before.encoding.to_bytes(after.text.data)
    return None if raw is None else before._replace(raw=raw, text=after.text, anchors=after.anchors)


def gaps_of_lines(old: list[bytes], new: list[bytes]) -> list[Gap]:
    """Gives the gaps between two lists of lines, whose endings do not count."""
    if not (old and new):
        return [Gap(range(len(old)), range(len(new)))] if old or new else []
    return gaps_of(Snapshot.of_bodies(old), Snapshot.of_bodies(new)) or []


def splices_of_lines(old: list[bytes], new: list[bytes]) -> list[Splice]:
    """Gives the splices that turn one list of lines into another. Their endings do not count."""
    return [
        Splice.of(was.start, old[was.start : was.stop], new[now.start : now.stop])
        for was, now in few_enough(gaps_of_lines(old, new))
    ]


def with_gaps(before: Snapshot, after: Snapshot, gaps: list[Gap]) -> Snapshot:
    """Gives the file with only these of the changes from `before` to `after`."""
    assert before.text and after.text
    if not gaps:
        return before
    anchors = after.all_anchors()
    hunks = [
        PlannedHunk(old.start, old.stop, list(map(NewLine, after.text.lines(new.start, new.stop)))) for old, new in gaps
    ]
    splices = [AnchorSplice(old.start, old.stop, anchors[new.start : new.stop]) for old, new in gaps]
    text = before.text.splice(hunks)
    return before._replace(
        raw=before.encoding.to_bytes(text.data), text=text, anchors=spliced(before.all_anchors(), splices)
    )


def change_between(path: str, before: Snapshot, after: Snapshot, gaps: list[Gap] | None, order: int) -> Change:
    """Gives what the history keeps of this, but for a patch."""
    change = Change(path, before.version, after.version, order)
    if before.raw is not None and before.has_bytes_of(after):
        change.splices = []
        return change
    if gaps is None or not before.text or not after.text:
        change.content, change.attributes = before.raw, before.attributes if after.raw is None else None
        return change
    change.splices = [splice_of(before, after, gap) for gap in few_enough(gaps)]
    return change


def splice_of(before: Snapshot, after: Snapshot, gap: Gap) -> Splice:
    """Gives one gap as the history keeps it.

    Until a parser has judged it (`layout.py`), it is layout only if it changes nothing but the ends of lines.
    """
    assert before.text and after.text
    old, new = before.text.lines(gap.old.start, gap.old.stop), after.text.lines(gap.new.start, gap.new.stop)
    splice = Splice.of(gap.old.start, old, new, before.anchors[gap.old.start : gap.old.stop])
    splice.is_layout = list(identities_of(splice.old)) == list(identities_of(splice.new))
    return splice


def patch_between(before: Snapshot, after: Snapshot, gaps: list[Gap] | None, old_name: str, new_name: str) -> str:
    """Gives the change as a patch in git's form. With None for `gaps`, the file changes as a whole."""
    file = File(old_name, old_name, NO_DOCUMENT, before.raw, before.encoding, form=before.form, mode=before.mode)
    destination = File(new_name, new_name, NO_DOCUMENT, None) if new_name != old_name else None
    change = FileChange(
        file, after.raw, None if gaps is None else after.text, destination=destination, form=after.form, mode=after.mode
    )
    return unified_diff(change, _deltas(before, after, gaps) if gaps else [], old_name, new_name)


def counts_of(before: Snapshot, after: Snapshot, gaps: list[Gap] | None) -> tuple[int, int]:
    """Counts the lines that were added, and those that were removed."""
    if before.has_bytes_of(after):
        return 0, 0
    if gaps is not None and before.raw and after.raw:
        return sum(len(gap.new) for gap in gaps), sum(len(gap.old) for gap in gaps)
    added, removed = (side.text.line_count if side.text and side.text.data else 0 for side in (after, before))
    return added, removed


def loses_work(first: Snapshot, second: Snapshot, third: Snapshot) -> bool:
    """Tells whether joining two changes, from `first` to `second` to `third`, would lose something of `second`.

    A line that is typed over from save to save is no loss. One that a checkout has wiped out is.
    """
    if not second.raw or (third.raw or b"").startswith(second.raw):
        return False  # It was a save in two steps, or more was added at the end.
    if third.raw == first.raw or not second.text or not third.text or (later := gaps_of(second, third)) is None:
        return True
    earlier = gaps_of(first, second)
    written = range(second.text.line_count) if earlier is None else {line for gap in earlier for line in gap.new}
    for gap in later:
        lost = [line for at in gap.old if at in written and (line := second.text.line(at).strip())]
        arrived = third.text.lines(gap.new.start, gap.new.stop)[: 2 * MAX_RETYPED_LINES]
        if len(lost) > MAX_RETYPED_LINES or not all(_lives_on_in(line, arrived) for line in lost):
            return True
    return False


def _lives_on_in(line: bytes, lines: list[bytes]) -> bool:
    """Tells whether one of these lines contains the line, or is much like it."""
    return any(line in other or fuzz.ratio(line[:500], other.strip()[:500]) >= ALIKE for other in lines)


def _deltas(before: Snapshot, after: Snapshot, gaps: list[Gap]) -> list[Delta]:
    assert before.text and after.text
    return [
        Delta(
            old.start, before.text.lines(old.start, old.stop), "", new.start, after.text.lines(new.start, new.stop), ""
        )
        for old, new in gaps
    ]


def few_enough(gaps: list[Gap]) -> list[Gap]:
    """Gives the gaps as they are, or as one if there are more than a change may have."""
    if len(gaps) <= MAX_SPLICES:
        return gaps
    return [Gap(range(gaps[0].old.start, gaps[-1].old.stop), range(gaps[0].new.start, gaps[-1].new.stop))]


def _append(gaps: list[Gap], gap: Gap) -> None:
    """Adds a gap, and joins it with the last if they touch."""
    if gaps and gaps[-1].old.stop == gap.old.start:
        last = gaps.pop()
        gap = Gap(range(last.old.start, gap.old.stop), range(last.new.start, gap.new.stop))
    gaps.append(gap)
