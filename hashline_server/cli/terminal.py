"""Output: exact for a pipe; coloured, and safe from what files hold, for a terminal."""

from __future__ import annotations

import json
import os
import re
import sys

from hashline_server.protocol import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

BOLD, DIM, RED, GREEN, YELLOW, CYAN = 1, 2, 31, 32, 33, 36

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
    return sys.stdout is not None and sys.stdout.isatty()


def show(text: str) -> None:
    _write(sys.stdout, text)


def show_json(value: object) -> None:
    _write(sys.stdout, json.dumps(value, ensure_ascii=False))


def note(message: str) -> None:
    """Says something on stderr, apart from the result."""
    _write(sys.stderr, f"hashline: {message}")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    if stream.isatty():
        # Spelled as in JSON, so that `--json` stays valid.
        text = re.sub(UNSAFE, lambda match: f"\\u{ord(match[0]):04x}", text)
        if not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            text = "\n".join(map(_coloured, text.split("\n")))
    if text and not text.endswith("\n"):
        text += "\n"
    # Not `stream.buffer`: with PYTHONUNBUFFERED, that may take only a part and say nothing.
    with open(stream.fileno(), "wb", closefd=False) as output:
        output.write(text.encode(errors="backslashreplace"))


def _coloured(line: str) -> str:
    for pattern, colour in STYLES:
        if match := re.match(pattern, line):
            return f"\x1b[{colour}m{match[0]}\x1b[0m{line[match.end() :]}"
    return line
