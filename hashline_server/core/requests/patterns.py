"""What a substitution looks for, and what it puts in its place. Texts have LF endings here."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import category

import re2

from hashline_server.core import messages
from hashline_server.core.requests import regexes
from hashline_server.core.requests.replacements import Replacement, refuse_other_spellings
from hashline_server.core.text.text import with_lf


class Match(NamedTuple):
    """Where a pattern matches, as offsets in the bytes that were searched."""

    start: int
    stop: int
    groups: Any = None  # RE2's own match, if the pattern is a regex. For `Places`, the new text.


class Pattern:
    """The `old` and `new` of a substitution, as plain text or as a regex. Raises Refusal if they are not valid."""

    def __init__(self, old: str, new: str, is_word: bool, is_regex: bool, verbatim: bool) -> None:
        self.old, self.new = with_lf(old.encode()), with_lf(new.encode())
        self.is_word, self.is_regex = is_word, is_regex
        self._regex = _compiled(self.old) if is_regex else None
        self._replacement = Replacement(self.new, self._regex) if is_regex else None
        if is_regex and not verbatim:
            refuse_other_spellings(self.new, self._regex)
        # One that only happens to match a newline, as `\s+` does, is not meant to join lines.
        self.spells_newline = regexes.spells_newline(self.old.decode()) if is_regex else b"\n" in self.old

    def __repr__(self) -> str:
        return repr((self.old, self.new, self.is_word, self.is_regex))

    def size_for(self, match: Match) -> int:
        """Returns the length of `text_for`, without building that text."""
        return self._replacement.size_for(match.groups) if self._replacement else len(self.new)

    def text_for(self, match: Match) -> bytes:
        """Returns what takes the place of a match."""
        return self._replacement.text_for(match.groups) if self._replacement else self.new

    def matches(self, data: bytes, overlapping: bool = False, is_cut_off: bool = False) -> Iterator[Match]:
        """Yields the matches in `data`, in order.

        With `overlapping`, "aa" is in "aaa" twice, which is as ambiguous as any two matches. If the lines are cut off
        from others below, `$` does not hold after the last one's ending. If the last line has no ending, a match that
        spells one out may still take the rest of that line.
        """
        size, position, last_stop = len(data), 0, -1
        is_unended = bool(data) and not data.endswith(b"\n")
        if is_unended and self.spells_newline:
            data += b"\n"
        reach = len(data)
        if is_cut_off and rb"\z" not in self.old:
            data += b"."
        while position <= size and (match := self._next(data, position, reach)):
            if match.start >= size:  # No line starts after the last ending, and one that is not there is no match.
                if not (is_unended and (at_end := self._next(data, size, size))):
                    return
                match = at_end
            is_whole = not self.is_word or not (_is_in_word(data, match.start - 1) or _is_in_word(data, match.stop))
            if is_whole and match.stop != last_stop:  # As in sed, `.*` does not match once more at the line's end.
                last_stop = match.stop
                yield match
            may_overlap = not is_whole or (overlapping and not self.is_regex)
            position = _after_character(data, match.start) if may_overlap or match.start == match.stop else match.stop

    def for_ripgrep(self) -> str:
        """Returns a pattern with which ripgrep finds at least the files in which this one matches."""
        if self.is_regex:
            return regexes.widened_for_ripgrep(self.old.decode())
        return (self.old.removesuffix(b"\n") or self.old).decode()  # The last line may have no ending.

    def _next(self, data: bytes, position: int, reach: int) -> Match | None:
        """Returns the first match that lies between these two offsets."""
        if self._regex is None:
            start = data.find(self.old, position, reach)
            return Match(start, start + len(self.old)) if start >= 0 else None
        if not (found := self._regex.search(data, position, reach)):
            return None
        return Match(found.start(), found.end(), found)


class Places(Pattern):
    """A pattern that matches just where a language server renames. Each place has offsets in `data` and new text."""

    def __init__(self, old: str, new: str, name: str, data: bytes, places: list[tuple[int, int, bytes]]) -> None:
        super().__init__(old, new, is_word=True, is_regex=False, verbatim=True)
        self._name, self._data, self._places = name, data, places

    def size_for(self, match: Match) -> int:
        return len(match.groups)

    def text_for(self, match: Match) -> bytes:
        return bytes(match.groups)

    def matches(self, data: bytes, overlapping: bool = False, is_cut_off: bool = False) -> Iterator[Match]:
        """Yields the server's places. Raises Refusal for any text but the one that the server saw."""
        if data != self._data:
            raise messages.changed_under_rename(self._name)
        return (Match(*place) for place in self._places)


def _compiled(pattern: bytes) -> Any:
    """Compiles a regex in which `^` and `$` match at each line. Raises Refusal if it is not valid.

    It is for RE2, which takes time in proportion to the text, whatever the pattern.
    """
    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)  # By itself first, so that an error quotes it as it was sent.
        return re2.compile(b"(?m)" + pattern, options)
    except re2.error as error:
        reason = error.args[0]
        raise messages.bad_pattern(
            reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)
        ) from None


def _is_in_word(data: bytes, offset: int) -> bool:
    """Tells whether the byte at an offset is part of a letter, a digit, an accent or an underscore."""
    if not 0 <= offset < len(data):
        return False
    while offset and _continues_character(data[offset]):
        offset -= 1
    character = data[offset : offset + 4].decode(errors="replace")[0]
    if category(character).startswith("M") and not "\ufe00" <= character <= "\ufe0f":
        return True  # An accent, as a Mac writes it. Those others only say how an emoji looks.
    return character.isalnum() or character == "_"


def _after_character(data: bytes, offset: int) -> int:
    """Returns the offset of the next UTF-8 character."""
    offset += 1
    while offset < len(data) and _continues_character(data[offset]):
        offset += 1
    return offset


def _continues_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80
