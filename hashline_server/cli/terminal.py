"""Output: exact for a pipe; coloured, and safe from what files hold, for a terminal."""

from __future__ import annotations

import json
import os
import re
import sys

from hashline_server.protocol import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TextIO

    Line = tuple[str, int | None]  # Its text and its colour.

BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN = 1, 2, 31, 32, 33, 34, 36

# The first pattern that matches the start of a line colours what it matched.
STYLES = [
    (r"diff --git .*|(\+\+\+|---) [ab\"/].*|(new file|deleted file|rename) .*", BOLD),
    (r"e[0-9a-f]{11,}(?= )", YELLOW),
    (r"\+.*", GREEN),
    (r"-.*", RED),
    (r"\[[EW]_[A-Z0-9_]+\]", YELLOW),
    (rf"@@ .*|{rows.NUMBERED_HEADER}$", CYAN),
    (rf" *({rows.LABEL})?({rows.ANCHOR}|   ){rows.BAR}|\d+(-\d+)?:", DIM),
    (r"hashline: if .*", DIM),
]
# Controls but for tab and LF, and the marks that reorder text.
UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def is_attached() -> bool:
    """Tells whether stdout is a terminal."""
    return sys.stdout is not None and sys.stdout.isatty()


def show(text: str) -> None:
    _write(sys.stdout, text)


def show_lines(lines: Iterable[Line]) -> None:
    """Prints each line in the colour that comes with it, whatever its text looks like."""
    if sys.stdout:
        _send(sys.stdout, "".join(f"{_styled(text, colour)}\n" for text, colour in lines))


def ask(question: str, colour: int) -> str | None:
    """Prints a question, and returns the line that is typed in answer, or None at the end of the input."""
    _send(sys.stdout, _styled(question, colour))
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    return line.decode(errors="replace").strip() if line else None


def show_json(value: object) -> None:
    _write(sys.stdout, json.dumps(value, ensure_ascii=False))


def note(message: str) -> None:
    """Says something on stderr, apart from the result."""
    _write(sys.stderr, f"hashline: {message}")


def _write(stream: TextIO | None, text: str) -> None:
    """Prints text with a final newline. For a terminal, it is made harmless and coloured by its look."""
    if stream is None:
        return
    if stream.isatty():
        text = _harmless(text)
        if _wants_colour():
            text = "\n".join(map(_coloured, text.split("\n")))
    _send(stream, text if text.endswith("\n") or not text else f"{text}\n")


def _styled(text: str, colour: int | None) -> str:
    """Returns text as one line. For a terminal, it is made harmless and given this colour."""
    text = text.replace("\n", "\\n")
    if not is_attached():
        return text
    return f"\x1b[{colour}m{_harmless(text)}\x1b[0m" if colour and _wants_colour() else _harmless(text)


def _harmless(text: str) -> str:
    """Escapes the characters that could steer a terminal. It does so as JSON would, so that `--json` stays valid."""
    return re.sub(UNSAFE, lambda match: f"\\u{ord(match[0]):04x}", text)


def _wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _send(stream: TextIO, text: str) -> None:
    # Not `stream.buffer`: with PYTHONUNBUFFERED, that may take only a part and say nothing.
    with open(stream.fileno(), "wb", closefd=False) as output:
        output.write(text.encode(errors="backslashreplace"))


def _coloured(line: str) -> str:
    for pattern, colour in STYLES:
        if match := re.match(pattern, line):
            return f"\x1b[{colour}m{match[0]}\x1b[0m{line[match.end() :]}"
    return line
