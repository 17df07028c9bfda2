"""Gathers a batch's operations on one file, and makes one change of them."""

from functools import cached_property, partial
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.planning.addresses import Addresses
from hashline_server.core.planning.file import File
from hashline_server.core.planning.growth import Growth
from hashline_server.core.planning.hunks import NewLine, PlannedHunk, replacing, rewriting, settled
from hashline_server.core.planning.mistakes import Mistakes, split_lines
from hashline_server.core.planning.plan import FileChange, Gist
from hashline_server.core.planning.reworks import NewBodies, Reworks, hits_in
from hashline_server.core.planning.substitutions import Matches
from hashline_server.core.requests.batch import Between, Delete, Indent, Op, Paste, Put, Rename, Substitute, Take, Write
from hashline_server.core.text.conflicts import conflicts_in
from hashline_server.core.text.encoding import Encoding, decode, encode
from hashline_server.core.text.indentation_unit import unit_of
from hashline_server.core.text.structure import Grammars
from hashline_server.core.text.text import Text, ending_of, with_lf
from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import MAX_BYTES, MAX_LINES
from hashline_server.protocol.refusal import Refusal

# Each judgement parses the file again, so a batch full of repeats must not ask for ever more.
MAX_JUDGEMENTS = 64


class Draft:
    """Collects a batch's operations on one file. Its methods raise Refusal for one that cannot be carried out."""

    def __init__(
        self,
        file: File,
        session: str,
        tag: str | None,
        verbatim: bool,
        grammars: Grammars,
        warnings: list[messages.Caution],
        growth: Growth,
    ) -> None:
        self.file, self._growth = file, growth
        self.mistakes = Mistakes(file, file.document.served(session), verbatim, warnings)
        self.reworks = Reworks(file, file.document.served(session))
        self.pieces: list[NewBodies] = []
        self._indented: list[range] = []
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
        """Adds an insertion or a replacement. `pasted` has the lines of its register, if it is a paste."""
        if self._whole and not self.file.exists and op.place == Between(None):
            self._append_to_new_file(self._whole, self._bodies(op, pasted, range(0), range(0)))
        elif isinstance(op.place, Between):
            gap = self.addresses.gap(op.place)
            beside = range(max(gap.start - 1, 0), gap.stop + 1)
            self.pieces.append(NewBodies(op, gap, self._bodies(op, pasted, gap, beside)))
        else:
            lines = self.addresses.span(op.place, "whole")
            self.pieces.append(NewBodies(op, lines, self._bodies(op, pasted, lines, lines)))

    def take(self, op: Take) -> list[NewLine]:
        """Returns the lines that an operation copies, moves or cuts, and removes them unless it copies.

        A move or a cut takes them as this batch has substituted and indented them. A copy takes them as they were.
        """
        lines = self.addresses.span(op.span, "whole" if op.manner == "cut" else "intact")
        self._growth.take(self.file, lines)
        if op.manner == "copy":
            taken = self.reworks.as_they_were(op, lines)
        else:
            taken = self.reworks.take(op, lines)
            self.pieces.append(NewBodies(op, lines, []))
        if op.levels:
            taken = self.reworks.shifted(taken, self._unit(lines), op.levels, self._verbatim_lines(lines))
        bodies = [line for piece in taken for line in piece.bodies]
        return [line._replace(anchor=NONE) for line in bodies] if op.manner == "copy" else bodies

    def search(self, op: Substitute, is_repeat: bool) -> Matches:
        """Finds a substitution's matches, and changes nothing yet. `is_repeat` says that it was refused before."""
        text = self.file.require_text().text
        lines = self.addresses.span(op.span, "ends") if op.span else range(text.line_count)
        if hits := hits_in(self.file, lines, op.pattern, op.all, self._growth):
            self.mistakes.check_encoding([op.pattern.new], range(0))
        return Matches(op, self.file, self.addresses.served, lines, hits, allow_partly_seen=bool(op.span) or is_repeat)

    def measure_indent(self, op: Indent) -> tuple[range, bytes]:
        """Returns the lines and the unit for `indent`, and counts what that will add."""
        lines = self.addresses.span(op.span, "intact")
        unit = self._unit(lines)
        self._growth.take(self.file, lines)
        self._growth.add(self.file, size=len(unit) * max(op.levels, 0) * len(lines))
        return lines, unit

    def indent(self, op: Indent, lines: range, unit: bytes) -> None:
        """Shifts the lines, but for those whose indentation is part of a string."""
        self.reworks.indent(op, lines, unit, op.levels, self._verbatim_lines(lines))
        self._indented.append(lines)

    def write(self, op: Write) -> None:
        """Plans the file's whole content. A file that exists keeps its encoding and its line endings."""
        file, content = self.file, op.content.encode()
        if not file.exists:
            self._change_whole_file(op, _writing(file, *decode(file.name, content)))
            return
        if op.if_exists == "refuse":
            raise messages.exists(file.name)
        if op.if_exists != "overwrite":
            self.addresses.require_whole_file_seen()
        if file.obstacle and file.obstacle.code == Code.E_FILE_TOO_LARGE:
            old = decode(file.name, file.raw or b"", file.encoding.name)[0]
        elif not (old := file.require_text().text).is_utf8:
            self.mistakes.check_encoding(content.splitlines(), range(old.line_count))
        content = content.removeprefix("\ufeff".encode())
        text = Text(with_lf(content).replace(b"\n", old.ending) if old.ending else content)
        self._change_whole_file(op, _writing(file, text, file.encoding))

    def delete(self, op: Delete) -> None:
        """Plans the file's removal. Without `overwrite`, the session must have seen all of it."""
        if self.file.obstacle and not op.overwrite:
            raise messages.cannot_be_seen(self.file.name, self.file.obstacle)
        if not op.overwrite or not self.file.exists:
            self.addresses.require_whole_file_seen()
        self._change_whole_file(op, FileChange(self.file, None))

    def rename(self, op: Rename, destination: File) -> None:
        """Plans the file's move to a path at which nothing exists."""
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
        self.pieces += self.reworks.pieces()
        self.pieces.sort(key=lambda piece: (piece.lines.start, bool(piece.lines)))
        if self._whole and self._whole_op:
            # Lines may be moved out of a file that is then deleted.
            ops = [piece.op for piece in self.pieces if self._whole.is_write or not isinstance(piece.op, Take)]
            if self._rename:
                ops.append(self._rename[0])
            return [(op, messages.overlap(self._whole_op.origin)) for op in ops]
        found, furthest = [], None
        for piece in self.pieces:
            if furthest and piece.lines.start < furthest.lines.stop:
                found.append((piece.op, messages.overlap(furthest.op.origin)))
            if not furthest or piece.lines.stop > furthest.lines.stop:
                furthest = piece
        return found

    def mend_boundary(self, index: int) -> None:
        """Cuts from one piece the new lines that only repeat its neighbours, or refuses them if that is in doubt."""
        piece = self.pieces[index]
        if not isinstance(piece.op, Put) or not isinstance(piece.op.content, list):
            return
        start = self.pieces[index - 1].lines.stop if index else 0
        stop = self.pieces[index + 1].lines.start if index + 1 < len(self.pieces) else MAX_LINES
        bodies = [line.text for line in piece.bodies]
        mended = self.mistakes.without_repeats(bodies, piece.lines, range(start, stop), partial(self._parses, index))
        piece.bodies = list(map(NewLine, mended))

    def finish(self) -> FileChange | None:
        """Returns the change, or None if the file already has this text."""
        file, change = self.file, self._whole or self._change_of_lines()
        if len(change.raw or b"") > MAX_BYTES:
            raise messages.too_large(file.name, "bytes")
        return None if change.raw == file.raw and not change.destination else change

    def _bodies(self, op: Put, pasted: list[NewLine] | None, lines: range, cited: range) -> list[NewLine]:
        """Returns an operation's new lines, repaired and checked.

        They replace `lines`, and the operation named the `cited` lines.
        """
        if isinstance(op.content, Paste):
            return pasted or []
        bodies = self.mistakes.without_prefixes(split_lines(op.content), cited)
        self.mistakes.check_encoding(bodies, lines)
        return list(map(NewLine, bodies))

    def _append_to_new_file(self, created: FileChange, bodies: list[NewLine]) -> None:
        """Adds lines to the end of a file that this batch creates, so that code can be moved into it."""
        text, encoding = decode(self.file.name, created.raw or b"")
        ending = text.ending or b"\n"
        data = text.data if ending_of(text.data) or not text.data else text.data + ending
        self._whole = _writing(self.file, Text(data + b"".join([line.text + ending for line in bodies])), encoding)

    def _change_of_lines(self) -> FileChange:
        """Joins the pieces and any rename into one change of a file that exists."""
        file, old, destination = self.file, self.file.document.text, self._rename[1] if self._rename else None
        self._require_room()
        hunks, rewritten, self.noops = self._hunks() if self.pieces else ([], "", 0)
        text = old.splice(hunks)
        if text.data == old.data:
            return FileChange(file, file.raw, destination=destination)
        if not text.data:
            raise messages.would_empty(self.file.name)
        if text.line_count > MAX_LINES:
            raise messages.too_large(self.file.name, "lines")
        raw = encode(file.name, text, file.encoding)
        gist = Gist(self.reworks.substituted, self._indented, self._arrivals(), self.reworks.samples)
        return FileChange(file, raw, text, hunks, destination=destination, rewritten=rewritten, gist=gist)

    def _require_room(self) -> None:
        """Refuses pieces that cannot fit, before they are joined. Endings and the encoding may still add more."""
        text = self.file.document.text
        lines = text.line_count + sum(len(piece.bodies) - len(piece.lines) for piece in self.pieces)
        if self.pieces and lines > MAX_LINES + 1:  # The one line of an empty text gives way.
            raise messages.too_large(self.file.name, "lines")
        size = len(text.data) + sum(len(line.text) for piece in self.pieces for line in piece.bodies)
        if size > MAX_BYTES:
            size -= sum(text.offset(piece.lines.stop) - text.offset(piece.lines.start) for piece in self.pieces)
        if size > MAX_BYTES and self.file.encoding.name == "utf-8":  # Another encoding may take fewer bytes.
            raise messages.too_large(self.file.name, "bytes")

    def _arrivals(self) -> list[int]:
        """Returns, for each paste, where its first line that is not blank stands in the new text."""
        found: list[int] = []
        growth = 0
        for piece in self.pieces:
            if isinstance(piece.op, Put) and isinstance(piece.op.content, Paste):
                filled = (at for at, line in enumerate(piece.bodies, piece.lines.start + growth) if line.text.strip())
                found += islice(filled, 1)
            growth += len(piece.bodies) - len(piece.lines)
        return found

    def _unit(self, lines: range) -> bytes:
        return unit_of(self.file.path, self.file.document.text, lines.start)

    def _verbatim_lines(self, lines: range) -> set[int]:
        """Returns the lines that must not be indented: those inside a string, and the markers of a conflict."""
        found = self._grammars.verbatim_lines(self.file.path, self.file.document.text, lines)
        if found is None:
            raise messages.cannot_tell_strings(self.file.name)
        # Git would no longer know an indented marker for one.
        return found.union(*(conflict.markers for conflict in conflicts_in(self.file.document.text)))

    def _hunks(self) -> tuple[list[PlannedHunk], str, int]:
        """Returns the hunks, the anchors of lines that were sent back or moved, and the count of no-ops."""
        document, hunks, rewritten, noops = self.file.document, [], [], 0
        for piece in self.pieces:
            changed, kept = replacing(document, piece.lines, piece.bodies, self.reworks.ends_last_line)
            hunks += changed
            if changed:
                rewritten += [kept, *(line.anchor for line in piece.bodies)]
            else:
                noops += 1
        hunks = settled(document, hunks, keep_unended=not self.reworks.ends_last_line)
        return hunks, "".join(rewritten).replace(NONE, ""), noops

    def _parses(self, index: int, bodies: list[bytes]) -> bool:
        """Tells whether the text around the piece at `index` would be free of syntax errors with these lines."""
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

    def _change_whole_file(self, op: Op, change: FileChange) -> None:
        """Takes a write or a deletion, of which a batch may have only one for each file."""
        if self._whole_op:
            raise messages.overlap(self._whole_op.origin)
        self._whole_op, self._whole = op, change


def _writing(file: File, text: Text, encoding: Encoding) -> FileChange:
    """Returns the change that gives a file this whole text. Lines that survive keep their anchors."""
    document = file.document
    if text.line_count > MAX_LINES or file.obstacle:
        return FileChange(file, encode(file.name, text, encoding), encoding=encoding, is_write=True)
    if file.exists:
        hunks, rewritten = rewriting(document, text)
    else:
        # A new file's document may remember a deleted one, whose lines and endings are not the new one's.
        hunks, rewritten = [PlannedHunk(0, document.text.line_count, list(map(NewLine, text.lines())))], ""
    hunks = settled(document, hunks, keep_unended=False)
    text = document.text.splice(hunks)
    raw = encode(file.name, text, encoding)
    return FileChange(file, raw, text, hunks, encoding, rewritten=rewritten, is_write=True)
