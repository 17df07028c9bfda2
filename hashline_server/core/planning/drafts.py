"""Gathers a batch's operations on one file, and makes one change of them."""

from dataclasses import dataclass
from functools import cached_property, partial

from hashline_server.core import messages
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.planning.addresses import Addresses, nearby
from hashline_server.core.planning.batch import Between, Delete, Op, Paste, Put, Rename, Substitute, Take, Write
from hashline_server.core.planning.file import File
from hashline_server.core.planning.hunks import Hunk, NewLine, replacing, rewriting, settled
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.planning.slips import Slips, split_lines
from hashline_server.core.text.encoding import Encoding, decode, encode
from hashline_server.core.text.structure import Grammars
from hashline_server.core.text.text import Text, body_of, ending_of, with_lf
from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import MAX_BYTES, MAX_LINES
from hashline_server.protocol.refusal import Refusal

# Each judgement parses the file again, so a batch full of repeats must not ask for ever more.
MAX_JUDGEMENTS = 64


@dataclass(slots=True)
class Piece:
    """An operation's new `bodies` for some `lines`."""

    op: Op
    lines: range
    bodies: list[NewLine]


class Draft:
    """Its methods raise Refusal for an operation that cannot be carried out."""

    def __init__(
        self,
        file: File,
        session: str,
        tag: str | None,
        verbatim: bool,
        grammars: Grammars,
        warnings: list[messages.Caution],
    ) -> None:
        self.file = file
        self.slips = Slips(file, file.document.served(session), verbatim, warnings)
        self.pieces: list[Piece] = []
        self.noops = 0
        self._session, self._tag, self._grammars, self._warnings = session, tag, grammars, warnings
        self._whole: FileChange | None = None
        self._whole_op: Op | None = None
        self._rename: tuple[Rename, File] | None = None
        self._judgements = 0

    @cached_property
    def addresses(self) -> Addresses:
        return Addresses(self.file, self._session, self._tag, self._grammars, self._warnings)

    def put(self, op: Put, pasted: list[NewLine] | None = None) -> None:
        if self._whole and not self.file.exists and op.place == Between(None):
            self._append_to_new_file(self._whole, self._bodies(op, pasted, range(0), range(0)))
        elif isinstance(op.place, Between):
            gap = self.addresses.gap(op.place)
            beside = range(max(gap.start - 1, 0), gap.stop + 1)
            self.pieces.append(Piece(op, gap, self._bodies(op, pasted, gap, beside)))
        else:
            lines = self.addresses.span(op.place, "whole")
            self.pieces.append(Piece(op, lines, self._bodies(op, pasted, lines, lines)))

    def take(self, op: Take) -> list[NewLine]:
        lines = self.addresses.span(op.span, "whole" if op.manner == "cut" else "intact")
        if op.manner != "copy":
            self.pieces.append(Piece(op, lines, []))
        document, seen = self.file.document, self.addresses.served.has_seen
        taken = zip(
            document.text.lines(lines.start, lines.stop), document.anchors[lines.start : lines.stop], strict=True
        )
        return [NewLine(body_of(line), NONE if op.manner == "copy" else at, seen(at)) for line, at in taken]

    def substitute(self, op: Substitute) -> None:
        lines = self.addresses.span(op.span, "glimpse")
        document, old, new = self.file.document, op.old.encode(), op.new.encode()
        bodies = dict(zip(lines, map(body_of, document.text.lines(lines.start, lines.stop)), strict=True))
        hits = {index: body for index, body in bodies.items() if old in body}
        # `count` misses overlapping matches, and "aa" in "aaa" is as ambiguous as any.
        count = sum(max(body.count(old), 1 + (body.find(old) != body.rfind(old))) for body in hits.values())
        if not count or (count > 1 and not op.all):
            raise messages.no_match(self.file.name, op.old, count, nearby(self.file, lines))
        self.slips.check_encoding([new], range(0))
        # Only the changed lines are claimed, so that several substitutions can share a range.
        for index, body in hits.items():
            seen = self.addresses.served.has_seen(document.anchors[index])
            self.pieces.append(Piece(op, range(index, index + 1), [NewLine(body.replace(old, new), NONE, seen)]))

    def write(self, op: Write) -> None:
        file, content = self.file, op.content.encode()
        if not file.exists:
            self._claim_whole(op, _writing(file, *decode(file.name, content)))
            return
        if op.if_exists == "refuse":
            raise messages.exists(file.name)
        if op.if_exists != "overwrite":
            self.addresses.require_whole_file_seen()
        if file.obstacle and file.obstacle.code == Code.E_FILE_TOO_LARGE:
            old = decode(file.name, file.raw or b"", file.encoding.name)[0]
        elif not (old := file.require_text().text).is_utf8:
            self.slips.check_encoding(content.splitlines(), range(old.line_count))
        content = content.removeprefix("\ufeff".encode())
        text = Text(with_lf(content).replace(b"\n", old.ending) if old.ending else content)
        self._claim_whole(op, _writing(file, text, file.encoding))

    def delete(self, op: Delete) -> None:
        if self.file.obstacle and not op.overwrite:
            raise messages.cannot_be_seen(self.file.name, self.file.obstacle)
        if not op.overwrite or not self.file.exists:
            self.addresses.require_whole_file_seen()
        self._claim_whole(op, FileChange(self.file, None))

    def rename(self, op: Rename, destination: File) -> None:
        if self._tag or not self.file.exists:
            self.addresses.require_tag()
        destination.require_known()
        if destination.exists:
            raise messages.exists(destination.name)
        if self._rename:
            raise messages.overlap(self._rename[0].origin)
        self._rename = op, destination

    def conflicts(self) -> list[tuple[Op, Refusal]]:
        """Puts the pieces in order, and gives the operations that overlap another."""
        self.pieces.sort(key=lambda piece: (piece.lines.start, bool(piece.lines)))
        if self._whole and self._whole_op:
            # Lines may be moved out of a file that is then deleted.
            ops = [piece.op for piece in self.pieces if self._whole.is_write or not isinstance(piece.op, Take)]
            ops += [self._rename[0]] if self._rename else []
            return [(op, messages.overlap(self._whole_op.origin)) for op in ops]
        found, furthest = [], None
        for piece in self.pieces:
            if furthest and piece.lines.start < furthest.lines.stop:
                found.append((piece.op, messages.overlap(furthest.op.origin)))
            if not furthest or piece.lines.stop > furthest.lines.stop:
                furthest = piece
        return found

    def mend_boundary(self, index: int) -> None:
        piece = self.pieces[index]
        if not isinstance(piece.op, Put) or not isinstance(piece.op.content, list):
            return
        start = self.pieces[index - 1].lines.stop if index else 0
        stop = self.pieces[index + 1].lines.start if index + 1 < len(self.pieces) else MAX_LINES
        bodies = [line.text for line in piece.bodies]
        mended = self.slips.without_repeats(bodies, piece.lines, range(start, stop), partial(self._parses, index))
        piece.bodies = list(map(NewLine, mended))

    def finish(self) -> FileChange | None:
        """The change, or None if the file already has this text."""
        file, change = self.file, self._whole or self._change_of_lines()
        if len(change.raw or b"") > MAX_BYTES:
            raise messages.too_large(file.name, "bytes")
        return None if change.raw == file.raw and not change.destination else change

    def _bodies(self, op: Put, pasted: list[NewLine] | None, lines: range, cited: range) -> list[NewLine]:
        if isinstance(op.content, Paste):
            return pasted or []
        bodies = self.slips.without_prefixes(split_lines(op.content), cited)
        self.slips.check_encoding(bodies, lines)
        return list(map(NewLine, bodies))

    def _append_to_new_file(self, created: FileChange, bodies: list[NewLine]) -> None:
        """Lets one batch create a module and move code into it."""
        text, encoding = decode(self.file.name, created.raw or b"")
        ending = text.ending or b"\n"
        data = text.data if ending_of(text.data) or not text.data else text.data + ending
        self._whole = _writing(self.file, Text(data + b"".join([line.text + ending for line in bodies])), encoding)

    def _change_of_lines(self) -> FileChange:
        file, old, destination = self.file, self.file.document.text, self._rename[1] if self._rename else None
        hunks, rewritten, self.noops = self._hunks() if self.pieces else ([], "", 0)
        text = old.splice(hunks)
        if text.data == old.data:
            return FileChange(file, file.raw, destination=destination)
        if not text.data:
            raise messages.would_empty(self.file.name)
        if text.line_count > MAX_LINES:
            raise messages.too_large(self.file.name, "lines")
        raw = encode(file.name, text, file.encoding)
        return FileChange(file, raw, text, hunks, destination=destination, rewritten=rewritten)

    def _hunks(self) -> tuple[list[Hunk], str, int]:
        """The hunks, the anchors of lines that were sent back or moved, and the count of no-ops."""
        document, hunks, rewritten, noops = self.file.document, [], [], 0
        for piece in self.pieces:
            changed, kept = replacing(document, piece.lines, piece.bodies)
            hunks += changed
            noops += not changed
            rewritten += [kept, *(line.anchor for line in piece.bodies)] if changed else []
        return settled(document, hunks, keep_unended=True), "".join(rewritten).replace(NONE, ""), noops

    def _parses(self, index: int, bodies: list[bytes]) -> bool:
        """Whether the text around a piece would have no error at all, with these lines."""
        piece = self.pieces[index]
        reach = len(piece.bodies) - len(bodies) + 1
        self._judgements += 1
        if self._judgements > MAX_JUDGEMENTS:
            return False
        as_sent, piece.bodies = piece.bodies, list(map(NewLine, bodies))
        old = self.file.document.text
        hunks = self._hunks()[0]
        piece.bodies = as_sent
        path, text = self.file.path, old.splice(hunks)
        start = piece.lines.start + sum(len(other.bodies) - len(other.lines) for other in self.pieces[:index])
        around = range(max(start - reach, 0), min(start + len(bodies) + reach, text.line_count))
        # A grammar that cannot read the repeated lines finds an error in each copy, which proves nothing.
        return self._grammars.new_faults(path, old, text, hunks) == [] and self._grammars.reads_cleanly(
            path, text, around
        )

    def _claim_whole(self, op: Op, change: FileChange) -> None:
        if self._whole_op:
            raise messages.overlap(self._whole_op.origin)
        self._whole_op, self._whole = op, change


def _writing(file: File, text: Text, encoding: Encoding) -> FileChange:
    document = file.document
    if text.line_count > MAX_LINES or file.obstacle:
        return FileChange(file, encode(file.name, text, encoding), encoding=encoding, is_write=True)
    if file.exists:
        hunks, rewritten = rewriting(document, text)
    else:
        # A new file's document may remember a deleted one, whose lines and endings are not the new one's.
        hunks, rewritten = [Hunk(0, document.text.line_count, list(map(NewLine, text.lines())))], ""
    hunks = settled(document, hunks, keep_unended=False)
    text = document.text.splice(hunks)
    return FileChange(
        file, encode(file.name, text, encoding), text, hunks, encoding, rewritten=rewritten, is_write=True
    )
