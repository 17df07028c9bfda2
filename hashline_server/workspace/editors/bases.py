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
from hashline_server.workspace.editors.buffer import UNKNOWN_BASE, Base, Buffer


def place(
    buffer: Buffer, disk: Base, disk_ascii_hash: str | None, document: Document, stored: list[StoredBase]
) -> None:
    """`document` has been brought up to the file as it was without this buffer."""
    assert buffer.first_text
    own, history = buffer.first_text, [version for version, _ in document.state.on_disk]
    if lf_hash(own.data) == disk.lf_hash or (disk_ascii_hash and ascii_hash(own.data) == disk_ascii_hash):
        base = disk
    else:
        base = _base_of(own, buffer.first_word, disk, history, stored)
        is_guess = base is disk and all(each.lf_hash != disk.lf_hash for each in stored)
        if is_guess and _may_lack_latest_change(own, disk, document):
            base = UNKNOWN_BASE
    since = len(history) - history[::-1].index(base.lf_hash) if base.lf_hash in history else len(history)
    buffer.rest_on(base, [] if base.lf_hash == disk.lf_hash else history[since:] or [disk.lf_hash])


def _base_of(own: Text, said_dirty: bool | None, disk: Base, history: list[str], stored: list[StoredBase]) -> Base:
    itself = Base(lf_hash(own.data), own)
    if said_dirty is False:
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
    """A text that has any part of the file's latest change was typed on top of that."""
    steps = document.lineage.steps
    if not steps or not steps[-1].reversal or document.text.fingerprint != disk.text.fingerprint:
        return False
    differences = [gap.old for gap in gaps_between(disk.text, own)]

    def is_intact(lines: range) -> bool:
        if not lines:
            return not any(run.start <= lines.start <= run.stop for run in differences)
        return len(lines) > sum(
            len(range(max(run.start, lines.start), min(run.stop, lines.stop))) for run in differences
        )

    return not any(is_intact(range(splice.start, splice.stop)) for splice in steps[-1].reversal)
