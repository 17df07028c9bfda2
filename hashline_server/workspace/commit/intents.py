"""What the store holds of an edit between its record and its landing."""

from datetime import UTC, datetime

from msgspec import Struct

from hashline_server.core.identity.events import Event
from hashline_server.system.files.durable_write import Write


class DocumentChange(Struct, array_like=True):
    """Events for the document at `path`, which apply only at this seed and clock."""

    path: str
    destination: str | None
    seed: int
    clock: int
    events: list[Event]


class Intent(Struct, array_like=True):
    edit_id: int
    session: str
    undoes: int | None
    writes: list[Write]  # None at all, for an edit of a buffer.
    documents: list[DocumentChange]
    registers: dict[str, tuple[str, list[bytes]]]
    is_void: bool = False  # It was taken back, and only its temp files remain.

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for write in self.writes for path in (write.path, write.final_path)))


def public_id(edit_id: int) -> str:
    return f"e{edit_id:x}"


def private_id(public: str) -> int | None:
    digits = public.removeprefix("e")
    return int(digits, 16) if 0 < len(digits) < 16 and not digits.strip("0123456789abcdef") else None


def time_of(edit_id: int) -> str:
    return datetime.fromtimestamp(edit_id / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
