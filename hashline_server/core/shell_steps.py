"""Follows a shell script from command to command, to tell where each runs and with which variables.

    D=src; cd $D && sh -c 'env make all'

ends with the step `make all`, in the folder `src`. Every command is taken to run, whatever its conditions.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from hashline_server.core.shell_commands import ASSIGNMENT, Word, parse

WRAPPERS = ("sudo", "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs")
# As in `timeout -s KILL 5m`, `env -u PAGER` or `xargs -I {}`. No program has such a name.
WRAPPERS_VALUE = re.compile(r"\d[\d.]*[smhd]?|[A-Z][A-Z\d_]*|\{\}")
SHELLS = ("sh", "bash", "zsh", "dash")
SCRIPT_OPTION = re.compile(r"-[A-Za-z]*c[A-Za-z]*")
EXPANSION = re.compile(r"[$`{]")
HOME = re.compile(r"^(\$HOME|\$\{HOME\})(?=/|$)")
VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
MAX_VALUE_CHARACTERS = 1024  # Otherwise a few dozen `A=$A$A` would fill the memory.


class WorkingFolder(NamedTuple):
    """Where a command runs: in `path` or, if only the shell knows, as after `cd "$dir"`, anywhere in its worktree."""

    path: str
    is_known: bool = True


class Step(NamedTuple):
    """One command of a script. Its `words` begin with the program, and are as they were written."""

    folder: WorkingFolder  # From the script's own, unless it is absolute or begins with `~`.
    variables: Mapping[str, str]  # Those that the script has set so far.
    words: Sequence[Word] = ()
    prefix: Sequence[str] = ()  # The assignments and wrappers before the program.
    outer_prefix: Sequence[str] = ()  # Those before each `sh -c` or `eval` that it is inside.

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0].text) if self.words else ""


def steps_in(script: str, follows_variables: bool = False) -> Iterator[Step]:
    """Yields a script's commands in order, with those that it gives to `sh -c` or `eval`.

    An assignment may never run, so a caller that must be sure of a folder does without `follows_variables`.
    """
    return _steps_in(script, Step(WorkingFolder("."), {}), follows_variables)


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """Returns a text with the values of these variables in it. Any other variable stays as it is written."""
    return VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), text)


def _steps_in(script: str, start: Step, follows_variables: bool) -> Iterator[Step]:
    states: dict[tuple[int, ...], Step] = {(): start}  # What the next command starts from, by subshell.
    for command in parse(script).commands:
        shells = command.subshells
        here = next(states[shells[:depth]] for depth in range(len(shells), -1, -1) if shells[:depth] in states)
        words = list(dropwhile(_precedes_program, command.words))
        prefix = [word.text for word in [*command.assignments, *command.words[: len(command.words) - len(words)]]]
        yield (step := here._replace(words=words, prefix=prefix))
        assignments = prefix if follows_variables else []
        if step.program in ("cd", "pushd", "popd"):
            target = words[-1] if words[1:] else Word("~" if step.program == "cd" else "-")
            target = target if target.is_literal else target._replace(text=expanded(target.text, here.variables))
            states[shells] = here._replace(folder=entered(here.folder, target))
        elif step.program in (*SHELLS, "eval"):
            inside = Step(
                here.folder, _assigned(here.variables, assignments), outer_prefix=[*here.outer_prefix, *prefix]
            )
            yield from _steps_in(_inline_script(words), inside, follows_variables)
        elif follows_variables and step.program in ("", *DECLARATIONS):
            states[shells] = here._replace(
                variables=_assigned(here.variables, [*prefix, *(word.text for word in words)])
            )


def _assigned(variables: Mapping[str, str], words: Sequence[str]) -> dict[str, str]:
    """Returns the variables after the assignments among these words."""
    variables = dict(variables)
    for word in filter(ASSIGNMENT.match, words):
        name, _, value = word.partition("=")
        variables[name] = expanded(value[:MAX_VALUE_CHARACTERS], variables)[:MAX_VALUE_CHARACTERS]
    return variables


def _precedes_program(word: Word) -> bool:
    """Tells whether a word is a wrapper such as `sudo`, an option or value of that, or an assignment."""
    text = word.text
    return text in WRAPPERS or text.startswith("-") or bool(WRAPPERS_VALUE.fullmatch(text) or ASSIGNMENT.match(text))


def _inline_script(words: list[Word]) -> str:
    """Returns the script that `eval` is given, or a shell as in `sh -e -c …` or `bash -lc …`, or else nothing."""
    if posixpath.basename(words[0].text) == "eval":
        return " ".join(dropwhile("eval".__eq__, (word.text for word in words[1:])))
    return next((script.text for option, script in pairwise(words) if SCRIPT_OPTION.fullmatch(option.text)), "")


def entered(folder: WorkingFolder, word: Word) -> WorkingFolder:
    """Returns the folder after a `cd` to this word. Of a word such as `/tmp/$name`, the start is known."""
    word = word if word.is_literal else word._replace(text=HOME.sub("~", word.text))
    is_known = word.text != "-" and not is_unknown(word)
    path = word.text if is_known else posixpath.dirname(EXPANSION.split(word.text)[0])
    if path.startswith(("/", "~")):
        return WorkingFolder(path, is_known)
    return WorkingFolder(posixpath.join(folder.path, path), is_known) if folder.is_known else folder


def is_unknown(word: Word) -> bool:
    """Tells whether the shell would expand a variable, a command or braces in a word."""
    return not word.is_literal and bool(EXPANSION.search(word.text))
