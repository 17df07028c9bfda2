"""What a command is made of. The parser, the help and the shell completions all come from this."""

from __future__ import annotations

import os

from hashline_server.core.refusal import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Collection
    from typing import Any

DONE, REFUSED, WRONG_CALL, NO_DAEMON = range(4)


class WrongCall(Exception):
    """The command line or stdin is not what the command takes."""

    @classmethod
    def unknown(cls, kind: str, given: str, known: Collection[str]) -> WrongCall:
        import difflib

        near = difflib.get_close_matches(given, known, n=1)
        advice = f"Did you mean `{near[0]}`?" if near else f"Use one of: {', '.join(known) or '--help'}."
        return cls(f"There is no {kind} `{given}`. {advice}")


class Argument:
    """One positional argument or option, in the terms of `ArgumentParser.add_argument`."""

    def __init__(self, name: str, help: str, **options: Any) -> None:
        self.name = name
        self.help = help
        self.options = options
        self.is_option = name.startswith("-")
        self.field = name.lstrip("-").replace("-", "_")


class Command:
    """One command. `run` returns the exit code."""

    def __init__(
        self, name: str, summary: str, *arguments: Argument, example: str, run: Callable[[Namespace], int]
    ) -> None:
        self.name = name
        self.summary = summary
        self.arguments = arguments
        self.example = example
        self.run = run


def flag(name: str, help: str) -> Argument:
    return Argument(name, help, action="store_true")


def number(name: str, help: str) -> Argument:
    return Argument(name, help, type=int, metavar="N")


def _folder(given: str) -> str:
    # Agent hosts start a server without a shell, which leaves `~` as it is.
    if not os.path.isdir(folder := os.path.expanduser(given)):
        raise WrongCall(f"--root takes a folder, and there is none at {given}.")
    return folder


def _output_budget(given: str) -> int:
    from hashline_server.system.settings import checked

    try:
        return checked("maxOutputBytes", int(given) if given.isdecimal() else given)
    except Refusal as refusal:
        raise WrongCall(refusal.message.replace("`maxOutputBytes`", "--max-output-bytes")) from None


JSON = flag("--json", "print the whole result, or the error, as JSON")
ROOT = Argument(
    "--root", "allow this folder too (repeatable)", type=_folder, action="append", default=[], metavar="DIR"
)
MAX_OUTPUT_BYTES = Argument(
    "--max-output-bytes", "the most that one result may hold", type=_output_budget, metavar="N"
)
