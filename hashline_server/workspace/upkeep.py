"""Work between calls: following hints of change, saving texts, and giving memory back."""

import asyncio
import gc
import math
import time
from contextlib import suppress

from hashline_server.protocol.refusal import Refusal
from hashline_server.system.bugs import log_bug
from hashline_server.system.files.watcher import Watcher
from hashline_server.workspace import findings
from hashline_server.workspace.live_files import look
from hashline_server.workspace.state import Workspace

# Long enough for a save in two steps to finish, and for its timestamps to prove something.
HINT_DELAY_SECONDS = 0.12
SAVE_DELAY_SECONDS = 1
SAVE_AT_THE_LATEST_SECONDS = 20
MAX_EARLY_SAVE_BYTES = 128 * 1024  # A larger text would hold up the calls that are still coming.
IDLE_SECONDS = 30
PRUNE_SECONDS = 600


class Upkeep:
    """With nothing to do it sets no timer, so an idle daemon uses no CPU."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        loop = asyncio.get_running_loop()
        self._watcher = Watcher(lambda path: loop.call_soon_threadsafe(workspace.suspect, path))
        self._unsaved: dict[str, None] = {}
        self._pruned_at = -math.inf
        self._task = loop.create_task(self._run())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._watcher.close()
        for path in self._workspace.documents:
            async with self._workspace.locked([path]):
                self._workspace.documents.save_text(path)

    async def _run(self) -> None:
        workspace = self._workspace
        while True:
            await workspace.activity.wait()
            try:
                await self._follow_activity()
                await self._save()
                if not await self._is_active_within(IDLE_SECONDS):
                    self._release_memory()
            except Exception as error:
                log_bug(error)

    async def _follow_activity(self) -> None:
        deadline = time.monotonic() + SAVE_AT_THE_LATEST_SECONDS
        while time.monotonic() < deadline and await self._is_active_within(SAVE_DELAY_SECONDS):
            await asyncio.sleep(HINT_DELAY_SECONDS)
            workspace = self._workspace
            workspace.activity.clear()
            used, workspace.used_paths = workspace.used_paths, {}
            suspected, workspace.suspected_paths = workspace.suspected_paths, {}
            for path in used:
                if entry := workspace.documents.peek(path):
                    self._watcher.watch(path)
                    # With no text at all in the store, a crash would leave nothing to compare with.
                    is_small = len(entry.document.text.data) <= MAX_EARLY_SAVE_BYTES
                    if is_small and entry.saved_text_clock is None and not workspace.is_locked(path):
                        workspace.documents.save_text(path)
            workspace.store.database.flush()
            self._unsaved |= used | suspected
            for path in suspected | {path: None for path in used if path in workspace.buffers}:
                await asyncio.shield(self._refresh(path))  # A worker may be changing the document.

    async def _refresh(self, path: str) -> None:
        workspace = self._workspace
        async with workspace.locked([path], is_use=False):
            try:
                if path in workspace.buffers or workspace.documents.get(path):
                    file = await look(workspace, path)
                    workspace.note_presence(path, file.exists)
                    await findings.publish(workspace, file)
            except Refusal:
                pass  # Whoever asks for the file next is told why.
            except Exception as error:
                log_bug(error)
        await asyncio.sleep(0)

    async def _save(self) -> None:
        workspace = self._workspace
        unsaved, self._unsaved = self._unsaved, {}
        for path in unsaved:
            async with workspace.locked([path], is_use=False):
                if workspace.documents.peek(path):
                    workspace.documents.save_text(path)
            workspace.store.database.flush()
            await asyncio.sleep(0)
        if time.monotonic() - self._pruned_at > PRUNE_SECONDS:
            self._pruned_at = time.monotonic()
            workspace.store.prune(time.time(), workspace.documents)
        workspace.store.database.flush()

    def _release_memory(self) -> None:
        self._workspace.documents.shrink(0)
        self._workspace.grammars.clear()
        for session in self._workspace.sessions:
            session.last_read = None
        gc.collect()

    async def _is_active_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._workspace.activity.wait()
        return self._workspace.activity.is_set()
