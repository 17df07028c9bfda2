"""Records a plan, then delivers it to the disk or to a buffer, or takes it all back."""

import time
from typing import NamedTuple

from msgspec import msgpack, structs

from hashline_server.core.authorship.layout import judged_splices
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.history.outcome import Outcome
from hashline_server.core.history.recording import MAX_KEPT_PATCH, change_of
from hashline_server.core.history.signs import Sign, signs_of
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
from hashline_server.system.store.entries import UNDO_IN_PART, Edit, Fate, Kind
from hashline_server.workspace.commit import disk_delivery
from hashline_server.workspace.commit.unsaved_typing import record_typing
from hashline_server.workspace.editors import delivery
from hashline_server.workspace.editors.notices import Announcement
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.recovery.intents import DocumentChange, Intent
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import for_work, paced, work

WORK_PER_NEW_LINE = 200


class Planned(NamedTuple):
    """A plan with its anchors handed out. `size` is the weight of the work, for `work`."""

    plan: Plan
    outcomes: list[Outcome]
    size: int
    exchanges: list[Change]  # For the history, in place of the changes that are not recorded.


class _Record(NamedTuple):
    edit: Edit
    changes: list[Change]
    signs: list[Sign] | None
    intent: bytes


async def commit(caller: Caller, planned: Planned, dry_run: bool) -> int | None:
    """The edit's id, or None for a dry run. Raises Refusal, or FileMoved if the plan is out of date."""
    workspace, changes = caller.workspace, planned.plan.changes
    try:
        if dry_run:
            await disk_delivery.writes_for(caller, changes, edit_id=0)
            return None
        if len(changes) == 1 and changes[0].file.in_buffer and changes[0].text:
            await record_typing(caller, changes[0].file)
        try:
            edit, intent = await _record_and_deliver(caller, planned, in_place=False)
        except disk_delivery.RenameRuledOut:
            edit, intent = await _record_and_deliver(caller, planned, in_place=True)
    except BaseException:
        for change in changes:
            change.file.document.abandon_claims()
        raise

    new_lines = sum(outcome.added for outcome in planned.outcomes)
    await work(planned.size + new_lines * WORK_PER_NEW_LINE, _update_documents, caller.session.name, changes, intent)
    async for change in paced(changes):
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
    _announce(workspace, edit, planned.outcomes)
    return edit.id


async def _record_and_deliver(caller: Caller, planned: Planned, in_place: bool) -> tuple[Edit, Intent]:
    workspace, session, changes = caller.workspace, caller.session.name, planned.plan.changes
    edit_id, when, undoes = workspace.store.history.new_id(), time.time(), planned.plan.undoes
    writes = await disk_delivery.writes_for(caller, changes, edit_id, in_place)
    author = Author(session)
    documents = [_document_change(workspace, outcome, author) async for outcome in paced(planned.outcomes)]
    first_undone, registers = next(iter(undoes), None), planned.plan.registers
    intent = Intent(edit_id, session, first_undone, writes, documents, registers, also_undoes=undoes[1:])
    ignored = {change.final.path async for change in paced(changes) if caller.guard.is_ignored(change.final.path)}
    signs = None
    if not writes:
        signs = await work(planned.size, signs_of, planned.outcomes[0], _on_disk(workspace, changes[0]), bool(ignored))
    record = await work(planned.size, _record_of, intent, when, planned.outcomes, ignored, signs)
    program = UNDO_IN_PART if planned.plan.is_undo and not undoes else ""
    record = record._replace(edit=record.edit._replace(turn=workspace.store.sessions.turn_of(session), program=program))
    if credit := planned.plan.credit:
        turn = workspace.store.sessions.turn_of(credit.session)
        record = record._replace(edit=record.edit._replace(kind=Kind.SHELL, turn=turn, **credit._asdict()))
        await work(planned.size, _mark_layout, record.changes, planned.outcomes, for_work(workspace.grammars))
    if planned.exchanges:
        record = record._replace(changes=_with_exchanges(workspace, record.changes, planned))
    workspace.chronicle.note_edit(record.edit.paths, undoes)
    workspace.store.history.record(*record)
    if writes:
        await disk_delivery.deliver(caller, intent, [change.file for change in changes], planned.size)
    else:
        await _deliver_to_buffers(workspace, planned.outcomes[0], record, intent)
    return record.edit, intent


def _document_change(workspace: Workspace, outcome: Outcome, author: Author) -> DocumentChange:
    """Also brings the store up to the document, since recovery would apply the change to what that has."""
    change, document = outcome.change, outcome.change.file.document
    path, destination = change.file.path, change.destination.path if change.destination else None
    if change.text is not None and not workspace.documents.peek(path):
        workspace.documents.add(path, document)
    workspace.documents.save(path, author.session)
    workspace.store.flush_if_long()
    return DocumentChange(path, destination, document.state.seed, document.lineage.clock, outcome.events(author))


def _on_disk(workspace: Workspace, change: FileChange) -> bytes:
    entry = workspace.documents.peek(change.file.path)
    return entry.copy.text.data if entry and entry.copy and entry.copy.text else b""


def _record_of(
    intent: Intent, when: float, outcomes: list[Outcome], ignored: set[str], signs: list[Sign] | None
) -> _Record:
    writes: list[FileWrite | None] = [*intent.writes] or [None]
    changes = [
        _change_of(outcome, intent.edit_id, write, ignored) for outcome, write in zip(outcomes, writes, strict=True)
    ]
    mark_moves_between_files(changes, [each.change.raw or b"" for each in outcomes if not each.change.file.exists])
    paths = intent.paths or [outcomes[0].change.file.path]
    added, removed = sum(outcome.added for outcome in outcomes), sum(outcome.removed for outcome in outcomes)
    fate = Fate.LANDED if intent.writes else Fate.UNSAVED
    edit = Edit(intent.edit_id, when, intent.session, paths, added, removed, intent.undone, fate=fate)
    return _Record(edit, changes, signs, msgpack.encode(structs.replace(intent, writes=for_the_record(intent.writes))))


def _change_of(outcome: Outcome, edit_id: int, write: FileWrite | None, ignored: set[str]) -> Change:
    change = change_of(outcome, edit_id, write.new_folders if write else [], write.attributes if write else None)
    # A patch has lines around the change, which an undo does not need.
    if len(outcome.patch) <= MAX_KEPT_PATCH and change.path not in ignored:
        change.patch = outcome.patch
    return change


def _with_exchanges(workspace: Workspace, by_name: list[Change], planned: Planned) -> list[Change]:
    """Puts an exchange of names in order: files go, then all are renamed at once, and then deleted ones come back."""
    going, renamed, coming = (workspace.store.history.new_id() for _ in range(3))
    pairs = list(zip(by_name, planned.plan.changes, strict=True))
    for change in planned.exchanges:
        change.order = going if not change.after.exists else renamed if change.before.exists else coming
    planned.exchanges[0].patch = "".join(
        [change.patch for change, planned_change in pairs if not planned_change.is_recorded]
    )
    return [change for change, planned_change in pairs if planned_change.is_recorded] + planned.exchanges


def _mark_layout(changes: list[Change], outcomes: list[Outcome], grammars: Grammars) -> None:
    """For an edit that only passes on what a program has made of the files, as a git hook that formats them."""
    for change, outcome in zip(changes, outcomes, strict=True):
        if change.splices and (text := outcome.change.text):
            before, after = (Snapshot(side.data, side) for side in (outcome.old_text, text))
            change.splices = judged_splices(change.path, before, after, grammars)


async def _deliver_to_buffers(workspace: Workspace, outcome: Outcome, record: _Record, intent: Intent) -> None:
    file, text = outcome.change.file, outcome.change.text
    assert text is not None and record.signs is not None
    try:
        change = delivery.BufferChange(file.name, outcome.old_text, text, outcome.change.hunks)
        for buffer in await delivery.deliver(workspace.buffers.unsaved(file.path), change):
            buffer.in_step_at = file.document.state.seed, file.document.lineage.clock + 1
    except (Refusal, FileMoved) as failure:
        if isinstance(failure, Refusal) and failure.code == Code.E_OUTCOME_UNKNOWN:
            workspace.recovery.keep_unconfirmed(intent)
            workspace.fates.watch(record.edit._replace(fate=Fate.ABSENT), record.signs)
        else:
            workspace.store.history.discard(intent.edit_id)
        raise
    workspace.fates.watch(record.edit, record.signs)


def _update_documents(session: str, changes: list[FileChange], intent: Intent) -> None:
    for change, planned in zip(changes, intent.documents, strict=True):
        document = change.file.document
        for event in planned.events:
            if isinstance(event, events.Changed) and change.text:
                document.change(event, change.text)
            else:
                document.record(event)
        everything = range(len(document.anchors))
        if change.is_write and change.text and document.served(session).unfamiliar(document.anchors, everything):
            document.anchor(0, everything.stop)
            document.record(events.Shown(session, 0, everything.stop))  # It sent every line, changed or not.


def _remember_content(workspace: Workspace, change: FileChange) -> None:
    """Spares the next look the work of decoding what was just written."""
    file = change.file
    if not (entry := workspace.documents.peek(file.path)):
        return
    entry.unsaved = (
        entry.unsaved._replace(text=change.text) if entry.unsaved and change.text and file.in_buffer else None
    )
    named_encoding, mode = file.document.state.encoding, entry.copy.mode if entry.copy else None
    if change.text is None:
        if change.form is not Form.FILE:
            entry.copy = None
        elif change.raw not in (None, file.raw):
            entry.copy = DiskCopy.of_bytes(change.raw or b"", file.name, named_encoding)
        return
    workspace.fates.note_edit(file.path, change.text)
    if change.raw is not None and not file.in_buffer and not change.gains_bom:
        entry.copy = DiskCopy(change.raw, change.text, change.encoding or file.encoding, named_encoding, mode=mode)
        workspace.buffers.note_edit_of_disk(file.path, entry.copy.likeness)


def _announce(workspace: Workspace, edit: Edit, outcomes: list[Outcome]) -> None:
    workspace.tell_editors_of(edit.paths)
    for change in (outcome.change for outcome in outcomes if outcome.change.final.path != outcome.change.file.path):
        workspace.activity.suspect(change.file.path)  # Its findings move with it.
        workspace.activity.suspect(change.final.path)
    target = "disk" if edit.fate is Fate.LANDED else "buffer"
    for editor in workspace.buffers.editors:
        for outcome in outcomes:
            lines = [range(delta.new_start, delta.new_stop) for delta, _, _ in outcome.shown]
            path = outcome.change.final.path
            editor.announce(Announcement(path, public_id(edit.id), edit.session, iso_time(edit.time), target, lines))
