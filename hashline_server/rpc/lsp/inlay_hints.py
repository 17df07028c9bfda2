"""Anchors beside an editor's lines."""

from typing import NamedTuple

from attrs import define
from lsprotocol import types

from hashline_server.core.identity.anchors import NAME, anchor_named, names_of
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.workspace.looks.editor_views import document_of

MAX_HINTS = 20_000


@define
class LocateParams:
    """The params of `hashline/locate`."""

    text_document: types.TextDocumentIdentifier
    anchor: str


class _Anchored(NamedTuple):
    """The anchors of a buffer's lines from `start` on, at one of its versions."""

    version: int
    start: int
    names: list[str]


async def inlay_hints(editor: LspEditor, params: types.InlayHintParams) -> list[dict[str, object]]:
    """Returns the anchor of each line in a range, as a hint at the line's start."""
    _, start, names = await _anchored(editor, params) or (0, 0, [])
    # Plain objects: building and converting lsprotocol's would be most of a keystroke's cost.
    return [{"position": {"line": line, "character": 0}, "label": f"{name}│"} for line, name in enumerate(names, start)]


async def anchors(editor: LspEditor, params: types.InlayHintParams) -> dict[str, object] | None:
    """Answers `hashline/anchors` with a range's anchors as one list, and the buffer's version that they fit."""
    found = await _anchored(editor, params)
    return None if found is None else {"version": found.version, "firstLine": found.start + 1, "anchors": found.names}


async def locate(editor: LspEditor, params: LocateParams) -> dict[str, int] | None:
    """Answers `hashline/locate` with the line that has an anchor, counted from 1, or None."""
    if not (buffer := editor.visible_buffer(params.text_document.uri)) or not NAME.fullmatch(params.anchor):
        return None
    async with document_of(editor.peer.workspace, buffer) as document:
        index = document.anchors.find(anchor_named(params.anchor)) if document else -1
    return {"line": index + 1} if index >= 0 else None


async def _anchored(editor: LspEditor, params: types.InlayHintParams) -> _Anchored | None:
    """Returns the anchors of a range, handing out those that are missing, or None if the buffer can show none."""
    if not (buffer := editor.visible_buffer(params.text_document.uri)):
        return None
    start = params.range.start.line
    async with document_of(editor.peer.workspace, buffer) as document:
        if document is None:
            return None
        stop = min(params.range.end.line + 1, start + MAX_HINTS)
        return _Anchored(buffer.version, start, names_of(document.anchor(start, stop)))
