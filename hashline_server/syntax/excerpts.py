"""Cuts out the few lines around a change that are enough to judge it. It parses nothing.

If an excerpt is valid both before and after, the change has broken nothing. If either is not, the cut
may be to blame, so only the whole file can tell.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hashline_server.core.text.indentation import indent_of
from hashline_server.core.text.text import Text
from hashline_server.syntax.change import ByteSplice, Splices
from hashline_server.syntax.languages.language import Language, SyntaxAuthority

# How many lines an excerpt may reach either way: if it must, and to take in one more level of nesting.
REACH, EASY_REACH = 400, 30
MAX_PARTS = 100
MAX_FRAME_LINES = 40
SEARCH_BYTES = 4096

# Lines that cannot be within brackets.
PYTHON_STATEMENT = re.compile(
    rb"[ \t]*(?:(?:async +)?(?:def|with)|class|import|return|raise|assert|while|try|(?:if|for)(?=.*:\s*$))\b"
)
PYTHON_DEFINITION = re.compile(rb"[ \t]*(?:async +def|def|class)\b")
REMARK = re.compile(rb"[ \t]*(?:\r?$|//|/\*|\*[\s/]|#(?![\w\[])|#(?:if|el|end|def|undef|inc|pragma|region))")
CONTINUES = re.compile(rb"[ \t]*(?:[)\]{}>.?:|&+=,]|</|/>|(?:else|catch|finally|extends|implements|where|throws)\b)")
# In a string, these may start an escape or an interpolation.
SPECIAL_IN_STRINGS = re.compile(rb"[{}\\]")


class SourceExcerpt(NamedTuple):
    old: bytes
    new: bytes


class Cut(NamedTuple):
    """Some lines, and what must be put before and after them for them to stand alone."""

    lines: range
    head: bytes = b""
    tail: bytes = b""


def excerpts_of(language: Language, old: Text, change: Splices) -> list[SourceExcerpt] | None:
    if not language.has_excerpts or len(change) > MAX_PARTS or not old.data or old.ending == b"\r":
        return None
    cutter = _python_cut if language.check is SyntaxAuthority.PYTHON else _framed_cut
    found: list[tuple[ByteSplice, Cut]] = []
    for part in change:
        while (cut := cutter(old, part)) and found and cut.lines.start < found[-1][1].lines.stop:
            earlier, _ = found.pop()
            part = ByteSplice(earlier.start, part.stop, earlier.data + old.span(earlier.stop, part.start) + part.data)
        if not cut or _may_be_in_a_string(language, old, part, cut):
            return None
        found.append((part, cut))
    return [_excerpt(old, part, cut) for part, cut in found]


def _excerpt(old: Text, part: ByteSplice, cut: Cut) -> SourceExcerpt:
    above, below = cut.head + old.span(cut.lines.start, part.start), old.span(part.stop, cut.lines.stop) + cut.tail
    return SourceExcerpt(above + old.span(part.start, part.stop) + below, above + part.data + below)


def _python_cut(text: Text, part: ByteSplice) -> Cut | None:
    """From a statement that is indented no more than what follows it, to the next that is no deeper than the change."""
    if part.stop - part.start > REACH or part.data.count(b"\n") > REACH:
        return None
    floor = lowest = _floor(text, part)
    stop, following = text.line_count, b""
    for number, line in _code_from(text, part.stop, 1):
        if indent_of(line) <= floor and PYTHON_STATEMENT.match(line):
            stop, following = number, line
            break
        lowest = min(lowest, indent_of(line))
    start = 0
    for number, line in _code_from(text, part.start - 1, -1):
        lowest = min(lowest, indent_of(line))
        if indent_of(line) == lowest and PYTHON_STATEMENT.match(line):
            start = number
            break
    if part.start - start > REACH or stop - part.stop > REACH:
        return None
    if not following or (start and indent_of(following) < lowest):
        return Cut(range(start, stop))
    # A stand-in shows whether the next statement still fits.
    stand_in = b"def _(): pass\n" if PYTHON_DEFINITION.match(following) else b"pass\n"
    return Cut(range(start, stop), tail=following[: indent_of(following)] + stand_in)


def _framed_cut(text: Text, part: ByteSplice) -> Cut | None:
    """The items that hold or adjoin the change, within the first and last lines of all that is around them."""
    if part.stop - part.start > REACH or part.data.count(b"\n") > REACH:
        return None
    level, start = _floor(text, part), None
    for number, line in _code_from(text, part.start - 1, -1):
        if start is not None and (not level or part.start - number > EASY_REACH):
            break
        if indent_of(line) < level or (indent_of(line) == level and start is None):
            level, start = indent_of(line), None if CONTINUES.match(line) else number
    # An unchanged line on either side shows that the change still fits its neighbours.
    has_neighbour, is_at_the_top = False, start is None
    if start is None:
        if part.start > REACH:
            return None
        level, start = 0, 0

    stop = text.line_count
    for number, line in _code_from(text, part.stop, 1):
        if indent_of(line) < level or (has_neighbour and indent_of(line) == level and not CONTINUES.match(line)):
            stop = number
            break
        has_neighbour = has_neighbour or not is_at_the_top or not indent_of(line)
    if stop - part.stop > REACH:
        return None
    head, tail = _openers(text.data, text.offset(start), level), _closers(text.data, text.offset(stop), level)
    return Cut(range(start, stop), b"".join(head), b"".join(tail)) if len(head + tail) < MAX_FRAME_LINES else None


def _openers(data: bytes, offset: int, level: int) -> list[bytes]:
    lines: list[bytes] = []
    reach = SEARCH_BYTES
    while level and offset and len(lines) < MAX_FRAME_LINES:
        start = data.rfind(b"\n", 0, max(offset - reach, 0)) + 1
        for line in reversed(_shallower_than(level).findall(b"\n" + data[start:offset])):
            if indent_of(line) < level and not REMARK.match(line):
                lines.append(line + b"\n")
                level = indent_of(line) + bool(CONTINUES.match(line))
        offset, reach = start, reach * 2
    return lines[::-1]


def _closers(data: bytes, offset: int, level: int) -> list[bytes]:
    lines: list[bytes] = []
    offset -= 1
    while level and len(lines) < MAX_FRAME_LINES and (found := _shallower_than(level).search(data, offset)):
        line, offset = found[1], found.end()
        if CONTINUES.match(line):
            lines.append(line + b"\n")
            level = indent_of(line) + 1
        elif not REMARK.match(line):
            level = indent_of(line)
    return lines


def _may_be_in_a_string(language: Language, text: Text, part: ByteSplice, cut: Cut) -> bool:
    """Code in a string or comment reads like any other, but breaks in other ways.

    Only a change that has such a way needs the quotes of the whole text counted.
    """
    data, start = text.data, text.offset(cut.lines.start)
    if not language.lexicon or not start:
        return False
    above, changed = text.span(cut.lines.start, part.start), text.span(part.start, part.stop) + part.data
    if (b"*/" in changed or b"/*" in changed) and data.rfind(b"/*", 0, start) > data.rfind(b"*/", 0, start):
        return True
    is_special = SPECIAL_IN_STRINGS.search(changed)
    for quote in language.lexicon.long_quotes:
        if is_special or quote in changed or above.count(quote) % 2:
            before = data.count(quote, 0, start)
            if before % 2 or (before and data.count(quote, start) % 2):
                return True
    return False


def _floor(text: Text, part: ByteSplice) -> int:
    """The least indentation in the change, or else that of the code below it."""
    changed = [line for line in text.lines(part.start, part.stop) + part.data.splitlines() if line.strip()]
    below = (indent_of(line) for _, line in _code_from(text, part.stop, 1))
    return min(map(indent_of, changed)) if changed else next(below, 0)


def _code_from(text: Text, start: int, step: int) -> Iterator[tuple[int, bytes]]:
    for number in range(start, max(min(start + step * (REACH + 1), text.line_count), -1), step):
        if not REMARK.match(line := text.line(number)):
            yield number, line


def _shallower_than(level: int) -> re.Pattern[bytes]:
    return re.compile(rb"\n([ \t]{0,%d}+\S.*)" % (level - 1))
