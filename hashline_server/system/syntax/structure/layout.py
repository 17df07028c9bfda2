"""How far a construct reaches by its brackets and indentation, for where the tree cannot be trusted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hashline_server.system.syntax.languages.language import Lexicon
from hashline_server.system.syntax.trees.brackets import CLOSER_OF, tokens
from hashline_server.system.syntax.trees.nodes import Source

CONTINUES = re.compile(
    rb"[)\]}]|</|@end\b|(?:else|elif|elsif|elseif|except|catch|finally|rescue|ensure|when|then|fi|done|esac|until"
    rb"|end|END|endif|endef)\b"
)
DECORATOR = re.compile(rb"(?s)(?:@[\w.:]+(?:\(.*\))?\s*)+|#\[.*\]")
UP_TO_END = re.compile(rb"@(?:interface|implementation|protocol) [^;{]*(?:\{(?s:.*)\})?")
REMARKS = (b"//", b"/*", b"#", b"--", b";")


class Stretch(NamedTuple):
    """A line of code, with any more that it takes to close its brackets."""

    lines: range
    indent: int
    code: bytes


class Unpaired(Exception):
    """A bracket has the wrong partner, or none."""


def extent_by_layout(source: Source, start: int) -> range | None:
    """Of what starts at this offset. None if its brackets do not pair up."""
    lexicon = source.language.lexicon
    stretches = _by_brackets(source, lexicon, start) if lexicon else _by_lines(source, start)
    first = last = None
    try:
        for stretch in stretches:
            if first and last and not _goes_on(source, first, last, stretch):
                break
            first, last = first or stretch, stretch
    except Unpaired:
        return None
    return first and last and range(first.lines.start, last.lines.stop)


def _goes_on(source: Source, first: Stretch, last: Stretch, following: Stretch) -> bool:
    language, ending = source.language, last.code[-1:]
    terminators = language.lexicon.terminators if language.lexicon else b""
    if UP_TO_END.fullmatch(first.code):
        return last.code != b"@end"
    if following.indent > first.indent:
        return not (language.lexicon and last.indent == first.indent and ending in b";}")
    if following.indent < first.indent:
        return False
    if CONTINUES.match(following.code) or (language.decorators and DECORATOR.fullmatch(last.code)):
        return True
    if following.code.startswith(b"{"):
        # Old C declares its parameters between the two.
        return ending not in b";}," or (ending == b";" and language.has_preprocessor and not first.indent)
    if first.code.startswith(b"do") and following.code.startswith(b"while"):
        return ending == b"}"
    is_finished = ending in terminators or ending == b":" or (ending == b"," and first.indent > 0)
    return bool(terminators) and not is_finished and following.lines.start == last.lines.stop


def _by_brackets(source: Source, lexicon: Lexicon, offset: int) -> Iterator[Stretch]:
    data, expected = source.spelling, list[bytes]()
    start, end = None, offset
    for token in tokens(lexicon, data, offset, source.span.stop):
        between = data[offset : token.start()]
        if code := between.strip():
            start = offset + between.index(code) if start is None else start
            end = offset + len(between.rstrip())
        offset = token.end()
        if token.lastgroup == "ending":
            if start is not None and not expected:
                yield _stretch(source, start, end)
                start = None
            continue
        if token[0].startswith(REMARKS):
            continue
        if token.lastgroup == "bracket" and token[0] in CLOSER_OF:
            expected.append(CLOSER_OF[token[0]])
        elif token.lastgroup == "bracket" and not expected:
            # This closes what is around the construct.
            break
        elif token.lastgroup == "bracket" and expected.pop() != token[0]:
            raise Unpaired
        start, end = token.start() if start is None else start, offset
    if expected:
        raise Unpaired
    if start is not None:
        yield _stretch(source, start, end)


def _by_lines(source: Source, offset: int) -> Iterator[Stretch]:
    text = source.text
    while (start := source.next_code(offset)) is not None:
        offset = text.offset(text.line_at(start) + 1)
        yield _stretch(source, start, start + len(text.data[start:offset].rstrip()))


def _stretch(source: Source, start: int, end: int) -> Stretch:
    lines = source.lines_between(start, end)
    line = source.text.line(lines.start).expandtabs()
    return Stretch(lines, len(line) - len(line.lstrip()), source.text.data[start:end])
