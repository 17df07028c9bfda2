"""Records a plan, then delivers it to the disk or to a buffer, or takes it all back."""

import os
import time
from typing import NamedTuple

from msgspec import msgpack, structs

from hashline_server.core.authorship.layout import judged_splices
from hashline_server.core.authorship.snapshots import Snapshot, before_recoding, change_between
from hashline_server.core.history.anchored_change import AnchoredChange
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.history.recording import MAX_KEPT_PATCH, change_of
from hashline_server.core.history.traces import EditTrace, traces_of
from hashline_server.core.identity import events
from hashline_server.core.identity.lineage import Author
from hashline_server.core.planning.file import Form
from hashline_server.core.planning.plan import Action, FileChange, Plan
from hashline_server.core.text.structure import Grammars
from hashline_server.core.weave.change import Change
from hashline_server.core.weave.moves import mark_moves_between_files
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import durable_write
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.system.files.file_write import FileWrite, for_the_record
from hashline_server.system.store.entries import UNDO_IN_PART, Fate, HistoryEntry, Kind
from hashline_server.workspace.commit import disk_writes
from hashline_server.workspace.commit.unsaved_typing import record_typing
from hashline_server.workspace.editors import buffer_edits
from hashline_server.workspace.editors.notices import Announcement
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.recovery.intents import DocumentEvents, Intent
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import for_work, paced, work

WORK_PER_NEW_LINE = 200


class Planned(NamedTuple):
    """A plan with its anchors handed out. `size` is the weight of the work, for `work`."""

    plan: Plan
    anchored_changes: list[AnchoredChange]
    size: int
    exchanges: list[Change]  # For the history, in place of the changes that are not recorded.


class _Record(NamedTuple):
    """All that the store gets of an edit before any file changes. Only an edit of a buffer has `traces`."""

    edit: HistoryEntry
    changes: list[Change]
    traces: list[EditTrace] | None
    intent: bytes


async def commit(caller: Caller, planned: Planned, dry_run: bool) -> int | None:
    """Writes a plan to the disk or a buffer, updates the documents and tells the editors. Returns the edit's id.

    A dry run only checks that the plan could be written, and returns None. Raises Refusal, or FileMoved if the plan is
    out of date.
    """
    workspace, changes = caller.workspace, planned.plan.changes
    try:
        if dry_run:
            await disk_writes.writes_for(caller, changes, edit_id=0)
            return None
        goes_to_buffer = len(changes) == 1 and changes[0].file.in_buffer
        if goes_to_buffer and changes[0].text:
            await record_typing(caller.workspace, caller.guard, changes[0].file)
        uncovered = [] if planned.plan.is_undo else _renamed_from_ignored(caller, changes)
        try:
            edit, intent = await _record_and_write(caller, planned, in_place=False)
        except disk_writes.RenameRuledOut:
            edit, intent = await _record_and_write(caller, planned, in_place=True)
    except BaseException:
        for change in changes:
            change.file.document.abandon_allocations()
        raise

    for worktree, path in uncovered:
        workspace.once_ignored.add(worktree, [path])
    new_lines = sum(anchored.added for anchored in planned.anchored_changes)
    stored = planned.plan.stored_changes
    await work(planned.size + new_lines * WORK_PER_NEW_LINE, _update_documents, caller.session.name, stored, intent)
    async for change in paced(stored):
        stays = change.action in (Action.CREATE, Action.EDIT) and change.form is Form.FILE
        workspace.note_presence(change.file.path, stays, caller.session.name)
        _remember_content(workspace, change)
        durable_write.remove_empty_folders(workspace.disk, change.spare_folders)
        workspace.documents.save(change.file.path, caller.session.name)
        workspace.store.flush_if_long()
    workspace.recovery.conclude(intent)
    async for write in paced(intent.writes):
        if not write.is_atomic(intent.writes) and caller.guard.is_ignored(write.path):
            workspace.store.clear_log()  # The intent held its whole text, for a rollback.
            break
    workspace.sessions.clear_noops(caller.session, [change.file.path for change in changes])
    _announce(workspace, edit, planned.anchored_changes)
    return edit.id


def _renamed_from_ignored(caller: Caller, changes: list[FileChange]) -> list[tuple[str, str]]:
    """Returns the worktree and new path of each ignored file that is to get a name which no ordinary file has had."""
    guard, has_history = caller.guard, caller.workspace.store.changes.has_text_of
    moved = (change.destination.path for change in changes if change.destination and guard.is_ignored(change.file.path))
    exposed = (path for path in moved if not (guard.is_ignored(path) or has_history(path)))
    return [(worktree, path) for path in exposed if (worktree := guard.worktree_of(os.path.dirname(path)))]


async def _record_and_write(caller: Caller, planned: Planned, in_place: bool) -> tuple[HistoryEntry, Intent]:
    """Stores the edit's entry and intent, and then writes it. With `in_place`, no file is replaced by a rename."""
    workspace, session, changes = caller.workspace, caller.session.name, planned.plan.changes
    edit_id, when, undoes = workspace.store.history.new_id(), time.time(), planned.plan.undoes
    writes = await disk_writes.writes_for(caller, changes, edit_id, in_place)
    author = Author(session)
    stored = [anchored for anchored in planned.anchored_changes if not anchored.change.is_unstored]
    documents = [_document_events(workspace, anchored, author) async for anchored in paced(stored)]
    first_undone, registers = next(iter(undoes), None), planned.plan.registers
    intent = Intent(edit_id, session, first_undone, writes, documents, registers, also_undoes=undoes[1:])
    names = ({change.file.path, change.final.path} async for change in paced(changes))
    ignored = {path async for of_file in names if any(map(caller.guard.is_ignored, of_file)) for path in of_file}
    traces = None
    if not writes:
        traces = await work(
            planned.size, traces_of, planned.anchored_changes[0], _text_on_disk(workspace, changes[0]), bool(ignored)
        )
    record = await work(planned.size, _record_of, intent, when, planned.anchored_changes, ignored, traces)
    record = record._replace(edit=_with_origin(workspace, record.edit, planned.plan))
    if planned.plan.credit:
        await work(planned.size, _mark_layout, record.changes, planned.anchored_changes, for_work(workspace.grammars))
    if planned.exchanges:
        record = record._replace(changes=_with_exchanges(workspace, record.changes, planned))
    workspace.chronicle.note_edit(record.edit.paths, undoes)
    workspace.store.history.record(*record)
    if writes:
        await disk_writes.write_to_disk(caller, intent, [change.file for change in changes], planned.size)
    else:
        await _write_to_buffers(workspace, planned.anchored_changes[0], record, intent)
    return record.edit, intent


def _with_origin(workspace: Workspace, entry: HistoryEntry, plan: Plan) -> HistoryEntry:
    """Returns the entry with its author's turn, and marked if it is a partial undo or passes on a program's work."""
    turn_of = workspace.store.sessions.turn_of
    if credit := plan.credit:
        return entry._replace(kind=Kind.SHELL, turn=turn_of(credit.session), **credit._asdict())
    program = UNDO_IN_PART if plan.is_undo and not plan.undoes else ""
    return entry._replace(turn=turn_of(entry.session), program=program)


def _document_events(workspace: Workspace, anchored: AnchoredChange, author: Author) -> DocumentEvents:
    """Returns the events that a file's document is to get once the edit has landed.

    It first saves the document, since recovery would apply those events to what the store has.
    """
    change, document = anchored.change, anchored.change.file.document
    path, destination = change.file.path, change.destination.path if change.destination else None
    if change.text is not None and not workspace.documents.peek(path):
        workspace.documents.add(path, document)
    workspace.documents.save(path, author.session)
    workspace.store.flush_if_long()
    return DocumentEvents(path, destination, document.state.seed, document.lineage.version, anchored.events(author))


def _text_on_disk(workspace: Workspace, change: FileChange) -> bytes:
    """Returns the file's text as the disk had it at the last look, whatever a buffer holds."""
    cached = workspace.documents.peek(change.file.path)
    return cached.copy.text.data if cached and cached.copy and cached.copy.text else b""


def _record_of(
    intent: Intent,
    when: float,
    anchored_changes: list[AnchoredChange],
    ignored: set[str],
    traces: list[EditTrace] | None,
) -> _Record:
    """Builds an edit's entry, its change of each file, and its encoded intent. `ignored` are paths that git ignores."""
    writes: list[FileWrite | None] = [*intent.writes] or [None]
    changes = [
        _change_of(anchored, intent.edit_id, write, ignored)
        for anchored, write in zip(anchored_changes, writes, strict=True)
        if not anchored.change.is_unstored
    ]
    mark_moves_between_files(
        changes, [each.change.raw or b"" for each in anchored_changes if not each.change.file.exists]
    )
    paths = intent.paths or [anchored_changes[0].change.file.path]
    added = sum(anchored.added for anchored in anchored_changes)
    removed = sum(anchored.removed for anchored in anchored_changes)
    fate = Fate.LANDED if intent.writes else Fate.UNSAVED
    entry = HistoryEntry(intent.edit_id, when, intent.session, paths, added, removed, intent.undone, fate=fate)
    return _Record(
        entry, changes, traces, msgpack.encode(structs.replace(intent, writes=for_the_record(intent.writes)))
    )


def _change_of(anchored: AnchoredChange, edit_id: int, write: FileWrite | None, ignored: set[str]) -> Change:
    """Builds the history's record of one file's change, with its patch unless that is long or the file is ignored."""
    change = change_of(anchored, edit_id, write.new_folders if write else [], write.attributes if write else None)
    # A patch has lines around the change, which an undo does not need.
    if len(anchored.patch) <= MAX_KEPT_PATCH and change.path not in ignored:
        change.patch = anchored.patch
    return change


def _with_exchanges(workspace: Workspace, by_name: list[Change], planned: Planned) -> list[Change]:
    """Returns the changes to record for an undo that exchanges files' names, each exchange with its order.

    First files go, then all are renamed at once, and then deleted ones come back.
    """
    going, renamed, coming = (workspace.store.history.new_id() for _ in range(3))
    pairs = list(zip(by_name, planned.plan.stored_changes, strict=True))
    for change in planned.exchanges:
        change.order = going if not change.after.exists else renamed if change.before.exists else coming
    planned.exchanges[0].patch = "".join(
        [change.patch for change, planned_change in pairs if not planned_change.is_recorded]
    )
    return [change for change, planned_change in pairs if planned_change.is_recorded] + planned.exchanges


def _mark_layout(changes: list[Change], anchored_changes: list[AnchoredChange], grammars: Grammars) -> None:
    """Marks which splices change only the layout. This is for an edit that passes on a program's work.

    An example is a git hook that formats the files. A new encoding is added to `changes`, as a change of its own.
    """
    for change, anchored in list(zip(changes, anchored_changes, strict=True)):
        if change.splices and (text := anchored.change.text):
            before, after = (Snapshot(side.data, side) for side in (anchored.old_text, text))
            change.splices = judged_splices(change.path, before, after, grammars)
        elif change.content is not None:
            before = Snapshot.of_version(change.before, change.content)
            after = Snapshot.of_version(change.after, anchored.change.raw)
            if middle := before_recoding(before, after):
                # First, since `work` starts this again in a thread if it needs a parser.
                change.splices = judged_splices(change.path, before, middle, grammars)
                change.after, change.content = middle.version, None
                changes.append(change_between(change.path, middle, after, None, change.order))


async def _write_to_buffers(workspace: Workspace, anchored: AnchoredChange, record: _Record, intent: Intent) -> None:
    """Sends an edit to the file's unsaved buffers, and has its fate followed. Raises Refusal or FileMoved.

    An edit that surely failed leaves the history. One whose outcome is unknown stays, since it may yet show.
    """
    file, text = anchored.change.file, anchored.change.text
    assert text is not None and record.traces is not None
    try:
        change = buffer_edits.BufferChange(file.name, anchored.old_text, text, anchored.change.hunks)
        for buffer in await buffer_edits.apply_to_buffers(workspace.buffers.unsaved(file.path), change):
            buffer.in_step_at = file.document.state.seed, file.document.lineage.version + 1
    except (Refusal, FileMoved) as failure:
        if isinstance(failure, Refusal) and failure.code == Code.E_OUTCOME_UNKNOWN:
            workspace.recovery.keep_unconfirmed(intent)
            workspace.fates.watch(record.edit._replace(fate=Fate.ABSENT), record.traces)
        else:
            workspace.store.history.discard(intent.edit_id)
        raise
    workspace.fates.watch(record.edit, record.traces)


def _update_documents(session: str, changes: list[FileChange], intent: Intent) -> None:
    """Gives each document the events of an edit that has landed."""
    for change, planned in zip(changes, intent.documents, strict=True):
        document = change.file.document
        for event in planned.events:
            if isinstance(event, events.Changed) and change.text:
                document.change(event, change.text)
            else:
                document.record(event)
        everything = range(len(document.anchors))
        sent_whole_text = change.is_write and change.text is not None
        if sent_whole_text and document.served(session).unfamiliar(document.anchors, everything):
            document.anchor(0, everything.stop)
            document.record(events.Shown(session, 0, everything.stop))  # It sent every line, changed or not.


def _remember_content(workspace: Workspace, change: FileChange) -> None:
    """Keeps what was just written with the document, and tells the buffers and the fates of the new text.

    That spares the next look the work of decoding it.
    """
    file = change.file
    if not (cached := workspace.documents.peek(file.path)):
        return
    buffer_text = change.text if file.in_buffer else None
    cached.unsaved = cached.unsaved._replace(text=buffer_text) if cached.unsaved and buffer_text else None
    named_encoding, mode = file.document.state.encoding, cached.copy.mode if cached.copy else None
    if change.text is None:
        if change.form is not Form.FILE:
            cached.copy = None
        elif change.raw not in (None, file.raw):
            cached.copy = DiskCopy.of_bytes(change.raw or b"", file.name, named_encoding)
            if file.form is not Form.FILE:  # The plan had a stand-in for the document of this link or folder.
                cached.document.record(events.Accounted(cached.copy.fingerprint))
        return
    workspace.fates.note_edit(file.path, change.text)
    disk_reads_as_planned = not file.in_buffer and not change.gains_bom
    if change.raw is not None and disk_reads_as_planned:
        cached.copy = DiskCopy(change.raw, change.text, change.encoding or file.encoding, named_encoding, mode=mode)
        workspace.buffers.note_edit_of_disk(file.path, cached.copy.lf_hash)


def _announce(workspace: Workspace, entry: HistoryEntry, anchored_changes: list[AnchoredChange]) -> None:
    """Tells every editor of the new entry, and of the lines that it changed in each file."""
    workspace.note_entry(entry.paths)
    for change in (anchored.change for anchored in anchored_changes):
        if change.final.path != change.file.path:  # A renamed file's diagnostics move with it.
            workspace.activity.suspect(change.file.path)
            workspace.activity.suspect(change.final.path)
    target = "disk" if entry.fate is Fate.LANDED else "buffer"
    for editor in workspace.buffers.editors:
        for anchored in anchored_changes:
            lines = [range(delta.new_start, delta.new_stop) for delta, _, _ in anchored.shown]
            path = anchored.change.final.path
            editor.announce(Announcement(path, public_id(entry.id), entry.session, iso_time(entry.time), target, lines))
