"""A commit settles what it holds. An act is *pending* unless HEAD has it, and came after it.

So work that git has wiped out since the last commit is pending, though the file is as HEAD has it. What a shell
command has left uncommitted is pending until the next commit, wherever a checkout, reset or merge takes HEAD meanwhile.
"""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.weave.model import Act
from hashline_server.system.files import path_info
from hashline_server.system.git import GIT_ERRORS, Git, head_arrived_at
from hashline_server.workspace.history.woven import Known, Woven
from hashline_server.workspace.state import Caller
from hashline_server.workspace.weaves.heads import Head
from hashline_server.workspace.workers import paced, work

CLOCK_LAG_SECONDS = 0.004  # Files' timestamps lag by up to a tick behind the clock that times our own edits.

log = logging.getLogger(__name__)


class Commits:
    """What HEAD holds of some files. Outside git, and where git fails, all is pending."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._heads = caller, caller.workspace.heads
        self._arrivals: dict[str, float] = {}
        self._last_commits: dict[str, str] = {}

    async def wholly_settled(self, files: Iterable[Known]) -> set[Known]:
        """Gives the files that HEAD has just as their last change left them. None of those need be opened."""
        changes, by_worktree = self._caller.workspace.store.changes, dict[str, dict[Known, str]]()
        async for known in paced(files):
            worktree, arrived_at = self._head_over(known)
            if arrived_at and (last := changes.last_of(known.spans)) and last.time <= arrived_at:
                last_commit = await self._last_commit_in(worktree)
                if not (last_commit and changes.has_uncommitted(known.spans, last_commit)):
                    by_worktree.setdefault(worktree, {})[known] = last.fingerprint
        settled = set()
        for worktree, fingerprints in by_worktree.items():
            try:
                settled |= await self._as_in_head(worktree, fingerprints)
            except GIT_ERRORS as error:
                log.warning("git failed in %s, so all work there counts as pending: %s", worktree, error)
        return settled

    def note_settled(self, known: Known, order: int) -> None:
        """Remembers a verdict of `wholly_settled` for as long as HEAD stays."""
        self._heads.note_settled(*self._head_over(known), known.path, order)

    async def is_pending_in(self, woven: Woven) -> Callable[[Act], bool]:
        """Gives a test of whether an act in this file is pending: newer than HEAD, or not in it."""
        worktree, arrived_at = self._head_over(woven.known)
        last_commit = await self._last_commit_in(worktree) if arrived_at else ""

        def is_older(act: Act) -> bool:
            maker, change = act.step.maker, act.step.change
            if last_commit and change.last_commit == last_commit:
                return False
            return (change.time or maker.time) - CLOCK_LAG_SECONDS * maker.is_exact <= arrived_at

        has_older = any(act.step.maker.entry and is_older(act) for act in woven.weave.acts)
        holding = await self.holding_of(woven) if has_older else None
        return lambda act: not (holding and is_older(act) and holding.agrees_with(act))

    async def holding_of(self, woven: Woven) -> Holding | None:
        """Gives which of a file's hunks HEAD holds, or None if there is no HEAD or that cannot be told."""
        worktree, arrived_at = self._head_over(woven.known)
        try:
            return await self._holding(worktree, woven) if arrived_at else None
        except GIT_ERRORS as error:
            log.warning("git failed in %s, so all work there counts as pending: %s", worktree, error)
            return None

    def _head_over(self, known: Known) -> tuple[str, float]:
        """Gives a file's worktree and when its HEAD came, or 0 for that if there is none."""
        worktree = self._caller.guard.worktree_of(os.path.dirname(known.path)) or ""
        if worktree not in self._arrivals:
            self._arrivals[worktree] = (
                head_arrived_at(worktree) if worktree and self._caller.environment.program("git") else 0
            )
        return worktree, self._arrivals[worktree]

    async def _last_commit_in(self, worktree: str) -> str:
        """Gives the last commit that was made in a worktree, or "" if that is not known."""
        if worktree not in self._last_commits:
            self._last_commits[worktree] = ""
            with suppress(*GIT_ERRORS):
                git = Git(self._caller.environment.program("git") or "", worktree)
                self._last_commits[worktree] = await self._heads.last_commit_in(git)
        return self._last_commits[worktree]

    async def _head(self, worktree: str, files: Iterable[Known]) -> tuple[Git, Head]:
        """Gives git for a worktree, and its HEAD, which then knows each name that these files have had."""
        git = Git(self._caller.environment.program("git") or "", worktree)
        paths = {path for known in files for path in known.paths_in_git if path.startswith(f"{worktree}/")}
        return git, await self._heads.head_of(git, self._arrivals[worktree], paths)

    async def _as_in_head(self, worktree: str, fingerprints: dict[Known, str]) -> set[Known]:
        """Gives those of the files whose text, as known by these fingerprints, and mode are those that HEAD has."""
        git, head = await self._head(worktree, fingerprints)

        def may_be_evened_out(path: str, fingerprint: str) -> bool:
            """Tells whether only git can say if the file is changed: by its filter, its line endings or its mode."""
            if (blob := head.blobs.get(path)) is None:
                return False
            has_other_mode = not blob.is_link and blob.is_executable != path_info.is_executable(path)
            return path in head.filtered or has_other_mode or self._heads.is_with_crlf(blob, fingerprint)

        doubtful = {
            known.path async for known in paced(fingerprints) if may_be_evened_out(known.path, fingerprints[known])
        }
        changed = set(await git.changed_among(sorted(doubtful)))

        def is_as_in_head(known: Known, fingerprint: str) -> bool:
            if (name := next((path for path in known.paths if path in head.blobs), None)) is None:
                return not fingerprint
            if any(self._caller.workspace.store.changes.last_of(other.spans) for other in known.namesakes):
                return False  # The name may stand for another file there.
            has_text = name in head.filtered or self._heads.is_text_of(head.blobs[name], fingerprint)
            return name == known.path and has_text and name not in changed

        return {known for known, fingerprint in fingerprints.items() if is_as_in_head(known, fingerprint)}

    async def _holding(self, worktree: str, woven: Woven) -> Holding | None:
        """Compares a file's weave with its text in HEAD. Gives None if git cannot give that text."""
        git, head = await self._head(worktree, [woven.known])
        texts = {}
        for each in filter(head.blobs.__contains__, woven.known.paths_in_git):
            if (raw := await self._heads.text_of(git, head.blobs[each])) is None:
                return None
            texts[each] = raw
        if (name := woven.name_in(texts)) is None:
            return await work(woven.size, Holding, woven.weave, woven.known.path, Snapshot(None))
        other = Snapshot.of_blob(texts[name], head.blobs[name].is_link, woven.file.document.state.encoding)
        return await work(woven.size, Holding, woven.weave, name, other, head.blobs[name].is_executable)
