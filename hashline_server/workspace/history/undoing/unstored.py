"""The part of an undo that puts back what the history has not stored, such as a secret that a command has moved.

It changes protected files and repositories, so it is done only for the person, and never during an agent's command.
"""

import asyncio
import math
import os
import stat
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from msgspec import structs

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.putting_back import DiskView, PuttingBack
from hashline_server.core.history.sparing import Losses
from hashline_server.core.history.unstored import (
    UNDESCRIBED,
    Commit,
    UnstoredChange,
    net_changes,
)
from hashline_server.core.planning.file import File, Form
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.symlinks import is_real_folder
from hashline_server.system.git import GIT_ERRORS, Git, head_arrived_at
from hashline_server.system.store.entries import HistoryEntry
from hashline_server.workspace.access.guard import COPY_RULE
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES
from hashline_server.workspace.chronicle.survey import MAX_TOTAL_BYTES
from hashline_server.workspace.files.disk_copies import refusal_for
from hashline_server.workspace.files.documents import new_document
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.undoing.closed_folders import identity_at, identity_of, taken_apart
from hashline_server.workspace.history.woven import Known
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.comparison import as_checked_out
from hashline_server.workspace.watching.known_files import notice_changes_under
from hashline_server.workspace.watching.moved_repositories import follow_move


def may_put_back(caller: Caller) -> bool:
    """Tells whether the caller is the person. During an agent's command, a terminal's call may be that agent's."""
    return caller.session.name == messages.PERSON and not caller.workspace.chronicle.claims.sessions_in_a_command()


class UnstoredUndo:
    """Puts back what it can of these entries' unstored changes, at or below `folder`.

    An undo calls `look`, then `plan`, and `conclude` once the plan has been written.
    """

    def __init__(
        self, caller: Caller, entries: Iterable[HistoryEntry] = (), folder: str = "/", only_pending: bool = False
    ) -> None:
        self._caller, self._folder, self._only_pending = caller, folder, only_pending
        self._entries = sorted(entry for entry in entries if entry.not_kept)
        self._by_entry = {entry.id: caller.workspace.store.history.unstored_of(entry.id) for entry in self._entries}
        self._losing = [entry for entry in self._entries if caller.workspace.store.history.has_loss(entry.id)]
        self._changes: dict[str, UnstoredChange] = {}
        self._view, self._plan = DiskView(), PuttingBack({}, DiskView(), {})
        self._moves: list[tuple[str, str]] = []  # From where, and to where, repositories go back as a whole.

    @property
    def has_changes(self) -> bool:
        return may_put_back(self._caller) and any(self._by_entry.values())

    @property
    def _is_barred_for_now(self) -> bool:
        """Tells whether only a running command keeps the caller from putting something back."""
        return self._caller.session.name == messages.PERSON and any(self._by_entry.values()) and not self.has_changes

    async def look(self, selection: Selection) -> list[Known]:
        """Reads what there is to put back. Gives the selection's files, less those that go back with a repository."""
        if not self.has_changes:
            return selection.files
        stored = {path for known in selection.files for path in known.paths}
        sums = net_changes(change for changes in self._by_entry.values() for change in changes)
        sums = {path: change for path, change in sums.items() if self._is_meant(change)}
        closed = [path for path, change in sums.items() if change.before and change.before.is_closed_folder]
        movable = [path for path in closed if self._may_move_back(sums[path], selection)]
        self._changes = {
            path: change
            for path, change in sums.items()
            if path in movable or (path not in closed and path not in stored)
        }
        self._view = DiskView(committed=await self._committed_texts())
        await asyncio.to_thread(self._read_disk, stored)
        self._plan = PuttingBack(self._changes, self._view, dict.fromkeys(stored))
        self._protect_destinations()
        settled = (sums[path] for path in movable if path in self._plan.settled)
        self._moves = [(end, change.path) for change in settled for end in self._destinations_of(change)]
        return [known for known in selection.files if not self.moves(known.path)]

    def moves(self, path: str) -> bool:
        """Tells whether a path goes or comes back with a repository that is moved as a whole."""
        return any(is_under(path, end) for ends in self._moves for end in ends)

    def plan(self, others: list[FileChange]) -> list[FileChange]:
        """Gives what to write besides the undo's other changes."""
        stored: dict[str, bytes | None] = {change.file.path: None for change in others}
        stored |= {change.final.path: change.raw if change.form is Form.FILE else None for change in others}
        self._plan = PuttingBack(self._changes, self._view, stored)
        return self._plan.file_changes()

    def losses(self) -> Losses:
        """Gives what stays lost after the undo, so that a file which any of its commands made may be a last copy."""
        sums = net_changes(change for changes in self._by_entry.values() for change in changes)
        made_good = {
            entry
            for entry, changes in self._by_entry.items()
            if changes and all(None in (change.before, sums[change.path].before) for change in self._left_of(entry))
        }
        # A copy of a copy can be younger than the loss. But a loss from before the last commit must not spare every
        # file from then on.
        losing = [entry for entry in self._losing if entry.id not in made_good]
        reaches = (entry.id if self._is_past(entry.paths[0], entry.time) else math.inf for entry in losing)
        return Losses(made_good, [entry.id for entry in losing], max(reaches, default=0))

    def entries_put_back(self) -> set[int]:
        """Gives the entries that stand, and of which no unstored change is left."""
        return {
            each.id for each in self._entries if each.stands and self._by_entry[each.id] and not self._left_of(each.id)
        }

    def notes(self) -> list[str]:
        """Names what each entry has not kept, less what is put back."""
        notes, name_of = [], self._caller.roots.name_of
        for entry in self._entries:
            changes, left, what = self._by_entry[entry.id], self._left_of(entry.id), entry.not_kept
            # An undescribed change may stand for many files, which only the entry's own words count.
            if len(left) < len(changes) and all(change.before != UNDESCRIBED for change in left):
                what = messages.not_kept({name_of(change.path): change.reason for change in left}, {})
            notes += [messages.left_as_it_is(public_id(entry.id), what)] if what else []
        return notes + ([messages.NOT_DURING_A_COMMAND] if self._is_barred_for_now else [])

    def refusal(self, selection: Selection) -> Refusal | None:
        """Gives the reason why there is nothing to write, if the undo is of one entry that has kept nothing."""
        if selection.files or len(self._entries) != 1 or selection.commits or self._is_barred_for_now:
            return None
        [entry] = self._entries
        if entry.undone:
            return messages.already_undone(public_id(entry.id))
        return messages.nothing_kept(public_id(entry.id), entry.not_kept)

    def _protect_destinations(self) -> None:
        """Keeps a secret a secret under the name that it gets back, from the moment at which it arrives there."""
        guard, files = self._caller.guard, self._view.files
        for path, holder in self._plan.moved_files().items():
            if guard.secret_rule(holder) and guard.secret_rule(path) in (None, COPY_RULE):
                self._caller.workspace.secret_copies.expect(path, files[holder].raw or b"")

    async def conclude(self, edit_id: int) -> None:
        """Notes in the undo's own entry what it has put back, and follows the files of the repositories that moved."""
        workspace, guard = self._caller.workspace, self._caller.guard
        if reversals := list(map(_as_on_the_disk, self._plan.reversals())):
            not_kept = messages.not_kept({self._caller.roots.name_of(each.path): each.reason for each in reversals}, {})
            workspace.store.history.note_unstored(edit_id, reversals, not_kept)
        for path in (each.path for each in reversals if each.reason == states.IGNORED):
            # It may have gone back to a name that no rule ignores.
            worktree = guard.worktree_of(os.path.dirname(path))
            if worktree and path_info.is_file(path) and not guard.is_ignored_by_git(path):
                workspace.once_ignored.add(worktree, [path])
        for source, destination in self._moves:
            await notice_changes_under(workspace, [source])
            await follow_move(workspace, source, destination)

    def _is_meant(self, change: UnstoredChange) -> bool:
        """Tells whether the undo takes this change in. One that HEAD has moved on from is no longer pending."""
        if change.path not in self._caller.roots or not is_under(change.path, self._folder):
            return False
        return not self._is_past(change.path, change.since)

    def _is_past(self, path: str, moment: float) -> bool:
        """Tells whether the undo is only of pending work, and the path's HEAD has moved since this moment."""
        worktree = self._caller.guard.worktree_of(os.path.dirname(path))
        return bool(self._only_pending and worktree and head_arrived_at(worktree) > moment)

    def _left_of(self, entry: int) -> list[UnstoredChange]:
        return [change for change in self._by_entry[entry] if change.path not in self._plan.settled]

    def _may_move_back(self, change: UnstoredChange, selection: Selection) -> bool:
        """Tells whether one entry has moved this folder, and the undo has no other work in it at either place."""
        ends, entry = [change.path, *self._destinations_of(change)], self._entry_of(change)
        inside = (
            known for known in selection.files if any(is_under(path, end) for path in known.paths for end in ends)
        )
        return len(ends) > 1 and all(selection.entries_by_file[known] == {entry} for known in inside)

    def _entry_of(self, change: UnstoredChange) -> int:
        return next(entry for entry, changes in self._by_entry.items() if change.path in (c.path for c in changes))

    def _destinations_of(self, change: UnstoredChange) -> list[str]:
        """Gives where the entry that changed this path has put the folder that was there."""
        return [other.path for other in self._by_entry[self._entry_of(change)] if other.after == change.before]

    async def _committed_texts(self) -> dict[tuple[Commit, str], bytes]:
        sizes: dict[Commit, dict[str, int]] = {}
        room, program = MAX_TOTAL_BYTES, self._caller.environment.program("git")
        for path, change in self._changes.items():
            for side in (change.before, change.after):
                if side and side.commit and side.identity and side.identity.size <= min(room, MAX_KEPT_BYTES):
                    sizes.setdefault(side.commit, {}).setdefault(path, side.identity.size)
                    room -= side.identity.size
        found = {}
        for commit, size_of in sizes.items() if program else ():
            with suppress(*GIT_ERRORS):
                git = Git(program or "", commit.worktree, git_folder=commit.git_folder)
                for path, blob in (await git.texts_in(commit.name, list(size_of))).items():
                    if (raw := as_checked_out(blob, size_of[path])) is not None:
                        found[commit, path] = raw
        return found

    def _read_disk(self, stored: Collection[str]) -> None:
        """Reads the changed paths, their duplicates, and any `stored` path to which one of them has been moved."""
        self._changes |= taken_apart(self._changes, stored)
        sides = [side for change in self._changes.values() for side in (change.before, change.after) if side]
        sought = {side.identity for side in sides if side.form is Form.FILE}
        duplicates = [side.duplicate for side in sides if side.duplicate and side.duplicate in self._caller.roots]
        holders = [path for path in stored if identity_at(path) in sought]
        room = MAX_TOTAL_BYTES
        for path in dict.fromkeys([*self._changes, *duplicates, *holders]):
            try:
                room -= self._read_into_view(path, min(room, MAX_KEPT_BYTES))
            except (PermissionError, FileNotFoundError):
                continue  # The path is then left as it is, and named.
            except OSError as error:
                raise refusal_for(error, self._caller.roots.name_of(path)) from error

    def _read_into_view(self, path: str, most_bytes: int) -> int:
        """Adds a path to the view, unless it is too large or of an odd kind. Gives how many bytes that took."""
        disk, view, name = self._caller.workspace.disk, self._view, self._caller.roots.name_of(path)
        file = File(path, name, new_document(Text(b"")), None)
        above = [folder for folder in reversed(folders_above(path)) if not is_real_folder(folder)]
        if above and path_info.is_taken(above[0]):
            view.obstacles[path] = above[0]
        elif status := disk.status(path):
            file.obstacle, file.mode = messages.not_text(name), stat.S_IMODE(status.st_mode)  # No reply has its rows.
            if stat.S_ISLNK(status.st_mode):
                file.form, file.raw, file.mode = Form.LINK, disk.read_link(path), None
            elif stat.S_ISDIR(status.st_mode):
                file.form, file.raw, file.names = Form.FOLDER, b"", disk.names_in(path)
            elif stat.S_ISREG(status.st_mode) and status.st_size <= most_bytes:
                file.raw, view.attributes[path] = disk.read(path), disk.attributes(path, status)
            else:
                return 0
            view.identities[path] = identity_of(status)
        view.files[path] = file
        return len(file.raw or b"")


def _as_on_the_disk(change: UnstoredChange) -> UnstoredChange:
    """Gives a change of the undo with the identities that its files have now that it has been written."""
    before, after = change.before, change.after
    if before and before.duplicate:
        before = structs.replace(before, identity=identity_at(before.duplicate))
    if after and after.form is Form.FILE:
        after = structs.replace(after, identity=identity_at(change.path))
    return structs.replace(change, before=before, after=after, since=time.time())
