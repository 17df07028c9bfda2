"""Stdin, as the field that each changing command takes from it. Each function may raise WrongCall."""

from __future__ import annotations

import json
import sys

from hashline_server.cli.command import Argument, WrongCall, flag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Body:
    """How a command reads one field of its method from stdin. `holds` describes that for the help.

    `fill` puts the field into the params, and takes the body's own `flags` out of them.
    """

    def __init__(self, field: str, holds: str, fill: Callable[[dict[str, object]], None], *flags: Argument) -> None:
        self.field, self.holds, self.fill, self.flags = field, holds, fill, flags


def _add_replacement_lines(params: dict[str, object]) -> None:
    body = "" if params.pop("delete") else _stdin("the new lines", " To delete the range, pass --delete.")
    # Unlike those of `str`, the lines of `bytes` end only at LF, CRLF and CR.
    params["replacement_lines"] = [line.decode() for line in body.encode().splitlines()]


def _add_content(params: dict[str, object]) -> None:
    params["content"] = "" if params.pop("empty") else _stdin("the text", " For an empty file, pass --empty.")


def _add_patch(params: dict[str, object]) -> None:
    params["patch"] = _stdin("the patch")


def _add_edits(params: dict[str, object]) -> None:
    """Reads the edits from stdin as JSON: a list of edits, one edit, or the method's whole params."""
    try:
        body = json.loads(_stdin("a JSON list of edits"))
    except (ValueError, RecursionError) as error:
        raise WrongCall(f"stdin must be a JSON list of edits: {error}.") from None
    if isinstance(body, dict) and "edits" in body:
        params |= body | {name: True for name, given in params.items() if given}
    else:
        params["edits"] = [body] if isinstance(body, dict) else body


def _stdin(expected: str, advice: str = "") -> str:
    """Returns all of stdin as text. If it is empty or a terminal, the error says what was `expected`."""
    # Waiting on a terminal would hang an agent that forgot its heredoc.
    body = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    if not body:
        raise WrongCall(f"stdin is empty. Give {expected} by a pipe or a heredoc.{advice}")
    try:
        return body.decode()
    except UnicodeDecodeError as error:
        raise WrongCall(f"stdin must be UTF-8, whatever the file's encoding; byte {error.start} is not.") from None


REPLACEMENT_LINES = Body(
    "replacement_lines",
    "the new ones",
    _add_replacement_lines,
    flag("--delete", "remove the lines, and do not read stdin"),
)
CONTENT = Body("content", "its text", _add_content, flag("--empty", "write an empty file, and do not read stdin"))
PATCH = Body("patch", "given", _add_patch)
EDITS = Body("edits", "JSON", _add_edits)
