"""Finds the files that may use what a change touched, by searching for names, which works for every server."""

import asyncio
import os
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from hashline_server.core.identity.diff import gaps_between
from hashline_server.core.problems.names import WORD, DefinedNames, names_at
from hashline_server.core.problems.problem import TextChange
from hashline_server.protocol.refusal import Refusal
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.system.ripgrep import FileWalk, Query, Ripgrep, escaped
from hashline_server.system.servers.connection import ServerRefused
from hashline_server.workspace.servers.runner import Requester, Runner

MAX_USERS = 40
# These matter only where a class must fit an interface.
MAX_USERS_OF_A_CLASS = 10
MAX_WORDS = 500
# Each importer chooses its own name for this.
NAMELESS_EXPORT = re.compile(rb"\bexport default\b|\bmodule\.exports\b|\bexport (?:=|\*)")
# Such a file is imported by the name of its folder.
FOLDER_MODULES = ("__init__", "index", "mod")


class Users(NamedTuple):
    """The files to check. `left_out` counts those that have a changed name, but are beyond the limit."""

    paths: list[str]
    left_out: int = 0


async def users_of(
    runner: Runner, asker: Requester, grammars: TreeSitterGrammars, changes: Mapping[str, TextChange]
) -> Users:
    """Returns the files that have a changed name, and a few that have only its class's. The likeliest come first."""
    if not runner.kind.reads_project:
        return Users([])
    own, owners = set[str](), set[str]()
    for path, change in changes.items():
        for names in await grammars.in_thread(_names_in, grammars, path, change):
            own |= names.own
            owners |= names.owners
        if not (change.before and change.after) or NAMELESS_EXPORT.search(change.before.data):
            own.add(module_of(path))
    searches = (_files_to_check(runner, asker, words) for words in (own, owners))
    with_own, with_owner = (found - changes.keys() for found in await asyncio.gather(*searches))
    near = with_owner
    if len(with_own) > MAX_USERS:
        near = near | await _files_to_check(runner, asker, set(map(module_of, changes)))
    folders = set(map(os.path.dirname, changes))

    def remoteness(path: str) -> tuple[bool, bool, str]:
        return path not in near, os.path.dirname(path) not in folders, path

    of_owners = sorted(with_owner - with_own, key=remoteness)[:MAX_USERS_OF_A_CLASS]
    return Users([*sorted(with_own, key=remoteness), *of_owners][:MAX_USERS], max(len(with_own) - MAX_USERS, 0))


async def files_with(runner: Runner, asker: Requester, words: Collection[str]) -> set[str]:
    """Returns the project's files in the server's language that have one of the words.

    Ignored and protected files are left out. Raises Refusal if ripgrep fails.
    """
    if not (words and runner.project):
        return set()
    found = await Ripgrep(asker.environment.program("rg")).files(walk_of(runner, asker), query_for(words))
    return {path for path in found if not asker.guard.secret_rule(path)}


def walk_of(runner: Runner, asker: Requester) -> FileWalk:
    """Returns the walk over the project's files in the server's language, which passes over ignored ones."""
    assert runner.project
    names = [f"*{extension}" for extension in runner.kind.languages]
    return FileWalk([runner.project], asker.guard.worktree_of(runner.project) is not None, names)


def query_for(words: Collection[str]) -> Query:
    choices = "|".join(map(escaped, sorted(words)[:MAX_WORDS]))
    return Query(rf"(?-u:^|\W)(?:{choices})(?-u:$|\W)")


async def _files_to_check(runner: Runner, asker: Requester, words: Collection[str]) -> set[str]:
    """Returns the files that have one of the words. Raises ServerFailed, since no check may refuse an edit."""
    try:
        return await files_with(runner, asker, words)
    except Refusal as refusal:
        raise ServerRefused(refusal.message, "needs ripgrep to find a change's users, and that failed") from None


def _names_in(grammars: TreeSitterGrammars, path: str, change: TextChange) -> list[DefinedNames]:
    """Returns the names that the changed lines define, before the change and after it. This call blocks."""
    before, after = change
    if not (before and after):
        return [
            DefinedNames(
                {
                    each.name
                    for each in grammars.outline(path, text) or []
                    if not each.depth and WORD.fullmatch(each.name)
                },
                set(),
            )
            for text in change
            if text
        ]
    gaps, found = gaps_between(before, after), []
    old_lines, new_lines = [line for gap in gaps for line in gap.old], [line for gap in gaps for line in gap.new]
    for text, lines, other_side in ((before, old_lines, after), (after, new_lines, None)):
        if lines:
            found.append(names_at(text, lines, grammars.outline(path, text, lines) or [], other_side))
    return found


def module_of(path: str) -> str:
    """Returns the name by which other files import this one."""
    stem = os.path.basename(path).partition(".")[0]
    return os.path.basename(os.path.dirname(path)) if stem in FOLDER_MODULES or not stem else stem
