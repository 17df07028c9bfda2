"""Builds the daemon's parts, recovers, serves, and exits when told to or when idle."""

import asyncio
import faulthandler
import gc
import logging
import os
import signal
import socket
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TextIO

from hashline_server.daemon import listener
from hashline_server.daemon.lock import DaemonLock
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.results import Status
from hashline_server.protocol.version import PROTOCOL, VERSION
from hashline_server.rpc.connection import Connection
from hashline_server.rpc.lsp.features import FEATURES
from hashline_server.rpc.lsp.server import Server
from hashline_server.system import programs
from hashline_server.system.files.disk import Disk
from hashline_server.system.memory import give_large_blocks_back
from hashline_server.system.peers import is_own_user
from hashline_server.system.settings import SettingsFile
from hashline_server.system.store.database import Database
from hashline_server.system.store.store import Store
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.upkeep import Upkeep

# After a stop, the calls that are under way have this long to finish.
GRACE_SECONDS = 20
# Then the process has this long to store what it knows and exit. Clients give up sooner if it is quiet meanwhile.
EXIT_SECONDS, QUIET_EXIT_SECONDS = 15, 1
# How soon the loop gets its turn back from a worker. Python's 5 ms, at each system call, adds up.
SWITCH_SECONDS = 0.00002
# Python's 700 objects would mean several collections in one edit. Many more would make each a long pause.
# A full collection is one anyhow, so `Upkeep` makes those between calls.
COLLECTION_THRESHOLDS = 10_000, 2, 2**30

log = logging.getLogger(__name__)


def serve(
    locations: Locations,
    lock: DaemonLock,
    log_file: TextIO,
    exit_when_idle: bool,
    disk: Disk | None,
    connect: Callable[..., sqlite3.Connection],
) -> None:
    """Opens the store and serves until stopped. Raises OSError, sqlite3.Error or Refusal if it cannot start."""
    database = Database(locations.store, lambda: Guard(SettingsFile(locations.settings).last_valid(), []), connect)
    workspace = Workspace(locations, disk or Disk(), Store(database))
    asyncio.run(Daemon(workspace, lock, log_file, exit_when_idle).serve())


class Daemon:
    """The running daemon: its connections, the work under way, and its stop. It implements `DaemonSide`."""

    def __init__(self, workspace: Workspace, lock: DaemonLock, log_file: TextIO, exit_when_idle: bool) -> None:
        self.workspace = workspace
        self._lock, self._log_file, self._exit_when_idle = lock, log_file, exit_when_idle
        self._connections: set[Connection] = set()
        self._work = 0
        self._has_no_work = asyncio.Event()
        self._stopping = asyncio.Event()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        """Listens until it is told to stop or has been idle, then finishes the calls and stores what it knows."""
        workspace, loop = self.workspace, asyncio.get_running_loop()
        workspace.store.rebuild_only_if(self._still_owns_home)
        upkeep = Upkeep(workspace)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._stopping.set)
        sys.setswitchinterval(SWITCH_SECONDS)
        give_large_blocks_back()
        gc.set_threshold(*COLLECTION_THRESHOLDS)
        gc.freeze()  # Spares every later collection a walk through the libraries.
        connect = partial(Connection, self, partial(Server, FEATURES))
        listening = listener.listen(workspace.locations.socket)
        server = await loop.create_unix_server(connect, sock=listening, backlog=listener.BACKLOG)
        self._lock.announce("serving")
        log.info("hashline %s serves %s as process %d.", VERSION, workspace.locations.socket, os.getpid())
        self._watch_for_idleness()
        await self._stopping.wait()

        self._lock.announce("stopping", GRACE_SECONDS)
        self._exit_within(GRACE_SECONDS + EXIT_SECONDS)
        if self._lock.still_counts():
            with suppress(FileNotFoundError):
                os.unlink(workspace.locations.socket)
        server.close()
        await upkeep.record_last_typing()
        await self._finish_calls()

        self._lock.announce("stopping", QUIET_EXIT_SECONDS)
        self._exit_within(EXIT_SECONDS)
        await workspace.servers.close()
        await upkeep.close()
        await programs.start_no_more()
        workspace.grammars.close()
        workspace.store.close()
        log.info("Stopped.")

    async def _finish_calls(self) -> None:
        """Waits for the calls that are under way, and cuts their clients off if they take too long."""
        for connection in list(self._connections):
            connection.finish()
        try:
            async with asyncio.timeout(GRACE_SECONDS):
                while self._work:
                    await self._has_no_work.wait()
        except TimeoutError:
            log.warning("Stopping with calls unanswered, after %d seconds.", GRACE_SECONDS)
            # First the clients, so that none is sent an answer that was made without its parser.
            for connection in list(self._connections):
                connection.abort()
            self.workspace.grammars.close()

    def _exit_within(self, seconds: float) -> None:
        """Has the process end after this long whatever hangs, so that the lock comes free.

        The log then says where it hung, and the next start recovers.
        """
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._log_file)

    def admit(self, connection: Connection, peer: socket.socket) -> bool:
        self._connections.add(connection)
        self._watch_for_idleness()
        return not self._stopping.is_set() and is_own_user(peer)

    def release(self, connection: Connection) -> None:
        self._connections.discard(connection)
        self._watch_for_idleness()

    def count_work(self, change: int) -> None:
        self._work += change
        if self._work:
            self._has_no_work.clear()
        else:
            self._has_no_work.set()

    def bytes_arriving(self) -> int:
        return sum(connection.bytes_arriving for connection in self._connections)

    def status(self) -> Status:
        workspace = self.workspace
        return {
            "socket": workspace.locations.socket,
            "pid": os.getpid(),
            "version": VERSION,
            "protocol": PROTOCOL,
            "log": workspace.locations.log,
            "clients": len(self._connections),
            "sessions": workspace.sessions.connected(),
            "editors": len(workspace.buffers.editors),
            "documents": len(workspace.documents),
            "warnings": [caution.details() for caution in workspace.recovery.kept.warnings()],
        }

    def stop(self, if_alone: bool) -> bool:
        if not if_alone or len(self._connections) == 1:
            self._stopping.set()
        return self._stopping.is_set()

    def _watch_for_idleness(self) -> None:
        """Sets the timer for an idle exit if no client is left, and otherwise clears it."""
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._exit_when_idle and not self._connections:
            seconds = self.workspace.settings.last_valid().idleExitSeconds
            self._idle_timer = asyncio.get_running_loop().call_later(seconds, self._stopping.set)

    def _still_owns_home(self) -> bool:
        """Tells whether the lock still counts, and stops the daemon if it does not."""
        if not self._lock.still_counts():
            self._stopping.set()
        return self._lock.still_counts()
