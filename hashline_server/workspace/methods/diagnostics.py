"""`diagnostics`: a file's syntax errors, and the findings of its servers and its editors, as rows."""

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.workspace.checks.whole_file import examine
from hashline_server.workspace.editors.notices import EditorDiagnostic
from hashline_server.workspace.looks.editor_diagnostics import faults_in
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller

MAX_ROWS_EACH = 3
MAX_MESSAGE_CHARACTERS = 500


async def diagnostics(caller: Caller, params: methods.Diagnostics) -> Result[results.DiagnosticsDetails]:
    path, numbered = caller.access.to_read(params.path), params.format == "numbered"
    examined = await examine(caller, path)
    async with opened(caller, [path], numbered) as files:
        file = files[path]
        document = file.require_text()
        buffers = caller.workspace.buffers.of(path)
        foreign = [finding for buffer in buffers if buffer.in_step_at for finding in buffer.diagnostics]
        faults = await faults_in(caller.workspace, file)
        found = [EditorDiagnostic(fault.lines, "error", fault.message, code=Code.W_SYNTAX) for fault in faults or []]
        found += examined.diagnostics(document.text, with_syntax=not faults)
        reply = Reply(caller, numbered)
        reply.warn_of(file)
        lookers = [*(["the syntax check"] if faults is not None else []), *examined.by_server]
        if not lookers:
            reply.say(f"The syntax of {file.name} cannot be checked.")
        for gap in examined.gaps:
            reply.say(gap)
        if found or foreign:
            reply.heading(file)
        elif examined.by_server and not examined.gaps:
            reply.say(f"No problems in {file.name}, by {' and '.join(examined.by_server)}.")
        elif lookers:
            reply.say(f"Nothing was found in {file.name} by {' or '.join(lookers)}.")
        details: list[results.Diagnostic] = []
        fits, everything = True, range(document.text.line_count)
        for finding in sorted(dict.fromkeys(found + foreign), key=lambda finding: finding.lines.start):
            lines = everything[finding.lines.start : finding.lines.stop] or everything[-1:]
            message = " ".join(finding.message.split())[:MAX_MESSAGE_CHARACTERS]
            source = (
                f"{finding.source} {finding.code}"
                if finding.source in examined.by_server and finding.code
                else finding.source
            )
            fits = fits and reply.say(f"{finding.severity} at {messages.lines_named(lines)} ({source}): {message}")
            fits = fits and reply.rows(document, lines[:MAX_ROWS_EACH]) > lines.start
            anchor = names_of(document.anchors[lines.start])[0] if fits else None
            details.append(_details(finding, lines, anchor))
        if not fits:
            reply.close(f"[There are {len(details)} in all. Mend these, then ask again for the rest.]")
        return Result(reply.text(), {"path": path, "diagnostics": details, "warnings": reply.warnings})


def _details(finding: EditorDiagnostic, lines: range, anchor: str | None) -> results.Diagnostic:
    return {
        "line": lines.start + 1,
        "endLine": lines.stop,
        "anchor": anchor,
        "severity": finding.severity,
        "message": finding.message,
        "source": finding.source,
        "code": finding.code,
    }
