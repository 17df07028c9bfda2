"""Finds all that has changed in a repository since the last survey, for the shell commands that ran meanwhile.

git knows which files are dirty, and has the old text of the rest. So a survey keeps only the dirty ones:

    before the command      after it        the old text comes from
    dirty                   anything        the survey
    clean                   dirty, or differs between the two HEADs        the HEAD of the survey
"""

import asyncio
import os
import time
from collections import Counter
from functools import cached_property
from pathlib import PurePath

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.protocol.uris import UNDECODABLE
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.git import Git
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle import observed
from hashline_server.workspace.chronicle.observed import Observed, Sight
from hashline_server.workspace.chronicle.survey import MAX_TOTAL_BYTES, ONLY_NAMED, Found, Reader, Survey, survey_of
from hashline_server.workspace.looks.noticing import attributes_with, circumstances_of, observe
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.known_files import followed_under, look_at
from hashline_server.workspace.workers import paced

MAX_CHANGED_FILES = 5000
MAX_NEW_FILES = 500
MAX_FILES_OF_A_MOVE = 500  # git has the rest.
MAX_NEW_DOCUMENTS = 100  # The changes of any more can be undone only while each file is as they left it.
MAX_DOCUMENT_BYTES = 2**20
CLOCK_SLACK_SECONDS = 0.02  # Files' timestamps lag behind the clock.


async def survey(workspace: Workspace, git: Git) -> None:
    """Raises what Git does."""
    async with workspace.locks.holding([git.worktree]):
        began, guard = time.time(), workspace.new_guard()
        earlier = workspace.surveys.pop(git.worktree, None)
        status, sights = await git.status(), workspace.chronicle.first_sights
        # The guard's caches are not shared with the loop, so this thread has one of its own.
        reader = Reader(workspace.disk, workspace.new_guard().secret_rule)
        latest = await asyncio.to_thread(survey_of, status, began, earlier, reader)
        if earlier and workspace.chronicle.claims.has_command_in(git.worktree):
            await _Comparison(workspace, guard, git, earlier, latest).record()
        for path in [path for path in sights if is_under(path, git.worktree)]:
            del sights[path]
        workspace.surveys[git.worktree] = latest


class _Comparison:
    def __init__(self, workspace: Workspace, guard: Guard, git: Git, earlier: Survey, latest: Survey) -> None:
        self._workspace, self._guard, self._git = workspace, guard, git
        self._earlier, self._latest = earlier, latest
        self._reader = Reader(workspace.disk, guard.secret_rule)
        self._uncounted: Counter[str] = Counter()
        self._documents_left = MAX_NEW_DOCUMENTS

    async def record(self) -> None:
        earlier, latest, sights = self._earlier, self._latest, self._workspace.chronicle.first_sights
        followed = followed_under(self._workspace, self._git.worktree).keys() - sights.keys()
        were_dirty = [
            path for path, found in earlier.dirty.items() if self._may_differ(path, found) or as_stored(path) in sights
        ]
        now_dirty = [path for path in latest.dirty if path not in earlier.dirty]
        moved = await self._git.changed_between(earlier.head, latest.head)
        moved = [path for path in moved if path not in earlier.dirty and path not in latest.dirty]
        untracked = [path for path in now_dirty if path in latest.untracked]
        tracked = [path for path in now_dirty if path not in latest.untracked]
        were_clean = [
            *await self._at_most(MAX_CHANGED_FILES, tracked, followed),
            *await self._at_most(MAX_NEW_FILES, untracked, followed),
            *await self._at_most(MAX_FILES_OF_A_MOVE, moved, followed),
        ]
        befores = {path: earlier.dirty[path] for path in await self._at_most(MAX_CHANGED_FILES, were_dirty, followed)}
        async for path, before in paced((befores | await self._as_committed(were_clean)).items()):
            await self._record_one(path, before)
        for reason, count in self._uncounted.items():
            circumstances = circumstances_of(self._workspace, self._guard, f"{self._git.worktree}/.")
            self._workspace.chronicle.add_uncounted(circumstances, reason, count)

    def _may_differ(self, path: str, before: Found) -> bool:
        return path not in self._latest.dirty or (before is not ONLY_NAMED and self._now(path).differs_from(before))

    async def _at_most(self, most: int, paths: list[str], followed: set[str]) -> list[str]:
        """A file that is followed has had its change recorded by a look."""
        paths = [path for path in paths if as_stored(path) not in followed]
        self._uncounted += Counter({observed.TOO_MANY: len(paths[most:])})
        return [
            path async for path in paced(paths[:most]) if not (UNDECODABLE.search(path) or self._is_protected(path))
        ]

    async def _as_committed(self, paths: list[str]) -> dict[str, Found]:
        blobs = await self._git.blobs_in(self._earlier.head, paths) if self._earlier.head and paths else {}
        room, wanted = MAX_TOTAL_BYTES, {}
        for path, blob in blobs.items():
            if blob.size <= min(room, observed.MAX_KEPT_BYTES):
                room, wanted[path] = room - blob.size, blob
        contents = await self._git.as_last_seen(wanted)
        found = dict.fromkeys(paths, Found(exists=False))
        for path, blob in blobs.items():
            found[path] = Found(
                True, raw=contents.get(path), mode=0o755 if blob.is_executable else 0o644, size=blob.size
            )
        return found

    async def _record_one(self, in_git: str, before: Found) -> None:
        workspace, now, path = self._workspace, self._now(in_git), as_stored(in_git)
        if now.exists and not now.status and before.raw is not None and os.path.isdir(path):
            now = Found(exists=False)  # A folder has taken its place.
        is_regular = bool(now.status) or not now.exists
        if not (is_regular and (now.differs_from(before) or path in workspace.chronicle.first_sights)):
            return
        # A file that is no longer ignored is not new.
        if not before.exists and now.status and self._is_old(now.status) and not self._came_with_its_folder(path):
            return
        if self._was_forgotten(path) or any(self._guard.is_key(path, side.raw or b"") for side in (before, now)):
            return
        if self._documents_left and now.raw is not None and len(now.raw) <= MAX_DOCUMENT_BYTES:
            self._documents_left -= 1
            await look_at(workspace, self._guard, path)
        async with workspace.locked([path], is_use=False):
            await self._observe(path, before, now)

    async def _observe(self, path: str, before: Found, now: Found) -> None:
        workspace, when = self._workspace, now.status.st_ctime if now.status else time.time()
        sight = workspace.chronicle.first_sights.get(path) or Sight(Snapshot.of_bytes(now.raw), when)
        if why := self._why_not_kept(path, before, now):
            circumstances, nothing = circumstances_of(workspace, self._guard, path), Snapshot(None)
            name, order = os.path.relpath(path, circumstances.top), workspace.store.history.new_id()
            workspace.chronicle.add(circumstances, Observed(path, name, nothing, nothing, when, order, why))
        elif before.raw != sight.snapshot.raw:
            earlier = Snapshot.of_bytes(before.raw, attributes_with(before.mode))
            await observe(workspace, self._guard, path, earlier, sight)

    def _why_not_kept(self, path: str, before: Found, now: Found) -> str:
        if not before.exists and not self._earlier.ignored.isdisjoint([path, *folders_above(path)]):
            return observed.UNKNOWN_BEFORE  # It may have been there all along, and an undo must not delete it.
        if not any(side.exists and side.raw is None for side in (before, now)):
            return ""
        return observed.TOO_LARGE if max(before.size, now.size) > observed.MAX_KEPT_BYTES else observed.TOO_MANY

    def _was_forgotten(self, path: str) -> bool:
        forgotten = self._workspace.chronicle.forgotten_at.items()
        return any(when >= self._earlier.taken_at and is_under(path, folder) for folder, when in forgotten)

    def _is_old(self, status: os.stat_result) -> bool:
        return status.st_ctime < self._earlier.taken_at - CLOCK_SLACK_SECONDS

    def _came_with_its_folder(self, path: str) -> bool:
        """A move of a folder leaves the timestamps of its files as they were, and renews its own."""
        if os.path.basename(path) not in self._names_in_lost_folders:
            return False
        folders = [self._git.worktree / each for each in PurePath(path).relative_to(self._git.worktree).parents[:-1]]
        statuses = (self._reader.status(str(folder)) for folder in folders)
        return any(status and not self._is_old(status) for status in statuses)

    @cached_property
    def _names_in_lost_folders(self) -> set[str]:
        earlier, latest = self._earlier.dirty, self._latest.dirty
        paths = [path for path, found in earlier.items() if found.exists] + [
            path for path in latest if path not in earlier
        ]
        lost = {folder for folder in set(map(os.path.dirname, paths)) if not self._reader.status(folder)}
        return {os.path.basename(path) for path in paths if os.path.dirname(path) in lost}

    def _now(self, path: str) -> Found:
        found = self._latest.dirty.get(path, ONLY_NAMED)
        return self._reader.read(path) if found is ONLY_NAMED else found

    def _is_protected(self, path: str) -> bool:
        return bool(self._guard.secret_rule(path)) or self._guard.is_control(path) or self._guard.is_ignored(path)
