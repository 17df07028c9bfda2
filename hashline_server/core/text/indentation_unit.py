"""Works out one level of indentation, as a file has it.

A line may be indented further than the one above it for three reasons, and only the first two show the unit:

    if ready:               It is a body. This is the best evidence.
        run(
                source)     It hangs below an open bracket. Some styles take two units for that.
        copy(source,
             target)        It is aligned with the text above, or goes on with it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from hashline_server.core.text.indentation import indent_of, is_blank
from hashline_server.core.text.text import Text

SAMPLED_LINES = 1000
MAX_UNIT = 8
USES_TABS = (".go", ".mk", ".mak", "Makefile", "makefile")
LONG_QUOTES = (b'"""', b"'" * 3)

# The lines inside these follow no rule of the code's.
PROSE = re.compile(rb'(?s)""".*?"""|' + rb"'{3}.*?'{3}|(?<!\S)/\*.*?\*/|<!--.*?-->")
STRING = re.compile(rb""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
TRAILING_COMMENT = re.compile(rb"(?:^|\s)(?:#|//|--\s).*")
# C++ styles indent these by half a unit.
ACCESS_LABEL = re.compile(rb"\s*(?:public|protected|private)[ \w]*:")
OPENS_BODY = re.compile(
    rb"(?:[:{]|\b(?:do|then|else|begin)|\bdo \|.*\|)$|^\s*(?:<.*>$|(?:def|module) [^(]*(?:\(.*\))?$)"
)
PARENTHESIS = re.compile(rb"[()]")
GOES_ON = re.compile(rb"[,\\+*/&|?.%=-]$")
# In YAML, what follows a dash is as deep as if it stood on a line of its own.
DASH = re.compile(rb"^( *)- ")


def unit_of(path: str, text: Text, around: int) -> bytes:
    """Returns the unit that the lines near this one have, or else the usual one for such a file."""
    bodies, others = Counter[bytes](), Counter[bytes]()
    openers: list[bytes] = []  # The line of each parenthesis that is still open.
    for above, line in pairwise(_code_near(text, around)):
        start = above  # Of the statement, whose body is one level deeper than its first line.
        for parenthesis in PARENTHESIS.findall(above):
            if parenthesis == b"(":
                openers.append(start)
            elif openers:
                start = min(start, openers.pop(), key=indent_of)
        if OPENS_BODY.search(above) and (step := _step(start, line)):
            bodies[step] += 1
        elif not _may_be_aligned(above) and (step := _step(above, line)):
            others[step] += 1
    del others[b" "]
    if steps := bodies or others:
        return max(steps, key=lambda step: (steps[step], -len(step)))
    return b"\t" if path.endswith(USES_TABS) or b"\n\t" in text.data else b"    "


def _code_near(text: Text, around: int) -> Iterator[bytes]:
    """Yields the lines that have code, without their comments and the insides of their strings."""
    start, stop = text.offset(max(around - SAMPLED_LINES, 0)), text.offset(around + SAMPLED_LINES)
    open_quotes = b"".join([quote for quote in LONG_QUOTES if text.data.count(quote, 0, start) % 2])
    for line in PROSE.sub(b'""', open_quotes[:3] + text.data[start:stop]).splitlines():
        code = TRAILING_COMMENT.sub(b"", STRING.sub(b'""', line[:1000])).rstrip()
        if not is_blank(code) and code.strip() != b'""' and not ACCESS_LABEL.fullmatch(code):
            yield code


def _step(above: bytes, line: bytes) -> bytes | None:
    """Returns the indentation that a line adds to that of the one above, if that could be a unit."""
    above = DASH.sub(rb"\1  ", above)
    outer, inner = above[: indent_of(above)], line[: indent_of(line)]
    step = inner[len(outer) :] if inner.startswith(outer) else b""
    is_spaces = 0 < len(step) <= MAX_UNIT and b"\t" not in step
    return step if step == b"\t" or is_spaces else None


def _may_be_aligned(above: bytes) -> bool:
    """Tells whether the line below this one may be placed by this one's text, and not by its indentation."""
    if above.endswith((b"(", b"[")):
        return False
    is_balanced = sum(map(above.count, b"([{")) == sum(map(above.count, b")]}"))
    return not is_balanced or GOES_ON.search(above) is not None
