"""Gives git an entry of its own for what a move of HEAD, or an unfinished merge, has brought into the files."""

import os
from collections.abc import Sequence
from contextlib import suppress

from hashline_server.system.files.repositories import Repositories
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS
from hashline_server.system.git import GIT_ERRORS, Git, brought_changes_at
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.chronicle import EDITOR, Chronicle, Run
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.gits_share import Moves

SLACK_SECONDS = 2  # A file may be found changed only after HEAD has moved.


async def sort_out_moves(workspace: Workspace, environment: Environment, folders: Sequence[str] = ("/",)) -> None:
    """Brings the history of these folders up to date with all that has been observed. It waits for no other project."""
    chronicle, known = workspace.chronicle, dict[tuple[str, float], Moves]()
    for top in dict.fromkeys(run.circumstances.top for run in chronicle.runs):
        if any(is_under(top, folder) or is_under(folder, top) for folder in folders):
            async with chronicle.sorting.holding([top]):
                for run in [run for run in chronicle.runs if run.circumstances.top == top]:
                    if _may_be_of_a_move(run):
                        await _sort_out(chronicle, run, environment, known)
    chronicle.flush()


def _may_be_of_a_move(run: Run) -> bool:
    is_observed = run.kind in (Kind.OUTSIDE, Kind.SHELL) and run.circumstances.program != EDITOR
    return is_observed and bool(run.changes) and not run.is_claimed


async def _sort_out(
    chronicle: Chronicle, run: Run, environment: Environment, known: dict[tuple[str, float], Moves]
) -> None:
    if run.command and run.checked_for:
        return  # A later move is none of that command's.
    began = (
        run.command.began_at - CLOCK_SLACK_SECONDS if run.command else min(c.time for c in run.changes) - SLACK_SECONDS
    )
    worktrees = (run.command.repositories if run.command else None) or [run.circumstances.top]
    times = {worktree: brought_changes_at(worktree) for worktree in worktrees}
    if max(times.values()) == run.checked_for:
        return
    run.checked_for = checked_for = max(times.values())
    if checked_for < began or not (git := environment.program("git")):
        return
    shares: dict[Observed, tuple[Observed, Observed | None]] = {}
    repositories = Repositories()
    for worktree in [worktree for worktree in worktrees if times[worktree] >= began]:
        inside = [
            change for change in run.changes if repositories.worktree_of(os.path.dirname(change.path)) == worktree
        ]
        with suppress(*GIT_ERRORS):
            moves = known.setdefault((worktree, times[worktree]), Moves(Git(git, worktree)))
            shares |= await moves.shares_of(inside, began)
    if run not in chronicle.runs or not (found := [change for change in run.changes if change in shares]):
        return
    chronicle.exchange(found, [rest for change in found if (rest := shares[change][1])])
    run.checked_for = checked_for
    brought = [shares[change][0] for change in found]
    move = chronicle.credit(brought, Kind.GIT, run.circumstances.top, run.session, run.circumstances.program)
    if not any(change.not_kept for change in run.changes):
        move.uncounted, run.uncounted = run.uncounted, move.uncounted
