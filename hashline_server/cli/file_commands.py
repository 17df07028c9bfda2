"""The commands that are one call to the daemon each. An argument is named for the field that it fills."""

from __future__ import annotations

import os

from hashline_server.cli import bodies, terminal
from hashline_server.cli.command import (
    DONE,
    JSON,
    MAX_OUTPUT_BYTES,
    REFUSED,
    ROOT,
    Argument,
    Command,
    WrongCall,
    flag,
    number,
)
from hashline_server.cli.shell_session import shell_session
from hashline_server.client.connection import Client
from hashline_server.protocol.refusal import REFUSAL_ERROR, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import SimpleNamespace

    Params = dict[str, object]

PATH = Argument("path", "the file", "PATH")
FORMAT = Argument("--format", "`numbered` gives the rows for `patch`", choices=("anchors", "numbered"))
DRY_RUN = flag("--dry-run", "show the diff and change nothing")
VERBATIM = flag("--verbatim", "write the new text as it is, with no repair or doubt")
SESSION = Argument("--session", "whose memory of seen lines to use (or set HASHLINE_SESSION)", "NAME")


def file_command(
    method: str,
    summary: str,
    *arguments: Argument,
    example: str,
    prepare: Callable[[Params], None] | None = None,
    shows_rows: bool = True,
) -> Command:
    def run(args: SimpleNamespace) -> int:
        params = {argument.field: getattr(args, argument.field) for argument in arguments}
        if prepare:
            prepare(params)
        named = args.session or os.environ.get("HASHLINE_SESSION")
        session = named or shell_session()
        exit_code = _call_and_print(method, params, session, args)
        if not named and (shows_rows or exit_code == REFUSED):
            terminal.note(f"if your next command runs in a new shell, go on with --session {session}")
        return exit_code

    return Command(method, summary, *arguments, SESSION, ROOT, MAX_OUTPUT_BYTES, JSON, example=example, run=run)


def _call_and_print(method: str, params: Params, session: str, args: SimpleNamespace) -> int:
    with Client(session=session, extra_roots=args.root, max_output_bytes=args.max_output_bytes) as client:
        try:
            result = client.call(method, params)
        except Refusal as refusal:
            exit_code, text = REFUSED, refusal.message
            whole = {"code": REFUSAL_ERROR, "message": text, "data": {"code": refusal.code}}
        else:
            exit_code, text, whole = DONE, result.text, vars(result)
    if args.json:
        terminal.show_json(whole)
    else:
        terminal.show(text)
    return exit_code


def _require_path_or_id(params: Params) -> None:
    if params["path"] is None and params["id"] is None:
        raise WrongCall("undo takes a PATH, or --id with an id from `hashline history`.")


FILE_COMMANDS = [
    file_command(
        "read",
        "Show a file as rows, each with its anchor",
        PATH,
        number("--offset", "the first line to show, from 1"),
        Argument("--around", "show the lines around this anchor", "ANCHOR"),
        number("--limit", "the most lines to show"),
        number("--max-bytes", "let a first line of up to this size through whole"),
        Argument("--encoding", "the file's encoding, if it is not UTF-8", "NAME"),
        FORMAT,
        example="hashline read shop/cart.py --offset 40 --limit 20",
    ),
    file_command(
        "replace",
        "Replace a range of lines with the lines on stdin",
        PATH,
        Argument("remove_from", "the anchor of the first line to remove", "FROM"),
        Argument("remove_to", "the anchor of the last one; FROM again for one line", "TO"),
        flag("--delete", "remove the lines, and do not read stdin"),
        VERBATIM,
        example="hashline replace shop/cart.py aB3 k9Q <<'EOF'\n    return sum(prices)\nEOF",
        prepare=bodies.add_replacement_lines,
    ),
    file_command(
        "edit",
        "Make a batch of edits, given as JSON on stdin: all land or none",
        DRY_RUN,
        VERBATIM,
        example="""hashline edit <<'EOF'
[{"op": "insert", "path": "tax.py", "after": "aB3", "lines": ["import math"]},
 {"op": "substitute", "path": "cart.py", "first": "Zt7", "old": "vat", "new": "tax"},
 {"op": "move", "path": "cart.py", "first": "k9Q", "block": true, "dest_path": "tax.py", "after": "$"}]
EOF

ops, each with "path" (a RANGE is "first", with "last" or "block": true for more than one line):
  replace RANGE lines            insert before|after lines     substitute RANGE old new [all]
  move, copy RANGE before|after [dest_path]     create content     delete     rename dest_path""",
        prepare=bodies.add_edits,
    ),
    file_command(
        "patch",
        "Apply the patch on stdin, which cites rows from `--format numbered`",
        DRY_RUN,
        VERBATIM,
        example="hashline patch <<'EOF'\n[shop/cart.py#1A2B]\nPUT 12.=14:\n+    return sum(prices)\nEOF",
        prepare=bodies.add_patch,
    ),
    file_command(
        "write",
        "Create a file, or replace it whole, with the text on stdin",
        PATH,
        flag("--overwrite", "replace lines that this session has not seen too"),
        flag("--empty", "write an empty file, and do not read stdin"),
        VERBATIM,
        FORMAT,
        example="hashline write shop/tax.py <<'EOF'\nRATE = 0.2\nEOF",
        prepare=bodies.add_content,
    ),
    file_command(
        "undo",
        "Take back this session's latest edit of a file, or any edit by its id",
        Argument("path", "the file", "PATH", optional=True),
        Argument("--id", "an id from `hashline history`; that of an undo redoes", "ID"),
        FORMAT,
        example="hashline undo shop/cart.py",
        prepare=_require_path_or_id,
    ),
    file_command(
        "history",
        "List recent edits",
        Argument("path", "only the edits of this file", "PATH", optional=True),
        number("--limit", "the most edits to list"),
        example="hashline history shop/cart.py --limit 5",
        shows_rows=False,
    ),
    file_command(
        "show",
        "Show one edit as a unified diff",
        Argument("id", "an id from `hashline history`", "ID"),
        example="hashline show 17",
        shows_rows=False,
    ),
    file_command(
        "search",
        "Find lines, as rows that can be edited at once",
        Argument("pattern", "a ripgrep pattern; put `--` before one that starts with `-`", "PATTERN"),
        Argument("path", "the file or folder to search", "PATH", optional=True),
        Argument("--glob", "only files whose names match", "GLOB"),
        flag("--literal", "take the pattern as plain text"),
        flag("--ignore-case", "match upper and lower case alike"),
        number("--context", "lines to show around each match"),
        number("--limit", "the most matches to show"),
        FORMAT,
        example="hashline search 'def total' shop --glob '*.py' --context 2",
    ),
    file_command(
        "outline",
        "List a file's definitions or headings",
        PATH,
        FORMAT,
        example="hashline outline shop/cart.py",
    ),
    file_command(
        "diagnostics",
        "List a file's syntax errors, and what an attached editor has found",
        PATH,
        FORMAT,
        example="hashline diagnostics shop/cart.py",
    ),
    file_command(
        "forget",
        "Erase what the store holds of a file or folder",
        Argument("path", "the file or folder", "PATH"),
        example="hashline forget .env",
        shows_rows=False,
    ),
]
