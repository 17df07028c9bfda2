"""`history`, `show`, `undo` and `forget`: the edits that have been made."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from hashline_server.core import messages
from hashline_server.core.page import printable
from hashline_server.core.undo import plan_undo
from hashline_server.system.store import Edit
from hashline_server.workspace import edit as route
from hashline_server.workspace.intents import private_id, public_id, time_of
from hashline_server.workspace.replies import Reply, Result
from hashline_server.workspace.reports import Style
from hashline_server.workspace.roots import is_under
from hashline_server.workspace.state import Caller

DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000
OFFERED_IDS = 5


async def history(caller: Caller, params: dict[str, Any]) -> Result:
    path = caller.roots.resolve(params["path"]) if "path" in params else "/"
    limit = min(params.get("limit", DEFAULT_LIMIT), MAX_LIMIT)
    edits = list(islice(_edits_of(caller, path), limit + 1))
    reply = Reply(caller)
    reply.warn()
    width = max((len(edit.session) for edit in edits), default=0)
    fits = all(reply.say(_row(caller, edit, width)) for edit in edits[:limit])
    if not edits:
        reply.say("No edits yet.")
    elif not fits or len(edits) > limit:
        reply.close("[There are earlier edits. To see them, give a path or a higher limit.]")
    return reply.result(edits=list(map(_details, edits[:limit])))


async def show(caller: Caller, params: dict[str, Any]) -> Result:
    edit = _edit_by_id(caller, params["id"])
    reversals = caller.workspace.store.reversals(edit.id)
    reply = Reply(caller)
    reply.warn()
    patches = [
        r.patch.removesuffix("\n") or f"[The diff of {r.path} was too large to keep.]" for r in reversals
    ]
    if not reply.say("\n".join(patches)):
        reply.close("[The diff is cut. The result's details have it whole.]")
    return reply.result(**_details(edit), files=[{"path": r.path, "patch": r.patch} for r in reversals])


async def undo(caller: Caller, params: dict[str, Any]) -> Result:
    workspace = caller.workspace
    # One at a time, or two that were sent together would pick the same edit.
    async with caller.session.undo_turn:
        edit = (
            _edit_by_id(caller, params["id"]) if "id" in params else _latest_own_edit(caller, params["path"])
        )
        if "id" in params and "path" in params and caller.roots.resolve(params["path"]) not in edit.paths:
            raise messages.unknown_edit(params["id"])
        if edit.undone:
            raise messages.already_undone(public_id(edit.id))
        for path in edit.paths:
            if caller.roots.resolve_to_write(path) != path:
                raise messages.undo_file_gone(caller.roots.name_of(path))
        if not (reversals := workspace.store.reversals(edit.id)):
            raise messages.unknown_edit(public_id(edit.id))
        size = sum(
            len(r.content or b"") + sum(sum(map(len, d.old_lines)) for d in r.deltas) for r in reversals
        )
        style = Style(params.get("format") == "numbered")
        return await route.run(
            caller, route.Request(edit.paths, partial(plan_undo, reversals), style, size, undoes=edit.id)
        )


async def forget(caller: Caller, params: dict[str, Any]) -> Result:
    workspace, store = caller.workspace, caller.workspace.store
    paths, edit_ids = [caller.roots.resolve(params["path"])], set()
    for path in paths:
        for edit in list(store.edits(path)):
            edit_ids.add(edit.id)
            # What the file held under an earlier name is no less secret.
            renamed = [
                r.renamed_from for r in store.reversals(edit.id) if r.renamed_from and is_under(r.path, path)
            ]
            paths += [earlier for earlier in renamed if earlier not in paths]
    loaded = [known for known in workspace.documents if any(is_under(known, path) for path in paths)]
    async with workspace.locked(loaded):
        for known in loaded:
            workspace.documents.drop(known)
            workspace.grammars.forget(known)
        for path in paths:
            store.forget(path, edit_ids | {edit.id for edit in store.edits(path)})
        for session in workspace.sessions:
            session.last_read = None
        store.database.scrub()
    reply = Reply(caller)
    reply.warn()
    reply.say(
        f"Forgot {printable(caller.roots.name_of(paths[0]))}, and {messages.counted(len(edit_ids), 'edit')} of it."
    )
    return reply.result(path=paths[0], edits=len(edit_ids))


def _edits_of(caller: Caller, path: str) -> Iterator[Edit]:
    edits = caller.workspace.store.edits(path)
    return (edit for edit in edits if all(path in caller.roots for path in edit.paths))


def _edit_by_id(caller: Caller, public: str) -> Edit:
    edit_id = private_id(public)
    if edit_id is None or not (edit := caller.workspace.store.edit(edit_id)):
        raise messages.unknown_edit(public)
    if not all(path in caller.roots for path in edit.paths):
        raise messages.outside_root(f"a file of the edit {public}", caller.roots.folders)
    return edit


def _latest_own_edit(caller: Caller, sent_path: str) -> Edit:
    path = caller.roots.resolve_to_write(sent_path)
    others: list[str] = []
    for edit in _edits_of(caller, path):
        if edit.undone or path not in edit.paths:
            continue
        if edit.session == caller.session.name and edit.undoes is None:
            return edit
        if len(others) < OFFERED_IDS:
            others.append(f"{public_id(edit.id)} ({'an undo ' * (edit.undoes is not None)}by {edit.session})")
    raise messages.nothing_to_undo(caller.roots.name_of(path), others)


def _row(caller: Caller, edit: Edit, session_width: int) -> str:
    when = datetime.fromtimestamp(edit.id / 1000).strftime("%Y-%m-%d %H:%M:%S")
    names = messages.listed([printable(caller.roots.name_of(path)) for path in edit.paths])
    notes = [f"undoes {public_id(edit.undoes)}"] if edit.undoes is not None else []
    notes += ["undone"] * edit.undone
    counts = f"+{edit.added} -{edit.removed}"
    row = f"{public_id(edit.id)}  {when}  {edit.session:{session_width}}  {counts:9}  {names}"
    return f"{row}  ({', '.join(notes)})" if notes else row


def _details(edit: Edit) -> dict[str, object]:
    undoes = None if edit.undoes is None else public_id(edit.undoes)
    return edit._asdict() | {"id": public_id(edit.id), "time": time_of(edit.id), "undoes": undoes}
