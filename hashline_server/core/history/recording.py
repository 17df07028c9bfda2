"""What the history keeps of an edit that came through our own tools."""

from msgspec import structs

from hashline_server.core.history.anchored_change import AnchoredChange
from hashline_server.core.planning.file import Attributes, Form
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.encoding import Encoding, decode
from hashline_server.core.weave.change import MAX_SPLICES, Change, FileState, HunkId, Splice
from hashline_server.protocol.limits import MAX_LINES
from hashline_server.protocol.refusal import Refusal

MAX_KEPT_PATCH = 256 * 1024


def change_of(anchored: AnchoredChange, order: int, new_folders: list[str], attributes: Attributes | None) -> Change:
    """Gives an edit of one file as the history keeps it.

    `attributes` are those that the file had, and `new_folders` those that the edit makes. It has no patch yet.
    """
    planned, file = anchored.change, anchored.change.file
    change = Change(planned.final.path, FileState.of_file(file), _version_after(planned), order)
    change.renamed_from = file.path if planned.destination else None
    change.switches, change.new_folders = list(map(HunkId._make, planned.switches)), new_folders
    if planned.text is not None and file.exists and change.before.encoding == change.after.encoding:
        change.splices, change.generation = _splices_of(anchored), file.document.generation
    elif change.before.fingerprint == change.after.fingerprint:
        change.splices = []
    else:
        change.content, change.attributes = file.raw, attributes if planned.raw is None else None
    return change


def _splices_of(anchored: AnchoredChange) -> list[Splice]:
    """Gives an edit's splices, or one for all of them if there are more than a change may have."""
    deltas, new_text = anchored.deltas, anchored.change.text
    if len(deltas) <= MAX_SPLICES or new_text is None:
        return [Splice.of(each.old_start, each.old_lines, each.new_lines, each.old_anchors) for each in deltas]
    start, old_stop = deltas[0].old_start, deltas[-1].old_start + len(deltas[-1].old_lines)
    return [Splice.of(start, anchored.old_text.lines(start, old_stop), new_text.lines(start, deltas[-1].new_stop))]


def _version_after(planned: FileChange) -> FileState:
    """Gives the state in which a planned change leaves its file."""
    file, text, encoding = planned.file, planned.text, planned.encoding or planned.file.encoding
    mode = file.mode if planned.mode is None and planned.form is file.form else planned.mode
    if (planned.raw, planned.form) == (file.raw, file.form) and text is None:
        return structs.replace(FileState.of_file(file), mode=mode)
    if planned.raw is not None and planned.form is Form.FILE and (text is None or planned.gains_bom):
        try:
            text, encoding = decode(file.name, planned.raw, file.document.state.encoding)
        except Refusal:
            text, encoding = None, Encoding()
    version = FileState.of(
        planned.raw, text if text and text.line_count <= MAX_LINES else None, encoding, planned.form, mode
    )
    return structs.replace(version, is_unsaved=True) if file.in_buffer else version
