"""Runs one language server for one project, which all agents share.

The server starts when it is first needed, and again after it has died. Questions take turns. Each turn begins by
telling the server what has changed on the disk, whoever changed it, so no answer rests on an old text.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from hashline_server.core.problems.problem import Checked
from hashline_server.core.text.text import Text
from hashline_server.system.files.disk import Disk
from hashline_server.system.servers.connection import ServerFailed, ServerRefused
from hashline_server.system.servers.kinds import ServerKind, program_of
from hashline_server.system.servers.projects import Sources, Stamp, restart_stamps
from hashline_server.system.servers.server import LanguageServer
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.editors.buffers import Buffers
from hashline_server.workspace.servers.turn import ServerUse, ShareableFiles

MAX_WAITING = 100
IDLE_SECONDS = 600
# After this many failures in a row, it is not started again for a while.
MAX_FAILURES, REST_SECONDS = 3, 60


class Requester(NamedTuple):
    """The session for which a question is put. Only files that its `guard` lets it read are sent to the server."""

    session: str
    guard: Guard
    environment: Environment


class Runner:
    """Starts one server, lends it out in turns, and ends it when idle.

    `project` is None for the ruff that serves all files without settings.
    """

    def __init__(self, kind: ServerKind, project: str | None, disk: Disk, buffers: Buffers) -> None:
        self.kind, self.project, self._disk, self._buffers = kind, project, disk, buffers
        self.waiting = 0
        self._is_closed = False
        self._turn = asyncio.Lock()
        self._turn_began: float | None = None
        self._server: LanguageServer | None = None
        self._sources: Sources | None = None
        self._stamps: dict[str, Stamp] = {}
        self._failures, self._failure, self._failed_at = 0, "", 0.0
        self._idle_end: asyncio.Task[None] | None = None
        self._remembered: dict[object, Checked] = {}  # Until the disk changes.

    @property
    def pid(self) -> int | None:
        return self._server.pid if self._server else None

    @property
    def source_paths(self) -> list[str]:
        """Lists the project's files in the server's language, with ignored ones but without installed packages."""
        return list(filter(self.kind.takes, self._sources.paths)) if self._sources else []

    @property
    def busy_seconds(self) -> float:
        """Gives how long the present turn has lasted, or 0 between turns."""
        return 0 if self._turn_began is None else time.monotonic() - self._turn_began

    @asynccontextmanager
    async def turn(self, asker: Requester) -> AsyncIterator[ServerUse]:
        """Gives the server, running and current. Turns come in the order in which they were asked for.

        Raises ServerFailed.
        """
        if self.waiting >= MAX_WAITING:
            raise ServerFailed("is too far behind")
        self.waiting += 1
        if self._idle_end:
            self._idle_end.cancel()
        try:
            async with self._turn:
                if self._failures >= MAX_FAILURES and time.monotonic() - self._failed_at < REST_SECONDS:
                    raise ServerFailed(self._failure)
                self._turn_began = time.monotonic()
                try:
                    server, reader = await self._current_server(asker), ShareableFiles(self._disk, asker.guard)
                    yield ServerUse(self.kind, server, reader, self._unsaved(), self._remembered)
                    self._failures = 0
                except ServerRefused:
                    raise
                except ServerFailed as failure:
                    self._failures, self._failure, self._failed_at = self._failures + 1, str(failure), time.monotonic()
                    await self._end_server()
                    raise
                finally:
                    self._turn_began = None
        finally:
            self.waiting -= 1
            if not self.waiting and self._server:
                self._idle_end = asyncio.create_task(self._end_when_idle())

    async def close(self) -> None:
        self._is_closed = True
        if self._idle_end:
            self._idle_end.cancel()
        await self._end_server()

    async def _end_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        await self._end_server()

    async def _end_server(self) -> None:
        server, self._server = self._server, None
        self._remembered.clear()
        if server:
            await server.end()

    async def _current_server(self, asker: Requester) -> LanguageServer:
        """Returns the server after telling it of the disk's changes, or a new one if it cannot follow them."""
        stamps = restart_stamps(self.kind, self.project or EVERYWHERE)
        if (server := self._server) and server.pid and stamps == self._stamps:
            changes = await asyncio.to_thread(self._sources.changes) if self._sources else {}
            if server.can_follow(changes):
                if changes:
                    self._remembered.clear()
                    server.tell_of_disk(changes)
                return server
        await self._end_server()
        self._stamps = stamps
        return await self._start(asker.environment)

    async def _start(self, environment: Environment) -> LanguageServer:
        search_path = environment.absolute_search_path()
        if not (program := program_of(self.kind, self.project or EVERYWHERE, search_path, environment.home)):
            raise ServerFailed("is not installed")
        if self.kind.reads_project and self.project:
            self._sources = Sources(self.kind, self.project)
            await asyncio.to_thread(self._sources.changes)
        if self._is_closed:
            raise ServerFailed("was turned off")
        server = self._server = LanguageServer(self.kind, self.project)
        try:
            await server.start(program, search_path)
        except ServerRefused:
            raise ServerFailed("refused to start") from None
        finally:
            if self._is_closed:
                await server.end()
        return server

    def _unsaved(self) -> dict[str, Text]:
        """Returns the editors' latest texts of the server's files that may be unsaved."""
        return {
            path: max(self._buffers.of(path), key=lambda buffer: buffer.changed_at).text
            for path in self._buffers.paths_that_may_be_unsaved()
            if self.kind.takes(path) and is_under(path, self.project or EVERYWHERE)
        }
