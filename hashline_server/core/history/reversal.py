"""What the store keeps of one file of an edit, so that it can be shown and taken back."""

from msgspec import Struct, structs

from hashline_server.core.history.outcome import Delta, Outcome
from hashline_server.core.planning.file import Attributes, File
from hashline_server.core.text.text import fingerprint_of

MAX_KEPT_PATCH = 256 * 1024


class Reversal(Struct, omit_defaults=True):
    """One file of an edit. It holds either `deltas` or, where the file changed as a whole, its old `content`."""

    path: str
    fingerprint: str | None  # Of what the edit left: its text if there are deltas, else its bytes.
    existed: bool = True
    renamed_from: str | None = None
    content: bytes | None = None
    attributes: Attributes | None = None
    new_folders: list[str] = []
    deltas: list[Delta] = []
    generation: tuple[int, int] = (0, 0)
    encoding: str | None = "utf-8"  # None if the lines were known to be Unicode.
    ending: bytes = b"\n"
    patch: str = ""
    # Only for a change that was observed: an id drawn at the time, since its entry's may be later or earlier;
    # the document's clock after it; and the anchors, old and new by turns, of unchanged lines that lost theirs.
    order: int = 0
    clock: int | None = None
    aliases: str = ""
    strays: str = ""  # The old anchors of those that have come under other headings.

    def size(self) -> int:
        """The bytes that the edit removed or wrote, whichever are more."""
        removed = sum(sum(map(len, delta.old_lines)) for delta in self.deltas) + len(self.content or b"")
        return max(removed, sum(sum(map(len, delta.new_lines)) for delta in self.deltas))


def reversal_of(outcome: Outcome, patch: str, new_folders: list[str], attributes: Attributes | None) -> Reversal:
    """`attributes` are those that the file had, and `new_folders` those that the edit makes."""
    change, file = outcome.change, outcome.change.file
    whole = Reversal(
        change.final.path,
        fingerprint=None,
        existed=file.exists,
        renamed_from=file.path if change.destination else None,
        attributes=attributes if change.raw is None else None,
        new_folders=new_folders,
        patch=patch,
    )
    if change.text is None or not file.exists or change.gains_bom:
        content = None if change.raw == file.raw else file.raw
        return structs.replace(whole, fingerprint=fingerprint_of(change.raw), content=content)
    return structs.replace(
        whole,
        fingerprint=change.text.fingerprint,
        deltas=outcome.deltas,
        generation=file.document.generation,
        encoding=disk_encoding(file),
        ending=change.text.ending,
    )


def disk_encoding(file: File) -> str | None:
    return None if file.in_buffer or file.encoding.bom else file.encoding.name
