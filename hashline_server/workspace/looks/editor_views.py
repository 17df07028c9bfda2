"""What an editor asks about its buffers. None of it counts as seen by any session."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hashline_server.core.identity.document import Document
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
                entry = workspace.documents.peek(buffer.path)
                is_on_disk = entry is not None and entry.copy is not None
                document = file.document if buffer.is_open and buffer.in_step_at and is_on_disk else None
                break
        yield document


async def meet(workspace: Workspace, buffer: Buffer) -> None:
    """Compares a buffer that has just been opened or saved with the disk, before that can move."""
    async with document_of(workspace, buffer):
        workspace.buffers.store_base(buffer)
