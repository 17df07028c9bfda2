"""The commands that are one call to the daemon each. Their arguments are their methods' fields."""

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
from hashline_server.protocol import methods
from hashline_server.protocol.records import NO_DEFAULT, Field, Kind
from hashline_server.protocol.refusal import REFUSAL_ERROR, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import SimpleNamespace
    from typing import Any

    from hashline_server.cli.bodies import Body
    from hashline_server.protocol.methods import Method

    Params = dict[str, object]

FULL = flag("--full", "show the whole diff, as a terminal does")
SESSION = Argument("--session", "whose memory of seen lines to use (or set HASHLINE_SESSION)", "NAME")


def file_command(
    method: type[Method[Any]],
    *words: str,
    example: str,
    stdin: Body | None = None,
    prepare: Callable[[Params], None] | None = None,
    shows_rows: bool = True,
) -> Command:
    """`words` are the fields that are given by position. The others are options, but for the one on `stdin`."""
    fields = {name: field for name, field in method.fields.items() if not stdin or name != stdin.field}
    takes_many = fields.pop("paths", None) is not None
    arguments = [_positional(name, fields[name], takes_many and name == "path") for name in words]
    arguments += [_option(name, field) for name, field in fields.items() if name not in words]
    arguments += stdin.flags if stdin else ()

    def run(args: SimpleNamespace) -> int:
        params = {argument.field: getattr(args, argument.field) for argument in arguments}
        if takes_many:
            params["paths"] = params.pop("path") or None
        if stdin:
            stdin.fill(params)
        if prepare:
            prepare(params)
        named = args.session or os.environ.get("HASHLINE_SESSION")
        session = named or shell_session()
        exit_code = _call_and_print(method.name, params, session, args)
        if not named and (shows_rows or exit_code == REFUSED):
            terminal.note(f"if your next command runs in a new shell, go on with --session {session}")
        return exit_code

    summary = f"{method.__doc__} ({stdin.holds} on stdin)" if stdin else str(method.__doc__)
    common = [FULL, SESSION] if method.changes_files else [SESSION]
    return Command(method.name, summary, *arguments, *common, ROOT, MAX_OUTPUT_BYTES, JSON, example=example, run=run)


def _positional(name: str, field: Field, repeats: bool) -> Argument:
    is_optional = field.default is not NO_DEFAULT
    return Argument(name, field.help, field.placeholder or name.upper(), optional=is_optional, repeats=repeats)


def _option(name: str, field: Field) -> Argument:
    option = f"--{name.replace('_', '-')}"
    if field.kind is Kind.FLAG:
        return flag(option, field.help)
    if field.kind is Kind.NUMBER:
        return number(option, field.help)
    return Argument(
        option, field.help, "" if field.choices else field.placeholder or name.upper(), choices=field.choices
    )


def _call_and_print(method: str, params: Params, session: str, args: SimpleNamespace) -> int:
    brief = not (getattr(args, "full", False) or terminal.is_attached())
    with Client(session=session, extra_roots=args.root, max_output_bytes=args.max_output_bytes, brief=brief) as client:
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


def _require_paths(params: Params) -> None:
    if not params["paths"]:
        raise WrongCall("PATH is missing.\nusage: hashline read PATH... [OPTIONS]")


def _require_path_or_id(params: Params) -> None:
    if params["path"] is None and params["id"] is None:
        raise WrongCall("undo takes a PATH, or --id with an id from `hashline history`.")


FILE_COMMANDS = [
    file_command(
        methods.Read,
        "path",
        example="hashline read shop/tax.py shop/cart.py:40-60 '#Cart.total'",
        prepare=_require_paths,
    ),
    file_command(
        methods.Replace,
        "path",
        "remove_from",
        "remove_to",
        stdin=bodies.REPLACEMENT_LINES,
        example="hashline replace shop/cart.py aB3 k9Q <<'EOF'\n    return sum(prices)\nEOF",
    ),
    file_command(
        methods.Edit,
        stdin=bodies.EDITS,
        example="""hashline edit <<'EOF'
[{"op": "insert", "path": "tax.py", "after": "aB3", "lines": ["import math"]},
 {"op": "substitute", "path": "cart.py", "first": "Zt7", "old": "vat", "new": "tax"},
 {"op": "move", "path": "cart.py", "first": "k9Q", "block": true, "dest_path": "tax.py", "after": "$"}]
EOF

ops, each with "path" (a RANGE is "first", with "last" or "block": true for more than one line):
  replace RANGE lines            insert before|after lines     indent RANGE by
  substitute [RANGE] old new [all] [word] [regex], or with "glob" for "path"
  move, copy RANGE before|after [dest_path] [by]     create content     delete     rename dest_path""",
    ),
    file_command(
        methods.Patch,
        stdin=bodies.PATCH,
        example="hashline patch <<'EOF'\n[shop/cart.py#1A2B]\nPUT 12.=14:\n+    return sum(prices)\nEOF",
    ),
    file_command(
        methods.Write, "path", stdin=bodies.CONTENT, example="hashline write shop/tax.py <<'EOF'\nRATE = 0.2\nEOF"
    ),
    file_command(methods.Undo, "path", example="hashline undo shop/cart.py", prepare=_require_path_or_id),
    file_command(methods.History, "path", example="hashline history shop/cart.py --limit 5", shows_rows=False),
    file_command(methods.Show, "id", example="hashline show e1a2d4649f0b", shows_rows=False),
    file_command(
        methods.Search, "pattern", "path", example="hashline search 'def total' shop --glob '*.py' --context 2"
    ),
    file_command(methods.Outline, "path", example="hashline outline shop/cart.py"),
    file_command(methods.Diagnostics, "path", example="hashline diagnostics shop/cart.py"),
    file_command(methods.Forget, "path", example="hashline forget .env", shows_rows=False),
]
