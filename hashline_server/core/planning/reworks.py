"""Lines that `substitute` and `indent` change where they stand.

These compose, with each other and with a move, since every address means the text before the batch. All the
substitutions come first, each on its own characters. Then lines are indented, and then they may be carried off:

    def clear(self):        substitute self → cart        move, by -1
        self.items = []     def clear(cart): ...          the new lines arrive, dedented
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.diff import gaps_between
from hashline_server.core.identity.served import Served
from hashline_server.core.planning.addresses import nearby
from hashline_server.core.planning.file import File
from hashline_server.core.planning.growth import Growth
from hashline_server.core.planning.hunks import NewLine
from hashline_server.core.requests.batch import Op, Substitute
from hashline_server.core.requests.patterns import Pattern
from hashline_server.core.text.indentation import shifted_line
from hashline_server.core.text.text import Text, body_of, ending_of, with_lf
from hashline_server.protocol.refusal import Refusal


@dataclass(slots=True)
class NewBodies:
    """One piece of a draft: the new lines, without endings, that an operation puts in place of `lines`."""

    op: Op
    lines: range
    bodies: list[NewLine]


class Substitution(NamedTuple):
    """One match: the lines that it changes, its offsets from the start of the first of them, and its new text."""

    lines: range
    start: int
    stop: int
    new: bytes


def hits_in(file: File, lines: range, pattern: Pattern, wants_all: bool, growth: Growth) -> list[Substitution]:
    """Finds the matches in these lines. Where only one is wanted, any others are only counted, and get no new text."""
    text = file.document.text
    part, is_cut_off = _ended(text, lines), lines.stop < text.line_count
    is_unended = not ending_of(text.line(lines.stop - 1))
    hits: list[Substitution] = []
    last_stop, last_byte = -1, b""  # Of the match before, and of the text as that left it.
    for match in pattern.matches(part.data[:-1] if is_unended else part.data, not wants_all, is_cut_off):
        growth.count_match()
        new = b""
        if wants_all or not hits:
            growth.add(file, size=pattern.size_for(match))
            new = pattern.text_for(match)
        if b"\n" in new:
            growth.add(file, lines=new.count(b"\n"))
        first, last = part.line_at(match.start), part.line_at(max(match.stop - 1, match.start))
        start = part.offset(first)
        before = last_byte if match.start == last_stop else part.data[max(match.start - 1, start) : match.start]
        last_stop, last_byte = match.stop, new[-1:] or before
        # A line that loses its ending runs into the next one.
        takes_ending = match.stop > match.start and part.data[match.stop - 1] == ord("\n")
        is_left_unended = takes_ending and last_byte not in (b"", b"\n")
        if is_left_unended and (match.stop < len(part.data) or pattern.spells_newline):
            last += 1
        changed = range(lines.start + first, min(lines.start + last + 1, text.line_count))
        hits.append(Substitution(changed, match.start - start, match.stop - start, new))
    return hits


def lines_changed_by(hit: Substitution, text: Text) -> list[range]:
    """Gives a match's lines, less those that it puts back as they were. New lines count for their two neighbours."""
    if len(hit.lines) == 1:
        return [hit.lines]
    old = _ended(text, hit.lines)
    new = Text(old.data[: hit.start] + hit.new + old.data[hit.stop :])
    runs = [gap.old or range(max(gap.old.start - 1, 0), gap.old.stop + 1) for gap in gaps_between(old, new)]
    return [hit.lines[run.start : run.stop] for run in runs] or [hit.lines]


class Reworks:
    """Keeps the substituted and indented lines of one file as pieces, until they are moved or the draft takes them."""

    def __init__(self, file: File, served: Served) -> None:
        self._file, self._served = file, served
        self._hits: list[tuple[Substitution, Op]] = []
        self._pieces: dict[int, NewBodies] = {}  # By their first line.
        self._ends: dict[int, NewBodies] = {}  # Those of several lines, by each of their later lines.
        self.substituted: set[int] = set()
        self.samples: list[range] = []  # The first match of each regex.
        self.ends_last_line = False  # Whether a file that had no final newline is given one.

    def add_hits(self, op: Substitute, hits: list[Substitution]) -> None:
        """Notes a substitution's matches, which `make_substitutions` then applies."""
        self._hits += [(hit, op) for hit in hits]
        if op.pattern.is_regex:
            self.samples += [hit.lines for hit in hits[:1]]

    def make_substitutions(self) -> list[tuple[Op, Refusal]]:
        """Applies all the matches that were added, and returns the operations whose matches overlap another's."""
        self._hits.sort(key=lambda entry: (entry[0].lines.start, entry[0].start, entry[0].stop))
        groups: list[tuple[range, list[tuple[Substitution, Op]]]] = []
        for hit, op in self._hits:
            if groups and hit.lines.start < groups[-1][0].stop:
                lines, members = groups.pop()
                members.append((hit, op))
                groups.append((range(lines.start, max(lines.stop, hit.lines.stop)), members))
            else:
                groups.append((hit.lines, [(hit, op)]))
        return [failure for lines, members in groups for failure in self._substitute(lines, members)]

    def indent(self, op: Op, lines: range, unit: bytes, levels: int, fixed: Collection[int]) -> None:
        """Shifts these lines by some levels, but for the `fixed` ones. Raises Refusal."""
        text = self._file.document.text
        for piece in self.shifted(self.take(op, lines), unit, levels, fixed):
            if len(piece.lines) > 1 or [line.text for line in piece.bodies] != [body_of(text.line(piece.lines.start))]:
                self._keep(piece)

    def take(self, op: Op, lines: range) -> list[NewBodies]:
        """Removes and returns the pieces for these lines, with one of the old text for each line that has none.

        Raises Refusal if a piece lies partly outside the lines.
        """
        for edge in (lines.start, lines.stop):
            if edge in self._ends:
                raise messages.overlap(self._ends[edge].op.origin)
        taken, index = [], lines.start
        for original in self.as_they_were(op, lines):
            if original.lines.start == index:
                taken.append(self._pieces.pop(index, original))
                index = taken[-1].lines.stop
        return taken

    def as_they_were(self, op: Op, lines: range) -> list[NewBodies]:
        """Returns a piece for each of these lines, with its text from before the batch."""
        document = self._file.document
        rows = zip(
            lines, document.text.lines(lines.start, lines.stop), document.anchors[lines.start : lines.stop], strict=True
        )
        return [
            NewBodies(op, range(index, index + 1), [NewLine(body_of(line), anchor, self._served.has_seen(anchor))])
            for index, line, anchor in rows
        ]

    def shifted(self, pieces: list[NewBodies], unit: bytes, levels: int, fixed: Collection[int]) -> list[NewBodies]:
        """Returns the pieces indented or dedented, but for the `fixed` lines. A line that changes loses its anchor."""

        def shift(line: NewLine, index: int) -> NewLine:
            body = line.text if index in fixed else shifted_line(line.text, unit, levels)
            if body is None:
                raise messages.cannot_dedent(
                    self._file.name, index, -levels, nearby(self._file, range(index, index + 1))
                )
            return line if body == line.text else NewLine(body, NONE, line.seen)

        return [
            NewBodies(
                p.op, p.lines, [shift(line, p.lines[min(at, len(p.lines) - 1)]) for at, line in enumerate(p.bodies)]
            )
            for p in pieces
        ]

    def pieces(self) -> list[NewBodies]:
        """Returns the pieces that no move or cut has taken."""
        return list(self._pieces.values())

    def _substitute(self, lines: range, members: list[tuple[Substitution, Op]]) -> list[tuple[Op, Refusal]]:
        """Makes one piece of matches that share lines. If two overlap, it returns that failure instead."""
        document = self._file.document
        old, parts, position = _ended(document.text, lines), [], 0
        for index, (hit, op) in enumerate(members):
            line_start = old.offset(hit.lines.start - lines.start)
            if line_start + hit.start < position:
                return [(op, messages.overlap(members[index - 1][1].origin))]
            parts += [old.data[position : line_start + hit.start], hit.new]
            position = line_start + hit.stop
        seen = all(map(self._served.has_seen, document.anchors[lines.start : lines.stop]))
        new = b"".join([*parts, old.data[position:]])
        has_made_up_ending = not ending_of(document.text.line(lines.stop - 1)) and position < len(old.data)
        if has_made_up_ending and (new == b"\n" or new.endswith(b"\n\n")):
            new, self.ends_last_line = new[:-1], True
        bodies = new.splitlines()
        self._keep(NewBodies(members[0][1], lines, [NewLine(body, NONE, seen) for body in bodies]))
        self.substituted.update(lines)
        return []

    def _keep(self, piece: NewBodies) -> None:
        self._pieces[piece.lines.start] = piece
        self._ends.update(dict.fromkeys(piece.lines[1:], piece))


def _ended(text: Text, lines: range) -> Text:
    """Returns these lines as a text in which each ends with LF, the last one too."""
    data = with_lf(text.span(lines.start, lines.stop))
    if data is text.data and data.endswith(b"\n"):
        return text
    return Text(data if data.endswith(b"\n") or not data else data + b"\n")
