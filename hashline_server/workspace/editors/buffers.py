"""The editors that are attached, and the buffers that they hold."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator

from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import Text
from hashline_server.system.store.journals import Journals, StoredBase
from hashline_server.workspace.editors.buffer import Buffer, Editor
from hashline_server.workspace.files.activity import Activity

MAX_SAVES = 500
MAX_BASE_BYTES = 8 * 2**20


class Buffers:
    """An editor that has stopped answering keeps its buffers, but they count for nothing until it is back."""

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
        return [buffer for buffer in self._by_path.get(path, ()) if buffer.editor.is_answering]

    def unsaved(self, path: str) -> list[Buffer]:
        return [buffer for buffer in self.of(path) if buffer.is_unsaved]

    def paths_that_may_be_unsaved(self) -> list[str]:
        return [path for path in self._by_path if any(buffer.may_be_unsaved for buffer in self.of(path))]

    def last_typed(self, path: str) -> int:
        """A number that changes whenever an editor opens or changes the file."""
        return max((buffer.changed_at for buffer in self.of(path)), default=-1)

    def open(self, buffer: Buffer) -> None:
        self._by_path.setdefault(buffer.path, []).append(buffer)
        self._activity.note_use(buffer.path)

    def close(self, buffer: Buffer) -> None:
        buffer.is_open = False
        self.store_base(buffer)
        self._by_path[buffer.path].remove(buffer)
        if not self._by_path[buffer.path]:
            del self._by_path[buffer.path]
        self._activity.suspect(buffer.path)

    def respell(self, path: str, stored: str) -> None:
        """An editor keeps the old spelling of a name, and goes on saving to the same file."""
        for buffer in self._by_path.pop(path):
            buffer.path, buffer.in_step_at, buffer.stored_as = stored, None, None
            self.open(buffer)

    async def check_presence(self, paths: list[str]) -> None:
        """Asks each editor that could stand in the way of these files whether it is still there."""
        holding = (buffer for path in paths for buffer in self.of(path))
        if editors := {buffer.editor for buffer in holding if buffer.may_be_unsaved or buffer.has_unknown_changes}:
            await asyncio.gather(*(editor.check_presence() for editor in editors))

    def note_save(self, buffer: Buffer) -> None:
        buffer.saved()
        self.note_written(buffer)

    def note_written(self, buffer: Buffer) -> None:
        """The disk has been given this buffer's text."""
        self._saves.append((buffer.path, lf_hash(buffer.text.data), time.time()))

    def has_saved(self, path: str, text: Text | None, changed_at: float) -> bool:
        """Whether an editor has reported a change of the disk as its own."""
        saves = {saved for each, saved, when in self._saves if each == path and when >= changed_at}
        return bool(saves and text and lf_hash(text.data) in saves)

    def note_edit_of_disk(self, path: str, disk_lf_hash: str) -> None:
        for buffer in self._by_path.get(path, ()):
            buffer.note_disk(disk_lf_hash)
            buffer.must_reach = disk_lf_hash

    def note_agents_change(self, path: str, disk_lf_hash: str) -> None:
        """For a text that the disk was seen with before its author was known. The next look brings it in."""
        for buffer in self._by_path.get(path, ()):
            if disk_lf_hash in buffer.disk_versions[1:]:
                buffer.must_reach = disk_lf_hash
                self._activity.suspect(path)

    def refresh_anchors(self, path: str) -> None:
        for buffer in self.of(path):
            buffer.editor.refresh_anchors()

    def store_base(self, buffer: Buffer) -> None:
        """So that the buffer is understood when it comes back, after a restart of either side."""
        base, own = buffer.base, lf_hash(buffer.text.data)
        if buffer.disk_versions[:1] != [base.lf_hash] or len(base.text.data) > MAX_BASE_BYTES:
            return
        state = base.lf_hash, None if own in buffer.disk_versions else own
        if state != buffer.stored_as:
            earlier = buffer.stored_as[0] if buffer.stored_as else None
            self._journals.save_base(buffer.path, StoredBase(*state, base.line_hashes().data), in_place_of=earlier)
            buffer.stored_as = state
