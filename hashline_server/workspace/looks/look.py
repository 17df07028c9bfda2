"""The one way to a file: its document is brought up to the disk, or to an unsaved buffer.

The disk is the truth unless an editor has unsaved text. Unsaved text that lacks work on the disk is first given
what agents did there. If that cannot be, the disk stays the truth, so that the work is not hidden, and no edit goes
anywhere.
"""

import os
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity import events, outside
from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.file import File
from hashline_server.core.text.editor_hashes import NO_FILE, lf_hash
from hashline_server.core.text.text import Text
from hashline_server.protocol.limits import MAX_LINES
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.files.symlinks import is_real_folder
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.editors import bases, disk_merge
from hashline_server.workspace.editors.buffer import Base, Buffer
from hashline_server.workspace.files.disk_copies import DiskCopy, near_names, read_copy, refusal_for, signature_of
from hashline_server.workspace.files.documents import new_document
from hashline_server.workspace.looks.fresh_secrets import refuse_fresh_secret
from hashline_server.workspace.looks.noticing import Notice
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, work

MAX_MERGES = 3
NOTHING_ON_DISK = Base(NO_FILE, Text(b""))


class Typing(NamedTuple):
    """What was typed into a buffer since the last look."""

    in_step_at: tuple[int, int] | None
    text: Text
    keystrokes: list[list[AnchorSplice]]
    was_saved: bool


async def look(
    workspace: Workspace, path: str, guard: Guard, roots: Roots | None = None, encoding: str | None = None
) -> File:
    """The file as it is now. The path's lock must be held. Raises Refusal if it cannot be loaded."""
    name = roots.name_of(path) if roots else path
    guard.require_readable(path, name)
    workspace.recovery.require_settled(path, name)
    cached = workspace.documents.get(path)
    named_encoding = encoding or (cached.document.state.encoding if cached else None)
    try:
        copy = await _disk_copy(workspace, path, name, named_encoding, cached.copy if cached else None)
    except Refusal:
        if cached and (
            os.path.isdir(path) or os.path.islink(path)
        ):  # It has taken the place of the file, which is gone.
            await Notice(workspace, guard, path, None).take()
            cached.copy = None
        raise
    if copy:
        guard.require_no_key(path, name, copy.raw)
        if workspace.chronicle.claims and not (cached and cached.copy is copy):
            await refuse_fresh_secret(workspace, guard, path, name, copy)
    for buffer in workspace.buffers.of(path):
        guard.require_no_key(path, name, buffer.text.data)

    if cached and cached.copy and copy and copy.lf_hash != cached.copy.lf_hash:
        _note_unreported_saves(workspace, path, copy)

    notice = Notice(workspace, guard, path, copy)
    file = await _bring_up(workspace, path, name, copy)
    await notice.take()
    for _ in range(MAX_MERGES + 1):
        if not await _align_buffers(workspace, file, copy):
            break
        file = await _bring_up(workspace, path, name, copy)

    if cached := workspace.documents.peek(path):
        cached.copy = copy if copy and copy.text else None
        if file.exists and not file.obstacle and named_encoding != file.document.state.encoding:
            file.document.record(events.EncodingNamed(named_encoding))
            workspace.store.journals.note_named_encoding(path)
        workspace.sessions.tell_of_losses(path, cached.document)
    if not file.obstacle:
        workspace.fates.judge(path, file.document.text if file.exists else NOTHING_ON_DISK.text, file.in_buffer)
    if roots:
        file.near_names = lambda: near_names(workspace.disk, roots, path)
    return file


def buffer_conflict(workspace: Workspace, file: File) -> Refusal | None:
    """Why no edit of this file can go anywhere, if that is so."""
    if any(buffer.has_unknown_changes for buffer in workspace.buffers.of(file.path)):
        return messages.buffer_conflict(file.name, messages.CANNOT_FOLLOW)
    unsaved = [] if file.obstacle else workspace.buffers.unsaved(file.path)
    if any(buffer.disk_has_moved for buffer in unsaved):
        return messages.buffer_conflict(file.name, messages.DISK_CHANGED_TOO)
    if any(buffer.text.data != unsaved[0].text.data for buffer in unsaved[1:]):
        return messages.buffer_conflict(file.name, messages.EDITORS_DISAGREE)
    return None


async def _disk_copy(
    workspace: Workspace, path: str, name: str, named_encoding: str | None, known: DiskCopy | None
) -> DiskCopy | None:
    try:
        if (status := workspace.disk.status(path)) is None or not is_real_folder(os.path.dirname(path)):
            return None
        if known and known.signature == signature_of(status) and known.named_encoding == named_encoding:
            return known
        if as_stored(path) != path:
            return None  # A file has one document, so under any spelling but its own it is missing.
        return await work(status.st_size, read_copy, workspace.disk, path, name, status, named_encoding, known)
    except OSError as error:
        raise refusal_for(error, name) from error


def _note_unreported_saves(workspace: Workspace, path: str, changed: DiskCopy) -> None:
    """The disk may have a buffer's text before the editor has told of the save."""
    for buffer in workspace.buffers.of(path):
        if (buffer.is_unsaved or buffer.said_dirty) and lf_hash(buffer.text.data) == changed.lf_hash:
            workspace.buffers.note_written(buffer)
            workspace.fates.note_holder(path, buffer.text)


async def _bring_up(workspace: Workspace, path: str, name: str, copy: DiskCopy | None) -> File:
    # A buffer that has no base yet must first be compared with the file as it is without it.
    buffers = [buffer for buffer in _buffers_over(workspace, path, copy) if buffer.disk_versions]
    has_all_buffers = len(buffers) == len(_buffers_over(workspace, path, copy))
    typed_until = workspace.buffers.last_typed(path) if has_all_buffers else -1
    truth, typing = _weigh(buffers, copy)
    text, raw, obstacle = (copy.text, copy.raw, copy.obstacle) if copy else (None, None, None)
    if truth:
        text, raw = truth.text, truth.text.data
    if text and text.line_count > MAX_LINES:
        text, obstacle, typing = None, messages.too_large(name, "lines"), []
    # Taken now, as the editor may send more while a large file is being compared.
    in_step = _in_step(buffers, truth, copy) if text else []

    if cached := workspace.documents.peek(path):
        await _follow(workspace, path, cached.document, text, typing)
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
    """Gives new buffers their base, or else the others what they have missed. Tells whether it did either."""
    if not (buffers := _buffers_over(workspace, file.path, copy)):
        return False
    disk = _as_base(copy)
    if newcomers := [buffer for buffer in buffers if not buffer.disk_versions]:
        stored = workspace.store.journals.bases(file.path)
        for buffer in newcomers:
            duplicates = (each for each in buffers if each.disk_versions and each.text.data == buffer.text.data)
            if (duplicate := next(duplicates, None)) and buffer.said_dirty is not False:
                buffer.rest_on(duplicate.base, duplicate.disk_versions[1:])
            else:
                bases.place(buffer, disk, copy.ascii_hash if copy else None, file.document, stored)
        return True
    behind = [buffer for buffer in buffers if disk_merge.can_merge_disk_changes(buffer, disk, file.document)]
    for buffer in behind:
        await disk_merge.merge_disk_changes(buffer, disk)
    return bool(behind)


def _buffers_over(workspace: Workspace, path: str, copy: DiskCopy | None) -> list[Buffer]:
    return workspace.buffers.of(path) if copy is None or copy.text else []


def _as_base(copy: DiskCopy | None) -> Base:
    return Base(copy.lf_hash, copy.text) if copy and copy.text else NOTHING_ON_DISK


def _weigh(buffers: list[Buffer], copy: DiskCopy | None) -> tuple[Buffer | None, list[Typing]]:
    """The buffer that is the truth, if one is, and what was typed into each since the last look."""
    typing = []
    for buffer in buffers:
        was_unsaved = buffer.is_unsaved
        buffer.compare(_as_base(copy), copy.ascii_hash if copy else None)
        if buffer.keystrokes:
            typing.append(Typing(buffer.in_step_at, buffer.text, buffer.keystrokes, not was_unsaved))
        buffer.keystrokes = []
    rivals = (buffer for buffer in buffers if buffer.is_unsaved and not (copy and buffer.lacks_work))
    return max(rivals, key=lambda buffer: buffer.changed_at, default=None), typing


def _in_step(buffers: list[Buffer], truth: Buffer | None, copy: DiskCopy | None) -> list[Buffer]:
    """The buffers that have the lines of the truth."""
    if truth:
        return [buffer for buffer in buffers if buffer.text.data == truth.text.data]
    count = copy.text.line_count if copy and copy.text else 0
    return [buffer for buffer in buffers if not buffer.disk_has_moved and buffer.text.line_count == count]


async def _follow(workspace: Workspace, path: str, document: Document, text: Text | None, typing: list[Typing]) -> None:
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
