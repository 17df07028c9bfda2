"""Finds the changes of known files that the watcher has missed, or has not yet passed on."""

from collections.abc import Iterable
from contextlib import suppress

from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.journals import StoredStatus
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.files.disk_copies import signature_of
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import paced


def followed_under(workspace: Workspace, folder: str) -> dict[str, StoredStatus]:
    """Gives the files at or below a path whose last text is at hand, each with the status that it had then."""
    documents = workspace.documents
    entries = {path: cached for path in documents if is_under(path, folder) and (cached := documents.peek(path))}
    in_memory = {path: cached.status for path, cached in entries.items() if cached.copy or cached.document.is_known}
    return workspace.store.journals.statuses(folder) | in_memory


async def notice_changes_under(workspace: Workspace, folders: Iterable[str]) -> None:
    """Looks at each followed file in these folders whose status has changed, which records its change."""
    guard = workspace.new_guard()
    for folder in folders:
        async for path, status in paced(followed_under(workspace, folder).items()):
            if _may_have_changed(workspace, path, status):
                await look_at(workspace, guard, path)


async def notice_changes_of(workspace: Workspace, paths: Iterable[str]) -> None:
    """Looks at each of these files, unless its status shows that it is as it was last seen."""
    guard = workspace.new_guard()
    async for path in paced(paths):
        cached = workspace.documents.peek(path)
        if not cached or _may_have_changed(workspace, path, cached.status):
            await look_at(workspace, guard, path)


async def look_at(workspace: Workspace, guard: Guard, path: str) -> None:
    """Brings one file's document and history up to the disk. A file that is refused is passed over."""
    async with workspace.locked([path]):
        with suppress(Refusal):  # Whoever asks for the file next is told why.
            workspace.note_presence(path, (await look(workspace, path, guard)).exists)


def _may_have_changed(workspace: Workspace, path: str, known: StoredStatus) -> bool:
    try:
        status = workspace.disk.status(path)
    except OSError:
        return False
    return known.signature != (signature_of(status) if status else ())
