"""`diagnostics`: a file's syntax errors, and the problems that its servers and its editors report, as rows."""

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
    """Lists a file's problems from top to bottom, each with its first rows, and says what could not be checked."""
    path, numbered = caller.access.to_read(params.path), params.format == "numbered"
    examined = await examine(caller, path)
    async with opened(caller, [path], numbered) as files:
        file = files[path]
        document = file.require_text()
        buffers = caller.workspace.buffers.of(path)
        from_editors = [problem for buffer in buffers if buffer.in_step_at for problem in buffer.diagnostics]
        faults = await faults_in(caller.workspace, file)
        found = [EditorDiagnostic(fault.lines, "error", fault.message, code=Code.W_SYNTAX) for fault in faults or []]
        found += examined.diagnostics(document.text, with_syntax=not faults)
        reply = Reply(caller, numbered)
        reply.warn_of(file)
        checkers = [*(["the syntax check"] if faults is not None else []), *examined.by_server]
        if not checkers:
            reply.say(f"The syntax of {file.name} cannot be checked.")
        for gap in examined.gaps:
            reply.say(gap)
        if found or from_editors:
            reply.heading(file)
        elif examined.by_server and not examined.gaps:
            reply.say(f"No problems in {file.name}, by {' and '.join(examined.by_server)}.")
        elif checkers:
            reply.say(f"Nothing was found in {file.name} by {' or '.join(checkers)}.")
        details: list[results.Diagnostic] = []
        fits, everything = True, range(document.text.line_count)
        for problem in sorted(dict.fromkeys(found + from_editors), key=lambda problem: problem.lines.start):
            lines = everything[problem.lines.start : problem.lines.stop] or everything[-1:]
            message = " ".join(problem.message.split())[:MAX_MESSAGE_CHARACTERS]
            source = (
                f"{problem.source} {problem.code}"
                if problem.source in examined.by_server and problem.code
                else problem.source
            )
            fits = fits and reply.say(f"{problem.severity} at {messages.lines_named(lines)} ({source}): {message}")
            fits = fits and reply.rows(document, lines[:MAX_ROWS_EACH]) > lines.start
            anchor = names_of(document.anchors[lines.start])[0] if fits else None
            details.append(_details(problem, lines, anchor))
        if not fits:
            reply.close(f"[There are {len(details)} in all. Mend these, then ask again for the rest.]")
        return Result(reply.text(), {"path": path, "diagnostics": details, "warnings": reply.warnings})


def _details(problem: EditorDiagnostic, lines: range, anchor: str | None) -> results.Diagnostic:
    return {
        "line": lines.start + 1,
        "endLine": lines.stop,
        "anchor": anchor,
        "severity": problem.severity,
        "message": problem.message,
        "source": problem.source,
        "code": problem.code,
    }
