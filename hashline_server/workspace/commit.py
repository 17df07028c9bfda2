"""Records a plan, then delivers it to the disk or to a buffer, or takes it all back."""

import asyncio
import os
import time

from msgspec import msgpack, structs

from hashline_server.core import messages
from hashline_server.core.deltas import Outcome
from hashline_server.core.file import FileChange, Plan
from hashline_server.core.lineage import Author
from hashline_server.core.undo import Reversal, reversal_of
from hashline_server.system import durable_write
from hashline_server.system.disk import Disk
from hashline_server.system.durable_write import FileMoved, Write
from hashline_server.system.store import Edit
from hashline_server.workspace import buffer_delivery, recovery
from hashline_server.workspace.buffers import Announcement
from hashline_server.workspace.disk_copies import DiskCopy, refusal_for, signature_of
from hashline_server.workspace.intents import DocumentChange, Intent, public_id, time_of
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import work

MAX_KEPT_PATCH = 256 * 1024
LOCK_WAIT_SECONDS = 5
LOCK_POLL_SECONDS = 0.001


class _RenameRuledOut(Exception):
    pass


async def commit(
    caller: Caller, plan: Plan, outcomes: list[Outcome], size: int, undoes: int | None, dry_run: bool
) -> int | None:
    """The edit's id, or None for a dry run. Raises Refusal, or FileMoved if the plan is out of date."""
    workspace, changes = caller.workspace, plan.changes
    try:
        writes = _writes(workspace, changes)
        if dry_run:
            return None
        try:
            intent = await _deliver(caller, plan, outcomes, writes, size, undoes)
        except _RenameRuledOut:
            for write in writes:
                write.in_place = write.rewrites and write.old is not None
            intent = await _deliver(caller, plan, outcomes, writes, size, undoes)
    except BaseException:
        for change in changes:
            change.file.document.abandon_claims()
        raise

    await work(size, _update_documents, caller.session.name, changes, intent)
    for change in changes:
        workspace.tell_of_losses(change.file.path)
        stays = change.raw is not None and not change.destination
        workspace.note_presence(change.file.path, stays, caller.session.name)
        _remember_content(workspace, change)
        durable_write.remove_empty_folders(workspace.disk, change.spare_folders)
    recovery.conclude(workspace, intent)
    workspace.sessions.clear_noops(caller.session, [change.file.path for change in changes])
    _announce(workspace, intent, outcomes)
    return intent.edit_id


def _writes(workspace: Workspace, changes: list[FileChange]) -> list[Write]:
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
    write.attributes = disk.attributes(file.path, status)
    write.in_place = write.rewrites and durable_write.needs_write_in_place(disk, file.path, status)
    return write, (status.st_dev, status.st_ino)


async def _deliver(
    caller: Caller, plan: Plan, outcomes: list[Outcome], writes: list[Write], size: int, undoes: int | None
) -> Intent:
    workspace, session = caller.workspace, caller.session.name
    edit_id = workspace.store.new_edit_id()
    author = Author(session, public_id(edit_id), time.time())
    for index, write in enumerate(writes):
        write.temp = os.path.join(
            os.path.dirname(write.path), f".hashline-{edit_id:x}-{os.getpid()}-{index}.tmp"
        )
    intent = Intent(edit_id, session, undoes, writes, [], plan.registers)
    for outcome in outcomes:
        change, document = outcome.change, outcome.change.file.document
        path, destination = change.file.path, change.destination.path if change.destination else None
        if change.text is not None and not workspace.documents.peek(path):
            workspace.documents.add(path, document)
        workspace.documents.save(path, session)
        intent.documents.append(
            DocumentChange(
                path, destination, document.state.seed, document.lineage.clock, outcome.events(author)
            )
        )
    edit, reversals, encoded = await work(size, _record_of, intent, outcomes)
    workspace.store.record(edit, reversals, encoded)

    if writes:
        await _write_to_disk(caller, intent, size)
    else:
        try:
            await buffer_delivery.deliver(workspace, outcomes[0])
        except BaseException:
            workspace.store.conclude(edit_id, landed=False)
            raise
    return intent


def _record_of(intent: Intent, outcomes: list[Outcome]) -> tuple[Edit, list[Reversal], bytes]:
    reversals = list(map(reversal_of, outcomes))
    for reversal, outcome in zip(reversals, outcomes, strict=True):
        reversal.patch = outcome.patch if len(outcome.patch) <= MAX_KEPT_PATCH else ""
    for reversal, write in zip(reversals, intent.writes, strict=False):
        reversal.new_folders = write.new_folders
        reversal.attributes = write.attributes if write.new is None else None
    paths = intent.paths or [outcomes[0].change.file.path]
    added, removed = sum(outcome.added for outcome in outcomes), sum(outcome.removed for outcome in outcomes)
    recorded = structs.replace(intent, writes=durable_write.for_the_record(intent.writes))
    return (
        Edit(intent.edit_id, intent.session, paths, added, removed, intent.undoes),
        reversals,
        msgpack.encode(recorded),
    )


async def _write_to_disk(caller: Caller, intent: Intent, size: int) -> None:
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
            try:
                return await work(size, land)
            except BlockingIOError:
                if began or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(LOCK_POLL_SECONDS)
    except (OSError, FileMoved) as error:
        names = [caller.roots.name_of(write.path) for write in writes]
        if not recovery.abandon(workspace, intent, began):
            raise messages.outcome_unknown(
                names, f"it failed ({error}), and so did taking it back"
            ) from error
        if isinstance(error, FileMoved):
            raise
        can_go_in_place = any(w.rewrites and w.old is not None and not w.in_place for w in writes)
        if can_go_in_place and durable_write.rename_is_ruled_out(error):
            raise _RenameRuledOut from error
        if isinstance(error, BlockingIOError):
            raise messages.io_failed(
                messages.listed(names), "another program holds a lock on its folder"
            ) from error
        raise refusal_for(error, messages.listed(names)) from error


def _update_documents(session: str, changes: list[FileChange], intent: Intent) -> None:
    for change, planned in zip(changes, intent.documents, strict=True):
        document = change.file.document
        for event in planned.events:
            document.record(event)
        if change.text is not None:
            document.text, document.last_whole = change.text, None
            everything = range(change.text.line_count)
            if change.is_write and document.served(session).unfamiliar(document.anchors, everything):
                document.show(session, 0, everything.stop)  # It sent every line, changed or not.


def _remember_content(workspace: Workspace, change: FileChange) -> None:
    """Spares the next look the work of decoding what was just written."""
    file = change.file
    if not (entry := workspace.documents.peek(file.path)):
        return
    if change.text and change.raw is not None and not file.in_buffer and not change.gains_bom:
        entry.copy = DiskCopy(
            change.raw, change.text, change.encoding or file.encoding, file.document.state.encoding
        )
        for buffer in workspace.buffers.get(file.path, []):
            buffer.note_disk(entry.copy.likeness)


def _announce(workspace: Workspace, intent: Intent, outcomes: list[Outcome]) -> None:
    for editor in workspace.editors:
        for outcome in outcomes:
            lines = [range(delta.new_start, delta.new_stop) for delta, _, _ in outcome.shown]
            target = "disk" if intent.writes else "buffer"
            edit_id, path = intent.edit_id, outcome.change.final.path
            editor.announce(
                Announcement(path, public_id(edit_id), intent.session, time_of(edit_id), target, lines)
            )
