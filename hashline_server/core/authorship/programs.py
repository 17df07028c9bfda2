"""What a shell command is called in the history: its programs and their subcommands. Arguments may be secrets."""

import re

MAX_PROGRAMS = 3
MAX_COMMAND_CHARACTERS = 4000
# Quoted, escaped and commented text, in which a separator is none.
HIDDEN = re.compile(r"""'[^']*(?:'|$)|"(?:\\.|[^"\\])*(?:"|$)|\\.|(?<!\S)#[^\n]*""", re.DOTALL)
# From here on, the lines of a document or the items of an array would pass for commands.
UNCLEAR = re.compile(r"<<|(?<=[$=])\(|\$'|`|\bcase\b")
SEPARATORS = re.compile(r"[();|\n]|(?<!>)&")
PROGRAM = re.compile(r"[A-Za-z][\w.+-]{0,30}")
SUBCOMMAND = re.compile(r"[a-z][a-z-]{0,20}")
ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
# Of any other program, the first argument is data.
WITH_SUBCOMMANDS = re.compile(
    r"git|gh|hg|jj|np[mx]|pnpm|yarn|bun|deno|pip3?|uv|poetry|ruff|cargo|go|dotnet|make|docker"
)
# These lead up to the program that matters, or change no file.
LEADS = {"sudo", "env", "time", "nice", "exec", "command", "do", "then", "else", "if", "while", "xargs"}
IDLE = {"cd", "export", "set", "true", "test", "for", "done", "fi"}


def programs_in(command: str) -> str:
    """Such as `git checkout, git clean`."""
    names = dict.fromkeys(filter(None, map(_name_of, _simple_commands(command))))
    return ", ".join(list(names)[:MAX_PROGRAMS]) or "shell"


def _simple_commands(command: str) -> list[list[str]]:
    bare = HIDDEN.sub("'", command[:MAX_COMMAND_CHARACTERS])
    return [each.split() for each in SEPARATORS.split(UNCLEAR.split(bare, maxsplit=1)[0])]


def _name_of(words: list[str]) -> str | None:
    while words and (words[0] in LEADS or ASSIGNMENT.fullmatch(words[0])):
        words = words[1:]
    program = words[0].rpartition("/")[2] if words else ""
    if not PROGRAM.fullmatch(program) or program in IDLE:
        return None
    has_subcommand = WITH_SUBCOMMANDS.fullmatch(program) and len(words) > 1 and SUBCOMMAND.fullmatch(words[1])
    return f"{program} {words[1]}" if has_subcommand else program
