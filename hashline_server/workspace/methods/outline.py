"""`outline`: a file's definitions or headings, as rows."""

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import printable
from hashline_server.core.text.conflicts import conflicts_in
from hashline_server.core.text.structure import Symbol
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.methods.items import definitions_in, is_plain_file
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, work

ROW_MARKUP_BYTES = 22


async def outline(caller: Caller, params: methods.Outline) -> Result[results.OutlineDetails]:
    """Lists a file's definitions or, for a path such as `a.py#Cart`, those inside one definition."""
    place, _, name = params.path.rpartition("#")
    if not place or is_plain_file(caller, params.path):
        place, name = params.path, ""
    path, numbered = caller.access.to_read(place), params.format == "numbered"
    async with opened(caller, [path], numbered) as files:
        file = files[path]
        text = file.require_text().text
        symbols = await caller.workspace.grammars.in_thread(caller.workspace.grammars.outline, path, text)
        if name:
            found = await definitions_in(caller, file, name, None, [])
            symbols = [symbol for symbol in symbols or [] if any(symbol.lines.start in each.lines for each in found)]
        reply = Reply(caller, numbered)
        reply.name_instructions([path])
        reply.warn_of(file)
        if not symbols:
            reason = "it has no definitions or headings" if symbols == [] else "no grammar can parse it"
            reply.say(f"{file.name} has no outline: {reason}. Use read or search.")
            return Result(reply.text(), {"path": path, "symbols": [], "warnings": reply.warnings})
        return await work(len(text.data) * LINE_WORK, _listed, reply, file, symbols)


def _listed(reply: Reply, file: File, symbols: list[Symbol]) -> Result[results.OutlineDetails]:
    """Shows the first row of each symbol that fits, labelled with its lines. The details have every symbol."""
    document = file.document
    if conflicts := conflicts_in(document.text):
        reply.say(messages.has_conflicts(printable(file.name), [conflict.lines for conflict in conflicts]))
    reply.heading(file)
    wanted = _outermost_that_fit(reply.room, file, symbols)
    shown: set[int] = set()
    for symbol in wanted:
        start, stop = symbol.lines.start, symbol.lines.stop
        # A cell's own row is only a brace.
        name = f"{symbol.name} ".replace("{", "{{").replace("}", "}}") if symbol.kind == "cell" else ""
        label = f"{start + 1}-{stop} {name}"
        if start not in shown and reply.rows(document, range(start, start + 1), label=label) == start:
            reply.close(f"[{len(symbols) - len(shown)} more did not fit: read from offset {start + 1}, or search.]")
            break
        shown.add(start)
    else:
        if nested := len(symbols) - len(wanted):
            reply.close(f"[{messages.counted(nested, 'nested definition')} did not fit: search or read for them.]")
    details: list[results.SymbolDetails] = [
        {
            "name": symbol.name,
            "kind": symbol.kind,
            "depth": symbol.depth,
            "line": symbol.lines.start + 1,
            "endLine": symbol.lines.stop,
            "anchor": names_of(document.anchors[symbol.lines.start])[0] if symbol.lines.start in shown else None,
        }
        for symbol in symbols
    ]
    return Result(reply.text(), {"path": file.path, "symbols": details, "warnings": reply.warnings})


def _outermost_that_fit(room: int, file: File, symbols: list[Symbol]) -> list[Symbol]:
    """Returns the symbols down to the greatest depth that fits, and at least those at the top level.

    The whole file in less depth serves better than its first part in full.
    """
    text = file.document.text
    for symbol in sorted(symbols, key=lambda symbol: symbol.depth):
        room -= len(text.line(symbol.lines.start)) + ROW_MARKUP_BYTES
        if room < 0:
            depth = max(symbol.depth - 1, 0)
            return [symbol for symbol in symbols if symbol.depth <= depth]
    return symbols
