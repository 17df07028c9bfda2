"""Where a bracket or a quote lacks its partner."""

import re

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text
from hashline_server.syntax.languages.language import Language, compiled
from hashline_server.syntax.trees.brackets import CLOSER_OF, tokens
from hashline_server.syntax.trees.nodes import Source

DIRECTIVE = re.compile(rb"#\s*(?:if|elif|define)\b")


def pair_faults(source: Source) -> list[Fault]:
    """The first only, as it makes a riddle of the rest."""
    lexicon, text = source.language.lexicon, source.text
    if not lexicon or not source.unpaired:
        return []
    opened: list[int] = []
    # A missing closer shows only further down, where it takes another's. Indentation tells where it was.
    suspect = None
    for token in tokens(lexicon, source.spelling, source.span.start, source.span.stop):
        mark, offset = token[0], token.start()
        if token.lastgroup == "unclosed":
            return [_fault(text, offset, f"{mark.decode()} is never closed")]
        if mark in CLOSER_OF:
            opened.append(offset)
        elif token.lastgroup == "bracket":
            if not opened or CLOSER_OF[text.data[opened[-1] : opened[-1] + 1]] != mark:
                if opened and mark not in (CLOSER_OF[text.data[at : at + 1]] for at in opened[-2:]):
                    opened.clear()
                if not opened:
                    return [_fault(text, offset, f"'{mark.decode()}' closes nothing")]
                suspect = opened[-1]
                break
            opener = opened.pop()
            if suspect is None and mark == b"}" and _is_outdented(text, opener, offset, opened):
                suspect = opener
    offset = opened[-1] if suspect is None else suspect
    return [_fault(text, offset, f"'{text.data[offset : offset + 1].decode()}' is never closed")]


def directive_faults(language: Language, text: Text) -> list[Fault]:
    """The preprocessor's lines that leave a parenthesis open, unless one macro seems to open it for another."""
    if not language.has_preprocessor or not language.lexicon:
        return []
    opaque, faults = compiled(language.lexicon.opaque), []
    for token in opaque.finditer(text.data):
        if token[0].count(b"(") != token[0].count(b")") and DIRECTIVE.match(token[0]):
            code = opaque.sub(b" ", token[0].replace(b"#", b" ")).rstrip()
            if code.count(b"(") < code.count(b")"):
                return []
            if code.count(b"(") > code.count(b")") and not code.endswith((b"(", b",", b"{")):
                faults.append(_fault(text, token.start(), "'(' is never closed"))
    return faults


def _is_outdented(text: Text, opener: int, closer: int, opened: list[int]) -> bool:
    """Whether a closer lines up with the bracket around its own, and not with that."""
    if not opened or text.data[max(closer - 1, 0) : closer] not in b" \t\r\n":
        return False
    own, closing, outer = (_indent(text, offset) for offset in (opener, closer, opened[-1]))
    return outer == closing < own


def _indent(text: Text, offset: int) -> int:
    line = text.line(text.line_at(offset))[:200].expandtabs()
    return len(line) - len(line.lstrip())


def _fault(text: Text, offset: int, message: str) -> Fault:
    line = text.line_at(offset)
    return Fault(range(line, line + 1), message)
