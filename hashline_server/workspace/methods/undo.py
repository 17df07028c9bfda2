"""`undo`: picks an edit, and sends its reversal down the route that every edit takes."""

from functools import partial
from typing import Any

from hashline_server.core import messages
from hashline_server.core.history.undo import plan_undo
from hashline_server.system.store.store import Edit
from hashline_server.workspace.commit.intents import public_id
from hashline_server.workspace.methods import edit as route
from hashline_server.workspace.methods.history import edit_by_id, edits_of
from hashline_server.workspace.replies import Result
from hashline_server.workspace.reports import Style
from hashline_server.workspace.state import Caller

OFFERED_IDS = 5


async def undo(caller: Caller, params: dict[str, Any]) -> Result:
    workspace = caller.workspace
    # One at a time, or two that were sent together would pick the same edit.
    async with caller.session.undo_turn:
        edit = edit_by_id(caller, params["id"]) if "id" in params else _latest_own_edit(caller, params["path"])
        if "id" in params and "path" in params and caller.roots.resolve(params["path"]) not in edit.paths:
            raise messages.unknown_edit(params["id"])
        if edit.undone:
            raise messages.already_undone(public_id(edit.id))
        for path in edit.paths:
            if caller.roots.resolve_to_write(path) != path:
                raise messages.undo_file_gone(caller.roots.name_of(path))
        if not (reversals := workspace.store.reversals(edit.id)):
            raise messages.unknown_edit(public_id(edit.id))
        size = sum(len(r.content or b"") + sum(sum(map(len, d.old_lines)) for d in r.deltas) for r in reversals)
        style = Style(params.get("format") == "numbered")
        return await route.run(
            caller, route.Request(edit.paths, partial(plan_undo, reversals), style, size, undoes=edit.id)
        )


def _latest_own_edit(caller: Caller, sent_path: str) -> Edit:
    path = caller.roots.resolve_to_write(sent_path)
    others: list[str] = []
    for edit in edits_of(caller, path):
        if edit.undone or path not in edit.paths:
            continue
        if edit.session == caller.session.name and edit.undoes is None:
            return edit
        if len(others) < OFFERED_IDS:
            others.append(f"{public_id(edit.id)} ({'an undo ' * (edit.undoes is not None)}by {edit.session})")
    raise messages.nothing_to_undo(caller.roots.name_of(path), others)
