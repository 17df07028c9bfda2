"""What an editor asks about its buffers. None of it counts as seen by any session."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from hashline_server.core.identity.document import Document
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.editors.buffer import Buffer
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.state import Workspace

MAX_LOOKS = 3


@asynccontextmanager
async def document_of(workspace: Workspace, buffer: Buffer) -> AsyncIterator[Document | None]:
    """The document, locked, if it has the buffer's lines and those can be anchored."""
    async with workspace.locked([buffer.path]):
        document = None
        for _ in range(MAX_LOOKS):
            try:
                file = await look(workspace, buffer.path, workspace.new_guard())
            except Refusal:
                break
            if not buffer.keystrokes:
                cached = workspace.documents.peek(buffer.path)
                is_on_disk = cached is not None and cached.copy is not None
                document = file.document if buffer.is_open and buffer.in_step_at and is_on_disk else None
                break
        yield document


def is_typed(buffer: Buffer, document: Document, line: int) -> bool:
    """Whether the person wrote a line, and has not yet saved it. The history has no entry for that."""
    step = document.lineage.last_change(line)
    is_by_hand = buffer.is_unsaved and step is not None and not step.author
    return is_by_hand and hash_lines(Text(document.text.line(line))).data not in buffer.base.line_hashes().lines()


async def meet(workspace: Workspace, buffer: Buffer) -> None:
    """Compares a buffer that has just been opened or saved with the disk, before that can move."""
    async with document_of(workspace, buffer):
        workspace.buffers.store_base(buffer)


async def prepare_save(workspace: Workspace, buffer: Buffer) -> Literal["loaded", "merged", "unmerged"] | None:
    """Gives a buffer what agents have done on the disk, and tells what saving it would replace there."""
    async with workspace.locked([buffer.path]):
        try:
            file = await look(workspace, buffer.path, workspace.new_guard())
            if buffer.disk_has_moved and not buffer.is_unsaved:
                buffer.say_dirty(True)  # It will be written instead of reloaded.
                file = await look(workspace, buffer.path, workspace.new_guard())
        except Refusal:
            return None
        if file.obstacle or not buffer.disk_versions:
            return None
        if buffer.disk_has_moved:
            return "unmerged"
        on_disk = buffer.disk_versions[0]
        is_merged = on_disk != buffer.loaded and file.document.state.on_disk[-1] == (on_disk, True)
        return "merged" if is_merged else "loaded"
