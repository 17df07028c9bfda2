"""`history` and `show`: the edits that have been made."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import iso_time, private_id, public_id
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.history import Edit
from hashline_server.workspace.files.disk_copies import near_names
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller

MAX_LIMIT = 10_000


async def history(caller: Caller, params: methods.History) -> Result[results.HistoryDetails]:
    path = caller.access.to_name(params.path) if params.path is not None else "/"
    limit = min(params.limit, MAX_LIMIT)
    await judge_fates(caller)
    edits = list(islice(edits_of(caller, path), limit + 1))
    reply = Reply(caller)
    reply.warn()
    width = max((len(edit.session) for edit in edits), default=0)
    fits = all(reply.say(_row(caller, edit, width)) for edit in edits[:limit])
    if not edits:
        near = [] if os.path.lexists(path) else near_names(caller.workspace.disk, caller.roots, path)
        reply.say(f"No edits yet. Did you mean {' or '.join(near)}?" if near else "No edits yet.")
    elif not fits or len(edits) > limit:
        reply.close("[There are earlier edits. To see them, give a path or a higher limit.]")
    return Result(reply.text(), {"edits": list(map(_details, edits[:limit])), "warnings": reply.warnings})


async def show(caller: Caller, params: methods.Show) -> Result[results.ShowDetails]:
    edit = edit_by_id(caller, params.id)
    reversals = caller.workspace.store.history.reversals(edit.id)
    for path in edit.paths:
        caller.access.to_read(path, is_recorded=True)
    for reversal in reversals:  # An older release could delete a key.
        caller.guard.require_no_key(reversal.path, caller.roots.name_of(reversal.path), reversal.content or b"")
    reply = Reply(caller)
    reply.warn()
    patches = [
        r.patch.removesuffix("\n") or f"[The diff of {r.path} was not kept: it is large, or git ignores the file.]"
        for r in reversals
    ]
    if not reply.say("\n".join(patches)):
        reply.close("[The diff is cut. The result's details have it whole.]")
    files = [results.FilePatch(path=reversal.path, patch=reversal.patch) for reversal in reversals]
    return Result(reply.text(), {**_details(edit), "files": files, "warnings": reply.warnings})


async def judge_fates(caller: Caller) -> None:
    """Finds out what has become of the edits that went to buffers."""
    workspace = caller.workspace
    for path in filter(caller.roots.__contains__, workspace.fates.paths()):
        async with workspace.locked([path], is_use=False):
            with suppress(Refusal):
                await look(workspace, path, caller.guard)


def edits_of(caller: Caller, path: str) -> Iterator[Edit]:
    edits = caller.workspace.store.history.edits(path)
    return (edit for edit in edits if all(path in caller.roots for path in edit.paths))


def edit_by_id(caller: Caller, public: str) -> Edit:
    edit_id = private_id(public)
    if edit_id is None or not (edit := caller.workspace.store.history.edit(edit_id)):
        raise messages.unknown_edit(public)
    if not all(path in caller.roots for path in edit.paths):
        raise messages.outside_root(f"a file of the edit {public}", caller.roots.folders)
    return edit


def _row(caller: Caller, edit: Edit, session_width: int) -> str:
    when = datetime.fromtimestamp(edit.time).strftime("%Y-%m-%d %H:%M:%S")
    names = messages.listed([printable(caller.roots.name_of(path)) for path in edit.paths])
    notes = [f"undoes {public_id(edit.undoes)}"] if edit.undoes is not None else []
    if not edit.stands:
        notes.append("undone" if edit.undone else "discarded with its buffer")
    counts = f"+{edit.added} -{edit.removed}"
    row = f"{public_id(edit.id)}  {when}  {edit.session:{session_width}}  {counts:9}  {names}"
    return f"{row}  ({', '.join(notes)})" if notes else row


def _details(edit: Edit) -> results.Entry:
    return {
        "id": public_id(edit.id),
        "time": iso_time(edit.time),
        "session": edit.session,
        "paths": edit.paths,
        "added": edit.added,
        "removed": edit.removed,
        "undoes": None if edit.undoes is None else public_id(edit.undoes),
        "undone": not edit.stands,
        "fate": edit.fate,
    }
