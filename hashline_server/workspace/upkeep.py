"""Work between calls: following hints of change, saving texts, pruning, and giving memory back."""

import asyncio
import gc
import math
import time
from collections.abc import Iterator
from contextlib import suppress

from hashline_server.protocol.refusal import Refusal
from hashline_server.system.bugs import log_bug
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.files.tree import FRESH_NS
from hashline_server.system.watcher.watcher import Watcher
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.chronicle.judging import judge_layout
from hashline_server.workspace.commit.unsaved_typing import record_typing
from hashline_server.workspace.looks import editor_diagnostics
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.commits import watch_for_commits
from hashline_server.workspace.watching.head_moves import sort_out_moves
from hashline_server.workspace.watching.renamed_files import follow_renames
from hashline_server.workspace.workers import paced

# Long enough for a save in two steps to finish, and for its timestamps to prove something.
HINT_DELAY_SECONDS = 0.12
REPLY_SECONDS = 0.01  # Storing a large text takes a while, so the reply that asked for room leaves first.
SAVE_DELAY_SECONDS = 1
SAVE_AT_THE_LATEST_SECONDS = 20
MAX_EARLY_SAVE_BYTES = 128 * 1024  # A larger text would hold up the calls that are still coming.
LAST_JUDGING_SECONDS = 1
LAST_TYPING_SECONDS = 1
IDLE_SECONDS = 30
PRUNE_SECONDS = 600


class Upkeep:
    """Runs the work between calls, in background tasks. With nothing to do it sets no timer, so it uses no CPU."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._watcher = Watcher(workspace.activity.suspect)
        self._to_store: dict[str, None] = {}  # The paths whose texts are to be stored at the next pause.
        self._pruned_at = -math.inf
        self._tasks = [asyncio.create_task(job) for job in (self._run(), self._make_room(), self._judge_layout())]

    async def record_last_typing(self) -> None:
        """Puts the typing beside agents' unsaved edits into the history, while the editors are still attached.

        The store keeps only the buffer's text. The next daemon can tell a save from it only if the history has it too.
        """
        workspace, guard = self._workspace, self._workspace.new_guard()
        for path in list(filter(workspace.fates.has_unsaved, workspace.buffers)):
            with suppress(TimeoutError, Refusal):
                async with asyncio.timeout(LAST_TYPING_SECONDS), workspace.locked([path], is_use=False):
                    file = await look(workspace, path, guard)
                    if file.in_buffer and file.has_rows and workspace.fates.has_unsaved(path):
                        await record_typing(workspace, guard, file)

    async def close(self) -> None:
        """Stops the tasks, and hands the store all that is still only in memory."""
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        self._watcher.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_JUDGING_SECONDS):
                await judge_layout(self._workspace.chronicle, self._workspace.grammars)
        self._workspace.chronicle.flush()
        self._workspace.secret_copies.save()
        for path in {*self._workspace.documents, *self._workspace.buffers}:
            await self._save_texts(path)

    async def _run(self) -> None:
        """Follows each spell of activity, stores the texts at its end, and gives memory back if no more follows."""
        while True:
            await self._workspace.activity.happened.wait()
            try:
                await self._follow_activity()
                await self._save()
                if not await self._is_active_within(IDLE_SECONDS):
                    await self._release_memory()
            except Exception as error:
                log_bug(error)

    async def _make_room(self) -> None:
        """Drops documents from memory whenever they weigh too much."""
        needs_room = self._workspace.activity.needs_room
        while await needs_room.wait():
            await asyncio.sleep(REPLY_SECONDS)
            needs_room.clear()
            try:
                await self._workspace.documents.shrink()
            except Exception as error:
                log_bug(error)

    async def _judge_layout(self) -> None:
        """Has a parser find the layout in changes from outside, shortly after they come in."""
        workspace = self._workspace
        while await workspace.chronicle.needs_judging.wait():
            await asyncio.sleep(SAVE_DELAY_SECONDS)
            workspace.chronicle.needs_judging.clear()
            try:
                await judge_layout(workspace.chronicle, workspace.grammars)
                workspace.store.flush()
            except Exception as error:
                log_bug(error)

    async def _follow_activity(self) -> None:
        """Watches the files that calls use, and looks at those that may have changed, until there is a pause."""
        workspace, deadline = self._workspace, time.monotonic() + SAVE_AT_THE_LATEST_SECONDS
        while time.monotonic() < deadline and await self._is_active_within(SAVE_DELAY_SECONDS):
            await asyncio.sleep(HINT_DELAY_SECONDS)
            used, suspected = workspace.activity.take()
            watch_for_commits(workspace, self._watcher, used, suspected)
            async for path in paced(used):
                if cached := workspace.documents.peek(path):
                    self._watcher.watch(path)
                    # With no text at all in the store, a crash would leave nothing to compare with.
                    is_early = not workspace.locks.is_held(path) and cached.saved_text_version is None
                    if is_early and len(cached.document.text.data) <= MAX_EARLY_SAVE_BYTES:
                        workspace.documents.save_text(path)
                        workspace.store.flush_if_long()
            self._to_store |= dict.fromkeys(used + suspected)
            async for path in paced(dict.fromkeys(suspected + [path for path in used if path in workspace.buffers])):
                if _has_just_changed(path):  # Its writer may have more steps to take, as git has.
                    workspace.activity.suspect(path)
                else:
                    await self._refresh(path)
            await follow_renames(workspace, Environment())
            await sort_out_moves(workspace, Environment())
            workspace.store.flush()

    async def _refresh(self, path: str) -> None:
        """Looks at a file that may have changed, and sends editors its diagnostics."""
        workspace = self._workspace
        async with workspace.locked([path], is_use=False):
            try:
                if path in workspace.buffers and (stored := as_stored(path)) != path:
                    workspace.buffers.respell(path, stored)
                if path in workspace.buffers or workspace.documents.get(path):
                    file = await look(workspace, path, workspace.new_guard())
                    workspace.note_presence(path, file.exists)
                    await editor_diagnostics.publish(workspace, file)
                else:
                    editor_diagnostics.withdraw(workspace, path)
            except Refusal:
                pass  # Whoever asks for the file next is told why.
            except Exception as error:
                log_bug(error)

    async def _save(self) -> None:
        """Stores the texts of the files that were used, and now and then prunes the store."""
        workspace = self._workspace
        paths, self._to_store = self._to_store, {}
        await asyncio.to_thread(workspace.secret_copies.save)
        await sort_out_moves(workspace, Environment())  # HEAD moves only after a checkout has written its files.
        async for path in paced(paths):
            await self._save_texts(path)
            workspace.store.flush()
        if time.monotonic() - self._pruned_at > PRUNE_SECONDS:
            self._pruned_at = time.monotonic()
            workspace.store.prune(workspace.documents)
            async for _ in paced(self._drop_private_texts()):
                pass
            gc.collect()
        workspace.store.flush()

    async def _save_texts(self, path: str) -> None:
        """Queues one file's text and its buffers' bases for the store."""
        workspace = self._workspace
        async with workspace.locked([path], is_use=False):
            if workspace.documents.peek(path):
                workspace.documents.save_text(path)
            for buffer in workspace.buffers.of(path):
                workspace.buffers.store_base(buffer)

    def _drop_private_texts(self) -> Iterator[None]:
        """Drops the stored texts of files that have since come to be secret or ignored. Yields after each file."""
        store, guard = self._workspace.store, self._workspace.new_guard()
        for path in store.journals.paths_with_whole_text():
            if guard.secret_rule(path) or guard.is_ignored(path):
                store.journals.drop_text(path)
            yield
        for path in filter(guard.secret_rule, store.sessions.register_sources()):
            store.sessions.forget_registers(path)

    async def _release_memory(self) -> None:
        """Drops all from memory that the store or the disk can give again."""
        chronicle, surveys = self._workspace.chronicle, self._workspace.surveys
        chronicle.close(lambda entry: not (entry.is_claimed or entry.unjudged))
        for worktree in [worktree for worktree in surveys if not chronicle.claims.commands_in(worktree)]:
            if not surveys[worktree].is_worth_keeping:
                del surveys[worktree]
        if not chronicle.claims:
            chronicle.first_snapshots.clear()
            chronicle.edited_meanwhile.clear()
            chronicle.forgotten_at.clear()
        self._workspace.store.flush()
        await self._workspace.documents.shrink(0)
        self._workspace.weaves.clear()
        self._workspace.heads.drop_texts()
        self._workspace.grammars.clear()
        for session in self._workspace.sessions:
            session.last_read = None
        gc.collect()

    async def _is_active_within(self, seconds: float) -> bool:
        """Waits up to this long for any activity, and tells whether there was some."""
        happened = self._workspace.activity.happened
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await happened.wait()
        return happened.is_set()


def _has_just_changed(path: str) -> bool:
    try:
        return 0 <= time.time() - path_info.status(path).st_ctime < FRESH_NS / 1e9
    except OSError:
        return False
