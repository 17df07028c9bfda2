"""What a line that defines a name looks like, without a parser. Each pattern suits both RE2 and ripgrep."""

from functools import lru_cache
from typing import Any

import re2

from hashline_server.core.text.text import Text

MAX_LINE_BYTES = 2000

# In these, NAME stands for a pattern of the name.
_KEYWORDS = "def|class|function|func|fn|fun|sub|proc|struct|enum|union|trait|interface|protocol|object|record|module"
_MORE_KEYWORDS = "type|typealias|const|static|let|var|val|mod|namespace|actor|macro_rules!|export"
_END = r"(?:[^\w$]|$)"

# It takes in far too much, but in a language with `has_plain_definitions` it misses nothing.
_MAY_DEFINE = "|".join(
    [
        # After a keyword, and any type parameters, receiver or owner.
        rf"(?:^|\W)(?:{_KEYWORDS}|{_MORE_KEYWORDS})(?:\W[^=]*?[.:>)])?[\s*&`]*NAME{_END}",
        rf"(?:^|\W)(?:impl|extension|var|let)\W(?:.*\W)?NAME{_END}",
        # Given a value.
        r"NAME['\x22\]]?[?!]?\s*(?::|=[^=]|=$)",
        # With parameters, after a type, a modifier or another member.
        r"(?:(?:[\w>\])?]|[^\x00-\x7f])[ \t]+|[{};,*#][ \t]*)NAME\??\s*[(<]",
        # First in its line, a heading in any case, or the title of a test.
        rf"^[\s>#*-]*NAME{_END}",
        r"^(?:\s*#+\s+)?(?i:NAME)[\s#]*$",
        r"NAME['\x22`]",
        r"describe[ (]+[\w:]*NAME",
        # The second line of an `impl`, and Kotlin's `companion object`.
        r"\sfor\s+(?:\S*::)?NAME\s*(?:[<{]|$)|NAME object",
    ]
)

# A line like this is very likely a definition, in any language.
_SURELY_DEFINES = "|".join(
    [
        rf"^[ \t]*(?:[\w@()]+[ \t]+)*?(?:{_KEYWORDS})[ \t*]+(?:\([^)\n]*\)[ \t]*)?(?:\w+[.:])?"
        r"NAME[ \t]*(?:[({<\[=]|:(?:[ \t]|\r?$)|extends |implements |\r?$)",
        r"^(?i:(?:[ \t]*create|/\*!\d+)[ \t](?:.*[ \t*/])?"
        r"(?:table|view|function|procedure|trigger|package)[ \t]+(?:body[ \t]+)?)"
        r"(?:\S*\.)?[`\x22\[]?NAME[`\x22\]]?(?:[ \t(]|\r?$)",
        r"^(?:resource|data|variable|output|module|provider) (?:\x22[\w-]+\x22 )?\x22NAME\x22 \{",
    ]
)

# A name after only words, and before a bracket or a value.
_HEADER = r"^\s*(?:[\w<>*&:,?\x22]+\s+[*&]*)*(?:\w+(?:::|\.))?\x22?NAME\x22?\s*(?:(?:[({<=\x22]|:\s).*[^;\s]|[({=:])?$"


def may_define_pattern(name_pattern: str) -> str:
    """Returns a ripgrep pattern for each line that can define such a name, given `has_plain_definitions`."""
    # To compile Unicode's classes would take longer than the search.
    return "(?-u)" + _MAY_DEFINE.replace("NAME", f"(?u:{name_pattern})")


def may_define(lines: bytes, word: str) -> bool:
    """Tells whether that pattern matches any of these lines."""
    return _compiled(_MAY_DEFINE, word).search(lines) is not None


def surely_defines(line: bytes, word: str) -> bool:
    return _compiled(_SURELY_DEFINES, word).search(line[:MAX_LINE_BYTES].rstrip()) is not None


def sure_lines(text: Text, word: str) -> list[int]:
    """Returns the lines that very likely define a name, in a text that has no grammar."""
    return [text.line_at(found.end() - 1) for found in _compiled(_SURELY_DEFINES, word).finditer(text.data)]


def may_be_header(line: bytes, word: str) -> bool:
    """Tells whether a line that the grammar could not read is shaped like the start of a definition."""
    return _compiled(_HEADER, word).search(line[:MAX_LINE_BYTES].rstrip()) is not None


@lru_cache(maxsize=32)
def _compiled(pattern: str, word: str) -> Any:
    return re2.compile(b"(?m)" + pattern.encode().replace(b"NAME", re2.escape(word.encode())))
