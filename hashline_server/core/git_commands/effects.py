"""What a call of git would do to the uncommitted work in its worktree.

| Call                   | Would   | Which changes        | Of the paths |
|------------------------|---------|----------------------|--------------|
| `git add src`          | commit  | unstaged, untracked  | `src`        |
| `git commit -am Fix`   | commit  | staged, unstaged     | all          |
| `git restore a.py`     | wipe    | unstaged             | `a.py`       |
| `git stash list`       | nothing |                      |              |
"""

from collections.abc import Callable, Iterable, Iterator
from enum import Flag, StrEnum, auto
from typing import NamedTuple

from hashline_server.core.git_commands.calls import ANY_PATH, GitCall
from hashline_server.core.git_commands.options import COMMIT_OPTIONAL_VALUES, COMMIT_VALUES, Arguments, split

NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
NO_BRANCH = ""  # As `git branch --show-current` has it.
VALUES = {
    "commit": COMMIT_VALUES,
    "stash": ("-m", "--message"),
    "restore": ("-s", "--source"),
    "clean": ("-e", "--exclude"),
    "checkout": NEW_BRANCH,
    "switch": NEW_BRANCH,
}
# Whoever picks hunks has looked at them.
HARMLESS = ("-h", "--help", "--dry-run", "-p", "--patch", "--interactive")


class Harm(StrEnum):
    """What a call does with the changes that it takes."""

    COMMIT = "commit"
    STASH = "stash"
    WIPE = "wipe"


class Uncommitted(Flag):
    """The kinds of uncommitted change, as `git status` has them."""

    NONE = 0
    STAGED = auto()
    UNSTAGED = auto()
    UNTRACKED = auto()
    TRACKED = STAGED | UNSTAGED


class Taking(NamedTuple):
    """The call takes these changes of the files that git's `pathspecs` match."""

    harm: Harm
    changes: Uncommitted
    pathspecs: list[str]
    unless_path: str = ""  # It takes nothing if this word names a file, and not a branch.


class Switching(NamedTuple):
    """The call leaves the branch for `target`, unless that is the same branch or, if it `may_be_path`, a file."""

    target: str
    may_be_path: bool = False


Effect = Taking | Switching


def effects_of(calls: Iterable[GitCall]) -> Iterator[tuple[GitCall, Effect]]:
    """Yields each of a script's calls with each thing that it would do to uncommitted work."""
    was_unstaged = False  # Then a later commit takes only what the script itself has staged since.
    for call in calls:
        arguments = split(
            call.words, VALUES.get(call.subcommand, ()), COMMIT_OPTIONAL_VALUES if call.subcommand == "commit" else ()
        )
        if call.subcommand in JUDGES and not arguments.has(*HARMLESS):
            for effect in JUDGES[call.subcommand](arguments):
                if not (was_unstaged and effect == Taking(Harm.COMMIT, Uncommitted.STAGED, [ANY_PATH])):
                    yield call, effect
        is_reset = call.subcommand == "reset" and not arguments.has("--soft")
        was_unstaged |= is_reset or (call.subcommand == "restore" and arguments.has("-S", "--staged"))


def _paths(arguments: Arguments) -> list[str]:
    """Returns every word that may be a path. A list of paths in a file may hold any path."""
    from_file = [ANY_PATH] if arguments.has("--pathspec-from-file") else []
    return [*arguments.operands, *arguments.paths, *from_file]


def _add(arguments: Arguments) -> Iterator[Effect]:
    """Yields what `git add` would stage, and so bring into the next commit."""
    paths = _paths(arguments) or [ANY_PATH] * arguments.has("-A", "--all", "-u", "--update")
    if paths and not arguments.has("-n", "-N", "--intent-to-add", "-i", "-e", "--edit", "--refresh"):
        new = Uncommitted.NONE if arguments.has("-u", "--update") else Uncommitted.UNTRACKED
        yield Taking(Harm.COMMIT, Uncommitted.UNSTAGED | new, paths)


def _commit(arguments: Arguments) -> Iterator[Effect]:
    """Yields what `git commit` would take: the changes of the paths that it names, what is staged, or both."""
    if paths := _paths(arguments) or [ANY_PATH] * arguments.has("-a", "--all"):
        yield Taking(Harm.COMMIT, Uncommitted.TRACKED, paths)
    is_limited_to_paths = bool(paths) or arguments.has("-o", "--only")
    if arguments.has("-i", "--include") or not is_limited_to_paths:
        yield Taking(Harm.COMMIT, Uncommitted.STAGED, [ANY_PATH])


def _stash(arguments: Arguments) -> Iterator[Effect]:
    """Yields what `git stash` would put away. Its other actions, such as `pop`, take nothing."""
    action, *operands = arguments.operands or ["push"]
    if action in ("push", "save"):
        paths = [*operands, *arguments.paths] if action == "push" else []
        changes = Uncommitted.STAGED if arguments.has("-S", "--staged") else Uncommitted.TRACKED
        new = Uncommitted.UNTRACKED if arguments.has("-u", "--include-untracked", "-a", "--all") else Uncommitted.NONE
        yield Taking(Harm.STASH, changes | new, paths or [ANY_PATH])


def _autostash(arguments: Arguments) -> Iterator[Effect]:
    """Yields what a pull, rebase or merge would stash for as long as it runs, or is stopped at a conflict."""
    if arguments.has("--autostash"):
        yield Taking(Harm.STASH, Uncommitted.TRACKED, [ANY_PATH])


def _switch(arguments: Arguments) -> Iterator[Effect]:
    """Yields the branch that `git switch` would go to, and the changes that it would wipe if forced."""
    if arguments.has("-f", "--force", "--discard-changes"):
        yield Taking(Harm.WIPE, Uncommitted.TRACKED, [ANY_PATH])
    if target := arguments.value_of(*NEW_BRANCH) or next(iter(arguments.operands), None):
        yield Switching(target)
    elif arguments.has("-d", "--detach"):
        yield Switching(NO_BRANCH)


def _checkout(arguments: Arguments) -> Iterator[Effect]:
    """Yields what `git checkout` would wipe or switch to. A single operand may be a path or a branch, so it is both."""
    operands = arguments.operands
    if arguments.paths:
        yield Taking(Harm.WIPE, Uncommitted.TRACKED if operands else Uncommitted.UNSTAGED, arguments.paths)
    elif arguments.has(*NEW_BRANCH) or not operands:
        yield from _switch(arguments)
    elif operands[1:]:
        yield Taking(Harm.WIPE, Uncommitted.TRACKED, operands)  # The first may be a commit, which matches no file.
    else:
        if arguments.has("-f", "--force"):
            yield Taking(Harm.WIPE, Uncommitted.TRACKED, [ANY_PATH], unless_path=operands[0])
        yield Taking(Harm.WIPE, Uncommitted.UNSTAGED, operands)
        yield Switching(operands[0], may_be_path=True)


def _restore(arguments: Arguments) -> Iterator[Effect]:
    """Yields what `git restore` would wipe. With only `--staged`, it leaves the files alone."""
    writes_files = arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged")
    if _paths(arguments) and writes_files:
        is_from_index = not arguments.has("-S", "--staged", "-s", "--source")
        yield Taking(Harm.WIPE, Uncommitted.UNSTAGED if is_from_index else Uncommitted.TRACKED, _paths(arguments))


def _reset(arguments: Arguments) -> Iterator[Effect]:
    if arguments.has("--hard"):
        yield Taking(Harm.WIPE, Uncommitted.TRACKED, [ANY_PATH])


def _clean(arguments: Arguments) -> Iterator[Effect]:
    if not arguments.has("-n", "-X", "-i"):
        yield Taking(Harm.WIPE, Uncommitted.UNTRACKED, _paths(arguments) or ["."])


def _rm(arguments: Arguments) -> Iterator[Effect]:
    """Yields what a forced `git rm` would wipe. Unless it is forced, git itself keeps a file that has changes."""
    if _paths(arguments) and arguments.has("-f", "--force") and not arguments.has("-n", "--cached"):
        yield Taking(Harm.WIPE, Uncommitted.TRACKED, _paths(arguments))


JUDGES: dict[str, Callable[[Arguments], Iterator[Effect]]] = {
    "add": _add,
    "stage": _add,
    "commit": _commit,
    "stash": _stash,
    "pull": _autostash,
    "rebase": _autostash,
    "merge": _autostash,
    "switch": _switch,
    "checkout": _checkout,
    "restore": _restore,
    "reset": _reset,
    "clean": _clean,
    "rm": _rm,
}
