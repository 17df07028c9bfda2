"""The one way to a file: its document is brought up to the disk, or to an unsaved buffer.

The disk is the truth unless an editor has unsaved text. Unsaved text that lacks work on the disk is first given
what agents did there. If that cannot be, the disk stays the truth, so that the work is not hidden, and no edit goes
anywhere.
"""

import asyncio
import os
import time
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity import events, outside
from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.file import File
from hashline_server.core.text.editor_hashes import NO_FILE
from hashline_server.core.text.text import Text
from hashline_server.protocol.limits import MAX_LINES
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.files.symlinks import is_real_folder
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES
from hashline_server.workspace.editors import bases, disk_merge
from hashline_server.workspace.editors.buffer import Buffer, BufferState, DirtyFlag, Tracking
from hashline_server.workspace.editors.disk_versions import Base
from hashline_server.workspace.files.disk_copies import DiskCopy, near_names, read_copy, refusal_for, signature_of
from hashline_server.workspace.files.documents import new_document
from hashline_server.workspace.looks.fresh_secrets import refuse_fresh_secret
from hashline_server.workspace.looks.noticing import Notice
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, work

MAX_SAVE_SECONDS = 0.5  # From emptying or moving a file to writing it. An editor does other things in between.
MAX_WRITE_SECONDS = 0.05
SAVE_POLL_SECONDS = 0.005
MAX_MERGES = 3
NOTHING_ON_DISK = Base(NO_FILE, Text(b""))


class Typing(NamedTuple):
    """What was typed into a buffer since the last look. `was_saved` says that the buffer had no typing before."""

    in_step_at: tuple[int, int] | None
    text: Text
    keystrokes: list[list[AnchorSplice]]
    was_saved: bool


async def look(
    workspace: Workspace, path: str, guard: Guard, roots: Roots | None = None, encoding: str | None = None
) -> File:
    """Returns the file as it is now, from the disk or from an unsaved buffer, and brings its document up to that.

    A change that someone else has made on the disk goes into the history on the way. The path's lock must be held.
    Raises Refusal if the file is a secret or cannot be loaded.
    """
    name = roots.name_of(path) if roots else path
    guard.require_readable(path, name)
    workspace.recovery.require_settled(path, name)
    cached = workspace.documents.get(path)
    named_encoding = encoding or (cached.document.state.encoding if cached else None)
    known = cached.copy if cached else None
    try:
        copy = await _disk_copy(workspace, path, name, named_encoding, known)
        deadline = _end_of_save(workspace, path, known, copy) if cached and copy is not known else 0
        while not (copy and copy.raw) and time.time() < deadline:
            await asyncio.sleep(SAVE_POLL_SECONDS)
            copy = await _disk_copy(workspace, path, name, named_encoding, known)
    except Refusal:
        if cached and (path_info.is_folder(path) or path_info.is_symlink(path)):
            # A folder or a link has taken the file's place, so the history must learn that the file is gone.
            await Notice(workspace, guard, path, None).take()
            cached.copy = None
        raise
    if copy:
        guard.require_no_key(path, name, copy.raw)
        if workspace.chronicle.claims and copy is not known:
            await refuse_fresh_secret(workspace, guard, path, name, copy)
    for buffer in workspace.buffers.of(path):
        if rule := guard.secret_rule_for_text(path, buffer.text.data):
            raise messages.secret(name, rule)

    if known and known.text and not any(buffer.has_kept_typing for buffer in workspace.buffers.of(path)):
        # Unsaved text that has gone since the last look went before whatever the disk or a buffer has gained.
        workspace.fates.judge(path, known.text, in_buffer=False)
    if known and copy and copy.lf_hash != known.lf_hash:
        _note_unreported_saves(workspace, path, copy)

    notice = Notice(workspace, guard, path, copy)
    file = await _update_document(workspace, path, name, copy)
    await notice.take()
    for _ in range(MAX_MERGES + 1):
        if not await _align_buffers(workspace, file, copy):
            break
        file = await _update_document(workspace, path, name, copy)

    if cached := workspace.documents.peek(path):
        # The store has no copy of what is not text, so memory holds it where its next change is to be recorded.
        is_followed = cached.document.is_known and copy and len(copy.raw) <= MAX_KEPT_BYTES
        cached.copy = copy if copy and (copy.text or is_followed or workspace.chronicle.claims.names(path)) else None
        if copy and (copy is not known or cached.was_ignored):
            cached.was_ignored = guard.is_ignored(path)
        is_text = file.exists and not file.obstacle
        if is_text and named_encoding != file.document.state.encoding:
            file.document.record(events.EncodingNamed(named_encoding))
            workspace.store.journals.note_named_encoding(path)
        workspace.sessions.tell_of_losses(path, cached.document)
    if not file.obstacle:
        workspace.fates.judge(path, file.document.text if file.exists else NOTHING_ON_DISK.text, file.in_buffer)
    if roots:
        file.near_names = lambda: near_names(workspace.disk, roots, path)
    return file


def buffer_conflict(workspace: Workspace, file: File) -> Refusal | None:
    """Returns the refusal for a file whose buffers let no edit go anywhere, or None if it can be edited."""
    if any(buffer.tracking is Tracking.LOST_WITH_TYPING for buffer in workspace.buffers.of(file.path)):
        return messages.buffer_conflict(file.name, messages.CANNOT_FOLLOW)
    unsaved = [] if file.obstacle else workspace.buffers.unsaved(file.path)
    if any(buffer.state is BufferState.CONFLICT for buffer in unsaved):
        return messages.buffer_conflict(file.name, messages.DISK_CHANGED_TOO)
    if any(buffer.text.data != unsaved[0].text.data for buffer in unsaved[1:]):
        return messages.buffer_conflict(file.name, messages.EDITORS_DISAGREE)
    return None


async def _disk_copy(
    workspace: Workspace, path: str, name: str, named_encoding: str | None, known: DiskCopy | None
) -> DiskCopy | None:
    """Returns what the disk holds, or None if there is no file. The `known` copy is reused if nothing has changed."""
    try:
        if (status := workspace.disk.status(path)) is None or not is_real_folder(os.path.dirname(path)):
            return None
        if known and (known.signature, known.named_encoding) == (signature_of(status), named_encoding):
            return known
        if as_stored(path) != path:
            return None  # A file has one document, so under any spelling but its own it is missing.
        return await work(status.st_size, read_copy, workspace.disk, path, name, status, named_encoding, known)
    except OSError as error:
        raise refusal_for(error, name) from error


def _end_of_save(workspace: Workspace, path: str, known: DiskCopy | None, found: DiskCopy | None) -> float:
    """Returns until when a file that is newly empty or missing may only be on its way to a new text."""
    buffers, now = workspace.buffers.of(path), time.time()
    if not found:  # Some editors move the file to a backup first.
        return now + MAX_SAVE_SECONDS if any(buffer.state.has_typing for buffer in buffers) else 0
    # A file is empty before its timestamp says so.
    emptied_at = now if known and found.changed_at <= known.changed_at else min(found.changed_at, now)
    return emptied_at + (MAX_SAVE_SECONDS if any(buffer.text.data for buffer in buffers) else MAX_WRITE_SECONDS)


def _note_unreported_saves(workspace: Workspace, path: str, changed: DiskCopy) -> None:
    """Counts a change of the disk as a save if it is an unsaved buffer's text. The editor's report may come later."""
    for buffer in workspace.buffers.of(path):
        if buffer.is_known_unsaved and buffer.lf_hash == changed.lf_hash:
            workspace.buffers.note_written(buffer)
            workspace.fates.note_holder(path, buffer.text)


async def _update_document(workspace: Workspace, path: str, name: str, copy: DiskCopy | None) -> File:
    """Chooses between the disk's text and the buffers', changes the document to that text, and returns the file."""
    # A buffer that has no base yet must first be compared with the file as it is without it.
    all_buffers = _buffers_over(workspace, path, copy)
    buffers = [buffer for buffer in all_buffers if buffer.state is not BufferState.OPENED]
    typed_until = workspace.buffers.last_typed(path) if buffers == all_buffers else -1
    typing = _compare_with_disk(buffers, copy)
    truth = _buffer_that_counts(buffers, copy)
    text, raw, obstacle = (copy.text, copy.raw, copy.obstacle) if copy else (None, None, None)
    if truth:
        text, raw = truth.text, truth.text.data
    if text and text.line_count > MAX_LINES:
        text, obstacle, typing = None, messages.too_large(name, "lines"), []
    # Taken now, as the editor may send more while a large file is being compared.
    in_step = _in_step(buffers, truth, copy) if text else []

    if cached := workspace.documents.peek(path):
        await _change_document_to(workspace, path, cached.document, text, typing)
    elif text:
        cached = workspace.documents.add(path, new_document(text))
    document = cached.document if cached else new_document(Text(b""))
    document.note_on_disk(copy.lf_hash if copy else NO_FILE, by_edit=False)
    if text and text.ending == b"\r":
        workspace.documents.with_lone_cr.add(path)
    for buffer in buffers:
        if buffer in in_step and buffer.in_step_at is None:
            buffer.editor.refresh_anchors()  # It may have asked while it was reloading, and been given none.
        buffer.in_step_at = (document.state.seed, document.lineage.version) if buffer in in_step else None

    file = File(path, name, document, raw, obstacle=obstacle, in_buffer=truth is not None, typed_until=typed_until)
    if copy and not truth:
        file.encoding, file.mode = copy.encoding, copy.mode
    return file


async def _align_buffers(workspace: Workspace, file: File, copy: DiskCopy | None) -> bool:
    """Gives each new buffer its base or, if none is new, merges agents' changes into the buffers in conflict.

    Returns whether it tried either, in which case the document must be updated again.
    """
    if not (buffers := _buffers_over(workspace, file.path, copy)):
        return False
    disk = _as_base(copy)
    if newcomers := [buffer for buffer in buffers if buffer.state is BufferState.OPENED]:
        stored = workspace.store.journals.bases(file.path)
        for buffer in newcomers:
            with_base = (each for each in buffers if each.state is not BufferState.OPENED)
            duplicate = next((each for each in with_base if each.text.data == buffer.text.data), None)
            if duplicate and buffer.dirty_flag is not DirtyFlag.CLEAN:
                buffer.rest_on(duplicate.disk_versions.base, duplicate.disk_versions.since_base)
            else:
                bases.give_base(buffer, disk, copy.ascii_hash if copy else None, file.document, stored)
        return True
    mergeable = [buffer for buffer in buffers if disk_merge.can_merge_disk_changes(buffer, disk, file.document)]
    for buffer in mergeable:
        await disk_merge.merge_disk_changes(buffer, disk)
    return bool(mergeable)


def _buffers_over(workspace: Workspace, path: str, copy: DiskCopy | None) -> list[Buffer]:
    """Returns the file's buffers, or none if the disk has something there that is not text."""
    return workspace.buffers.of(path) if copy is None or copy.text else []


def _as_base(copy: DiskCopy | None) -> Base:
    return Base(copy.lf_hash, copy.text) if copy and copy.text else NOTHING_ON_DISK


def _compare_with_disk(buffers: list[Buffer], copy: DiskCopy | None) -> list[Typing]:
    """Brings each buffer's state up to date, and takes from it what was typed since the last look."""
    typing = []
    for buffer in buffers:
        was_saved = not buffer.state.has_typing
        buffer.compare(_as_base(copy), copy.ascii_hash if copy else None)
        if buffer.keystrokes:
            typing.append(Typing(buffer.in_step_at, buffer.text, buffer.keystrokes, was_saved))
        buffer.keystrokes = []
    return typing


def _buffer_that_counts(buffers: list[Buffer], copy: DiskCopy | None) -> Buffer | None:
    """Returns the buffer whose text stands for the file, or None if the disk's does.

    That is the unsaved one that changed last, of those that would hide no work on the disk.
    """
    unsaved = [buffer for buffer in buffers if buffer.state.has_typing]
    if copy:
        unsaved = [buffer for buffer in unsaved if not buffer.disk_versions.lacks_required_version]
    return max(unsaved, key=lambda buffer: buffer.changed_at, default=None)


def _in_step(buffers: list[Buffer], truth: Buffer | None, copy: DiskCopy | None) -> list[Buffer]:
    """Returns the buffers that have the same lines as the text that counts: that of `truth`, or else the disk's."""
    if truth:
        return [buffer for buffer in buffers if buffer.text.data == truth.text.data]
    count = copy.text.line_count if copy and copy.text else 0
    current = (buffer for buffer in buffers if buffer.state in (BufferState.CLEAN, BufferState.UNSAVED))
    return [buffer for buffer in current if buffer.text.line_count == count]


async def _change_document_to(
    workspace: Workspace, path: str, document: Document, text: Text | None, typing: list[Typing]
) -> None:
    """Changes a document to the file's present text, so that each line which is certainly the same keeps its anchor.

    Typing is replayed first, since its ranges are exact. What then still differs is found by a diff. `text` is None if
    the file is missing or is not text.
    """
    if text is document.text:
        return
    version = document.lineage.version
    for in_step_at, typed, keystrokes, was_saved in typing:
        if in_step_at == (document.state.seed, document.lineage.version):
            outside.retype(document, typed, keystrokes, was_saved)
    stored = None
    if not document.has_text and not (text and document.recognise(text)):
        stored = workspace.documents.stored_version(path, document)
        if stored and document.recognise(stored[0].text):
            stored = None
    # A file that is missing, or not text, keeps its last lines: it may be back in a moment.
    if text is None and not document.has_text:
        text = NOTHING_ON_DISK.text
    if text and text is not document.text:
        size = max(len(text.data), len(document.text.data)) * LINE_WORK
        if stored:
            await work(size, outside.follow_stored, document, *stored, text)
        else:
            await work(size, outside.follow, document, text)
        if document.lineage.version != version:
            workspace.buffers.refresh_anchors(path)
