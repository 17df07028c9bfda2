"""Brings what agents have changed on the disk under someone's typing into their buffer, so that saving loses neither.

That is our own edits, and what a host's tool or a command has changed, once its hook has given it an author.
What a person or another program did on the disk is not brought in: a switch of branch has no place in a buffer.
"""

from contextlib import suppress

from hashline_server.core.identity.document import Document
from hashline_server.core.identity.merging import transfers
from hashline_server.core.planning.hunks import NewLine, PlannedHunk, settled_to_end
from hashline_server.core.problems.problem import TextChange
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text, body_of, is_utf8
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.workspace.editors.buffer import Buffer, BufferState
from hashline_server.workspace.editors.buffer_edits import BufferChange, apply_to_buffers
from hashline_server.workspace.editors.disk_versions import Base
from hashline_server.workspace.workers import LINE_WORK, work


def can_merge_disk_changes(buffer: Buffer, disk: Base, document: Document) -> bool:
    """Tells whether a merge may bring a buffer what it lacks of the disk, and has not been tried on these texts."""
    if not buffer.state.has_typing or buffer.last_merge == (buffer.version, disk.lf_hash):
        return False
    if buffer.base is None or not buffer.editor.takes_edits(buffer):
        return False
    if buffer.state is BufferState.UNSAVED:
        # A final newline alone makes no conflict, so no warning would keep a save from reverting it.
        return buffer.editor.takes_final_newline and _disk_changed_the_end(buffer.base, buffer.text, disk.text)
    return _only_agents_wrote_since(buffer.base, document)


def _only_agents_wrote_since(base: Base, document: Document) -> bool:
    """Tells whether the disk has had this text, and every later one was an agent's."""
    for version, by_agent in reversed(document.state.on_disk):
        if version == base.lf_hash:
            return True
        if not by_agent:
            break
    return False


async def merge_disk_changes(buffer: Buffer, disk: Base) -> None:
    """Sends the buffer's editor what has changed on the disk since the buffer's base, and makes `disk` the base.

    The buffer stays in its conflict if those changes clash with the typing, or if the person types first.
    """
    typed, buffer.last_merge = buffer.text, (buffer.version, disk.lf_hash)
    hunks = await work(len(typed.data) * LINE_WORK, _merging_hunks, buffer, buffer.disk_versions.base, typed, disk.text)
    if hunks is None:
        return
    with suppress(Refusal, FileMoved):
        if hunks:
            await apply_to_buffers([buffer], BufferChange(buffer.path, typed, typed.splice(hunks), hunks))
        buffer.note_merged(disk)
        buffer.in_step_at = None


async def as_merged(buffer: Buffer, change: TextChange, document: Document) -> TextChange | None:
    """Returns an unsaved buffer's text without and with an agent's change of the disk, whether it has that yet or not.

    It returns None if the buffer will not get the change.
    """
    (before, after), base, typed = change, buffer.base, buffer.text
    if not (before and after and base and buffer.editor.takes_edits(buffer)):
        return None
    if not _only_agents_wrote_since(base, document):
        return None
    size = len(typed.data) * LINE_WORK
    with_it = await work(size, _merged, buffer, base, typed, after)
    without_it = with_it and await work(size, _merged, buffer, Base(lf_hash(after.data), after), with_it, before)
    return TextChange(without_it, with_it) if without_it else None


def _merged(buffer: Buffer, base: Base, typed: Text, disk: Text) -> Text | None:
    hunks = _merging_hunks(buffer, base, typed, disk)
    return None if hunks is None else typed.splice(hunks)


def _merging_hunks(buffer: Buffer, base: Base, typed: Text, disk: Text) -> list[PlannedHunk] | None:
    """Returns the hunks that add the disk's changes to the typed text. It is None if they clash, or are not UTF-8."""
    if (found := transfers(base.line_hashes(), hash_lines(typed), hash_lines(disk))) is None:
        return None
    hunks = [
        PlannedHunk(
            place.start, place.stop, [NewLine(body_of(line) + b"\n") for line in disk.lines(lines.start, lines.stop)]
        )
        for place, lines in found
    ]
    if not all(is_utf8(line) for hunk in hunks for line in hunk.lines):
        return None
    takes_disks_end = buffer.editor.takes_final_newline and _disk_changed_the_end(base, typed, disk)
    if takes_disks_end and not (hunks and hunks[-1].stop == typed.line_count):
        last = typed.line_count - 1
        hunks.append(PlannedHunk(last, last + 1, [NewLine(body_of(typed.line(last)) + b"\n")]))
    return settled_to_end(Document.meet(typed, seed=0), hunks, (disk if takes_disks_end else typed).is_unended)


def _disk_changed_the_end(base: Base, typed: Text, disk: Text) -> bool:
    """Tells whether the disk has gained or lost a final newline, and the typed text has not.

    Line hashes do not show a final newline, so over such a base the typed text keeps its own.
    """
    if base.is_hashed or not (typed.data and disk.data):
        return False
    return base.text.is_unended == typed.is_unended != disk.is_unended
