"""The agents' pending work in one worktree, file by file."""

from collections.abc import Mapping
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.git_commands.effects import Changes
from hashline_server.protocol import methods
from hashline_server.system.git import Git
from hashline_server.workspace.history.diff import diff
from hashline_server.workspace.state import Caller


class Work(NamedTuple):
    """One session's pending work in one file."""

    session: str
    path: str
    added: int
    removed: int
    rests_on: frozenset[str] = frozenset()


async def pending_work(caller: Caller, worktree: str) -> list[Work]:
    """Gives it for every session but the person's."""
    work = []
    for session in set(caller.workspace.store.history.sessions(worktree)) - {messages.PERSON}:
        files = (await diff(caller, methods.Diff(worktree, [session]))).details["files"]
        work += [Work(session, file["path"], file["added"], file["removed"]) for file in files]
    return work


async def changes_holding(caller: Caller, git: Git, work: list[Work], changed: Mapping[str, Changes]) -> list[Changes]:
    """Tells of each piece of work which of its file's changes may hold it."""
    return [changed[each.path] for each in work]
