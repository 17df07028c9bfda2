"""What an editor asks about its buffers. None of it counts as served."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hashline_server.core.identity.document import Document
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.editors.buffers import Buffer
from hashline_server.workspace.live_files import look
from hashline_server.workspace.state import Workspace

MAX_LOOKS = 3


def open_buffer(workspace: Workspace, buffer: Buffer) -> None:
    workspace.buffers.setdefault(buffer.path, []).append(buffer)
    workspace.note_use(buffer.path)


def close_buffer(workspace: Workspace, buffer: Buffer) -> None:
    buffer.is_open = False
    # A new list, as a look that is under way still goes through the old one.
    if others := [other for other in workspace.buffers.pop(buffer.path) if other is not buffer]:
        workspace.buffers[buffer.path] = others
    workspace.suspect(buffer.path)


@asynccontextmanager
async def document_of(workspace: Workspace, buffer: Buffer) -> AsyncIterator[Document | None]:
    """The document, locked, if it has the buffer's lines and those can be anchored."""
    async with workspace.locked([buffer.path]):
        document = None
        for _ in range(MAX_LOOKS):
            try:
                file = await look(workspace, buffer.path)
            except Refusal:
                break
            if not buffer.keystrokes:
                entry = workspace.documents.peek(buffer.path)
                is_on_disk = entry is not None and entry.copy is not None
                document = file.document if buffer.is_open and buffer.in_step_at and is_on_disk else None
                break
        yield document
