"""Puts the changes that two surveys show into the history.

A look records what happens to the bytes of a file that is followed, step by step, so the survey adds only what no
look can know: that a link or a folder had the name before or has it now, and a new mode. Any other path's change is
recorded here, in one step.
"""

import os
from collections import Counter

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.planning.file import Form
from hashline_server.system.files.repositories import folders_above
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.observed import Observed, TimedSnapshot
from hashline_server.workspace.chronicle.states import Absent, Folder, Link, Regular, State
from hashline_server.workspace.chronicle.survey import Survey
from hashline_server.workspace.looks.noticing import attributes_with, circumstances_of, observe
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.comparison import PathChange
from hashline_server.workspace.watching.known_files import followed_under, look_at
from hashline_server.workspace.workers import LINE_WORK, paced, work

MAX_NEW_DOCUMENTS = 100  # Of any more, the history keeps the old text with the change.
MAX_DOCUMENT_BYTES = 2**20
NOTHING = Snapshot(None)
BEYOND_A_SURVEY = (states.TOO_LARGE, states.TOO_MANY, states.UNKNOWN_BEFORE)  # A look may still have such a file.


async def record(workspace: Workspace, earlier: Survey, changes: list[PathChange], left_out: Counter[str]) -> None:
    if changes:
        await _Recorder(workspace, earlier).record(changes, left_out)


class _Recorder:
    """Records one survey's changes. It goes by the earlier survey's rules, as the comparison applied the later ones."""

    def __init__(self, workspace: Workspace, earlier: Survey) -> None:
        self._workspace, self._chronicle, self._earlier = workspace, workspace.chronicle, earlier
        self._top, self._documents_left = earlier.tree.top, MAX_NEW_DOCUMENTS
        self._followed = followed_under(workspace, self._top).keys() - self._chronicle.first_snapshots.keys()
        edited = self._chronicle.edited_meanwhile
        self._edited = edited.union(*(folders_above(path, self._top) for path in edited))
        self._circumstances = circumstances_of(workspace, earlier.guard, f"{self._top}/.")

    async def record(self, changes: list[PathChange], left_out: Counter[str]) -> None:
        forgotten = [folder for folder, when in self._chronicle.forgotten_at.items() if when >= self._earlier.taken_at]
        async for change in paced(changes):
            if any(is_under(change.path, folder) for folder in forgotten):
                continue
            if change.not_kept:
                await self._name(change)
            elif change.path in self._followed and not change.is_newly_ignored:
                await self._add_to_looks(change)
            else:
                await self._record_whole(change)
        for reason, count in left_out.items():
            self._chronicle.add_uncounted(self._circumstances, reason, count)

    async def _name(self, change: PathChange) -> None:
        """Records only that a path has changed, and why it is not kept, unless a look has the change after all."""
        workspace, path = self._workspace, change.path
        if change.not_kept == states.PROTECTED and path in workspace.secret_copies:
            change = change._replace(before=states.Unknown(states.SECRET_COPY))
        if path in self._followed and change.not_kept in BEYOND_A_SURVEY:
            await look_at(workspace, workspace.new_guard(), path)
            cached = workspace.documents.peek(path)
            copy = cached.copy if cached else None
            look_has_new_text = copy is not None and copy.changed_at >= change.time - 1
            if look_has_new_text or isinstance(change.after, Absent):
                return
        if path not in self._chronicle.edited_meanwhile:
            observed = self._observed(change, NOTHING, NOTHING)
            observed.not_kept, observed.is_before_known = change.not_kept, False
            observed.loses_the_unkept, observed.unstored = change.loses, change.unstored
            self._chronicle.add(self._circumstances, observed)

    async def _add_to_looks(self, change: PathChange) -> None:
        """Records a followed file's change. A look records its bytes, and this adds a link, a folder or a new mode."""
        await look_at(self._workspace, self._earlier.guard, change.path)
        before, after = change.before, change.after
        if change.path in self._edited:
            return
        if isinstance(before, Link | Folder):
            stays = isinstance(after, Link | Folder)
            await self._add(
                change, _snapshot_of(before), _snapshot_of(after) if stays else NOTHING, self._earlier.order
            )
        elif isinstance(after, Link | Folder):
            await self._add(change, NOTHING, _snapshot_of(after))
        elif isinstance(before, Regular) and isinstance(after, Regular) and before.mode != after.mode:
            entries = (entry for entry in reversed(self._chronicle.open_entries) if change.path in entry.latest)
            last = next((entry.latest[change.path] for entry in entries), None)
            look_has_mode = last is not None and last.order > self._earlier.order and last.after.mode == after.mode
            if not look_has_mode:
                await self._add(change, _snapshot_of(Regular(after.raw, before.mode)), _snapshot_of(after))

    async def _record_whole(self, change: PathChange) -> None:
        """Records the change of a path that was not being followed, in one step from before the command to now."""
        workspace, path, guard, after = self._workspace, change.path, self._earlier.guard, change.after
        are_files = all(isinstance(side, Absent | Regular) for side in (change.before, after))
        # Where our own tools have changed it too, the command's part ends at the text that they first found.
        is_commands_part_known = are_files and path in self._chronicle.first_snapshots
        if path in self._edited and not is_commands_part_known:
            return
        if path not in self._edited and not workspace.documents.peek(path):
            self._chronicle.first_snapshots.pop(path, None)  # No look has followed it from there.
        is_small = isinstance(after, Regular) and len(after.raw) <= MAX_DOCUMENT_BYTES
        if self._documents_left and is_small and not change.is_newly_ignored:
            self._documents_left -= 1
            await look_at(workspace, guard, path)
        before, now = [await work(_size_of(side), _snapshot_of, side) for side in (change.before, after)]
        timed = self._chronicle.first_snapshots.get(path) or TimedSnapshot(now, change.time)
        if change.is_newly_ignored or now.form is not Form.FILE:
            await self._add(change, before, now)
        elif not before.is_same_as(timed.snapshot):
            async with workspace.locked([path], is_use=False):
                await observe(workspace, guard, path, before, timed)

    async def _add(self, change: PathChange, before: Snapshot, after: Snapshot, order: int = 0) -> None:
        observed = self._observed(change, before, after)
        observed.order, observed.is_after_private = order or observed.order, change.is_newly_ignored
        await work(observed.size * LINE_WORK, lambda: observed.describe(observed.gaps()))
        self._chronicle.add(self._circumstances, observed)

    def _observed(self, change: PathChange, before: Snapshot, after: Snapshot) -> Observed:
        path, order = os.fsencode(change.path).decode(errors="replace"), self._workspace.store.history.new_id()
        return Observed(path, path[len(self._top) + 1 :], before, after, change.time, order)


def _snapshot_of(state: State) -> Snapshot:
    match state:
        case Regular(raw, mode):
            return Snapshot.of_bytes(raw, attributes_with(mode))
        case Link(target):
            return Snapshot(target, form=Form.LINK)
        case Folder(mode):
            return Snapshot(b"", attributes=attributes_with(mode), form=Form.FOLDER)
    return NOTHING


def _size_of(state: State) -> int:
    return len(state.raw) if isinstance(state, Regular) else 0
