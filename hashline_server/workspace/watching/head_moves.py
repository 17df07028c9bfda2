"""Picks out what a move of HEAD did: only the files that went from one commit's text to the other's.

So uncommitted work that a `git reset --hard` has wiped out is never in a `git` entry.
"""

from contextlib import suppress

from hashline_server.system.git import Git, head_moved_at
from hashline_server.system.programs import Failed
from hashline_server.system.store.history import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.chronicle.chronicle import EDITOR, Chronicle, Run
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES, Observed
from hashline_server.workspace.state import Workspace

MAX_MOVES = 6
SLACK_SECONDS = 2  # The log has whole seconds, and a file may be found changed only after HEAD has moved.


async def sort_out_moves(workspace: Workspace, environment: Environment) -> None:
    """Brings the history up to date with all that has been observed."""
    chronicle = workspace.chronicle
    async with chronicle.sorting:
        for run in [run for run in chronicle.runs if run.kind in (Kind.OUTSIDE, Kind.SHELL) and not run.is_claimed]:
            if run.changes and run.circumstances.program != EDITOR:
                with suppress(Failed, TimeoutError, OSError):
                    await _sort_out(chronicle, run, environment)
    chronicle.flush()


async def _sort_out(chronicle: Chronicle, run: Run, environment: Environment) -> None:
    top, began = run.circumstances.top, min(change.time for change in run.changes)
    moved_at = head_moved_at(top)
    if moved_at == run.checked_for or moved_at < began - SLACK_SECONDS or not (git := environment.program("git")):
        return
    run.checked_for = moved_at
    found = await _made_by_moves(Git(git, top), run, began)
    remaining = set(run.changes)
    if run in chronicle.runs and (found := [change for change in found if change in remaining]):
        chronicle.exchange(found, [])
        move = chronicle.credit(found, Kind.GIT, top, run.session, run.circumstances.program)
        if not run.changes:
            move.uncounted = run.uncounted


async def _made_by_moves(git: Git, run: Run, began: float) -> list[Observed]:
    moves = await git.moves(MAX_MOVES + 1)
    recent = sum(move.time >= began - SLACK_SECONDS for move in moves[:-1])
    moves, changes = moves[: recent + 1][::-1], [change for change in run.changes if change.reversal]
    if all(move.is_commit for move in moves[1:]):
        return []
    texts = {move.commit: await _texts_in(git, move.commit, [change.path for change in changes]) for move in moves}

    def is_of_a_move(change: Observed) -> bool:
        raws = [texts[move.commit].get(change.path) for move in moves]
        arrivals = [at for at in range(1, len(moves)) if raws[at - 1] != raws[at] == change.after.raw]
        return any(change.before.raw in raws[:at] and not moves[at].is_commit for at in arrivals)

    return list(filter(is_of_a_move, changes))


async def _texts_in(git: Git, commit: str, paths: list[str]) -> dict[str, bytes]:
    blobs = await git.blobs_in(commit, paths)
    return await git.contents({path: blob for path, blob in blobs.items() if blob.size <= MAX_KEPT_BYTES})
