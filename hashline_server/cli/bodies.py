"""Stdin, as the field that each changing command takes from it. Each function may raise WrongCall."""

import json
import sys

from hashline_server.cli.command import WrongCall


def add_replacement_lines(params: dict[str, object]) -> None:
    body = "" if params.pop("delete") else _stdin("the new lines", " To delete the range, pass --delete.")
    # Unlike those of `str`, the lines of `bytes` end only at LF, CRLF and CR.
    params["replacement_lines"] = [line.decode() for line in body.encode().splitlines()]


def add_content(params: dict[str, object]) -> None:
    params["content"] = "" if params.pop("empty") else _stdin("the text", " For an empty file, pass --empty.")


def add_patch(params: dict[str, object]) -> None:
    params["patch"] = _stdin("the patch")


def add_edits(params: dict[str, object]) -> None:
    """Takes a list of edits, one edit, or the method's whole params."""
    try:
        body = json.loads(_stdin("a JSON list of edits"))
    except (ValueError, RecursionError) as error:
        raise WrongCall(f"stdin must be a JSON list of edits: {error}.") from None
    if isinstance(body, dict) and "edits" in body:
        params |= body | {name: True for name, given in params.items() if given}
    else:
        params["edits"] = [body] if isinstance(body, dict) else body


def _stdin(expected: str, advice: str = "") -> str:
    # Waiting on a terminal would hang an agent that forgot its heredoc.
    body = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    if not body:
        raise WrongCall(f"stdin is empty. Give {expected} by a pipe or a heredoc.{advice}")
    try:
        return body.decode()
    except UnicodeDecodeError as error:
        raise WrongCall(f"stdin must be UTF-8, whatever the file's encoding; byte {error.start} is not.") from None
