"""Finds the lines that an operation means, and checks that its session has seen them."""

import re
from typing import Literal, NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity.anchors import NAME, NONE, anchor_named, names_of
from hashline_server.core.identity.whereabouts import Whereabouts
from hashline_server.core.planning.file import File
from hashline_server.core.requests.batch import Between, Numbered, Reference, Span
from hashline_server.core.text.structure import Grammars, NoBlock
from hashline_server.protocol import rows
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Excerpt, Refusal

# A whole row, as a read, a diff, a search or an outline shows it.
ROW = re.compile(rf"(?:{rows.SIGN}|{rows.LABEL})?({rows.ANCHOR}){rows.BAR}.*\n?")
CONTEXT_LINES = 2

# What the session must know of a span: its ends; those, and that nobody else has changed what lies between;
# or all of it.
Need = Literal["ends", "intact", "whole"]


class CitedLine(NamedTuple):
    """The line that a reference means. If that cannot be used, `lines` is where it stood, and `problem` says why."""

    lines: range | None
    problem: Refusal | None = None


def anchor_in(reference: str) -> str:
    """Returns the anchor that a field holds, alone or in its whole row. Raises Refusal for anything else."""
    if NAME.fullmatch(reference):
        return anchor_named(reference)
    if row := ROW.fullmatch(reference):
        return anchor_named(row[1])
    raise messages.bad_reference(reference)


def nearby(file: File, lines: range) -> Excerpt:
    """Returns these lines with a little context, for a refusal to show."""
    count = file.document.text.line_count
    return Excerpt(file.path, range(max(lines.start - CONTEXT_LINES, 0), min(lines.stop + CONTEXT_LINES, count)))


class Addresses:
    """Turns one session's anchors and line numbers into lines of one file.

    Every method raises Refusal, with the rows for a retry.
    """

    def __init__(
        self, file: File, session: str, tag: str | None, grammars: Grammars, warnings: list[messages.Caution]
    ) -> None:
        self._file, self._grammars, self._warnings = file, grammars, warnings
        self._document = document = file.require_text()
        self.served, self._session = document.served(session), session
        self._whereabouts = Whereabouts(document)
        self._tag, self._tagged_anchors, self._tagged_version = tag, "", 0
        if tag is not None:
            self._tagged_version = document.state.tags.get(tag, ("", 0))[1]
            if tag in self.served.tags and document.lineage.reaches(self._tagged_version):
                self._tagged_anchors = document.lineage.anchors_at(self._tagged_version, document.anchors)

    def span(self, span: Span, need: Need) -> range:
        """Returns the lines of a span, provided that the session knows as much of them as is needed."""
        ends = [span.first] if span.last in (None, span.first) else [span.first, span.last]
        found = [self._find(end) for end in ends if end is not None]
        places = [end.lines for end in found if end.lines is not None]
        lines = range(min(p.start for p in places), max(p.stop for p in places)) if places else None
        problems = [end.problem for end in found if end.problem]
        if problems or lines is None:
            problem = min(problems, key=_mildness)
            raise Refusal(problem.code, problem.message, *self._excerpts(lines, places))
        if span.block:
            lines = self._block(lines.start)
        if span.block and need == "whole" and self.served.misses_lines_at(self._document.anchors, lines.stop):
            # The block may have been longer when it was seen.
            wider = range(lines.start, min(lines.stop + 1, self._document.text.line_count))
            self._require_known(wider, [wider[-2:], *self.served.unfamiliar(self._document.anchors, lines)])
        if need == "intact":
            self._require_intact(lines, places)
        elif need != "ends":
            self._require_known(lines, self.served.unfamiliar(self._document.anchors, lines))
        if places[0].start > places[-1].start:
            self._warnings.append(messages.RANGE_SWAPPED)
        return lines

    def gap(self, gap: Between) -> range:
        """Returns the empty range at which lines are to be inserted."""
        if gap.line is None:
            self.require_tag()
            index = self._document.text.line_count
        else:
            lines = self.span(Span(gap.line, None, gap.block), "ends")
            index = lines.stop if gap.after else lines.start
        return range(index, index)

    def require_whole_file_seen(self) -> None:
        """Refuses unless the session has seen every line of the file as it is now."""
        self.require_tag()
        anchors = self._document.anchors
        lines = range(len(anchors))
        unfamiliar = self.served.unfamiliar_anywhere(anchors)
        if unfamiliar and self._document.text.data:
            excerpt = Excerpt(self._file.path, lines, unfamiliar)
            raise messages.file_unseen(self._file.name, self._tag is None, excerpt)

    def require_tag(self) -> None:
        """Refuses a patch's tag that the session was not shown, or whose version is no longer known."""
        if self._tag is not None and not self._tagged_anchors:
            raise messages.stale_tag(self._file.name, self._tag, nearby(self._file, range(0)))

    def _require_known(self, lines: range, unfamiliar: list[range]) -> None:
        if unfamiliar:
            raise messages.range_stale(self._file.name, lines, Excerpt(self._file.path, lines, unfamiliar))

    def _require_intact(self, lines: range, ends: list[range]) -> None:
        """Refuses if others have changed lines between these ends since the session saw them, unless it saw that."""
        anchors = self._document.anchors
        seen_at = min(self.served.seen_at(anchors[end.start]) for end in ends)
        if self.served.disturbed_at <= seen_at:
            return
        unfamiliar = []
        for place in self._document.lineage.changed_by_others(lines, seen_at, self._session):
            around = place or range(place.start - 1, place.stop + 1)
            unfamiliar += self.served.unfamiliar(
                anchors, range(max(around.start, lines.start), min(around.stop, lines.stop))
            )
        if unfamiliar:
            raise messages.inside_changed(self._file.name, lines, Excerpt(self._file.path, lines, unfamiliar))

    def _excerpts(self, lines: range | None, ends: list[range]) -> list[Excerpt]:
        """Returns the rows for a refusal of a span. Its ends and its unfamiliar lines are the urgent ones."""
        if lines is None:
            return []
        urgent = [nearby(self._file, end).lines for end in ends]
        urgent += self.served.unfamiliar(self._document.anchors, lines)
        return [Excerpt(self._file.path, nearby(self._file, lines).lines, urgent)]

    def _find(self, reference: Reference) -> CitedLine:
        """Finds the line that an anchor, a whole row or a patch's line number means."""
        if isinstance(reference, Numbered):
            return self._find_numbered(reference.number)
        anchor = anchor_in(reference)
        if len(reference) > 3:
            self._warnings.append(messages.ROW_AS_ANCHOR)
        return self._find_anchor(anchor)

    def _find_anchor(self, anchor: str, number: int | None = None) -> CitedLine:
        """Finds an anchor's line. `number` is how a patch cited that line, for the wording of a refusal."""
        index = self._document.anchors.find(anchor)
        if index < 0:
            line = messages.cited_line(number or names_of(anchor)[0])
            if place := self._whereabouts.of(anchor):
                return CitedLine(place.lines, messages.stale_anchor(self._file.name, line, place.is_certain))
            return CitedLine(None, messages.unknown_anchor(self._file.name, line))
        lines = range(index, index + 1)
        return CitedLine(lines, None if self.served.may_cite(anchor) else messages.range_stale(self._file.name, lines))

    def _find_numbered(self, number: int) -> CitedLine:
        """Finds the line that had this number in the tagged version, if the session was shown it under that number."""
        name, count = self._file.name, self._document.text.line_count
        here = range(min(number, count) - 1, min(number, count))
        if not self._tagged_anchors:
            return CitedLine(here, messages.stale_tag(name, self._tag or ""))
        if number > len(self._tagged_anchors):
            return CitedLine(here, messages.no_such_number(name, number, len(self._tagged_anchors)))
        anchor = self._tagged_anchors[number - 1]
        if anchor == NONE or anchor not in self.served.numbers.get(number - 1, ""):
            place = self._document.lineage.follow(range(number - 1, number), self._tagged_version)
            return CitedLine(place, messages.number_not_shown(name, number))
        return self._find_anchor(anchor, number)

    def _block(self, line: int) -> range:
        """Returns the lines of the syntactic block that starts at a line."""
        block = self._grammars.block(self._file.path, self._document.text, line)
        if not isinstance(block, NoBlock):
            return block
        here = nearby(self._file, range(line, line + 1))
        if around := block.enclosing:
            here = Excerpt(self._file.path, around, [around[:1], here.lines, around[-1:]])
        raise messages.no_block(self._file.name, line, block.reason, block.enclosing, here)


def _mildness(problem: Refusal) -> tuple[bool, bool]:
    """Ranks a problem, the worst lowest. Of the problems of a span's two ends, the worse is reported."""
    return problem.code == Code.E_RANGE_STALE, messages.NO_READ in problem.message
