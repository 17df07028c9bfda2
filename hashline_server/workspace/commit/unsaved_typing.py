"""Records the typing in a buffer as a change of the history, just before an agent edits that buffer.

The agent's edit then starts from a text that the history has. The later save is compared with the text that the edit
left, so the person is not credited with the agent's work.
"""

import os
import time

from hashline_server.core.authorship.layout import judged_lines
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.planning.file import File
from hashline_server.core.weave.change import Change, FileState
from hashline_server.system.store.entries import Fate, HistoryEntry, Kind
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.chronicle.chronicle import EDITOR
from hashline_server.workspace.files.documents import Unsaved
from hashline_server.workspace.looks.last_texts import return_to
from hashline_server.workspace.looks.noticing import last_unsaved, snapshot_of, why_private
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, for_work, work


async def record_typing(workspace: Workspace, guard: Guard, file: File) -> None:
    """Stores what the person has typed since the history last had this file. It is listed only once it is saved."""
    cached = workspace.documents.peek(file.path)
    if not cached:
        return
    last = snapshot_of(cached.copy)
    awaits_a_save = workspace.fates.has_unsaved(file.path)
    unsaved = await last_unsaved(workspace, guard, file.path, last) if awaits_a_save else None
    if unsaved:
        return_to(workspace, unsaved)
        last = Snapshot(unsaved.text.data, unsaved.text)
    cached.unsaved = Unsaved(file.document.text, unsaved.typing if unsaved else [])
    if last.raw == file.raw:
        return
    change = Change(file.path, last.version, FileState.of_file(file), workspace.store.history.new_id())
    if last.text:
        lines = last.version.lines_in(last.raw), change.after.lines_in(file.raw)
        grammars = for_work(workspace.grammars)
        change.splices = await work(len(last.text.data) * LINE_WORK, judged_lines, file.path, *lines, grammars)
    added = sum(splice.added for splice in change.splices or [])
    removed = sum(splice.removed for splice in change.splices or [])
    not_kept = why_private(guard, file.path)
    entry = HistoryEntry(
        change.order, time.time(), "", [file.path], added, removed, fate=Fate.ABSENT, kind=Kind.OUTSIDE, program=EDITOR
    )
    if not_kept:
        entry = entry._replace(not_kept=f"{os.path.basename(file.path)} ({not_kept})")
    workspace.chronicle.note_edit([file.path], [])
    workspace.store.history.note(entry, [change.shape() if not_kept else change])
    if change.splices != []:
        cached.unsaved.typing.append(entry.id)
