"""What is wrong in a file, for the person at an editor."""

import asyncio

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text
from hashline_server.protocol.codes import Code
from hashline_server.system.store.journals import Blame
from hashline_server.workspace.editors.notices import Finding
from hashline_server.workspace.files.documents import Entry
from hashline_server.workspace.state import Workspace


async def publish(workspace: Workspace, file: File) -> None:
    """Tells the editors what is true of the file now. Its lock must be held."""
    entry, buffers = workspace.documents.peek(file.path), workspace.buffers.of(file.path)
    faults, loops = [], []
    if entry and workspace.buffers.editors and file.has_rows:
        faults, loops = await _blamed_faults(workspace, file), _loops(workspace, file, entry)
    for buffer in buffers:
        conflict = Finding(range(1), "warning", messages.UNSAVED_AND_CHANGED, code=Code.E_BUFFER_CONFLICT)
        buffer.editor.show_findings(buffer, [*faults, *loops, conflict] if buffer.is_in_conflict else faults + loops)
    for editor in workspace.buffers.editors:
        editor.show_findings_in_closed(file.path, file.document.text, faults)
    if faults and file.path not in workspace.buffers:
        workspace.activity.note_use(file.path)  # So that it is watched, after a restart too.


def withdraw(workspace: Workspace, path: str) -> None:
    """For a path of which nothing is known any more, as after a rename."""
    for editor in workspace.buffers.editors:
        editor.show_findings_in_closed(path, Text(b""), [])


def blame(workspace: Workspace, session: str, path: str, moment: tuple[int, int], faults: list[Fault]) -> None:
    """`moment` is the document's seed and clock just after the session's change."""
    workspace.store.journals.add_blames(path, [Blame(session, *moment, f.lines.start, f.lines.stop) for f in faults])
    workspace.activity.suspect(path)


def blame_for_new_faults(workspace: Workspace, session: str, file: File, before: Text) -> None:
    """For a change by a host's own tool. Its hook does not wait for the parser."""
    moment = file.document.state.seed, file.document.lineage.clock

    def take(check: asyncio.Future[list[Fault] | None]) -> None:
        if faults := check.result():
            blame(workspace, session, file.path, moment, faults)

    grammars = workspace.grammars
    grammars.in_thread(grammars.new_faults, file.path, before, file.document.text).add_done_callback(take)


async def faults_in(workspace: Workspace, file: File) -> list[Fault] | None:
    return await workspace.grammars.in_thread(workspace.grammars.faults, file.path, file.document.text)


async def _blamed_faults(workspace: Workspace, file: File) -> list[Finding]:
    """The syntax errors that still stand where an agent's edit brought them in."""
    journals, lineage, seed = workspace.store.journals, file.document.lineage, file.document.state.seed
    if not journals.blames(file.path) or (faults := await faults_in(workspace, file)) is None:
        return []
    sessions: dict[Fault, str] = {}
    for known in (known for known in journals.blames(file.path) if known.seed == seed):
        place = lineage.follow(range(known.start, known.stop), known.clock)
        sessions |= {f: known.session for f in faults if f.lines.start <= place.stop and place.start <= f.lines.stop}
    standing = [Blame(name, seed, lineage.clock, f.lines.start, f.lines.stop) for f, name in sessions.items()]
    journals.drop_blames(file.path)
    journals.add_blames(file.path, standing)
    return [
        Finding(fault.lines, "error", messages.syntax_blame(fault.message, session), code=Code.W_SYNTAX)
        for fault, session in sessions.items()
    ]


def _loops(workspace: Workspace, file: File, entry: Entry) -> list[Finding]:
    found = []
    for name, anchors in list(entry.loops.items()):
        session, start = workspace.sessions.get(name), file.document.anchors.find(anchors)
        if session and session.guard.is_stuck(file.path) and start >= 0:
            lines = range(start, start + max(len(anchors), 1))
            found.append(Finding(lines, "warning", messages.stuck(name), code=Code.E_NOOP_LOOP))
        else:
            del entry.loops[name]
    return found
