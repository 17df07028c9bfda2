"""A line's anchor, who changed it when, and what a change that is not yet reviewed has removed there."""

import re
from contextlib import suppress
from datetime import datetime

from lsprotocol import types

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.identity.anchors import names_of
from hashline_server.protocol import results
from hashline_server.protocol.refusal import Refusal
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.rpc.lsp.review import author_of_hunk, hunks_in, is_at
from hashline_server.system.store.entries import HistoryEntry
from hashline_server.workspace.history.authors import Authors
from hashline_server.workspace.history.timeline import is_by_agent, writer_of
from hashline_server.workspace.looks.editor_views import document_of, is_typed


async def hover(editor: LspEditor, params: types.HoverParams) -> types.Hover | None:
    """Returns the hover of a line, or None if the buffer can show no anchors."""
    if not (buffer := editor.visible_buffer(params.text_document.uri)):
        return None
    line = params.position.line
    async with document_of(editor.peer.workspace, buffer) as document:
        if document is None or line >= document.text.line_count:
            return None
        text = f"Anchor `{names_of(document.anchor(line, line + 1))[0]}`"
        was_typed = is_typed(buffer, document, line)
    with suppress(Refusal):
        caller = editor.caller()
        authors = Authors(caller)
        if was_typed:
            text += " · changed by you, and not yet saved"
        elif entry := await writer_of(caller, buffer.path, line):
            text += f" · {_change(authors, entry)}"
        for hunk in await hunks_in(caller, buffer):
            if hunk["removed"] and is_at(hunk, range(line, line + 1), buffer.text.line_count):
                text += f"\n\n{_removal(authors, hunk)}"
    kind = types.MarkupKind.Markdown if editor.takes_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text))


def _change(authors: Authors, entry: HistoryEntry) -> str:
    """Returns the words that say who made an entry, and when."""
    author = authors.of(entry)
    if is_by_agent(entry):
        author = messages.in_turns(_as_text(author), [entry.turn] if entry.turn else [])
        author += messages.means_for_person(entry.kind, entry.program and _as_text(entry.program))
    elif entry.candidates:
        author = _as_text(author)
    when = datetime.fromtimestamp(entry.time).strftime("%Y-%m-%d %H:%M:%S")
    return f"changed by {author} at {when} (entry `{public_id(entry.id)}`)"


def _removal(authors: Authors, hunk: results.Hunk) -> str:
    """Returns the lines that a hunk removed, as a block of Markdown."""
    rows = [f"-{line}" for line in hunk["removedLines"]]
    if unshown := hunk["removed"] - len(rows):
        rows.append(f" and {unshown:,} more")
    body = "\n".join(rows)
    fence = _fence_for(body, 3)
    return f"Removed by {_as_text(author_of_hunk(authors, hunk))}:\n{fence}diff\n{body}\n{fence}"


def _as_text(name: str) -> str:
    """Returns a name as a code span, in which no link or markup is read."""
    fence = _fence_for(name, 1)
    return f"{fence} {name} {fence}" if "`" in name else f"`{name}`"


def _fence_for(text: str, least: int) -> str:
    """Returns at least `least` backticks, and more than any run of them in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
