"""What the store holds of an edit between its record and its landing."""

from msgspec import Struct

from hashline_server.core.identity.events import Event
from hashline_server.system.files.file_write import FileWrite


class DocumentEvents(Struct, array_like=True):
    """Events for the document at `path`, which apply only at this seed and version."""

    path: str
    destination: str | None
    seed: int
    version: int
    events: list[Event]


class Intent(Struct, array_like=True):
    """All that recovery needs to finish or take back one edit.

    It is stored by position, so a new field goes last. That is why `undoes` has only the first entry that the edit
    takes back, and `also_undoes` the rest.
    """

    edit_id: int
    session: str
    undoes: int | None
    writes: list[FileWrite]  # None at all, for an edit of a buffer.
    documents: list[DocumentEvents]
    registers: dict[str, tuple[str, list[bytes]]]
    is_void: bool = False  # It was taken back, and only its temp files remain.
    also_undoes: list[int] = []

    @property
    def undone(self) -> list[int]:
        """The ids of all the entries that the edit takes back."""
        return [] if self.undoes is None else [self.undoes, *self.also_undoes]

    @property
    def paths(self) -> list[str]:
        """Every path that the edit writes, with both names of a renamed file."""
        return list(dict.fromkeys(path for write in self.writes for path in (write.path, write.final_path)))
