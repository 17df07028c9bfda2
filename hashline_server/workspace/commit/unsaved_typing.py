"""Typing becomes a change of the history before an agent's edit of the same buffer, or else at a save.

So that the save is not credited with the agent's edit, it is then told from the text that the edit left.
"""

import os
import time

from hashline_server.core.authorship.layout import judged_lines
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.planning.file import File
from hashline_server.core.weave.change import Change, FileState
from hashline_server.system.store.entries import Fate, HistoryEntry, Kind
from hashline_server.workspace.chronicle.chronicle import EDITOR
from hashline_server.workspace.files.documents import Unsaved
from hashline_server.workspace.looks.noticing import snapshot_of, why_private
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, for_work, work


async def record_typing(caller: Caller, file: File) -> None:
    """Its entry is listed only once the buffer is saved."""
    workspace = caller.workspace
    cached = workspace.documents.peek(file.path)
    if not cached:
        return
    last = Snapshot(cached.unsaved.text.data, cached.unsaved.text) if cached.unsaved else snapshot_of(cached.copy)
    cached.unsaved = Unsaved(file.document.text, cached.unsaved.typing if cached.unsaved else [])
    if last.raw == file.raw:
        return
    change = Change(file.path, last.version, FileState.of_file(file), workspace.store.history.new_id())
    if last.text:
        lines = last.version.lines_in(last.raw), change.after.lines_in(file.raw)
        grammars = for_work(workspace.grammars)
        change.splices = await work(len(last.text.data) * LINE_WORK, judged_lines, file.path, *lines, grammars)
    added, removed = (
        sum(each.added for each in change.splices or []),
        sum(each.removed for each in change.splices or []),
    )
    not_kept = why_private(caller.guard, file.path)
    entry = HistoryEntry(
        change.order, time.time(), "", [file.path], added, removed, fate=Fate.ABSENT, kind=Kind.OUTSIDE, program=EDITOR
    )
    if not_kept:
        entry = entry._replace(not_kept=f"{os.path.basename(file.path)} ({not_kept})")
    workspace.chronicle.note_edit([file.path], [])
    workspace.store.history.note(entry, [change.shape() if not_kept else change])
    if change.splices != []:
        cached.unsaved.typing.append(entry.id)
