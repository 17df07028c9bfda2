"""Gives git an entry of its own for what a move of HEAD, or an unfinished merge, has brought into the files."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile

from hashline_server.system.files.repositories import Repositories, folders_above
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS
from hashline_server.system.git import GIT_ERRORS, Git, HeadMove, brought_changes_at
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.chronicle.chronicle import EDITOR, Chronicle, OpenEntry
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.aborts import given_up_by
from hashline_server.workspace.watching.gits_share import GitsShare, Moves

SLACK_SECONDS = 2  # A file may be found changed only after HEAD has moved.


async def sort_out_moves(
    workspace: Workspace, environment: Environment, folders: Sequence[str] = (EVERYWHERE,)
) -> None:
    """Moves what git has brought out of these folders' open entries, and writes all open entries to the store.

    It waits for no other project's git.
    """
    chronicle, known = workspace.chronicle, dict[tuple[str, float], Moves]()
    for top in dict.fromkeys(entry.circumstances.top for entry in chronicle.open_entries):
        if any(is_under(top, folder) or is_under(folder, top) for folder in folders):
            async with chronicle.sorting.holding([top]):
                for entry in [entry for entry in chronicle.open_entries if entry.circumstances.top == top]:
                    if _may_be_of_a_move(entry):
                        await _sort_out(chronicle, entry, environment, known)
    chronicle.flush()


async def note_uncommitted(workspace: Workspace, environment: Environment, entry: OpenEntry) -> None:
    """Marks a command's changes of the files that it has not committed, so that no mere move of HEAD settles them."""
    if not entry.command or not (program := environment.program("git")):
        return
    repositories = Repositories()
    for worktree, began_at in entry.command.heads.items():
        if paths := {path for path in entry.latest if repositories.worktree_of(os.path.dirname(path)) == worktree}:
            with suppress(*GIT_ERRORS):
                git = Git(program, worktree)
                paths -= await _committed_since(git, await workspace.heads.moves_of(git), began_at)
                workspace.chronicle.note_uncommitted(entry, paths, await workspace.heads.last_commit_in(git))


async def _committed_since(git: Git, moves: list[HeadMove], commit: str) -> set[str]:
    """Gives the files and folders that new commits have changed since HEAD was last at this one."""
    paths: set[str] = set()
    for move, earlier in takewhile(lambda pair: pair[0].commit != commit, pairwise(moves)):
        if move.takes_work:
            paths.update(await git.changed_between(earlier.commit, move.commit))
    return paths.union(*(folders_above(path, git.worktree) for path in paths))


def _may_be_of_a_move(entry: OpenEntry) -> bool:
    """Tells whether an entry may hold changes that git made, and no running call can still claim them."""
    is_observed = entry.kind in (Kind.OUTSIDE, Kind.SHELL) and entry.circumstances.program != EDITOR
    return is_observed and bool(entry.changes) and not entry.is_claimed


async def _sort_out(
    chronicle: Chronicle, entry: OpenEntry, environment: Environment, known: dict[tuple[str, float], Moves]
) -> None:
    """Moves git's share of one entry into an entry of git's own. `known` keeps git's answers for other entries."""
    if entry.command and entry.checked_for:
        return  # A later move is none of that command's.
    began = (
        entry.command.began_at - CLOCK_SLACK_SECONDS
        if entry.command
        else min(c.time for c in entry.changes) - SLACK_SECONDS
    )
    worktrees = (entry.command.repositories if entry.command else None) or [entry.circumstances.top]
    times = {worktree: brought_changes_at(worktree) for worktree in worktrees}
    popped = entry.command.popped if entry.command else {}
    times |= {worktree: time.time() for worktree in popped if popped[worktree]}  # A pop leaves no mark.
    if max(times.values()) == entry.checked_for:
        return
    entry.checked_for = checked_for = max(times.values())
    if checked_for < began or not (program := environment.program("git")):
        return
    shares: dict[Observed, GitsShare] = {}
    repositories = Repositories()
    for worktree in [worktree for worktree in worktrees if times[worktree] >= began]:
        inside = [
            change for change in entry.changes if repositories.worktree_of(os.path.dirname(change.path)) == worktree
        ]
        with suppress(*GIT_ERRORS):
            git = Git(program, worktree)
            moves = known.setdefault((worktree, times[worktree]), Moves(git))
            aborted = await given_up_by(entry.command, git)
            shares |= await moves.shares_of(inside, began, aborted, popped.get(worktree, []))
    if entry not in chronicle.open_entries or not (found := [change for change in entry.changes if change in shares]):
        return
    chronicle.exchange(found, [rest for change in found for rest in shares[change].rest])
    entry.checked_for = checked_for
    brought = [shares[change].gits for change in found]
    move = chronicle.credit_git(brought, entry)
    if not any(change.not_kept for change in entry.changes):
        move.uncounted, entry.uncounted = entry.uncounted, move.uncounted
