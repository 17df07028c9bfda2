"""Keep, Undo and Redo: for the hunks at the cursor, and for their file."""

from collections.abc import Iterator
from contextlib import suppress

from lsprotocol import types

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.protocol import results
from hashline_server.protocol.refusal import Refusal
from hashline_server.rpc.lsp.commands import KEEP_COMMAND, UNDO_COMMAND, UNDO_EDIT_COMMAND
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.rpc.lsp.positions import lines_of
from hashline_server.rpc.lsp.review import author_of_hunk, hunks_in, is_at
from hashline_server.workspace.editors.buffer import Buffer
from hashline_server.workspace.history.authors import Authors
from hashline_server.workspace.history.entries import entries_of
from hashline_server.workspace.history.timeline import is_by_agent, role_of, writer_of
from hashline_server.workspace.looks.editor_views import document_of, is_typed
from hashline_server.workspace.state import Caller

MAX_HUNKS = 10


async def code_actions(editor: LspEditor, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    """Returns the Keep, Undo and Redo commands for a range, as code actions if the editor takes those."""
    buffer, wanted = editor.visible_buffer(params.text_document.uri), params.context.only
    if not buffer or (wanted and types.CodeActionKind.QuickFix not in wanted):
        return []
    commands: list[types.Command] = []
    with suppress(Refusal):
        caller, lines = editor.caller(), lines_of(params.range)
        hunks = await hunks_in(caller, buffer)
        here = [hunk for hunk in hunks if is_at(hunk, lines, buffer.text.line_count)]
        commands += [command for hunk in here[:MAX_HUNKS] for command in _for_hunk(Authors(caller), hunk)]
        if not here:
            commands += await _for_kept_edit(caller, buffer, lines.start)
        # An editor that asks at every move of the cursor would show a bulb on every line.
        if here or params.context.trigger_kind is not types.CodeActionTriggerKind.Automatic:
            commands += _for_file(caller, buffer.path, len(hunks), len(here))
    if not editor.takes_action_literals:
        return list(commands)
    return [types.CodeAction(each.title, types.CodeActionKind.QuickFix, command=each) for each in commands]


def _for_hunk(authors: Authors, hunk: results.Hunk) -> Iterator[types.Command]:
    """Yields Keep for one hunk, and Undo unless a later change is in the way."""
    what, choice = f"this change by {author_of_hunk(authors, hunk)}", {"hunks": [hunk["id"]]}
    yield types.Command(f"Keep {what}", KEEP_COMMAND, arguments=[choice])
    if not hunk["isBlocked"]:
        yield types.Command(f"Undo {what}", UNDO_COMMAND, arguments=[choice])


async def _for_kept_edit(caller: Caller, buffer: Buffer, line: int) -> list[types.Command]:
    """Returns an Undo of the agent's edit that wrote a line, for a line that is no longer under review."""
    async with document_of(caller.workspace, buffer) as document:
        if document is None or line >= document.text.line_count or is_typed(buffer, document, line):
            return []
    entry = await writer_of(caller, buffer.path, line)
    if not (entry and entry.stands and is_by_agent(entry)):
        return []
    title = f"Undo the whole edit by {Authors(caller).of(entry)} that wrote this line"
    return [types.Command(title, UNDO_EDIT_COMMAND, arguments=[public_id(entry.id)])]


def _for_file(caller: Caller, path: str, in_all: int, at_cursor: int) -> Iterator[types.Command]:
    """Yields Keep and Undo for all of a file's hunks, and Redo if the person's last act there was an undo.

    `in_all` counts the file's hunks. If its only one is at the cursor, that has its own commands.
    """
    if in_all > 1 or in_all > at_cursor:
        what = f"{messages.counted(in_all, 'change')} in this file"
        yield types.Command(f"Keep {what}", KEEP_COMMAND, arguments=[{"paths": [path]}])
        yield types.Command(f"Undo {what}", UNDO_COMMAND, arguments=[{"paths": [path]}])
    own = (entry for entry in entries_of(caller, path, messages.PERSON) if entry.stands)
    if (latest := next(own, None)) and role_of(caller, latest) == "undo":
        yield types.Command("Redo what you last undid", UNDO_EDIT_COMMAND, arguments=[public_id(latest.id)])
