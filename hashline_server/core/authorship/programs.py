"""What a shell command is called in the history: its programs and their subcommands. Arguments may be secrets."""

import re
from itertools import dropwhile

from hashline_server.core.shell_commands import ASSIGNMENT, ShellCommand, parse

MAX_PROGRAMS = 3
PROGRAM = re.compile(r"[A-Za-z][\w.+-]{0,30}")
SUBCOMMAND = re.compile(r"[a-z][a-z-]{0,20}")
# Of any other program, the first argument is data.
WITH_SUBCOMMANDS = re.compile(
    r"git|gh|hg|jj|np[mx]|pnpm|yarn|bun|deno|pip3?|uv|poetry|ruff|cargo|go|dotnet|make|docker"
)
WRAPPERS = {"sudo", "env", "time", "nice", "exec", "command", "xargs"}  # These run the program that follows.
IDLE = {"cd", "export", "set", "true", "test"}  # These change no file.


def programs_in(script: str) -> str:
    """Names the script's first few programs, as in `git checkout, git clean`."""
    # A substitution is part of an argument. It is often only prose in backquotes that nobody meant to run.
    commands = [command for command in parse(script).commands if not command.is_substituted]
    names = dict.fromkeys(filter(None, map(_name_of, commands)))
    return ", ".join(list(names)[:MAX_PROGRAMS]) or "shell"


def _name_of(command: ShellCommand) -> str | None:
    """Gives a command's program, with its subcommand if it has one, or None if it is not worth naming."""
    words = list(dropwhile(_precedes_program, (word.text for word in command.words)))
    if not words or words[0].startswith("-"):
        return None  # After a wrapper's option, any word may be that option's value.
    program = words[0].rpartition("/")[2]
    if not PROGRAM.fullmatch(program) or program in IDLE:
        return None
    has_subcommand = WITH_SUBCOMMANDS.fullmatch(program) and len(words) > 1 and SUBCOMMAND.fullmatch(words[1])
    return f"{program} {words[1]}" if has_subcommand else program


def _precedes_program(word: str) -> bool:
    return word in WRAPPERS or ASSIGNMENT.match(word) is not None
