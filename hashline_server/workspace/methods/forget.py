"""`forget`: erases what the daemon holds of a file or folder."""

import glob
from typing import Any

from hashline_server.core import messages
from hashline_server.core.render.page import printable
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.replies import Reply, Result
from hashline_server.workspace.state import Caller


async def forget(caller: Caller, params: dict[str, Any]) -> Result:
    workspace, store = caller.workspace, caller.workspace.store
    paths, edit_ids = [caller.roots.resolve(params["path"])], set()
    for path in paths:
        for edit in list(store.edits(path)):
            edit_ids.add(edit.id)
            # What the file held under an earlier name is no less secret.
            renamed = [r.renamed_from for r in store.reversals(edit.id) if r.renamed_from and is_under(r.path, path)]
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
    locations = workspace.locations
    if copies := glob.glob(f"{glob.escape(locations.recovered)}/*") + glob.glob(
        f"{glob.escape(locations.store)}.corrupt-*"
    ):
        reply.say(f"Copies from earlier faults may still hold it. Delete them yourself: {messages.listed(copies)}")
    return reply.result(path=paths[0], edits=len(edit_ids))
