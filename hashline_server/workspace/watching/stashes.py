"""Tells when a command has popped or applied a stash that its agent did not make.

That is one more move of git's. Whoever wrote the stash's lines, the agent that brings them back did not.
"""

from contextlib import suppress

from hashline_server.core.git_commands.stashing import applied_by, stash_calls_in
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.state import Workspace

MAX_STASHERS = 1000


async def note_stashes_before(claim: Claim, command: str, program: str) -> None:
    """Notes the stashes that there are, if a command which is about to run calls `git stash`."""
    claim.stash_calls = list(stash_calls_in(command))
    for worktree in claim.repositories if claim.stash_calls else ():
        with suppress(*GIT_ERRORS):
            claim.stashes[worktree] = await Git(program, worktree).stashes()


async def note_stashes_after(workspace: Workspace, claim: Claim, program: str) -> None:
    """Notes the stashes that a command has made so far, and what those that it has applied have brought."""
    stashers = workspace.stashers
    for worktree, before in claim.stashes.items():
        with suppress(*GIT_ERRORS):
            git = Git(program, worktree)
            after = await git.stashes()
            stashers |= {commit: claim.session for commit in after if commit not in before}
            others = [
                each for each in applied_by(claim.stash_calls, before, after) if stashers.get(each) != claim.session
            ]
            claim.popped[worktree] = [move for commit in others for move in await git.moves_of_stash(commit)]
    for commit in list(stashers)[:-MAX_STASHERS]:
        del stashers[commit]
