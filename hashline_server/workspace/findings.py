"""What is wrong in a file: for the person in their editor, and for an agent that asks."""

from typing import Any

from hashline_server.core import messages
from hashline_server.core.anchors import names_of
from hashline_server.core.file import File
from hashline_server.core.structure import Fault
from hashline_server.workspace.buffers import Finding
from hashline_server.workspace.documents import Blame, Entry
from hashline_server.workspace.replies import Reply, Result, opened
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import LINE_WORK, work

MAX_ROWS_EACH = 3
MAX_MESSAGE_CHARACTERS = 500


async def diagnostics(caller: Caller, params: dict[str, Any]) -> Result:
    path, numbered = caller.roots.resolve(params["path"]), params.get("format") == "numbered"
    async with opened(caller, [path], numbered) as files:
        file = files[path]
        document = file.require_text()
        buffers = caller.workspace.buffers.get(path, [])
        foreign = [finding for buffer in buffers if buffer.in_step_at for finding in buffer.findings]
        faults = await _faults(caller.workspace, file)
        found = [Finding(fault.lines, "error", fault.message, code="W_SYNTAX") for fault in faults or []]
        reply = Reply(caller, numbered)
        reply.warn_of_encoding(file)
        if not found and not foreign:
            reply.say(f"No problems in {file.name}." + " Its syntax cannot be checked." * (faults is None))
        else:
            reply.heading(file)
        details, fits, everything = [], True, range(document.text.line_count)
        for finding in sorted(dict.fromkeys(found + foreign), key=lambda finding: finding.lines.start):
            lines = everything[finding.lines.start : finding.lines.stop] or everything[-1:]
            message = " ".join(finding.message.split())[:MAX_MESSAGE_CHARACTERS]
            fits = fits and reply.say(
                f"{finding.severity} at {messages.lines_named(lines)} ({finding.source}): {message}"
            )
            fits = fits and reply.rows(document, lines[:MAX_ROWS_EACH]) > lines.start
            anchor = names_of(document.anchors[lines.start])[0] if fits else None
            place = {"line": lines.start + 1, "endLine": lines.stop, "anchor": anchor}
            details.append(
                {name: value for name, value in finding._asdict().items() if name != "lines"} | place
            )
        if not fits:
            reply.close(f"[There are {len(details)} in all. Mend these, then ask again for the rest.]")
        return reply.result(path=path, diagnostics=details)


async def publish(workspace: Workspace, file: File) -> None:
    """Tells the editors that have the file open what is true of it now. Its lock must be held."""
    entry, buffers = workspace.documents.peek(file.path), workspace.buffers.get(file.path, [])
    found = []
    if entry and buffers and file.exists and not file.obstacle:
        found = await _blamed_faults(workspace, file, entry) + _loops(workspace, file, entry)
    for buffer in buffers:
        conflict = Finding(range(1), "warning", messages.UNSAVED_AND_CHANGED, code="E_BUFFER_CONFLICT")
        own = [conflict] * (buffer.is_unsaved and buffer.disk_has_moved)
        buffer.editor.show_findings(buffer, found + own)


async def _faults(workspace: Workspace, file: File) -> list[Fault] | None:
    text = file.document.text
    return await work(len(text.data) * LINE_WORK, workspace.grammars.faults, file.path, text)


async def _blamed_faults(workspace: Workspace, file: File, entry: Entry) -> list[Finding]:
    """The syntax errors that still stand where an agent's edit brought them in."""
    faults = await _faults(workspace, file) or [] if entry.blames else []
    lineage, blames = file.document.lineage, []
    found: dict[Fault, str] = {}
    for blame in entry.blames:
        places = [lineage.follow(place, blame.clock) for place in blame.places]
        standing = [
            f for f in faults if any(f.lines.start <= p.stop and p.start <= f.lines.stop for p in places)
        ]
        blames += [Blame(blame.session, [fault.lines for fault in standing], lineage.clock)] * bool(standing)
        found |= {fault: messages.syntax_blame(fault.message, blame.session) for fault in standing}
    entry.blames = blames
    return [Finding(fault.lines, "error", message, code="W_SYNTAX") for fault, message in found.items()]


def _loops(workspace: Workspace, file: File, entry: Entry) -> list[Finding]:
    found = []
    for name, anchors in list(entry.loops.items()):
        session, start = workspace.sessions.get(name), file.document.anchors.find(anchors)
        if session and session.guard.is_stuck(file.path) and start >= 0:
            lines = range(start, start + max(len(anchors), 1))
            found.append(Finding(lines, "warning", messages.stuck(name), code="E_NOOP_LOOP"))
        else:
            del entry.loops[name]
    return found
