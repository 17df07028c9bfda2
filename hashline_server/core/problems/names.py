"""The words by which other files may depend on the lines that a change touched."""

import re
from typing import NamedTuple

from hashline_server.core.text.structure import Symbol
from hashline_server.core.text.text import Text
from hashline_server.core.text.whole_names import parts_of, with_owners

WORD = re.compile(r"(?!\d)[\w$]+")
MODIFIERS = "export|default|declare|const|let|var|type|enum|readonly|static|public|protected|private|from|import"
# The name that a constant's, a field's or an attribute's line begins with.
DECLARED = re.compile(rf"\s*(?:(?:{MODIFIERS})\s+)*(?!(?:{MODIFIERS})\b)({WORD.pattern})")
ATTRIBUTE = re.compile(rf"\s*(?:self|this)\.({WORD.pattern})\s*[:=]")
# Callers do not write these, but the name of the class.
CONSTRUCTOR = re.compile(r"__\w+__|constructor")


class DefinedNames(NamedTuple):
    """The names that some lines define or are part of (`own`), and of the classes around those (`owners`)."""

    own: set[str]
    owners: set[str]


def names_at(text: Text, lines: list[int], outline: list[Symbol], other_side: Text | None) -> DefinedNames:
    """Returns the names that these lines define or are part of, on one side of a change.

    `outline` has at least the definitions that hold the lines. Outside functions, a word also counts if the text on the
    `other_side` of the change lacks it.
    """
    names, left = DefinedNames(set(), set()), set(lines)
    in_functions: set[int] = set()
    for symbol, path in reversed(list(with_owners(outline))):  # The innermost come first.
        inside = left.intersection(range(symbol.top, symbol.lines.stop))
        parts = [part for part in parts_of(path) if WORD.fullmatch(part) and not CONSTRUCTOR.fullmatch(part)]
        if inside and parts:
            names.own.add(parts[-1])
            names.owners.update(parts[:-1])
        if symbol.is_function:
            in_functions |= inside
            left -= inside
    for index in lines:
        line = text.line(index).decode(errors="replace")
        if declared := (ATTRIBUTE if index in in_functions else DECLARED).match(line):
            names.own.add(declared[1])
        if other_side and index not in in_functions:  # Such as a name that is no longer imported, and so passed on.
            names.own.update(word for word in WORD.findall(line) if not has_word(other_side, word))
    return names


def has_word(text: Text, word: str) -> bool:
    return word.encode() in text.data and word_pattern(word).search(text.data) is not None


def word_pattern(word: str) -> re.Pattern[bytes]:
    """Returns a pattern that matches a word only where it is not part of a longer name."""
    return re.compile(rb"(?<![\w$\x80-\xff])%b(?![\w$\x80-\xff])" % re.escape(word.encode()))
