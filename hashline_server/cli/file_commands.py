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
from hashline_server.cli.shell_session import is_at_persons_terminal, shell_session
from hashline_server.client.connection import Client
from hashline_server.protocol import methods
from hashline_server.protocol.limits import OUTPUT_BYTES
from hashline_server.protocol.records import NO_DEFAULT, Field, FieldKind
from hashline_server.protocol.refusal import REFUSAL_ERROR, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import SimpleNamespace
    from typing import Any

    from hashline_server.cli.bodies import Body
    from hashline_server.protocol.methods import Method, Result

    Params = dict[str, object]
    InFull = Callable[[Client, Params, Result[Any]], str]

FULL = flag("--full", "show the whole diff, as a terminal does")
SESSION = Argument("--session", "whose memory of seen lines to use (or set HASHLINE_SESSION)", "NAME")


def file_command(
    method: type[Method[Any]],
    *words: str,
    example: str,
    stdin: Body | None = None,
    check: Callable[[Params], None] | None = None,
    in_full: InFull | None = None,
) -> Command:
    """Makes the command that calls one method, with an argument for each of the method's fields.

    `words` are the fields that are given by position. The others are options, but for the one on `stdin`. `check`
    raises WrongCall for params that are not enough. `in_full` makes the whole output of a command that shows no rows:
    that is for a person or a pipe, so no model's budget cuts it.
    """
    fields = {name: field for name, field in method.fields.items() if not stdin or name != stdin.field}
    takes_many = fields.pop("paths", None) is not None
    arguments = [_positional(name, fields[name], takes_many and name == "path") for name in words]
    arguments += [_option(name, field) for name, field in fields.items() if name not in words]
    arguments += stdin.flags if stdin else ()

    def run(args: SimpleNamespace) -> int:
        """Builds the method's params from the arguments and stdin, makes the call, and prints its result."""
        params = {argument.field: getattr(args, argument.field) for argument in arguments}
        if "by" in params:
            params["by"] = params["by"] or None
        if takes_many:
            params["paths"] = params.pop("path") or None
        if stdin:
            stdin.fill(params)
        if check:
            check(params)
        session, is_given = session_for(args)
        exit_code = call_and_print(method.name, params, session, args, in_full)
        is_session_made_up = bool(session) and not is_given
        is_for_a_person = bool(in_full or params.get("by"))
        if is_session_made_up and not is_for_a_person:
            terminal.note(f"if your next command runs in a new shell, go on with --session {session}")
        return exit_code

    summary = f"{method.__doc__} ({stdin.holds} on stdin)" if stdin else str(method.__doc__)
    common = [FULL, SESSION] if method.changes_files else [SESSION]
    return Command(method.name, summary, *arguments, *common, ROOT, MAX_OUTPUT_BYTES, JSON, example=example, run=run)


def session_for(args: SimpleNamespace) -> tuple[str | None, bool]:
    """Gives the command's session, or None for the person's own, and whether it was named."""
    if named := args.session or os.environ.get("HASHLINE_SESSION"):
        return named, True
    return None if is_at_persons_terminal() else shell_session(), False


def client_for(session: str | None, args: SimpleNamespace, budget: int | None = None, brief: bool = True) -> Client:
    """Returns a client for the session, which is the person's own if there is no session."""
    return Client(session=session, is_person=not session, extra_roots=args.root, max_output_bytes=budget, brief=brief)


def _positional(name: str, field: Field, repeats: bool) -> Argument:
    is_optional = field.default is not NO_DEFAULT
    return Argument(name, field.help, field.placeholder or name.upper(), optional=is_optional, repeats=repeats)


def _option(name: str, field: Field) -> Argument:
    """Makes the option for a method's field, by the field's kind."""
    option = f"--{name.replace('_', '-')}"
    if field.kind is FieldKind.FLAG:
        return flag(option, field.help)
    if field.kind is FieldKind.LINES:
        return Argument(
            option, f"{field.help}, with commas between", field.placeholder, convert=lambda text: text.split(",")
        )
    if field.kind is FieldKind.NAMES:
        return Argument(option, field.help, field.placeholder, repeats=True)
    if field.kind is FieldKind.NUMBER:
        return number(option, field.help)
    return Argument(
        option, field.help, "" if field.choices else field.placeholder or name.upper(), choices=field.choices
    )


def call_and_print(
    method: str, params: Params, session: str | None, args: SimpleNamespace, in_full: InFull | None
) -> int:
    """Calls a method, prints its result or refusal as text or JSON, and returns the exit code."""
    brief = not (getattr(args, "full", False) or terminal.is_attached())
    budget = args.max_output_bytes or (OUTPUT_BYTES[-1] if in_full else None)
    with client_for(session, args, budget, brief) as client:
        try:
            result = client.call(method, params)
            wants_result_itself = args.json or args.max_output_bytes
            text = in_full(client, params, result) if in_full and not wants_result_itself else result.text
        except Refusal as refusal:
            exit_code, text = REFUSED, refusal.message
            whole = {"code": REFUSAL_ERROR, "message": text, "data": {"code": refusal.code}}
        else:
            exit_code, whole = DONE, vars(result)
    if args.json:
        terminal.show_json(whole)
    else:
        terminal.show(text)
    return exit_code


def _as_it_is(client: Client, params: Params, result: Result[Any]) -> str:
    return result.text


def _whole_patch(client: Client, params: Params, result: Result[Any]) -> str:
    """Returns a diff's uncut patch, and says its notes on stderr, so that stdout can go to `git apply`."""
    for note in result.details["notes"]:
        terminal.note(note)
    return str(result.details["patch"])


def _every_patch(client: Client, params: Params, result: Result[Any]) -> str:
    """Returns an entry's uncut patches, or the result's own text if any part of the entry has no patch."""
    patches = [file["patch"] for file in result.details["files"]]
    return "".join(patches) if all(patches) and not result.details["notKept"] else result.text


def _every_page(client: Client, params: Params, result: Result[Any]) -> str:
    """Asks for each further page of a blame, and returns them all without their paging notes."""
    pages, last = [], result.details["lines"][-1:]
    while offset := result.details["nextOffset"]:
        pages.append(result.text.rpartition("\n")[0])
        result = client.call("blame", {**params, "offset": offset, "limit": last[0]["line"] - offset + 1})
    return "\n".join([*pages, result.text])


def _require_paths(params: Params) -> None:
    if not params["paths"]:
        raise WrongCall("PATH is missing.\nusage: hashline read PATH... [OPTIONS]")


def _require_something_to_undo(params: Params) -> None:
    if not any(params[field] for field in ("path", "id", "ids", "hunks", "by")):
        raise WrongCall("undo takes a PATH, or --id or --by with an id or a session from `hashline history`.")


def _require_something_to_keep(params: Params) -> None:
    if not any(params.values()):
        raise WrongCall("keep takes a PATH, --by with an agent, --hunks with ids from `hashline review`, or --all.")


def _require_a_session(params: Params) -> None:
    if not params["by"]:
        raise WrongCall("stage takes --by with a session from `hashline history`.")


FILE_COMMANDS = [
    file_command(
        methods.Read,
        "path",
        example="hashline read shop/tax.py shop/cart.py:40-60 '#Cart.total'",
        check=_require_paths,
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
    file_command(
        methods.Undo,
        "path",
        example="hashline undo shop/cart.py\nhashline undo --by claude-code-3f2a9c01 --turn 4 --dry-run",
        check=_require_something_to_undo,
    ),
    file_command(methods.History, "path", example="hashline history --by claude-code-3f2a9c01", in_full=_as_it_is),
    file_command(methods.Diff, "path", example="hashline diff --by claude-code-3f2a9c01", in_full=_whole_patch),
    file_command(methods.Blame, "path", example="hashline blame shop/cart.py", in_full=_every_page),
    file_command(
        methods.Stage,
        "path",
        example="hashline stage --by claude-code-3f2a9c01",
        check=_require_a_session,
        in_full=_as_it_is,
    ),
    file_command(methods.Agents, example="hashline agents", in_full=_as_it_is),
    file_command(
        methods.Keep,
        "path",
        example="hashline keep --by 3f2a\nhashline keep shop/cart.py",
        check=_require_something_to_keep,
        in_full=_as_it_is,
    ),
    file_command(methods.Unkeep, example="hashline unkeep --hunks e1a2d4649f0b.0.2", in_full=_as_it_is),
    file_command(methods.Assign, "id", "to", example="hashline assign e1a2d4649f0b 3f2a", in_full=_as_it_is),
    file_command(methods.Show, "id", example="hashline show e1a2d4649f0b", in_full=_every_patch),
    file_command(
        methods.Search, "pattern", "path", example="hashline search 'def total' shop --glob '*.py' --context 2"
    ),
    file_command(methods.Outline, "path", example="hashline outline shop/cart.py"),
    file_command(methods.Diagnostics, "path", example="hashline diagnostics shop/cart.py"),
    file_command(methods.Forget, "path", example="hashline forget .env", in_full=_as_it_is),
]
