"""The editors that are attached, and the buffers that they hold."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator

from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import Text
from hashline_server.system.store.journals import Journals, StoredBase
from hashline_server.workspace.editors.buffer import Buffer, Editor, Tracking
from hashline_server.workspace.files.activity import Activity

MAX_SAVES = 500
MAX_BASE_BYTES = 8 * 2**20


class Buffers:
    """Every attached editor, and every open buffer by its path.

    An editor that has stopped answering keeps its buffers, but they count for nothing until it is back.
    """

    def __init__(self, journals: Journals, activity: Activity) -> None:
        self.editors: list[Editor] = []
        self._journals, self._activity = journals, activity
        self._by_path: dict[str, list[Buffer]] = {}
        self._saves: deque[tuple[str, str, float]] = deque(maxlen=MAX_SAVES)  # The path, LF hash and time of each.

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._by_path))

    def of(self, path: str) -> list[Buffer]:
        """Returns the buffers of a file, in the editors that are answering."""
        return [buffer for buffer in self._by_path.get(path, ()) if buffer.editor.is_answering]

    def unsaved(self, path: str) -> list[Buffer]:
        """Returns the buffers of a file in which the last look found typing."""
        return [buffer for buffer in self.of(path) if buffer.state.has_typing]

    def paths_that_may_be_unsaved(self) -> list[str]:
        return [path for path in self._by_path if any(buffer.may_be_unsaved for buffer in self.of(path))]

    def last_typed(self, path: str) -> int:
        """Returns a number that grows whenever an editor opens or changes the file. It is -1 if none has it open."""
        return max((buffer.changed_at for buffer in self.of(path)), default=-1)

    def open(self, buffer: Buffer) -> None:
        self._by_path.setdefault(buffer.path, []).append(buffer)
        self._activity.note_use(buffer.path)

    def close(self, buffer: Buffer) -> None:
        """Forgets a buffer but for its stored base, and has its file looked at, since the disk now counts again."""
        buffer.close()
        self.store_base(buffer)
        self._by_path[buffer.path].remove(buffer)
        if not self._by_path[buffer.path]:
            del self._by_path[buffer.path]
        self._activity.suspect(buffer.path)

    def respell(self, path: str, stored: str) -> None:
        """Moves a file's buffers to the spelling that the disk now has, as after a rename from `a.py` to `A.py`.

        Where case does not count, an editor keeps the old spelling, and goes on saving to the same file.
        """
        for buffer in self._by_path.pop(path):
            buffer.path, buffer.in_step_at, buffer.stored_as = stored, None, None
            self.open(buffer)

    async def check_presence(self, paths: list[str]) -> None:
        """Pings each editor that may have unsaved text in these files, so that one which is away blocks no agent."""
        buffers = (buffer for path in paths for buffer in self.of(path))
        in_the_way = (each for each in buffers if each.may_be_unsaved or each.tracking is Tracking.LOST_WITH_TYPING)
        if editors := {buffer.editor for buffer in in_the_way}:
            await asyncio.gather(*(editor.check_presence() for editor in editors))

    def note_save(self, buffer: Buffer) -> None:
        """Takes an editor's report that it has saved a buffer."""
        buffer.note_save()
        self.note_written(buffer)

    def note_written(self, buffer: Buffer) -> None:
        """Remembers that the disk has just been given this buffer's text, for `has_saved`."""
        self._saves.append((buffer.path, buffer.lf_hash, time.time()))

    def has_saved(self, path: str, text: Text | None, changed_at: float) -> bool:
        """Tells whether an editor's save gave the file this text, where the disk changed at the time `changed_at`."""
        saves = {saved for each, saved, when in self._saves if each == path and when >= changed_at}
        return bool(saves and text and lf_hash(text.data) in saves)

    def note_edit_of_disk(self, path: str, disk_lf_hash: str) -> None:
        """Tells a file's buffers that an edit of ours has given the disk a new text, which they must not hide."""
        for buffer in self._by_path.get(path, ()):
            buffer.disk_versions.add(disk_lf_hash)
            buffer.disk_versions.require(disk_lf_hash)

    def note_agents_change(self, path: str, disk_lf_hash: str) -> None:
        """Tells a file's buffers that a text which the disk has had turns out to be an agent's work.

        The next look merges that work into a buffer that lacks it.
        """
        for buffer in self._by_path.get(path, ()):
            if disk_lf_hash in buffer.disk_versions.since_base:
                buffer.disk_versions.require(disk_lf_hash)
                self._activity.suspect(path)

    def refresh_anchors(self, path: str) -> None:
        """Has each editor that shows this file ask for its anchors again."""
        for buffer in self.of(path):
            buffer.editor.refresh_anchors()

    def store_base(self, buffer: Buffer) -> None:
        """Stores the line hashes of a buffer's base, and the hash of its unsaved text if it has any.

        By those the buffer is known again when it comes back, after a restart of the editor or the daemon.
        """
        base = buffer.base
        if base is None or len(base.text.data) > MAX_BASE_BYTES:
            return
        typed = None if buffer.lf_hash in buffer.disk_versions else buffer.lf_hash
        if (base.lf_hash, typed) != buffer.stored_as:
            earlier = buffer.stored_as[0] if buffer.stored_as else None
            stored = StoredBase(base.lf_hash, typed, base.line_hashes().data)
            self._journals.save_base(buffer.path, stored, in_place_of=earlier)
            buffer.stored_as = base.lf_hash, typed
