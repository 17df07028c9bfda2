"""How far a construct reaches by its brackets and indentation, for where the tree cannot be trusted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hashline_server.syntax.languages.language import Lexicon
from hashline_server.syntax.trees.brackets import CLOSER_OF, tokens
from hashline_server.syntax.trees.nodes import Source

CONTINUES = re.compile(
    rb"[)\]}]|</|@end\b|(?:else|elif|elsif|elseif|except|catch|finally|rescue|ensure|when|then|fi|done|esac|until"
    rb"|end|END|endif|endef)\b"
)
# In a language with brackets, most of those words are only names. These go on, if there is a construct that they fit.
LATER_BRANCH = re.compile(rb"(?:else(?!\s*[-=]>)|elif|elseif|except|catch|finally|endif|endfor\w*|endwhile)\b")
HAS_BRANCHES = re.compile(rb"\b(?:if|try|for|foreach|while|do|guard)\b")
# No statement starts or ends in these ways.
CHAINS = re.compile(rb"\??\.(?!\.)")
CLAUSE = re.compile(rb"(?:where|extends|implements|throws)(?:\s+[A-Za-z_]|\s*$)")
CANNOT_START = re.compile(rb"[?:|&=>,]|;$|->|%b|%b" % (CHAINS.pattern, CLAUSE.pattern))
CANNOT_END = re.compile(rb"(?:[=<]|[=-]>|&&|\|\|| [+*?])\Z")
CASE = re.compile(rb"(?:case\b.*|default\s*):")
DECORATOR = re.compile(rb"(?s)(?:@[\w.:]+(?:\(.*\))?\s*)+|#\[.*\]")
UP_TO_END = re.compile(rb"@(?:interface|implementation|protocol) [^;{]*(?:\{(?s:.*)\})?")
REMARKS = (b"//", b"/*", b"#", b"--", b";")


class Stretch(NamedTuple):
    """A line of code, with any more that it takes to close its brackets."""

    lines: range
    indent: int
    code: bytes


class UnpairedBracket(Exception):
    """A bracket has the wrong partner, or none."""


def extent_by_layout(source: Source, start: int) -> range | None:
    """Of what starts at this offset. None if its brackets do not pair up."""
    stretches = stretches_by_brackets(source, start) if source.lexicon else _by_lines(source, start)
    first = last = None
    try:
        for stretch in stretches:
            if first and last and not _goes_on(source, first, last, stretch):
                break
            first, last = first or stretch, stretch
    except UnpairedBracket:
        return None
    return first and last and range(first.lines.start, last.lines.stop)


def _goes_on(source: Source, first: Stretch, last: Stretch, following: Stretch) -> bool:
    language, ending = source.language, last.code[-1:]
    terminators = language.lexicon.terminators if language.lexicon else b""
    if UP_TO_END.fullmatch(first.code):
        return last.code != b"@end"
    if language.table_header and first.code.startswith(language.table_header):
        return not following.code.startswith(language.table_header)
    is_level = last.indent == first.indent
    if following.indent > first.indent:
        return not (language.lexicon and is_level and ending in b";}") or CASE.match(first.code) is not None
    if following.indent < first.indent:
        return False
    if language.decorators and DECORATOR.fullmatch(last.code):
        return True
    if not language.lexicon:
        return CONTINUES.match(following.code) is not None
    if LATER_BRANCH.match(following.code):
        return HAS_BRANCHES.search(first.code) is not None
    is_closed = ending in b";}" or (ending == b"," and is_level)
    if following.code.startswith(b"{"):
        # Old C declares its parameters between the two.
        return not is_closed or (ending == b";" and language.has_preprocessor and not first.indent)
    if not language.is_read_by_layout and _is_one_statement(language.lexicon, last, following, is_closed):
        return True
    if first.code.startswith(b"do") and following.code.startswith(b"while"):
        return ending == b"}"
    is_finished = ending in terminators or ending == b":" or (ending == b"," and first.indent > 0)
    return bool(terminators) and not is_finished and following.lines.start == last.lines.stop


def _is_one_statement(lexicon: Lexicon, last: Stretch, following: Stretch, is_closed: bool) -> bool:
    """Tells whether an operator or a keyword joins two lines that have the same indentation."""
    if is_closed:
        # Only where statements need no terminator can a closing brace be the middle of one.
        return last.code.endswith(b"}") and not lexicon.terminators and CHAINS.match(following.code) is not None
    is_call = lexicon.calls_across_lines and following.code.startswith((b"(", b"["))
    return bool(is_call or CANNOT_START.match(following.code) or CANNOT_END.search(last.code))


def stretches_by_brackets(source: Source, offset: int) -> Iterator[Stretch]:
    """Yields the stretches from here to the end of what is around them. Raises UnpairedBracket."""
    lexicon = source.lexicon
    assert lexicon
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
            raise UnpairedBracket
        start, end = token.start() if start is None else start, offset
    if expected:
        raise UnpairedBracket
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
