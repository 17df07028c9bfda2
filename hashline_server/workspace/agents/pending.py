"""The agents' pending work in one worktree, file by file.

Only a file that differs from HEAD can have any, so the cost does not grow with the work that has been committed.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.net import net_of
from hashline_server.core.authorship.snapshots import Snapshot, counts_of, gaps_of
from hashline_server.core.authorship.staging import Staging
from hashline_server.core.history.names import FileId
from hashline_server.core.weave.model import Act, Aspect, Weave
from hashline_server.core.weave.texts import MixedEncodings, NotKept
from hashline_server.core.weave.work import standing, swept_away
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import GIT_ERRORS, Blob, Git
from hashline_server.system.store.agents import conversation_of
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.history.commits import Commits
from hashline_server.workspace.history.entries import refresh_history
from hashline_server.workspace.history.own_work import own_work
from hashline_server.workspace.history.woven import Known, Woven, woven
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, paced, work

log = logging.getLogger(__name__)


class Work(NamedTuple):
    """The pending work of one agent, with its subagents, in one file."""

    agent: str
    sessions: set[str]
    file: Known
    added: int
    removed: int
    rests_on: set[str]  # Other agents.


async def pending_work(caller: Caller, worktree: str, paths: Iterable[str] | None = None) -> list[Work]:
    """Returns each agent's uncommitted work in each file, or only in these `paths`.

    `worktree` may be a folder outside any repository.
    """
    await refresh_history(caller, worktree)
    changes, commits, found = caller.workspace.store.changes, Commits(caller), list[Work]()
    paths = await _paths_unlike_head(caller, worktree) if paths is None else paths
    names = changes.names()
    files = [Known.of(names, FileId(path)) async for path in paced(sorted(paths))]
    async for known in paced(files):
        if changes.last_of(known.spans):
            with suppress(Refusal):  # Nothing can be told of a file that cannot be read.
                async with woven(caller, known) as file:
                    by_agent = await _acts_by_agent(commits, file)
                    in_head = await commits.holding_of(file) if by_agent else None
                    found += await _work_in(file, by_agent, in_head)
    return found


async def shares_in_index(caller: Caller, git: Git, piece: Work) -> set[bool]:
    """Returns a set that has True if some of this work is staged, and False if some is not.

    Raises Refusal, or one of GIT_ERRORS.
    """
    blobs = await git.blobs_in_index([path for path in piece.file.paths_in_git if is_under(path, git.worktree)])
    texts = await git.contents({path: blob for path, blob in blobs.items() if blob})
    async with woven(caller, piece.file) as file:
        name = file.name_in(texts) or piece.file.path
        commits = Commits(caller)
        acts, wipes = (await _acts_by_agent(commits, file)).get(piece.agent, []), await commits.wipes_in(file)
        blob = blobs.get(name) or Blob(False, "", 0)
        indexed = Snapshot.of_blob(texts.get(name), blob.is_link, file.file.document.state.encoding)
        holding = await work(file.size * LINE_WORK, Holding, file.weave, name, indexed, blob.is_executable, None, wipes)
        return set(map(holding.agrees_with, standing(file.weave, acts).acts))


async def _paths_unlike_head(caller: Caller, worktree: str) -> set[str]:
    """Returns the paths that may differ from HEAD. If git cannot say, those are all that the history has there."""
    workspace, program = caller.workspace, caller.environment.program("git")
    paths: Iterable[str] | None = None
    if program and caller.guard.worktree_of(worktree) == worktree:
        try:
            status = await Git(program, worktree).status()
            paths = [*status.changed, *status.untracked, *workspace.fates.paths()]
        except GIT_ERRORS as error:
            log.warning("git failed in %s, so every known file is looked at: %s", worktree, error)
    return {path for path in (workspace.store.history.paths() if paths is None else paths) if is_under(path, worktree)}


async def _acts_by_agent(commits: Commits, file: Woven) -> dict[str, list[Act]]:
    """Returns a file's uncommitted acts by agent. A subagent's count as its parent's."""
    if not (acts := [act for act in file.weave.acts if act.step.maker.agent]):
        return {}
    is_pending, by_agent = await commits.is_pending_in(file), dict[str, list[Act]]()
    for act in filter(is_pending, acts):
        by_agent.setdefault(conversation_of(act.step.maker.agent), []).append(act)
    return {agent: own_work(own, is_pending) for agent, own in by_agent.items()}


async def _work_in(file: Woven, by_agent: dict[str, list[Act]], in_head: Holding | None) -> list[Work]:
    """Gives each agent's work in one file, unless it comes to nothing."""
    found, size = [], file.size * LINE_WORK
    for agent, all_acts in by_agent.items():
        # An undo of work that was never committed leaves nothing to commit.
        acts = [act for act in all_acts if not (act.step.maker.is_undo and in_head and in_head.agrees_with(act))]
        if (counts := await file.views.of(size, _net_counts, acts)) is not None:
            under = (await work(size, Staging, in_head, acts)).rests_on if in_head else set()
            rests_on = {conversation_of(hunk.agent) for hunk in under if hunk.agent} - {agent}
            found.append(Work(agent, {act.step.maker.agent for act in acts}, file.known, *counts, rests_on))
    return found


def _net_counts(weave: Weave, acts: Sequence[Act]) -> tuple[int, int] | None:
    """Gives the lines that were added and removed, or None if the acts come to nothing."""
    left = standing(weave, acts)
    swept = swept_away(left)  # No commit would take those.
    try:
        net = net_of(weave, [act for act in acts if act.hunk not in swept])
    except (NotKept, MixedEncodings):
        return 0, 0
    changes_mode = any(act.hunk.aspect is Aspect.MODE for act in left.acts)
    if not net:
        return None
    if (net.old_path, net.before.raw) == (net.path, net.after.raw) and not changes_mode:
        return None
    return counts_of(net.before, net.after, gaps_of(net.before, net.after))
