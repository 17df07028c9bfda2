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
    path: str
    edit_id: str
    session: str
    time: str
    target: str
    lines: list[range]
