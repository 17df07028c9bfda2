"""Keeps a syntax error out of git that only the leaving out of others' lines would bring in."""

from hashline_server.core import messages
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import printable
from hashline_server.system.git import Content
from hashline_server.workspace.state import Workspace


async def require_no_new_fault(workspace: Workspace, file: File, old: Content | None, staged: Content | None) -> None:
    """Raises Refusal if the `staged` text has a syntax error, though neither the file nor git's `old` text has one."""
    if not (old and staged and file.has_rows) or staged.is_link or staged.raw == file.raw:
        return

    def faults_in(raw: bytes) -> bool | None:
        text = Snapshot.of_bytes(raw, named_encoding=file.document.state.encoding).text
        faults = workspace.grammars.faults(file.path, text) if text else None
        return None if faults is None else bool(faults)

    def is_broken_by_staging() -> bool:
        return bool(faults_in(staged.raw)) and faults_in(file.raw or b"") is False and faults_in(old.raw) is False

    if await workspace.grammars.in_thread(is_broken_by_staging):
        raise messages.CannotStage(printable(file.name), messages.BROKEN_ALONE)
