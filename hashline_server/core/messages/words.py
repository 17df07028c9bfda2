"""What all messages are built from."""

from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.protocol.codes import Code
from hashline_server.protocol.results import WarningDetails

QUOTED_CHARACTERS = 80
MAX_LISTED = 8
NO_READ = " No read is needed."
RETRY = f"Check the rows below, then send your edit again with their anchors.{NO_READ}"
UNCERTAIN = "The rows below are about where it stood. If what you want is not among them, search for it."
VERBATIM = "If you mean it, send the same call with verbatim: true."


class Caution(NamedTuple):
    """A warning."""

    code: Code
    message: str

    def details(self) -> WarningDetails:
        return {"code": self.code, "message": self.message}


def counted(count: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def listed(items: Sequence[str]) -> str:
    return ", ".join(items[:MAX_LISTED]) + (f" and {len(items) - MAX_LISTED} more" if items[MAX_LISTED:] else "")


def lines_named(lines: range) -> str:
    return f"lines {lines.start + 1}-{lines.stop}" if len(lines) > 1 else f"line {lines.start + 1}"


def quoted(text: str | bytes) -> str:
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return repr(f"{text[:QUOTED_CHARACTERS]}…" if len(text) > QUOTED_CHARACTERS else text)
