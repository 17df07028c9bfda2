"""What is wrong in a file, for the person who has it open."""

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.text.structure import Fault
from hashline_server.protocol.codes import Code
from hashline_server.workspace.editors.notices import Finding
from hashline_server.workspace.files.documents import Blame, Entry
from hashline_server.workspace.state import Workspace


async def publish(workspace: Workspace, file: File) -> None:
    """Tells the editors that have the file open what is true of it now. Its lock must be held."""
    entry, buffers = workspace.documents.peek(file.path), workspace.buffers.of(file.path)
    found = []
    if entry and buffers and file.exists and not file.obstacle:
        found = await _blamed_faults(workspace, file, entry) + _loops(workspace, file, entry)
    for buffer in buffers:
        conflict = Finding(range(1), "warning", messages.UNSAVED_AND_CHANGED, code=Code.E_BUFFER_CONFLICT)
        buffer.editor.show_findings(buffer, [*found, conflict] if buffer.is_in_conflict else found)


async def faults_in(workspace: Workspace, file: File) -> list[Fault] | None:
    return await workspace.grammars.faults_async(file.path, file.document.text)


async def _blamed_faults(workspace: Workspace, file: File, entry: Entry) -> list[Finding]:
    """The syntax errors that still stand where an agent's edit brought them in."""
    faults = await faults_in(workspace, file) or [] if entry.blames else []
    lineage, blames = file.document.lineage, []
    found: dict[Fault, str] = {}
    for blame in entry.blames:
        places = [lineage.follow(place, blame.clock) for place in blame.places]
        standing = [f for f in faults if any(f.lines.start <= p.stop and p.start <= f.lines.stop for p in places)]
        if standing:
            blames.append(Blame(blame.session, [fault.lines for fault in standing], lineage.clock))
        found |= {fault: messages.syntax_blame(fault.message, blame.session) for fault in standing}
    entry.blames = blames
    return [Finding(fault.lines, "error", message, code=Code.W_SYNTAX) for fault, message in found.items()]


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
