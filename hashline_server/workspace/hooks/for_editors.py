"""Has editors treat what a host's tool or a command has changed as they treat our own edits.

It is brought into unsaved typing, and a syntax error that it made is shown under its agent's name.
"""

from hashline_server.core.identity import events
from hashline_server.core.problems.problem import TextChange
from hashline_server.core.text.editor_hashes import NO_FILE, lf_hash
from hashline_server.core.text.text import Text
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.editors.disk_merge import as_merged
from hashline_server.workspace.looks.editor_diagnostics import UncheckedChange, record_new_breakages
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import paced


async def take_agents_changes(workspace: Workspace, session: str, made: list[Observed]) -> None:
    """Does not wait for an editor or a parser, since the host is waiting for its hook."""
    unchecked = []
    async for change in paced(made):
        path, before, after = change.path, change.before.text, change.after.text
        if after is None or not workspace.documents.peek(path):
            continue
        async with workspace.locked([path], session, is_use=False):
            if cached := workspace.documents.peek(path):
                document, reached = cached.document, lf_hash(after.data)
                document.record(events.MadeByAgent(lf_hash(before.data) if before else NO_FILE, reached))
                workspace.buffers.note_agents_change(path, reached)
                moment = document.state.seed, document.lineage.version
                unchecked.append(UncheckedChange(path, before or Text(b""), after, document.text, moment))
    record_new_breakages(workspace, session, unchecked)


async def with_unsaved_typing(
    workspace: Workspace, session: str, changes: dict[str, TextChange]
) -> dict[str, TextChange]:
    """Returns these changes of the disk, each on top of the unsaved text that it is brought into, if there is one."""
    merged = dict(changes)
    for path in filter(workspace.buffers.unsaved, changes):
        async with workspace.locked([path], session, is_use=False):
            buffers, cached = workspace.buffers.unsaved(path), workspace.documents.peek(path)
            if buffers and cached:
                latest = max(buffers, key=lambda buffer: buffer.changed_at)
                merged[path] = await as_merged(latest, changes[path], cached.document) or changes[path]
    return merged
