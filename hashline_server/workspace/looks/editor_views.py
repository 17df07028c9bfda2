"""What an editor asks about its buffers. None of it counts as seen by any session."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from hashline_server.core.identity.document import Document
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.editors.buffer import Buffer, BufferState, DirtyFlag
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.state import Workspace

MAX_LOOKS = 3


@asynccontextmanager
async def document_of(workspace: Workspace, buffer: Buffer) -> AsyncIterator[Document | None]:
    """Yields the file's document under its lock, or None unless it has just the buffer's lines.

    It is None too for a file that cannot be anchored, or that was never saved. Keys that arrive during a look call for
    another.
    """
    async with workspace.locked([buffer.path]):
        document = None
        for _ in range(MAX_LOOKS):
            try:
                file = await look(workspace, buffer.path, workspace.new_guard())
            except Refusal:
                break
            if not buffer.keystrokes:
                cached = workspace.documents.peek(buffer.path)
                is_on_disk = cached is not None and cached.copy is not None and cached.copy.text is not None
                has_same_lines = buffer.is_in_step and buffer.state is not BufferState.CLOSED
                document = file.document if has_same_lines and is_on_disk else None
                break
        yield document


def is_typed(buffer: Buffer, document: Document, line: int) -> bool:
    """Tells whether the person has typed a line and not yet saved it. The history has no entry for such a line."""
    step = document.lineage.last_change(line)
    is_by_hand = step is not None and not step.author
    if not (buffer.state.has_typing and is_by_hand):
        return False
    line_hash = hash_lines(Text(document.text.line(line))).data
    return line_hash not in buffer.disk_versions.base.line_hashes().lines()


async def compare_and_store(workspace: Workspace, buffer: Buffer) -> None:
    """Compares a buffer that has just been opened or saved with the disk, and stores its base."""
    async with document_of(workspace, buffer):
        workspace.buffers.store_base(buffer)


async def prepare_save(workspace: Workspace, buffer: Buffer) -> Literal["loaded", "merged", "unmerged"] | None:
    """Merges agents' changes into a buffer that is about to be saved, and tells what the save would replace.

    It is "loaded" if the disk has the text that the editor loaded, "merged" if the disk has agents' changes that are
    all in the buffer, and "unmerged" if it has changes that the buffer lacks. None means that we cannot tell.
    """
    async with workspace.locked([buffer.path]):
        try:
            file = await look(workspace, buffer.path, workspace.new_guard())
            if buffer.state is BufferState.BEHIND:
                buffer.set_dirty_flag(DirtyFlag.DIRTY)  # It will be written instead of reloaded.
                file = await look(workspace, buffer.path, workspace.new_guard())
        except Refusal:
            return None
        if file.obstacle or buffer.state in (BufferState.OPENED, BufferState.CLOSED):
            return None
        if buffer.state in (BufferState.BEHIND, BufferState.CONFLICT):
            return "unmerged"
        on_disk = buffer.disk_versions.base_hash
        is_by_agent = file.document.state.on_disk[-1] == (on_disk, True)
        return "merged" if is_by_agent and on_disk != buffer.last_loaded else "loaded"
