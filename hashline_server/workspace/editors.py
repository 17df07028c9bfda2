"""What the workspace may ask of an editor. `rpc` implements it."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from hashline_server.core.deltas import Delta

if TYPE_CHECKING:
    from hashline_server.workspace.buffers import Buffer


class Finding(NamedTuple):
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


class Editor(Protocol):
    def apply_edit(self, buffer: "Buffer", deltas: list[Delta]) -> Awaitable[bool]:
        """Asks for a change of the buffer's current version. True is only the editor's word."""

    def takes_edits(self, buffer: "Buffer") -> bool: ...

    def announce(self, edit: Announcement) -> None: ...

    def show_findings(self, buffer: "Buffer", findings: list[Finding]) -> None: ...

    def show_agents(self, sessions: list[str]) -> None: ...

    def refresh_anchors(self) -> None: ...
