"""The diagnostics that editors show for us: agents' syntax errors, agents that are stuck, and conflicts."""

import asyncio
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.planning.file import File
from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text
from hashline_server.protocol.codes import Code
from hashline_server.system.store.journals import Breakage
from hashline_server.workspace.editors.buffer import BufferState
from hashline_server.workspace.editors.notices import EditorDiagnostic
from hashline_server.workspace.files.documents import CachedDocument
from hashline_server.workspace.state import Workspace

CONFLICT_WARNING = EditorDiagnostic(range(1), "warning", messages.UNSAVED_AND_CHANGED, code=Code.E_BUFFER_CONFLICT)


class UncheckedChange(NamedTuple):
    """A change by a host's tool or a command, whose syntax is still to be checked.

    `with_typing` is the document's text at `moment`, which is its seed and version.
    """

    path: str
    before: Text
    after: Text
    with_typing: Text
    moment: tuple[int, int]


async def publish(workspace: Workspace, file: File) -> None:
    """Sends every editor the present diagnostics of a file. The file's lock must be held."""
    cached, buffers = workspace.documents.peek(file.path), workspace.buffers.of(file.path)
    faults, loops = [], []
    if cached and workspace.buffers.editors and file.has_rows:
        faults, loops = await _faults_by_agents(workspace, file), _loops(workspace, file, cached)
    for buffer in buffers:
        conflicts = [CONFLICT_WARNING] if buffer.state is BufferState.CONFLICT else []
        buffer.editor.show_diagnostics(buffer, faults + loops + conflicts)
    for editor in workspace.buffers.editors:
        editor.show_diagnostics_in_closed(file.path, file.document.text, faults)
    if faults and file.path not in workspace.buffers:
        workspace.activity.note_use(file.path)  # So that it is watched, after a restart too.


def withdraw(workspace: Workspace, path: str) -> None:
    """Clears the diagnostics of a path of which nothing is known any more, as after a rename."""
    for editor in workspace.buffers.editors:
        editor.show_diagnostics_in_closed(path, Text(b""), [])


def record_breakages(
    workspace: Workspace, session: str, path: str, moment: tuple[int, int], faults: list[Fault]
) -> None:
    """Stores the syntax errors that a session has brought into a file, and has editors told soon.

    `moment` is the document's seed and version just after the session's change.
    """
    workspace.store.journals.add_breakages(
        path, [Breakage(session, *moment, f.lines.start, f.lines.stop) for f in faults]
    )
    workspace.activity.suspect(path)


def record_new_breakages(workspace: Workspace, session: str, changes: list[UncheckedChange]) -> None:
    """Starts a search for the syntax errors that these changes brought in, and records them when it ends.

    The files are parsed one after another, which leaves a parser free for other calls.
    """

    def new_faults(change: UncheckedChange) -> list[Fault]:
        faults = workspace.grammars.new_faults(change.path, change.before, change.after) or []
        gaps = gaps_between(change.after, change.with_typing) if faults else []
        return [fault._replace(lines=_moved_by(gaps, fault.lines)) for fault in faults]

    def take(check: asyncio.Future[list[list[Fault]]]) -> None:
        for change, faults in zip(changes, check.result(), strict=True):
            if faults:
                record_breakages(workspace, session, change.path, change.moment, faults)

    if changes:
        workspace.grammars.in_thread(lambda: list(map(new_faults, changes))).add_done_callback(take)


def _moved_by(gaps: list[Gap], lines: range) -> range:
    """Returns where these lines are after the changes in `gaps`, counting only the changes above them."""
    growth = sum(len(gap.new) - len(gap.old) for gap in gaps if gap.old.stop <= lines.start)
    return range(lines.start + growth, lines.stop + growth)


async def faults_in(workspace: Workspace, file: File) -> list[Fault] | None:
    """Returns the file's syntax errors, or None if it cannot be parsed."""
    return await workspace.grammars.in_thread(workspace.grammars.faults, file.path, file.document.text)


async def _faults_by_agents(workspace: Workspace, file: File) -> list[EditorDiagnostic]:
    """Returns the syntax errors that still stand where an agent brought them in, and forgets those that are mended."""
    journals, lineage, seed = workspace.store.journals, file.document.lineage, file.document.state.seed
    if not journals.breakages(file.path) or (faults := await faults_in(workspace, file)) is None:
        return []
    sessions: dict[Fault, str] = {}
    for known in (known for known in journals.breakages(file.path) if known.seed == seed):
        place = lineage.follow(range(known.start, known.stop), known.version)
        sessions |= {f: known.session for f in faults if f.lines.start <= place.stop and place.start <= f.lines.stop}
    standing = [Breakage(name, seed, lineage.version, f.lines.start, f.lines.stop) for f, name in sessions.items()]
    journals.drop_breakages(file.path)
    journals.add_breakages(file.path, standing)
    return [
        EditorDiagnostic(fault.lines, "error", messages.syntax_blame(fault.message, session), code=Code.W_SYNTAX)
        for fault, session in sessions.items()
    ]


def _loops(workspace: Workspace, file: File, cached: CachedDocument) -> list[EditorDiagnostic]:
    """Returns a warning for each agent that keeps sending an edit of this file that changes nothing.

    The notes of agents that have stopped doing so are dropped.
    """
    found = []
    for name, anchors in list(cached.loops.items()):
        session, start = workspace.sessions.get(name), file.document.anchors.find(anchors)
        if session and session.guard.is_stuck(file.path) and start >= 0:
            lines = range(start, start + max(len(anchors), 1))
            found.append(EditorDiagnostic(lines, "warning", messages.stuck(name), code=Code.E_NOOP_LOOP))
        else:
            del cached.loops[name]
    return found
