"""Puts an edit on the disk, whole or not at all."""

import asyncio
import os
import stat
import time
from contextlib import suppress

from hashline_server.core import messages
from hashline_server.core.planning.file import File, Form
from hashline_server.core.planning.plan import FileChange
from hashline_server.system.files import durable_write, path_info
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.durable_write import FileMoved, OpenForWriting
from hashline_server.system.files.file_write import MARKS, FileWrite, stamp_of
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.spelling import as_stored, as_they_would_be_stored
from hashline_server.workspace.files.disk_copies import refusal_for, signature_of
from hashline_server.workspace.recovery.intents import Intent
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import paced, work

LOCK_WAIT_SECONDS = 5
# A program that only saves or appends is done by then. One that still holds the file open means to keep it so.
WRITER_WAIT_SECONDS = 0.03
POLL_SECONDS = 0.001
FREEING_DELAY_SECONDS = 0.01


class RenameRuledOut(Exception):
    """Raised when a file could not be replaced by a rename. Nothing has changed, and a write in place may work."""


async def writes_for(
    caller: Caller, changes: list[FileChange], edit_id: int, in_place: bool = False
) -> list[FileWrite]:
    """Returns what the disk must do for each change. The list is empty if the edit goes to a buffer.

    Raises Refusal for a write that is not allowed, and FileMoved if a file has gone since the look.
    """
    workspace = caller.workspace
    async for change in paced(changes):
        if not change.is_unstored:
            caller.guard.require_no_key(change.final.path, change.final.name, change.raw or b"")
        if change.file.in_buffer:
            if len(changes) > 1 or not _changes_only_text(change):
                raise messages.buffer_conflict(change.file.name, messages.BUFFER_NOT_ALONE)
            return []
    writes = []
    names_by_inode: dict[tuple[int, int], str] = {}
    changing_folders = {change.file.path for change in changes if _makes_or_removes_a_folder(change)}
    async for index, change in paced(enumerate(changes)):
        file = change.file
        folder = os.path.dirname(_first_to_change(file.path, changing_folders))
        temp = os.path.join(folder, f".hashline-{edit_id:x}-{os.getpid()}-{index}.tmp")
        try:
            status = _status_of(workspace.disk, change)
            writes.append(_write_for(workspace.disk, change, status, temp, caller.environment.umask, in_place))
            if change.destination or not status:
                first = _first_to_change(change.final.path, changing_folders)
                writes[-1].new_folders = durable_write.missing_folders(workspace.disk, first)
                if not path_info.has_no_symlinks(os.path.dirname(first)):
                    raise messages.undo_file_gone(change.final.name)  # A link stands where its folder was.
        except FileNotFoundError:
            raise FileMoved from None
        except OSError as error:
            raise refusal_for(error, file.name) from error
        if status:
            inode = status.st_dev, status.st_ino
            changes_every_link = writes[-1].in_place and writes[-1].rewrites
            if changes_every_link and names_by_inode.setdefault(inode, file.name) != file.name:
                raise messages.same_file_twice([names_by_inode[inode], file.name])
            if _is_unsaved_under_another_name(workspace, file.path, status):
                raise messages.buffer_conflict(file.name, messages.UNSAVED_UNDER_ANOTHER_NAME)
    _require_free_names(caller, writes)
    return writes


def _changes_only_text(change: FileChange) -> bool:
    """Tells whether a buffer could take the change: the file is not renamed, removed or given a mode."""
    return change.text is not None and not change.destination and change.mode is None


def _makes_or_removes_a_folder(change: FileChange) -> bool:
    is_folder = change.file.exists and change.file.form is Form.FOLDER
    return is_folder != (change.raw is not None and change.form is Form.FOLDER)


def _require_free_names(caller: Caller, writes: list[FileWrite]) -> None:
    """Raises Refusal if a new name is taken under another spelling, by a file or by another of these writes."""
    new = [write.final_path for write in writes if _takes_new_name(write)]
    if not new:
        return
    stored = {path: as_stored(path) for path in new}
    spelled, takers = as_they_would_be_stored(stored.values()), dict[str, str]()
    for path in new:
        if stored[path] != path and path_info.is_taken(path):
            raise messages.exists(caller.roots.name_of(stored[path]))
        if (taker := takers.setdefault(spelled[stored[path]], path)) != path:
            raise messages.same_file_twice([caller.roots.name_of(each) for each in (taker, path)])


def _takes_new_name(write: FileWrite) -> bool:
    is_moved = write.destination is not None and not write.respells
    return write.old is None or is_moved


def _status_of(disk: Disk, change: FileChange) -> os.stat_result | None:
    """Returns the status of the file to change, or None if it is to be made.

    Raises Refusal if the file is read-only, and FileMoved if it has gone.
    """
    file = change.file
    if not file.exists:
        return None
    if (status := disk.status(file.path)) is None:
        raise FileMoved
    # The mode is checked too, since root may write anything.
    is_rewritten = change.raw != file.raw and not change.replaces
    needs_write_access = file.form is Form.FILE and is_rewritten
    if needs_write_access and not (status.st_mode & 0o222 and disk.may_write(file.path)):
        again = disk.status(file.path)  # A file that was away for that instant is not read-only.
        if again is None or signature_of(again) != signature_of(status):
            raise FileMoved
        raise messages.no_access(file.name, "is read-only")
    return status


def _first_to_change(path: str, changing_folders: set[str]) -> str:
    """Gives the outermost folder above the path that the same change makes or removes, or else the path itself."""
    above = folders_above(path) if changing_folders else []
    return next((folder for folder in reversed(above) if folder in changing_folders), path)


def _write_for(
    disk: Disk, change: FileChange, status: os.stat_result | None, temp: str, umask: int, in_place: bool
) -> FileWrite:
    """Describes one file's write: its old and new bytes, its attributes, and whether it is written in place."""
    file, destination = change.file, change.destination.path if change.destination else None
    write = FileWrite(file.path, destination, temp, None, None, change.attributes, umask=umask, new_mode=change.mode)
    write.is_unstored = change.is_unstored
    if change.raw is not None:
        write.new_form, write.new = change.form, _marked(change.form, change.raw)
    if status is None or file.raw is None:
        return write
    write.old_form, write.old = file.form, _marked(file.form, file.raw)
    write.respells = destination is not None and as_stored(destination) == file.path
    changes_mode = file.form is Form.FILE and change.mode is not None
    if file.form is Form.FOLDER or changes_mode:
        write.old_mode = stat.S_IMODE(status.st_mode)
    if file.form is Form.FILE:
        write.attributes, write.stamp = disk.attributes(file.path, status), stamp_of(status)
    stays_a_file = file.form is Form.FILE and change.form is Form.FILE
    if stays_a_file and write.rewrites:
        leaves_other_names = change.replaces and status.st_nlink > 1
        is_preferred = change.raw == file.raw or durable_write.needs_write_in_place(disk, file.path, status)
        write.in_place = in_place or (is_preferred and not leaves_other_names)
    return write


def _marked(form: Form, raw: bytes) -> bytes:
    """Returns content as a `FileWrite` holds it, where a link's or a folder's starts with a mark of its kind."""
    return raw if form is Form.FILE else MARKS[form] + raw


def _is_unsaved_under_another_name(workspace: Workspace, path: str, status: os.stat_result) -> bool:
    """Tells whether an editor may have typing in the same file under another path, as through a hard link."""
    for other in workspace.buffers.paths_that_may_be_unsaved():
        with suppress(OSError):
            its_status = workspace.disk.status(other) if other != path else None
            if its_status and os.path.samestat(its_status, status):
                return True
    return False


async def write_to_disk(caller: Caller, intent: Intent, files: list[File], size: int) -> None:
    """Writes the new contents to temp files, checks that nothing has changed since the look, and lands them.

    It waits a little for another program's lock or write. A failed edit is taken back. It then raises FileMoved if the
    edit should be planned again, RenameRuledOut if it should be written in place, and otherwise Refusal.
    """
    workspace, writes = caller.workspace, intent.writes
    disk, began, loop = workspace.disk, False, asyncio.get_running_loop()

    def land() -> None:
        nonlocal began
        with durable_write.verified(disk, writes) as folders:
            began = True
            durable_write.land(disk, writes, folders)
            if len(writes) == 1 and writes[0].old:
                _free_later(loop, writes[0].temp)
            durable_write.release(disk, writes, workspace.recovery.keeper_for(intent))

    try:
        await work(size, durable_write.stage, disk, writes)
        started = time.monotonic()
        while True:
            if any(workspace.buffers.last_typed(file.path) > file.typed_until for file in files):
                raise FileMoved
            try:
                return await work(size, land)
            except BlockingIOError as error:
                patience = WRITER_WAIT_SECONDS if isinstance(error, OpenForWriting) else LOCK_WAIT_SECONDS
                if began or time.monotonic() > started + patience:
                    raise
                await asyncio.sleep(POLL_SECONDS)
    except (OSError, FileMoved) as error:
        names = [caller.roots.name_of(write.path) for write in writes]
        if not workspace.recovery.abandon(intent, began):
            raise messages.outcome_unknown(names, f"it failed ({error}), and so did taking it back") from error
        if isinstance(error, FileMoved):
            raise
        can_go_in_place = any(w.rewrites and w.old is not None and not w.in_place for w in writes)
        if can_go_in_place and durable_write.rename_is_ruled_out(error):
            raise RenameRuledOut from error
        if isinstance(error, OpenForWriting):
            raise messages.io_failed(messages.listed(names), "another program is still writing it") from error
        if isinstance(error, BlockingIOError):
            raise messages.io_failed(messages.listed(names), "another program holds a lock on its folder") from error
        raise refusal_for(error, messages.listed(names)) from error


def _free_later(loop: asyncio.AbstractEventLoop, old_file: str) -> None:
    """Keeps the replaced file open for a moment, so that its blocks are freed only after the reply has left.

    Freeing them takes up to a tenth of an edit's time.
    """
    with suppress(OSError):
        descriptor = path_info.hold_open(old_file)
        loop.call_soon_threadsafe(loop.call_later, FREEING_DELAY_SECONDS, os.close, descriptor)
