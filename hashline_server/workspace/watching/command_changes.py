"""Puts the changes that two surveys show into the history."""

import os
from collections import Counter

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.observed import Observed, Sight
from hashline_server.workspace.chronicle.states import Absent, Folder, Regular, Unknown
from hashline_server.workspace.chronicle.survey import Survey
from hashline_server.workspace.looks.noticing import attributes_with, circumstances_of, observe
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.comparison import Change
from hashline_server.workspace.watching.known_files import followed_under, look_at
from hashline_server.workspace.workers import paced

MAX_NEW_DOCUMENTS = 100  # The changes of any more can be undone only while each file is as they left it.
MAX_DOCUMENT_BYTES = 2**20


async def record(
    workspace: Workspace, guard: Guard, earlier: Survey, changes: list[Change], left_out: Counter[str]
) -> None:
    if not changes:
        return
    chronicle, top, documents_left = workspace.chronicle, earlier.tree.top, MAX_NEW_DOCUMENTS
    followed = followed_under(workspace, top).keys() - chronicle.first_sights.keys()
    forgotten = [folder for folder, when in chronicle.forgotten_at.items() if when >= earlier.taken_at]
    circumstances = circumstances_of(workspace, earlier.guard, f"{top}/.")
    async for change in paced(changes):
        path, reason = change.path, change.not_kept
        before, after = (Absent() if isinstance(side, Folder) else side for side in (change.before, change.after))
        if any(is_under(path, folder) for folder in forgotten) or (before == after and not reason):
            continue
        if isinstance(before, Absent | Regular) and isinstance(after, Absent | Regular):
            if path in followed:
                continue
            old, new = (side.raw if isinstance(side, Regular) else None for side in (before, after))
            if documents_left and new is not None and len(new) <= MAX_DOCUMENT_BYTES:
                documents_left -= 1
                await look_at(workspace, guard, path)
            sight = chronicle.first_sights.get(path) or Sight(Snapshot.of_bytes(new), change.time)
            if old != sight.snapshot.raw:
                attributes = attributes_with(before.mode) if isinstance(before, Regular) else None
                async with workspace.locked([path], is_use=False):
                    await observe(workspace, earlier.guard, path, Snapshot.of_bytes(old, attributes), sight)
        elif path not in followed or Unknown(states.PROTECTED) == after:
            path, nothing = os.fsencode(path).decode(errors="replace"), Snapshot(None)
            name, order = os.path.relpath(path, top), workspace.store.history.new_id()
            observed = Observed(path, name, nothing, nothing, change.time, order, reason or states.SPECIAL)
            chronicle.add(circumstances, observed)
    for reason, count in left_out.items():
        chronicle.add_uncounted(circumstances, reason, count)
