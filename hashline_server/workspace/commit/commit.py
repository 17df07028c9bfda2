"""Records a plan, then delivers it to the disk or to a buffer, or takes it all back."""

import os
import time

from msgspec import msgpack, structs

from hashline_server.core.history.outcome import Outcome
from hashline_server.core.history.undo import Reversal, reversal_of
from hashline_server.core.identity.lineage import Author
from hashline_server.core.planning.file import FileChange, Plan
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import durable_write
from hashline_server.system.files.durable_write import FileMoved, Write
from hashline_server.system.store.store import Edit
from hashline_server.workspace.commit import buffer_delivery, disk_delivery, recovery
from hashline_server.workspace.commit.intents import DocumentChange, Intent, public_id, time_of
from hashline_server.workspace.editors.notices import Announcement
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import work

MAX_KEPT_PATCH = 256 * 1024


async def commit(
    caller: Caller, plan: Plan, outcomes: list[Outcome], size: int, undoes: int | None, dry_run: bool
) -> int | None:
    """The edit's id, or None for a dry run. Raises Refusal, or FileMoved if the plan is out of date."""
    workspace, changes = caller.workspace, plan.changes
    try:
        writes = disk_delivery.writes_for(workspace, changes)
        if dry_run:
            return None
        try:
            intent = await _deliver(caller, plan, outcomes, writes, size, undoes)
        except disk_delivery.RenameRuledOut:
            writes = disk_delivery.writes_for(workspace, changes, in_place=True)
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


async def _deliver(
    caller: Caller, plan: Plan, outcomes: list[Outcome], writes: list[Write], size: int, undoes: int | None
) -> Intent:
    workspace, session = caller.workspace, caller.session.name
    edit_id = workspace.store.new_edit_id()
    author = Author(session, public_id(edit_id), time.time())
    for index, write in enumerate(writes):
        write.temp = os.path.join(os.path.dirname(write.path), f".hashline-{edit_id:x}-{os.getpid()}-{index}.tmp")
    intent = Intent(edit_id, session, undoes, writes, [], plan.registers)
    for outcome in outcomes:
        change, document = outcome.change, outcome.change.file.document
        path, destination = change.file.path, change.destination.path if change.destination else None
        if change.text is not None and not workspace.documents.peek(path):
            workspace.documents.add(path, document)
        workspace.documents.save(path, session)
        intent.documents.append(
            DocumentChange(path, destination, document.state.seed, document.lineage.clock, outcome.events(author))
        )
    edit, reversals, encoded = await work(size, _record_of, intent, outcomes)
    workspace.store.record(edit, reversals, encoded)

    if writes:
        await disk_delivery.deliver(caller, intent, [change.file for change in plan.changes], size)
    else:
        try:
            await buffer_delivery.deliver(workspace, outcomes[0])
        except (Refusal, FileMoved) as failure:
            if isinstance(failure, Refusal) and failure.code == "E_OUTCOME_UNKNOWN":
                recovery.keep_unconfirmed(workspace, intent)
            else:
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
        entry.copy = DiskCopy(change.raw, change.text, change.encoding or file.encoding, file.document.state.encoding)
        for buffer in workspace.buffers.get(file.path, []):
            buffer.note_disk(entry.copy.likeness)


def _announce(workspace: Workspace, intent: Intent, outcomes: list[Outcome]) -> None:
    for editor in workspace.editors:
        for outcome in outcomes:
            lines = [range(delta.new_start, delta.new_stop) for delta, _, _ in outcome.shown]
            target = "disk" if intent.writes else "buffer"
            edit_id, path = intent.edit_id, outcome.change.final.path
            editor.announce(Announcement(path, public_id(edit_id), intent.session, time_of(edit_id), target, lines))
