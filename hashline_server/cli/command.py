"""What a command is made of. The parser, the help and the shell completions all come from this."""

from __future__ import annotations

import os

from hashline_server.protocol.limits import OUTPUT_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from types import SimpleNamespace
    from typing import Any

DONE, REFUSED, WRONG_CALL, NO_DAEMON = range(4)


class WrongCall(Exception):
    """The command line or stdin is not what the command takes."""

    @classmethod
    def unknown(cls, kind: str, given: str, known: Collection[str]) -> WrongCall:
        """Makes the error for a word that is not `known`, with the nearest known word as advice."""
        import difflib

        near = difflib.get_close_matches(given, known, n=1)
        advice = f"Did you mean `{near[0]}`?" if near else f"Use one of: {', '.join(known) or '--help'}."
        return cls(f"There is no {kind} `{given}`. {advice}")


class Argument:
    """One argument of a command: an option if its name starts with `--`, or else a positional argument.

    An option with no `placeholder` and no `choices` is a flag. `convert` raises ValueError with the words that say what
    it takes.
    """

    def __init__(
        self,
        name: str,
        help: str,
        placeholder: str = "",
        *,
        choices: tuple[str, ...] = (),
        convert: Callable[[str], object] = str,
        default: Any = None,
        optional: bool = False,
        repeats: bool = False,
        short: str = "",
    ) -> None:
        self.name = name
        self.help = help
        self.placeholder = placeholder or "|".join(choices)
        self.choices = choices
        self.convert = convert
        self.default = () if repeats else default
        self.optional = optional
        self.repeats = repeats
        self.short = short
        self.is_option = name.startswith("--")
        self.field = name.removeprefix("--").replace("-", "_")
        self.label = f"{name} {self.placeholder}".strip() if self.is_option else self.placeholder
        if repeats and not self.is_option:
            self.label += "..."
        if short:
            self.label = f"{short}, {self.label}"


class Command:
    """One command. `run` takes the parsed arguments, and returns the exit code."""

    def __init__(
        self,
        name: str,
        summary: str,
        *arguments: Argument,
        example: str,
        run: Callable[[SimpleNamespace], int],
    ) -> None:
        self.name = name
        self.summary = summary
        self.arguments = arguments
        self.options = [argument for argument in arguments if argument.is_option]
        self.positionals = [argument for argument in arguments if not argument.is_option]
        self.example = example
        self.run = run


def flag(name: str, help: str) -> Argument:
    return Argument(name, help, default=False)


def number(name: str, help: str) -> Argument:
    return Argument(name, help, "N", convert=_whole_number)


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("takes a whole number")
    return int(text)


def _output_budget(text: str) -> int:
    if _whole_number(text) not in OUTPUT_BYTES:
        raise ValueError(f"takes a whole number from {OUTPUT_BYTES[0]} to {OUTPUT_BYTES[-1]}")
    return int(text)


def _folder(text: str) -> str:
    # Agent hosts start a server without a shell, which leaves `~` as it is.
    if not os.path.isdir(folder := os.path.expanduser(text)):
        raise ValueError("takes a folder that exists")
    return folder


JSON = flag("--json", "print the whole result, or the error, as JSON")
ROOT = Argument("--root", "allow this folder too (repeatable)", "DIR", convert=_folder, repeats=True)
MAX_OUTPUT_BYTES = Argument("--max-output-bytes", "the most that one result may hold", "N", convert=_output_budget)
