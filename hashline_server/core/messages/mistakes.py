"""A mistake in new text."""

from hashline_server.core.messages.words import (
    VERBATIM,
    Caution,
    counted,
    quoted,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

PREFIXES_STRIPPED = Caution(
    Code.E_BARE_HASH_PREFIX, "Anchor prefixes were stripped from the new lines. Send only their text."
)
DIFF_APPLIED = Caution(
    Code.E_INVALID_PATCH, "The new lines were diff rows: prefixes were stripped, and `-` rows dropped."
)
REPEAT_KEPT = Caution(Code.E_BOUNDARY_BYPASS, "The new lines repeat their neighbours, and were written as sent.")


def doubtful_prefix(line: bytes) -> Refusal:
    message = f"The new line {quoted(line)} starts like a row. Send only the text after │. {VERBATIM}"
    return Refusal(Code.E_BARE_HASH_PREFIX, message)


def echoed_output(line: bytes) -> Refusal:
    message = f"The new text holds the output of a read: {quoted(line)}. Send only the file's own text. {VERBATIM}"
    return Refusal(Code.E_BARE_HASH_PREFIX, message)


def repeat_cut(count: int) -> Caution:
    message = f"Left out {counted(count, 'new line')} that repeated what stands next to them, as only that parses."
    return Caution(Code.E_BOUNDARY_REPEAT, message)


def doubtful_repeat(run: list[bytes], side: str) -> Refusal:
    example = quoted(next(filter(None, run)))
    message = f"Your new lines repeat {counted(len(run), 'line')} that will stay just {side} them, such as {example}."
    return Refusal(Code.E_BOUNDARY_REPEAT, f"{message} Leave the repeat out. {VERBATIM}")
