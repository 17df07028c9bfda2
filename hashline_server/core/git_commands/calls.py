"""Finds the calls of git in a shell script, each with the folder that it runs in.

    cd src && sh -c 'env git -C .. add .'

has one call: `add .`, in the folder `src/..`.
"""

import posixpath
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from hashline_server.core.shell_commands import Word
from hashline_server.core.shell_steps import WorkingFolder, entered, is_unknown, steps_in

# With one of these, git works on an index or files that are not those of the folder.
ELSEWHERE = ("GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "--git-dir", "--work-tree")
ANY_PATH = ":/"  # Stands for a word that only the shell will know, such as `$files`.
MAKES_A_REPOSITORY = ("init", "clone")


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
    for call in _calls_in(script):
        has_own_repository |= call.subcommand in MAKES_A_REPOSITORY
        if call.is_folder_known or not has_own_repository:
            yield call


def in_any_folder(pathspec: str) -> list[str]:
    """Returns pathspecs that match, from a worktree's top, all that this one could match from any of its folders."""
    if pathspec.startswith((":", "/", "~")):
        return [pathspec]
    name = "/".join(dropwhile((".", "..").__contains__, posixpath.normpath(pathspec).split("/")))
    return [name, f"*/{name}", f"*/{name}/*"] if name else [ANY_PATH]


def _calls_in(script: str) -> Iterator[GitCall]:
    for step in steps_in(script):
        if step.program == "git" and not any(word.startswith(ELSEWHERE) for word in [*step.outer_prefix, *step.prefix]):
            from_input = [Word("$@", is_literal=False)] if "xargs" in step.prefix else []
            yield from _call(step.folder, [*step.words[1:], *from_input])


def _call(folder: WorkingFolder, words: list[Word]) -> Iterator[GitCall]:
    """Yields the call that the words after `git` make, unless it asks for help or works on other files."""
    rest = iter(words)
    for word in rest:
        if word.text.startswith(ELSEWHERE) or word.text in ("--help", "-h"):
            return
        if word.text == "-C":
            folder = entered(folder, next(rest, Word("-")))
        elif word.text == "-c":
            next(rest, None)
        elif not word.text.startswith("-"):
            yield GitCall(folder.path, word.text, [_as_argument(each) for each in rest], folder.is_known)


def _as_argument(word: Word) -> str:
    """Returns a word as git gets it, or ANY_PATH for an operand that only the shell will know.

    A glob stays, since git reads one much as the shell does.
    """
    is_operand = not word.text.startswith("-")
    return ANY_PATH if is_operand and is_unknown(word) else word.text
