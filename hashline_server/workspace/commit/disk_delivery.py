"""Puts an edit on the disk, whole or not at all."""

import asyncio
import time
from contextlib import suppress

from hashline_server.core import messages
from hashline_server.core.planning.file import File, FileChange
from hashline_server.system.files import durable_write
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.durable_write import FileMoved, Write
from hashline_server.workspace.commit import recovery
from hashline_server.workspace.commit.intents import Intent
from hashline_server.workspace.files.disk_copies import refusal_for, signature_of
from hashline_server.workspace.live_files import last_typed
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import work

LOCK_WAIT_SECONDS = 5
LOCK_POLL_SECONDS = 0.001


class RenameRuledOut(Exception):
    """All is as before, and a write in place may do what the rename could not."""


def writes_for(workspace: Workspace, changes: list[FileChange], in_place: bool = False) -> list[Write]:
    """What the disk must do, which is nothing for a buffer. Raises Refusal for what it may not."""
    for change in changes:
        if change.file.in_buffer:
            if len(changes) > 1 or change.destination or change.text is None:
                raise messages.buffer_conflict(change.file.name, messages.BUFFER_NOT_ALONE)
            return []
    writes = []
    names_by_inode: dict[object, str] = {}
    for change in changes:
        file = change.file
        try:
            write, inode = _write_for(workspace.disk, change)
        except FileNotFoundError:
            raise FileMoved from None
        except OSError as error:
            raise refusal_for(error, file.name) from error
        if write.in_place and names_by_inode.setdefault(inode, file.name) != file.name:
            raise messages.same_file_twice([names_by_inode[inode], file.name])
        if inode and _is_unsaved_under_another_name(workspace, file.path, inode):
            raise messages.buffer_conflict(file.name, messages.UNSAVED_UNDER_ANOTHER_NAME)
        write.in_place |= in_place and write.rewrites and file.exists
        writes.append(write)
    return writes


def _write_for(disk: Disk, change: FileChange) -> tuple[Write, object]:
    file, destination = change.file, change.destination.path if change.destination else None
    write = Write(file.path, destination, "", file.raw, change.raw, change.attributes)
    if destination or not file.exists:
        write.new_folders = durable_write.missing_folders(disk, write.final_path)
    if not file.exists:
        return write, None
    if (status := disk.status(file.path)) is None:
        raise FileMoved
    # The mode is checked too, since root may write anything.
    if write.new != write.old and not (status.st_mode & 0o222 and disk.may_write(file.path)):
        again = disk.status(file.path)  # A file that was away for that instant is not read-only.
        if again is None or signature_of(again) != signature_of(status):
            raise FileMoved
        raise messages.no_access(file.name, "is read-only")
    write.attributes, write.stamp = disk.attributes(file.path, status), durable_write.stamp_of(status)
    write.in_place = write.rewrites and durable_write.needs_write_in_place(disk, file.path, status)
    return write, (status.st_dev, status.st_ino)


def _is_unsaved_under_another_name(workspace: Workspace, path: str, inode: object) -> bool:
    """As through a hard link, or in another case where the file system ignores that."""
    for other, buffers in workspace.buffers.items():
        if other != path and any(buffer.may_be_unsaved for buffer in buffers):
            with suppress(OSError):
                if (status := workspace.disk.status(other)) and (status.st_dev, status.st_ino) == inode:
                    return True
    return False


async def deliver(caller: Caller, intent: Intent, files: list[File], size: int) -> None:
    workspace, writes = caller.workspace, intent.writes
    disk, began = workspace.disk, False

    def land() -> None:
        nonlocal began
        with durable_write.verified(disk, writes):
            began = True
            durable_write.land(disk, writes)

    try:
        await work(size, durable_write.stage, disk, writes)
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            if any(last_typed(workspace, file.path) > file.typed_until for file in files):
                raise FileMoved
            try:
                return await work(size, land)
            except BlockingIOError:
                if began or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(LOCK_POLL_SECONDS)
    except (OSError, FileMoved) as error:
        names = [caller.roots.name_of(write.path) for write in writes]
        if not recovery.abandon(workspace, intent, began):
            raise messages.outcome_unknown(names, f"it failed ({error}), and so did taking it back") from error
        if isinstance(error, FileMoved):
            raise
        can_go_in_place = any(w.rewrites and w.old is not None and not w.in_place for w in writes)
        if can_go_in_place and durable_write.rename_is_ruled_out(error):
            raise RenameRuledOut from error
        if isinstance(error, BlockingIOError):
            raise messages.io_failed(messages.listed(names), "another program holds a lock on its folder") from error
        raise refusal_for(error, messages.listed(names)) from error
