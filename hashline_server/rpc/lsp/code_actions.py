"""Undoing an agent's edit from the lines that it wrote."""

from lsprotocol import types

from hashline_server.core.history.edit_ids import private_id
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.rpc.lsp.positions import lines_of
from hashline_server.workspace.looks.editor_views import document_of

UNDO_COMMAND = "hashline.undoEdit"
MAX_SELECTED_LINES = 50


async def code_actions(editor: LspEditor, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    workspace, wanted = editor.peer.workspace, params.context.only
    buffer = editor.visible_buffer(params.text_document.uri)
    if not buffer or (wanted and types.CodeActionKind.QuickFix not in wanted):
        return []
    async with document_of(workspace, buffer) as document:
        steps = document.lineage.changes_at(lines_of(params.range)[:MAX_SELECTED_LINES]) if document else []
    actions: list[types.CodeAction | types.Command] = []
    for author in (step.author for step in steps if step.author):
        edit = workspace.store.history.edit(private_id(author.edit_id) or 0)
        if edit and edit.stands and not edit.undoes:
            title = f"Undo this edit by {author.session}"
            command = types.Command(title=title, command=UNDO_COMMAND, arguments=[author.edit_id])
            literal = types.CodeAction(title, types.CodeActionKind.QuickFix, command=command)
            actions.append(literal if editor.takes_action_literals else command)
    return actions
