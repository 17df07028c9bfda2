"""A commit settles what it holds. An act is *pending* unless HEAD has it, and came after it.

So work that git has wiped out since the last commit is pending, though the file is as HEAD has it. What a shell
command has left uncommitted is pending until the next commit, wherever a checkout, reset or merge takes HEAD meanwhile.
A wipe that has been taken back is not pending, and nor is the act that took it back.
"""

import logging
import os
from collections.abc import Callable, Iterable, Set
from contextlib import suppress

from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.weave.model import Act, Hunk, Step
from hashline_server.system.files import path_info
from hashline_server.system.git import GIT_ERRORS, Blob, Git, HeadMove, head_arrived_at
from hashline_server.workspace.history.round_trips import RoundTrip, hunks_made_in, round_trips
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
        self._last_wipes: tuple[Woven, list[RoundTrip]] | None = None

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
            is_uncommitted = last_commit and act.step.change.last_commit == last_commit
            return not is_uncommitted and _time_of(act.step) <= arrived_at

        has_older = any(act.step.maker.entry and is_older(act) for act in woven.weave.acts)
        trips = await self._wipes_taken_back(woven)
        holding = await self._holding_of(woven, hunks_made_in(trips)) if has_older else None
        void = {act for trip in trips for act in trip}
        return lambda act: act not in void and not (holding and is_older(act) and holding.agrees_with(act))

    async def holding_of(self, woven: Woven) -> Holding | None:
        """Gives which of a file's hunks HEAD holds, or None if there is no HEAD or that cannot be told."""
        return await self._holding_of(woven, await self.wipes_in(woven))

    async def wipes_in(self, woven: Woven) -> set[Hunk]:
        """Gives the hunks that an agent's wipe has made, and that have been taken back."""
        return hunks_made_in(await self._wipes_taken_back(woven))

    async def _wipes_taken_back(self, woven: Woven) -> list[RoundTrip]:
        """Gives what `_find_wipes` does, and finds it only once while a file is open."""
        if not self._last_wipes or self._last_wipes[0] is not woven:
            self._last_wipes = woven, await self._find_wipes(woven)
        return self._last_wipes[1]

    async def _find_wipes(self, woven: Woven) -> list[RoundTrip]:
        """Gives the round trips that began with a wipe: an act with which HEAD agrees, and did so already then."""
        trips = list(round_trips(woven.weave))
        if not trips or not (holding := await self._holding_of(woven, frozenset())):
            return []
        worktree, arrived_at = self._head_over(woven.known)
        found: list[RoundTrip] = []
        with suppress(*GIT_ERRORS):
            git, head = await self._head(worktree, [woven.known])
            holdings: dict[Blob | None, Holding | None] = {head.blobs.get(holding.path): holding}
            for trip in (trip for trip in trips if holding.agrees_with(trip.there)):
                is_older = _time_of(trip.there.step) <= arrived_at
                commits = _heads_during(trip.there.step, await self._heads.moves_of(git)) if is_older else ["HEAD"]
                blobs = [await self._heads.blob_in(git, commit, holding.path) for commit in commits]
                for blob in set(blobs) - holdings.keys():
                    holdings[blob] = await self._holding_in(git, woven, holding.path, blob)
                if blobs and all(then and then.agrees_with(trip.there) for then in map(holdings.get, blobs)):
                    found.append(trip)
        return found

    async def _holding_of(self, woven: Woven, wipes: Set[Hunk]) -> Holding | None:
        worktree, arrived_at = self._head_over(woven.known)
        try:
            return await self._holding(worktree, woven, wipes) if arrived_at else None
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

    async def _holding(self, worktree: str, woven: Woven, wipes: Set[Hunk]) -> Holding | None:
        """Compares a file's weave with its text in HEAD. Gives None if git cannot give that text."""
        git, head = await self._head(worktree, [woven.known])
        texts = {}
        for each in filter(head.blobs.__contains__, woven.known.paths_in_git):
            if (raw := await self._heads.text_of(git, head.blobs[each])) is None:
                return None
            texts[each] = raw
        name = woven.name_in(texts)
        return await self._holding_in(git, woven, name or woven.known.path, head.blobs[name] if name else None, wipes)

    async def _holding_in(
        self, git: Git, woven: Woven, name: str, blob: Blob | None, wipes: Set[Hunk] = frozenset()
    ) -> Holding | None:
        """Compares a file's weave with a blob, or with no file. Gives None if git cannot give its text."""
        if blob is None:
            return await work(woven.size, Holding, woven.weave, name, Snapshot(None))
        if (raw := await self._heads.text_of(git, blob)) is None:
            return None
        other = Snapshot.of_blob(raw, blob.is_link, woven.file.document.state.encoding)
        return await work(woven.size, Holding, woven.weave, name, other, blob.is_executable, None, wipes)


def _heads_during(step: Step, moves: list[HeadMove]) -> list[str]:
    """Gives the commits at which HEAD may have been when a step was made. The reflog has only whole seconds."""
    second, commits = int(_time_of(step)), []
    for move in (move for move in moves if move.time <= second):
        commits.append(move.commit)
        if move.time < second or move.commit == step.change.last_commit:
            break
    return commits


def _time_of(step: Step) -> float:
    """Gives when a step was made, by the clock of files' timestamps."""
    return (step.change.time or step.maker.time) - CLOCK_LAG_SECONDS * step.maker.is_exact
