"""Reads a patch as a `Batch`."""

import re

from hashline_server.core import messages
from hashline_server.core.requests.batch import Batch, Between, Delete, Numbered, Op, Paste, Put, Rename, Span, Take
from hashline_server.protocol.refusal import Refusal

UNNAMED_REGISTER = "unnamed"
ENVELOPE = ("*** Begin Patch", "*** End Patch")
HEADER = re.compile(r"\[(?P<path>.+)#(?P<tag>[0-9A-Fa-f]{4})\]")
NUMBER = r"[1-9][0-9]{0,8}"
HUNK = re.compile(
    rf"""(?P<verb>PUT|CUT) \ +
    (?: (?P<end> >\$ )
      | <(?P<before>{NUMBER})
      | >(?P<after>{NUMBER}) (?P<after_block>\*)?
      | (?P<first>{NUMBER}) (?: \.=?(?P<last>{NUMBER}) | (?P<block>\*) )? )
    (?: \ +(?P<register>@[\w-]{{1,64}}) | \ *(?P<colon>:) )?""",
    re.VERBOSE,
)


def parse_patch(patch: str) -> Batch:
    """Turns a patch into a batch. Raises Refusal with the number of the first line that does not parse."""
    parser = _Parser()
    for number, line in enumerate(re.split(r"\r\n?|\n", patch.removeprefix("\ufeff")), 1):
        parser.take(number, line)
    return parser.finish()


class _Parser:
    """Reads a patch line by line. A section is one file's header and operations, and a body is a PUT's `+` rows."""

    def __init__(self) -> None:
        self._batch = Batch([])
        self._path: str | None = None
        self._number = self._opened_at = 0
        self._body: list[str] | None = None
        self._blank_at = 0
        self._section_is_empty = False

    def take(self, number: int, line: str) -> None:
        """Reads the next line, which has this number."""
        self._number = number
        if line.startswith("+"):
            self._take_row(line[1:])
        elif not (line := line.rstrip()):
            self._blank_at = self._blank_at or number
        elif line in ENVELOPE:
            self._close_body()
        elif header := HEADER.fullmatch(line):
            self._close_section()
            if header["path"] in self._batch.tags:
                raise self._invalid(messages.SECOND_SECTION)
            self._path, self._section_is_empty, self._opened_at = header["path"], True, number
            self._batch.tags[header["path"]] = header["tag"].upper()
        else:
            op = self._op(line)
            self._close_body()
            self._batch.ops.append(op)
            self._section_is_empty, self._opened_at, self._blank_at = False, number, 0
            self._body = op.content if isinstance(op, Put) and isinstance(op.content, list) else None

    def finish(self) -> Batch:
        """Checks that the last section is complete, and returns the batch."""
        self._close_section()
        if not self._batch.ops:
            raise messages.invalid_patch(1, messages.EXPECTED_HEADER)
        return self._batch

    def _take_row(self, text: str) -> None:
        """Adds a `+` row to the open body."""
        if self._body is None:
            raise self._invalid(messages.STRAY_ROW)
        if self._blank_at:
            raise messages.invalid_patch(self._blank_at, messages.EXPECTED_ROW)
        self._body.append(text)

    def _op(self, line: str) -> Op:
        """Parses a line that must be an operation: REM, MV, PUT or CUT."""
        is_broken_header = line.startswith("[") and (self._body is None or "#" in line)
        if self._path is None or is_broken_header:
            raise self._invalid(messages.EXPECTED_HEADER)
        origin = f"Patch line {self._number}"
        if line == "REM":
            return Delete(origin, self._path, overwrite=False)
        if line.startswith("MV "):
            destination = line[3:].strip()
            is_quoted = len(destination) > 2 and destination[0] == destination[-1] in "\"'"
            return Rename(origin, self._path, destination[1:-1] if is_quoted else destination)
        if not (hunk := HUNK.fullmatch(line)):
            in_body = self._body is not None and not line.startswith(("PUT", "CUT"))
            raise self._invalid(messages.EXPECTED_ROW if in_body else messages.EXPECTED_HUNK)
        place, register = _place_of(hunk), hunk["register"] or UNNAMED_REGISTER
        if hunk["verb"] == "CUT":
            if isinstance(place, Between) or hunk["colon"]:
                raise self._invalid(messages.EXPECTED_HUNK)
            return Take(origin, self._path, place, register, "cut")
        if hunk["colon"]:
            return Put(origin, self._path, place, [])
        if isinstance(place, Span) and not hunk["register"]:
            raise self._invalid(messages.EXPECTED_COLON)
        return Put(origin, self._path, place, Paste(register))

    def _close_body(self) -> None:
        """Ends the open body, and refuses one that has no rows."""
        if self._body == []:
            raise messages.invalid_patch(self._opened_at, messages.EMPTY_BODY)
        self._body = None

    def _close_section(self) -> None:
        """Ends the open section, and refuses one that has no operations."""
        self._close_body()
        if self._section_is_empty:
            raise messages.invalid_patch(self._opened_at, messages.EMPTY_SECTION)

    def _invalid(self, expectation: str) -> Refusal:
        return messages.invalid_patch(self._number, expectation)


def _place_of(hunk: re.Match[str]) -> Span | Between:
    """Returns the span or the gap that a PUT or CUT line names."""
    if hunk["first"]:
        last = Numbered(int(hunk["last"])) if hunk["last"] else None
        return Span(Numbered(int(hunk["first"])), last, bool(hunk["block"]))
    if hunk["end"]:
        return Between(None)
    return Between(Numbered(int(hunk["before"] or hunk["after"])), bool(hunk["after"]), bool(hunk["after_block"]))
