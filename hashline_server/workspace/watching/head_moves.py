"""Picks out what a move of HEAD did: only the files that went from one commit's text to the other's.

So uncommitted work that a `git reset --hard` has wiped out is never in a `git` entry.
"""

from collections.abc import Sequence
from contextlib import suppress

from hashline_server.system.git import Git, Move, head_moved_at
from hashline_server.system.programs import Failed
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.chronicle import EDITOR, Chronicle, Run
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES, Observed
from hashline_server.workspace.state import Workspace

MAX_MOVES = 6
SLACK_SECONDS = 2  # The log has whole seconds, and a file may be found changed only after HEAD has moved.


class _Repository:
    """Asks git each question once. A rebase leaves a run for each commit, and all of them ask the same."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._moves: list[Move] | None = None
        self._texts: dict[tuple[str, tuple[str, ...]], dict[str, bytes]] = {}

    async def moves(self) -> list[Move]:
        if self._moves is None:
            self._moves = await self._git.moves(MAX_MOVES + 1)
        return self._moves

    async def texts_in(self, commit: str, paths: tuple[str, ...]) -> dict[str, bytes]:
        if (commit, paths) not in self._texts:
            blobs = await self._git.blobs_in(commit, list(paths))
            small = {path: blob for path, blob in blobs.items() if blob.size <= MAX_KEPT_BYTES}
            self._texts[commit, paths] = await self._git.contents(small)
        return self._texts[commit, paths]


async def sort_out_moves(workspace: Workspace, environment: Environment, folders: Sequence[str] = ("/",)) -> None:
    """Brings the history of these folders up to date with all that has been observed. It waits for no other project."""
    chronicle, repositories = workspace.chronicle, dict[tuple[str, float], _Repository]()
    for top in dict.fromkeys(run.circumstances.top for run in chronicle.runs):
        if any(is_under(top, folder) or is_under(folder, top) for folder in folders):
            async with chronicle.sorting.holding([top]):
                for run in [run for run in chronicle.runs if run.circumstances.top == top]:
                    if _may_be_of_a_move(run):
                        with suppress(Failed, TimeoutError, OSError):
                            await _sort_out(chronicle, run, environment, repositories)
    chronicle.flush()


def _may_be_of_a_move(run: Run) -> bool:
    is_observed = run.kind in (Kind.OUTSIDE, Kind.SHELL) and run.circumstances.program != EDITOR
    return is_observed and bool(run.changes) and not run.is_claimed


async def _sort_out(
    chronicle: Chronicle, run: Run, environment: Environment, repositories: dict[tuple[str, float], _Repository]
) -> None:
    top, began = run.circumstances.top, min(change.time for change in run.changes)
    moved_at = head_moved_at(top)
    if moved_at == run.checked_for or moved_at < began - SLACK_SECONDS or not (git := environment.program("git")):
        return
    run.checked_for = moved_at
    found = await _made_by_moves(repositories.setdefault((top, moved_at), _Repository(Git(git, top))), run, began)
    remaining = set(run.changes)
    if run in chronicle.runs and (found := [change for change in found if change in remaining]):
        chronicle.exchange(found, [])
        move = chronicle.credit(found, Kind.GIT, top, run.session, run.circumstances.program)
        if not run.changes:
            move.uncounted = run.uncounted


async def _made_by_moves(repository: _Repository, run: Run, began: float) -> list[Observed]:
    moves = await repository.moves()
    if len(moves) > MAX_MOVES and run.time < moves[-1].time - SLACK_SECONDS:
        return []  # It is older than all the moves that are looked at.
    recent = sum(move.time >= began - SLACK_SECONDS for move in moves[:-1])
    moves, changes = moves[: recent + 1][::-1], [change for change in run.changes if not change.not_kept]
    if all(move.is_commit for move in moves[1:]):
        return []
    paths = tuple(change.path for change in changes)
    texts = {move.commit: await repository.texts_in(move.commit, paths) for move in moves}

    def is_of_a_move(change: Observed) -> bool:
        raws = [texts[move.commit].get(change.path) for move in moves]
        arrivals = [at for at in range(1, len(moves)) if raws[at - 1] != raws[at] == change.after.raw]
        return any(change.before.raw in raws[:at] and not moves[at].is_commit for at in arrivals)

    return list(filter(is_of_a_move, changes))
