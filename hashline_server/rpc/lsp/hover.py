"""A line's anchor, and who changed it when."""

import re
from datetime import datetime

from lsprotocol import types

from hashline_server.core.identity.anchors import names_of
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.workspace.looks.editor_views import document_of


async def hover(editor: LspEditor, params: types.HoverParams) -> types.Hover | None:
    if not (buffer := editor.visible_buffer(params.text_document.uri)):
        return None
    line = params.position.line
    async with document_of(editor.peer.workspace, buffer) as document:
        if document is None or line >= document.text.line_count:
            return None
        text = f"Anchor `{names_of(document.anchor(line, line + 1))[0]}`"
        step = document.lineage.last_change(line)
    if step and step.author:
        when = datetime.fromtimestamp(step.author.time).strftime("%Y-%m-%d %H:%M:%S")
        text += f" · changed by {_as_text(step.author.session)} at {when} (edit `{step.author.edit_id}`)"
    elif step:
        text += " · last changed by hand or by another program"
    kind = types.MarkupKind.Markdown if editor.takes_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text))


def _as_text(name: str) -> str:
    """A code span, in which no link or markup is read, fenced by more backticks than it holds."""
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    return f"{fence} {name} {fence}" if "`" in name else f"`{name}`"
