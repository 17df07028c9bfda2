"""Brings what agents have changed on the disk under someone's typing into their buffer, so that saving loses neither.

That is our own edits, and what a host's tool or a command has changed, once its hook has given it an author.
What a person or another program did on the disk is not brought in: a switch of branch has no place in a buffer.
"""

from contextlib import suppress

from hashline_server.core.identity.document import Document
from hashline_server.core.identity.merging import transfers
from hashline_server.core.planning.hunks import Hunk, NewLine, settled
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text, body_of, is_utf8
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.workspace.editors.buffer import Base, Buffer
from hashline_server.workspace.editors.buffer_edits import BufferChange, apply_to_buffers
from hashline_server.workspace.workers import LINE_WORK, work


def can_merge_disk_changes(buffer: Buffer, disk: Base, document: Document) -> bool:
    if not buffer.is_in_conflict or buffer.unmergeable_at == (buffer.version, disk.lf_hash):
        return False
    if buffer.base.lf_hash != buffer.disk_versions[0] or not buffer.editor.takes_edits(buffer):
        return False
    for version, by_agent in reversed(document.state.on_disk):
        if version == buffer.base.lf_hash:
            return True
        if not by_agent:
            break
    return False


async def merge_disk_changes(buffer: Buffer, disk: Base) -> None:
    """The buffer then rests on the disk's text, unless the two clash or the person typed first."""
    typed, buffer.unmergeable_at = buffer.text, (buffer.version, disk.lf_hash)
    hunks = await work(len(typed.data) * LINE_WORK, _hunks, buffer.base, typed, disk.text)
    if hunks is None:
        return
    with suppress(Refusal, FileMoved):
        if hunks:
            await apply_to_buffers([buffer], BufferChange(buffer.path, typed, typed.splice(hunks), hunks))
        buffer.rest_on(disk)
        buffer.in_step_at = None


def _hunks(base: Base, typed: Text, disk: Text) -> list[Hunk] | None:
    if (found := transfers(base.line_hashes(), hash_lines(typed), hash_lines(disk))) is None:
        return None
    hunks = [
        Hunk(place.start, place.stop, [NewLine(body_of(line) + b"\n") for line in disk.lines(lines.start, lines.stop)])
        for place, lines in found
    ]
    if not all(is_utf8(line) for hunk in hunks for line in hunk.lines):
        return None
    return settled(Document.meet(typed, seed=0), hunks, keep_unended=True)
