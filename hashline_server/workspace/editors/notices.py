"""What editors are told."""

from typing import NamedTuple


class EditorDiagnostic(NamedTuple):
    """Something wrong in a file, by our own checks or by another language server's."""

    lines: range
    severity: str
    message: str
    source: str = "hashline"
    code: str | None = None


class Announcement(NamedTuple):
    """What an edit has done to one file. `target` is "disk" or "buffer", and `lines` are the new lines."""

    path: str
    edit_id: str
    session: str
    time: str
    target: str
    lines: list[range]
