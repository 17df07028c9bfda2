"""Finds the calls of git in a shell script, each with the folder that it runs in.

    cd src && sh -c 'env git -C .. add .'

has one call: `add .`, in the folder `src/..`.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise
from typing import NamedTuple

from hashline_server.core.shell_commands import ASSIGNMENT, Word, parse

WRAPPERS = ("sudo", "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs")
# As in `timeout -s KILL 5m`, `env -u PAGER` or `xargs -I {}`. No program has such a name.
WRAPPERS_VALUE = re.compile(r"\d[\d.]*[smhd]?|[A-Z][A-Z\d_]*|\{\}")
SHELLS = ("sh", "bash", "zsh", "dash")
SCRIPT_OPTION = re.compile(r"-[A-Za-z]*c[A-Za-z]*")
# With one of these, git works on an index or files that are not those of the folder.
ELSEWHERE = ("GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "--git-dir", "--work-tree")
ANY_PATH = ":/"  # Stands for a word that only the shell will know, such as `$files`.
EXPANSION = re.compile(r"[$`{]")
HOME = re.compile(r"^(\$HOME|\$\{HOME\})(?=/|$)")
MAKES_A_REPOSITORY = ("init", "clone")


class WorkingFolder(NamedTuple):
    """Where a command runs: in `path` or, if only the shell knows, as after `cd "$dir"`, anywhere in its worktree."""

    path: str
    is_known: bool = True


class GitCall(NamedTuple):
    """One call of git in a script, with the words that follow its subcommand."""

    folder: str  # From the script's own, unless it is absolute or begins with `~`.
    subcommand: str
    words: list[str]
    is_folder_known: bool = True


def git_calls_in(script: str) -> Iterator[GitCall]:
    """Yields a script's calls of git, in order.

    Once the script has made a repository, an unknown folder is taken to be that one, and its calls are left out.
    """
    has_own_repository = False
    for call in _calls_in(script, WorkingFolder(".")):
        has_own_repository |= call.subcommand in MAKES_A_REPOSITORY
        if call.is_folder_known or not has_own_repository:
            yield call


def in_any_folder(pathspec: str) -> list[str]:
    """Returns pathspecs that match, from a worktree's top, all that this one could match from any of its folders."""
    if pathspec.startswith((":", "/", "~")):
        return [pathspec]
    name = "/".join(dropwhile((".", "..").__contains__, posixpath.normpath(pathspec).split("/")))
    return [name, f"*/{name}", f"*/{name}/*"] if name else [ANY_PATH]


def _calls_in(script: str, folder: WorkingFolder) -> Iterator[GitCall]:
    folders: dict[tuple[int, ...], WorkingFolder] = {(): folder}  # By subshell.
    for command in parse(script).commands:
        shells = command.subshells
        here = next(folders[shells[:depth]] for depth in range(len(shells), -1, -1) if shells[:depth] in folders)
        words = list(dropwhile(_precedes_program, command.words))
        before = [word.text for word in [*command.assignments, *command.words[: len(command.words) - len(words)]]]
        program = posixpath.basename(words[0].text) if words else ""
        if program in ("cd", "pushd", "popd"):
            folders[shells] = _entered(here, words[-1] if words[1:] else Word("~" if program == "cd" else "-"))
        elif any(word.startswith(ELSEWHERE) for word in before):
            continue
        elif program in SHELLS:
            yield from _calls_in(_inline_script(words), here)
        elif program == "eval":
            code = dropwhile("eval".__eq__, (word.text for word in words))
            yield from _calls_in(" ".join(code), here)
        elif program == "git":
            yield from _call(here, [*words[1:], Word("$@", is_literal=False)] if "xargs" in before else words[1:])


def _precedes_program(word: Word) -> bool:
    """Tells whether a word is a wrapper such as `sudo`, an option or value of that, or an assignment."""
    text = word.text
    return text in WRAPPERS or text.startswith("-") or bool(WRAPPERS_VALUE.fullmatch(text) or ASSIGNMENT.match(text))


def _inline_script(words: list[Word]) -> str:
    """Returns the script that a shell is given as a word, as in `sh -e -c …` or `bash -lc …`, or else nothing."""
    return next((script.text for option, script in pairwise(words) if SCRIPT_OPTION.fullmatch(option.text)), "")


def _entered(folder: WorkingFolder, word: Word) -> WorkingFolder:
    """Returns the folder after a `cd` to this word. Of a word such as `/tmp/$name`, the start is known."""
    word = word if word.is_literal else word._replace(text=HOME.sub("~", word.text))
    is_known = word.text != "-" and not _is_unknown(word)
    path = word.text if is_known else posixpath.dirname(EXPANSION.split(word.text)[0])
    if path.startswith(("/", "~")):
        return WorkingFolder(path, is_known)
    return WorkingFolder(posixpath.join(folder.path, path), is_known) if folder.is_known else folder


def _call(folder: WorkingFolder, words: list[Word]) -> Iterator[GitCall]:
    """Yields the call that the words after `git` make, unless it asks for help or works on other files."""
    rest = iter(words)
    for word in rest:
        if word.text.startswith(ELSEWHERE) or word.text in ("--help", "-h"):
            return
        if word.text == "-C":
            folder = _entered(folder, next(rest, Word("-")))
        elif word.text == "-c":
            next(rest, None)
        elif not word.text.startswith("-"):
            yield GitCall(folder.path, word.text, [_as_argument(each) for each in rest], folder.is_known)


def _as_argument(word: Word) -> str:
    """Returns a word as git gets it, or ANY_PATH for an operand that only the shell will know.

    A glob stays, since git reads one much as the shell does.
    """
    is_operand = not word.text.startswith("-")
    return ANY_PATH if is_operand and _is_unknown(word) else word.text


def _is_unknown(word: Word) -> bool:
    """Tells whether the shell would expand a variable, a command or braces in a word."""
    return not word.is_literal and bool(EXPANSION.search(word.text))
