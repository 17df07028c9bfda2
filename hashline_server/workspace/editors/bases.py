"""Works out which text of the disk a newly attached buffer rests on, so that it hides no work on the disk.

An editor says only what its text is. That may be the disk's; one that the disk had earlier, if it has not
reloaded; or unsaved typing on top of either. The store has the bases of the buffers that were open before.
"""

from hashline_server.core.identity.diff import gaps_between
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.merging import distance
from hashline_server.core.text.editor_hashes import ascii_hash, lf_hash
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text
from hashline_server.system.store.journals import StoredBase
from hashline_server.workspace.editors.buffer import Buffer, DirtyFlag, Opening
from hashline_server.workspace.editors.disk_versions import UNKNOWN_BASE, Base


def give_base(
    buffer: Buffer, disk: Base, disk_ascii_hash: str | None, document: Document, stored: list[StoredBase]
) -> None:
    """Gives a buffer that has just been opened its base, and the texts that the disk has had since that.

    `document` must have been brought up to the file as it was without this buffer.
    """
    assert buffer.opening
    own, history = buffer.opening.text, [version for version, _ in document.state.on_disk]
    is_decoded_otherwise = disk_ascii_hash is not None and ascii_hash(own.data) == disk_ascii_hash
    if lf_hash(own.data) == disk.lf_hash or is_decoded_otherwise:
        base = disk
    else:
        base = _likeliest_base(buffer.opening, disk, history, stored)
        is_guess = base is disk and all(each.lf_hash != disk.lf_hash for each in stored)
        if is_guess and _may_lack_latest_change(own, disk, document):
            base = UNKNOWN_BASE
    if base.lf_hash == disk.lf_hash:
        buffer.rest_on(base)
    else:
        buffer.rest_on(base, _versions_after(base, history) or [disk.lf_hash])


def _versions_after(base: Base, history: list[str]) -> list[str]:
    """Returns the LF hashes that follow the base's last place in the disk's history, or none if it has no place."""
    if base.lf_hash not in history:
        return []
    return history[len(history) - history[::-1].index(base.lf_hash) :]


def _likeliest_base(opening: Opening, disk: Base, history: list[str], stored: list[StoredBase]) -> Base:
    """Chooses the base of a buffer that was opened with another text than the disk's.

    That is the text itself, if the editor calls it clean or the disk once had it. For typing that the store has seen,
    it is the base that was stored with it. Otherwise it is the nearest of the stored bases and the disk's text.
    """
    own = opening.text
    itself = Base(lf_hash(own.data), own)
    if opening.dirty_flag is DirtyFlag.CLEAN:
        return itself
    bases = [Base(each.lf_hash, Text(each.line_hashes), is_hashed=True) for each in stored]
    if typed_on := [base for base, each in zip(bases, stored, strict=True) if each.typed == itself.lf_hash]:
        return typed_on[-1]
    if itself.lf_hash in history or any(base.lf_hash == itself.lf_hash for base in bases):
        return itself
    line_hashes = hash_lines(own)
    # On a tie the older one wins, and then what the disk has gained is merged in or found to clash.
    return min([*bases, disk], key=lambda base: distance(base.line_hashes(), line_hashes)) if bases else disk


def _may_lack_latest_change(own: Text, disk: Base, document: Document) -> bool:
    """Tells whether a buffer's text shows no part of the file's latest change, and so may be older than that.

    A text that has any part of that change was typed on top of it.
    """
    steps = document.lineage.steps
    if not steps or not steps[-1].reversal or document.text.fingerprint != disk.text.fingerprint:
        return False
    differences = [gap.old for gap in gaps_between(disk.text, own)]
    written_lines = [range(splice.start, splice.stop) for splice in steps[-1].reversal]  # As numbered on the disk.

    def has_part_of(lines: range) -> bool:
        """Tells whether the buffer has one of these lines of the disk. For a deletion, it must not differ there."""
        if not lines:
            return not any(run.start <= lines.start <= run.stop for run in differences)
        overlaps = (range(max(run.start, lines.start), min(run.stop, lines.stop)) for run in differences)
        return sum(map(len, overlaps)) < len(lines)

    return not any(map(has_part_of, written_lines))
