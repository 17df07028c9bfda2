"""Looks at a file: its document is brought up to the disk, or to an unsaved buffer."""

from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity import events, outside
from hashline_server.core.identity.anchors import Shift
from hashline_server.core.identity.document import UNKNOWN_TEXT
from hashline_server.core.planning.file import File
from hashline_server.core.text.text import MAX_LINES, Text
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.commit import recovery
from hashline_server.workspace.editors.buffers import Buffer, likeness
from hashline_server.workspace.files.disk_copies import DiskCopy, near_names, read_copy, refusal_for, signature_of
from hashline_server.workspace.files.documents import Entry, new_document
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, work

MISSING = likeness(b"")


class Typing(NamedTuple):
    """What was typed into a buffer since the last look."""

    in_step_at: tuple[int, int] | None
    text: Text
    keystrokes: list[list[Shift]]
    was_saved: bool


async def look(workspace: Workspace, path: str, roots: Roots | None = None, encoding: str | None = None) -> File:
    """The file as it is now. The path's lock must be held. Raises Refusal if it cannot be loaded."""
    name = roots.name_of(path) if roots else path
    if workspace.unsettled:
        recovery.settle_before_looking(workspace, path, name)
    entry = workspace.documents.get(path)
    named_encoding = encoding or (entry.document.state.encoding if entry else None)
    copy = await _disk_copy(workspace, path, name, named_encoding, entry.copy if entry else None)
    buffers = workspace.buffers.get(path, []) if copy is None or copy.text else []
    typed_until = last_typed(workspace, path)
    truth, typing = _weigh(buffers, copy)
    text = truth.text if truth else copy.text if copy else None
    obstacle = copy.obstacle if copy else None
    if text and text.line_count > MAX_LINES:
        text, obstacle, typing = None, messages.too_large(name, "lines"), []
    # Taken now, as the editor may send more while a large file is being compared.
    in_step = _in_step(buffers, truth, copy) if text else []
    raw = truth.text.data if truth else copy.raw if copy else None

    if entry:
        await _catch_up(workspace, path, entry, text, typing)
    elif text:
        entry = workspace.documents.add(path, new_document(text))
    document = entry.document if entry else new_document(Text(b""))
    for buffer in buffers:
        if buffer in in_step and buffer.in_step_at is None:
            buffer.editor.refresh_anchors()  # It may have asked while it was reloading, and been given none.
        buffer.in_step_at = (document.state.seed, document.lineage.clock) if buffer in in_step else None
    if entry:
        entry.copy = copy if copy and copy.text else None
        if text and named_encoding != document.state.encoding:
            document.record(events.EncodingNamed(named_encoding))
            workspace.store.note_named_encoding(path)

    file = File(path, name, document, raw, obstacle=obstacle, in_buffer=truth is not None, typed_until=typed_until)
    if copy and not truth:
        file.encoding = copy.encoding
    if roots:
        file.near_names = lambda: near_names(workspace.disk, roots, path)
    return file


def buffer_conflict(workspace: Workspace, file: File) -> Refusal | None:
    """Why no edit of this file can go anywhere, if that is so."""
    if any(buffer.has_unknown_changes for buffer in workspace.buffers.get(file.path, [])):
        return messages.buffer_conflict(file.name, messages.CANNOT_FOLLOW)
    unsaved = unsaved_buffers(workspace, file.path) if file.in_buffer else []
    if any(buffer.disk_has_moved for buffer in unsaved):
        return messages.buffer_conflict(file.name, messages.DISK_CHANGED_TOO)
    if any(buffer.text.data != unsaved[0].text.data for buffer in unsaved[1:]):
        return messages.buffer_conflict(file.name, messages.EDITORS_DISAGREE)
    return None


def last_typed(workspace: Workspace, path: str) -> int:
    """A number that changes whenever an editor opens or changes the file."""
    return max((buffer.changed_at for buffer in workspace.buffers.get(path, [])), default=-1)


def unsaved_buffers(workspace: Workspace, path: str) -> list[Buffer]:
    return [buffer for buffer in workspace.buffers.get(path, []) if buffer.is_unsaved]


async def _disk_copy(
    workspace: Workspace, path: str, name: str, named_encoding: str | None, known: DiskCopy | None
) -> DiskCopy | None:
    try:
        if (status := workspace.disk.status(path)) is None:
            return None
        if known and known.signature == signature_of(status) and known.named_encoding == named_encoding:
            return known
        return await work(status.st_size, read_copy, workspace.disk, path, name, status, named_encoding, known)
    except OSError as error:
        raise refusal_for(error, name) from error


def _weigh(buffers: list[Buffer], copy: DiskCopy | None) -> tuple[Buffer | None, list[Typing]]:
    """The buffer that is the truth, if one is, and what was typed into each since the last look."""
    typing = []
    for buffer in buffers:
        was_unsaved = buffer.is_unsaved
        buffer.compare(copy.likeness if copy else MISSING, copy.skeleton if copy else None)
        if buffer.keystrokes:
            typing.append(Typing(buffer.in_step_at, buffer.text, buffer.keystrokes, not was_unsaved))
        buffer.keystrokes = []
    unsaved = (buffer for buffer in buffers if buffer.is_unsaved)
    return max(unsaved, key=lambda buffer: buffer.changed_at, default=None), typing


def _in_step(buffers: list[Buffer], truth: Buffer | None, copy: DiskCopy | None) -> list[Buffer]:
    """The buffers that have the lines of the truth."""
    if truth:
        return [buffer for buffer in buffers if buffer.text.data == truth.text.data]
    count = copy.text.line_count if copy and copy.text else 0
    return [buffer for buffer in buffers if not buffer.disk_has_moved and buffer.text.line_count == count]


async def _catch_up(workspace: Workspace, path: str, entry: Entry, text: Text | None, typing: list[Typing]) -> None:
    document = entry.document
    if text is document.text:
        return
    clock = document.lineage.clock
    if document.text is UNKNOWN_TEXT and (text is None or text.fingerprint != document.state.fingerprint):
        workspace.documents.restore_text(path, entry)
    for in_step_at, typed, keystrokes, was_saved in typing:
        if in_step_at == (document.state.seed, document.lineage.clock):
            outside.retype(document, typed, keystrokes, was_saved)
    # A file that is missing, or not text, keeps its last lines: it may be back in a moment.
    if text is None and document.text is UNKNOWN_TEXT:
        text = Text(b"")
    if text and text is not document.text:
        await work(max(len(text.data), len(document.text.data)) * LINE_WORK, outside.follow, document, text)
        if document.lineage.clock != clock:
            for buffer in workspace.buffers.get(path, []):
                buffer.editor.refresh_anchors()
    workspace.tell_of_losses(path)
