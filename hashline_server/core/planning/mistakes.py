"""Mistakes that models make in new text: the certain ones are repaired, the doubtful ones refused."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.identity.anchors import anchor_named, names_of
from hashline_server.core.identity.served import Served
from hashline_server.core.planning.file import File
from hashline_server.core.text.text import body_of, identities_of, identity_of, is_utf8
from hashline_server.protocol import rows as row_grammar
from hashline_server.protocol.rows import ANCHOR, LABEL, NUMBERED_HEADER, SIGN

BAR = row_grammar.BAR.encode()
ELLIPSIS = "…".encode()
REPLACEMENT_CHARACTER = "\ufffd".encode()
# A row's start in a read, a diff, a search or an outline. With PREFIX, the groups are its sign, anchor and text.
ROW_START = rf"({SIGN}?)(?:{LABEL}(?={ANCHOR}{row_grammar.BAR}))?([A-Za-z0-9]{{1,6}})".encode() + BAR
PREFIX = re.compile(ROW_START + rb"(.*)", re.DOTALL)
PREFIX_IN_FILE = re.compile(rb"(?:\A|[\r\n])" + ROW_START)
ROW_WITHOUT_ANCHOR = re.compile(rb"(%b)   %b(.*)" % (SIGN.encode(), BAR), re.DOTALL)
NUMBERED_PAGE = re.compile(rf"{NUMBERED_HEADER}\r?\n\d+:".encode())
PAGING_NOTE = re.compile(messages.PAGING_NOTE.encode())
MAX_REPEATED_LINES = 256


def split_lines(elements: list[str]) -> list[bytes]:
    """Returns the lines in these strings, without endings. One trailing newline only ends its line."""
    return [line for element in elements for line in element.encode().splitlines() or [b""]]


def first_rows_in(content: bytes) -> str:
    """Returns the anchors of the first few lines that look like rows of a reply."""
    return "".join([anchor_named(row[2].decode()) for row in islice(_rows_in(content), 3)])


class Mistakes:
    """Checks the new text for one file. Its methods raise Refusal for what is doubtful."""

    def __init__(self, file: File, served: Served, verbatim: bool, warnings: list[messages.Caution]) -> None:
        self._file, self._served, self._verbatim, self._warnings = file, served, verbatim, warnings
        self._text, self._anchors = file.document.text, file.document.anchors

    def without_prefixes(self, new: list[bytes], cited: range) -> list[bytes]:
        """Returns the new lines without the anchors, as in `aB3│`, that the model copied from a reply.

        A prefix is removed only if its line is tied to this file, by its anchor or its text. Any other is refused.
        `cited` is the range that the lines replace, or the lines beside their gap.
        """
        if self._verbatim:
            return new
        self._refuse_paging_notes(data := b"\n".join(new))
        if BAR not in data:
            return new
        rows = [PREFIX.fullmatch(line) for line in new]
        names = {name.encode() for name in names_of(self._anchors[cited.start : cited.stop])}
        old = set(identities_of(self._text.lines(cited.start, cited.stop))) - {b""}

        def is_of_this_file(row: re.Match[bytes]) -> bool:
            has_cited_anchor, has_cited_text = row[2] in names, identity_of(row[3]) in old
            return has_cited_anchor or has_cited_text or self._was_served(row)

        tied = [bool(row and is_of_this_file(row)) for row in rows]
        if any(tied) and all(rows) and not self._has_prefixed_lines:
            tied = [True] * len(rows)
        repaired = []
        for line, row, is_tied in zip(new, rows, tied, strict=True):
            if row and is_tied:
                self._warnings.append(messages.DIFF_APPLIED if row[1] else messages.PREFIXES_STRIPPED)
                if row[1] != b"-":
                    repaired.append(row[3])
            elif self._looks_like_a_row(line, row):
                raise messages.doubtful_prefix(line)
            else:
                repaired.append(line)
        return repaired

    def refuse_echoed_output(self, content: bytes, echoes: Collection[str]) -> None:
        """Refuses a whole file's content that holds rows or paging notes of a reply.

        Such content is never repaired, since a page of rows may be only a part of the file.
        """
        if self._verbatim:
            return
        self._refuse_paging_notes(content)
        own_start = [b"%d:%b" % (at, body_of(line)) for at, line in enumerate(self._text.lines(0, 2), 1)]
        is_numbered = len(own_start) == 2 and content.startswith(b"\n".join(own_start))
        gains_page_header = NUMBERED_PAGE.match(content) and not NUMBERED_PAGE.match(self._text.data)
        if is_numbered or gains_page_header:
            raise messages.echoed_output(content[: content.index(b"\n")])
        rows = list(_rows_in(content))
        for row in rows:
            anchor = anchor_named(row[2].decode())
            if self._was_served(row) or (anchor in self._served.follows and not self._has_prefixed_lines):
                raise messages.echoed_output(row[0])
        if rows and first_rows_in(content) in echoes:
            raise messages.echoed_output(rows[0][0])

    def check_encoding(self, new: list[bytes], replaced: range) -> None:
        """Refuses new lines that would mix UTF-8 into a file that is not UTF-8, or replace its bytes with U+FFFD."""
        if not self._file.exists or self._text.is_utf8 or b"".join(new).isascii():
            return
        old = self._text.lines(replaced.start, replaced.stop)
        fresh = b"".join(set(new).difference(map(body_of, old)))
        if REPLACEMENT_CHARACTER in fresh and not is_utf8(b"".join(old)):
            raise messages.would_destroy_bytes(self._file.name)
        if not fresh.isascii() and not self._verbatim:
            raise messages.would_mix_encodings(self._file.name)

    def without_repeats(
        self, new: list[bytes], place: range, room: range, parses: Callable[[list[bytes]], bool]
    ) -> list[bytes]:
        """Returns the new lines without those that repeat the lines just outside `place`, where that is certain.

        It is certain if only one way to cut them `parses`. Otherwise a distinctive repeat is refused. Only the
        neighbours within `room` count, which no other operation touches.
        """
        reach = min(len(new), MAX_REPEATED_LINES)
        start, stop = max(place.start - reach, room.start), min(place.stop + reach, room.stop)
        around = list(identities_of(self._text.lines(start, stop)))
        above, below = around[: place.start - start], around[place.stop - start :]
        old, sent = around[place.start - start : place.stop - start], list(identities_of(new))
        head = _repeated(sent, above, old)
        tail = _repeated(sent[head:][::-1], below[::-1], old[::-1])
        if not head and not tail:
            return new

        cuts = {(0, 0), (head, 0), (0, tail), (head, tail)}
        readings = [] if self._verbatim else [new[top : len(new) - bottom] for top, bottom in cuts]
        if len(clean := [reading for reading in readings if parses(reading)]) == 1:
            if len(clean[0]) < len(new):
                self._warnings.append(messages.repeat_cut(len(new) - len(clean[0])))
            return clean[0]
        for run, side in ((sent[:head], "above"), (sent[len(sent) - tail :], "below")):
            if self._is_distinctive(run):
                if not self._verbatim:
                    raise messages.doubtful_repeat(run, side)
                self._warnings.append(messages.REPEAT_KEPT)
        return new

    @cached_property
    def _has_prefixed_lines(self) -> bool:
        """Whether the file itself has lines that look like rows, as a test of this program does."""
        return BAR in self._text.data and PREFIX_IN_FILE.search(self._text.data) is not None

    @cached_property
    def _identities(self) -> bytes:
        """The whole text without trailing white space, with a newline on both sides of each line."""
        return b"\n".join([b"", *identities_of(self._text.lines()), b""])

    def _looks_like_a_row(self, line: bytes, row: re.Match[bytes] | None) -> bool:
        """Tells whether a line that is not tied to this file may still have been copied from a reply."""
        if row:
            return (not row[1] or len(row[2]) == 3) and not self._has_prefixed_lines
        if not (bare := ROW_WITHOUT_ANCHOR.fullmatch(line)) or line in self._text.data:
            return False
        # Four spaces and a bar also begin a line of a drawn tree.
        return bare[1] != b" " or (bool(bare[2].strip()) and b"\n%b\n" % identity_of(bare[2]) in self._identities)

    def _is_distinctive(self, run: list[bytes]) -> bool:
        """Tells whether these lines have a word, and stand together at most once in the file."""
        needle = b"\n".join([b"", *run, b""])
        has_word = any(map(str.isalnum, needle.decode(errors="ignore")))
        return has_word and self._identities.find(needle) == self._identities.rfind(needle)

    def _was_served(self, row: re.Match[bytes]) -> bool:
        """Tells whether a row has an anchor that the session has seen, with the text that this line has now."""
        if len(row[2]) != 3 or (anchor := anchor_named(row[2].decode())) not in self._served.follows:
            return False
        index = self._anchors.find(anchor)
        return index >= 0 and identity_of(self._text.line(index)) == identity_of(row[3])

    def _refuse_paging_notes(self, data: bytes) -> None:
        """Refuses text that holds the note with which a reply says that it was cut short."""
        for note in PAGING_NOTE.finditer(data):
            # Quoted in the middle of a line, as in a test or a manual, it is no echo.
            before = data[max(note.start() - len(ELLIPSIS), 0) : note.start()]
            stands_as_in_a_reply = before == ELLIPSIS or before[-1:] in b"\r\n"
            if stands_as_in_a_reply and note[0] not in self._text.data:
                raise messages.echoed_output(note[0])


def _rows_in(content: bytes) -> Iterator[re.Match[bytes]]:
    lines = content.splitlines() if BAR in content else []
    return (row for row in map(PREFIX.fullmatch, lines) if row and len(row[2]) == 3)


def _repeated(new: list[bytes], outside: list[bytes], old: list[bytes]) -> int:
    """Counts the first lines of `new` that repeat the last of `outside`, unless `old` began with them too."""
    for count in range(min(len(new), len(outside)), 0, -1):
        if new[0] == outside[-count] and (run := new[:count]) == outside[-count:]:
            return count if any(run) and run != old[:count] else 0
    return 0
