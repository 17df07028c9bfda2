"""Tells when a command has popped or applied a stash that was there before it.

That is one more move of git's. Whoever wrote the stash's lines, the agent that brings them back did not.
"""

from contextlib import suppress

from hashline_server.core.git_commands.effects import stash_applied_in
from hashline_server.system.git import GIT_ERRORS, Git, Stash
from hashline_server.workspace.chronicle.claims import AwaitedStash, Claim


async def stashes_to_apply(command: str, program: str, worktrees: list[str]) -> dict[str, AwaitedStash]:
    """Gives, by worktree, the stash that a command which is about to run may apply."""
    found = {}
    if applying := stash_applied_in(command):
        for worktree in worktrees:
            with suppress(*GIT_ERRORS):
                found[worktree] = AwaitedStash(
                    await Git(program, worktree).stash(applying.name), applying.follows_a_push
                )
    return found


async def applied_by(command: Claim | None, git: Git) -> Stash | None:
    """Gives the stash that a command has applied in this worktree, if any. Raises GIT_ERRORS."""
    if not command or not (awaited := command.stashes.get(git.worktree)):
        return None
    # After a push of its own, a pop takes the older stash only if that push had nothing to put away.
    return None if awaited.follows_a_push and awaited.stash.commit in await git.stashes() else awaited.stash
