"""The commands by which a person keeps and undoes agents' work, and takes either back."""

from lsprotocol import types

from hashline_server.core import messages
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.rpc.lsp.converter import strictly
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.workspace.history import verdicts
from hashline_server.workspace.history.choices import Choice
from hashline_server.workspace.replies.accepting_offers import accept_on_sending

KEEP_COMMAND = "hashline.keep"
UNDO_COMMAND = "hashline.undo"
UNDO_EDIT_COMMAND = "hashline.undoEdit"
COMMANDS = {
    KEEP_COMMAND: verdicts.keep,
    "hashline.unkeep": verdicts.unkeep,
    UNDO_COMMAND: verdicts.undo,
    UNDO_EDIT_COMMAND: verdicts.undo,
    "hashline.bringBack": verdicts.bring_back,
}


async def run_command(editor: LspEditor, params: types.ExecuteCommandParams) -> dict[str, object]:
    """Runs one of `COMMANDS`, shows the person what was done and what was left, and returns the same."""
    if params.command not in COMMANDS or len(params.arguments or []) != 1:
        raise Refusal(Code.E_BAD_SHAPE, f"The commands are {', '.join(COMMANDS)}, and each takes one argument.")
    [argument] = params.arguments or []
    fields = {"entries": [argument]} if params.command == UNDO_EDIT_COMMAND else argument
    choice, caller = strictly(fields, Choice), editor.caller()
    try:
        verdict = await COMMANDS[params.command](caller, choice)
    except Refusal as refusal:
        is_unknown = refusal.code == Code.E_NOTHING_TO_UNDO
        reason = messages.NO_LONGER_LISTED if is_unknown else f"{messages.reason_for_person(refusal)}."
        verdict = verdicts.Verdict(left=[reason])
    await accept_on_sending(caller.workspace, caller.session, caller.call, lambda: True)
    if message := " ".join(filter(None, [verdict.done, *verdict.left])):
        editor.tell(message, is_warning=bool(verdict.left))
    return {
        "done": verdict.done,
        "left": verdict.left,
        "entries": verdict.entries,
        "isRedo": verdict.is_redo,
        "kept": verdict.kept,
        "keptToo": verdict.kept_too,
    }
