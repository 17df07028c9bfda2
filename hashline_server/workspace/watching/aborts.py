"""Tells when a command has given up a merge, rebase, pick or revert that git had left unfinished.

That is one more move of git's: from the files as it had left them, markers and all, back to HEAD.
"""

import re
from contextlib import suppress

from hashline_server.system.git import GIT_ERRORS, Git, UnfinishedMerge
from hashline_server.workspace.chronicle.claims import Claim

# git's own records are the same after a plain `git reset`, which ends the merge but leaves its lines in the files.
ABORT = re.compile(r"\bgit\b[^;&|\n]*\s--(abort|skip|hard|merge)\b")


async def stops_at_risk(command: str, program: str, worktrees: list[str]) -> dict[str, UnfinishedMerge]:
    """Gives, by worktree, each unfinished move that a command which is about to run may give up."""
    return await stops_in(program, worktrees) if ABORT.search(command) else {}


async def stops_in(program: str, worktrees: list[str]) -> dict[str, UnfinishedMerge]:
    stops = {}
    for worktree in worktrees:
        with suppress(*GIT_ERRORS):
            if stop := await Git(program, worktree).stop():
                stops[worktree] = stop
    return stops


async def given_up_by(command: Claim | None, git: Git) -> UnfinishedMerge | None:
    """Gives the unfinished move that a command has given up in this worktree, if any. Raises GIT_ERRORS."""
    stop = command.stops.get(git.worktree) if command else None
    return stop if stop and stop != await git.stop() else None
