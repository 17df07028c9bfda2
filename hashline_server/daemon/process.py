"""Builds the daemon's parts, recovers, serves, and exits when told to or when idle."""

import asyncio
import gc
import logging
import os
import resource
import signal
import socket
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from hashline_server.daemon import listener
from hashline_server.daemon.lock import DaemonLock
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.results import Status
from hashline_server.protocol.version import PROTOCOL, VERSION
from hashline_server.rpc.connection import Connection
from hashline_server.rpc.lsp.features import FEATURES
from hashline_server.rpc.lsp.server import Server
from hashline_server.system.files.disk import Disk
from hashline_server.system.peers import is_own_user
from hashline_server.system.store.database import Database
from hashline_server.system.store.store import Store
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.upkeep import Upkeep

CANNOT_START = 3
GRACE_SECONDS = 20
# How soon the loop gets its turn back from a worker. Python's 5 ms, at each system call, adds up.
SWITCH_SECONDS = 0.00002
# Python's 700 objects would mean several collections in one edit. Many more would make each a long pause.
# A full collection is one anyhow, so `Upkeep` makes those between calls.
COLLECTION_THRESHOLDS = 10_000, 2, 2**30
MAX_OPEN_FILES = 10_240 if sys.platform == "darwin" else 65_536
MAX_LOG_BYTES = 4 * 2**20

log = logging.getLogger(__name__)


def run(
    locations: Locations,
    exit_when_idle: bool,
    disk: Disk | None = None,
    connect: Callable[..., sqlite3.Connection] = sqlite3.connect,
) -> int:
    """Serves until stopped, and gives the exit code."""
    try:
        locations.create()
        lock = DaemonLock(locations.lock)
        _start_log(locations.log)
        _shed_starters_limits()
        workspace = Workspace(locations, disk or Disk(), Store(Database(locations.store, connect)))
        asyncio.run(Daemon(workspace, lock, exit_when_idle).serve())
    except BlockingIOError:
        print(f"hashline: another daemon is running for {locations.home}.", file=sys.stderr)
        return CANNOT_START
    except (OSError, sqlite3.Error, Refusal) as error:
        print(f"hashline: the daemon cannot run in {locations.home}: {error}", file=sys.stderr)
        return CANNOT_START
    return 0


class Daemon:
    def __init__(self, workspace: Workspace, lock: DaemonLock, exit_when_idle: bool) -> None:
        self.workspace = workspace
        self._lock, self._exit_when_idle = lock, exit_when_idle
        self._connections: set[Connection] = set()
        self._work = 0
        self._has_no_work = asyncio.Event()
        self._stopping = asyncio.Event()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        workspace, loop = self.workspace, asyncio.get_running_loop()
        workspace.store.rebuild_only_if(self._still_owns_home)
        upkeep = Upkeep(workspace)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._stopping.set)
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.set_threshold(*COLLECTION_THRESHOLDS)
        gc.freeze()  # Spares every later collection a walk through the libraries.
        connect, listening = (
            partial(Connection, self, partial(Server, FEATURES)),
            listener.listen(workspace.locations.socket),
        )
        server = await loop.create_unix_server(connect, sock=listening, backlog=listener.BACKLOG)
        log.info("hashline %s serves %s as process %d.", VERSION, workspace.locations.socket, os.getpid())
        self._watch_for_idleness()
        await self._stopping.wait()

        if self._lock.still_counts():
            with suppress(FileNotFoundError):
                os.unlink(workspace.locations.socket)
        server.close()
        for connection in list(self._connections):
            connection.finish()
        if self._work:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_no_work.wait(), GRACE_SECONDS)
        await upkeep.close()
        workspace.grammars.close()
        workspace.store.close()
        log.info("Stopped.")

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
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._exit_when_idle and not self._connections:
            seconds = self.workspace.settings.last_valid().idleExitSeconds
            self._idle_timer = asyncio.get_running_loop().call_later(seconds, self._stopping.set)

    def _still_owns_home(self) -> bool:
        if not self._lock.still_counts():
            self._stopping.set()
        return self._lock.still_counts()


def _shed_starters_limits() -> None:
    """Whichever client started the daemon, its limits must bind no other."""
    os.umask(0o077)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, MAX_OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _start_log(path: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    if os.fstat(descriptor).st_size > MAX_LOG_BYTES:
        os.ftruncate(descriptor, 0)
    handlers: list[logging.Handler] = [logging.StreamHandler(open(descriptor, "a"))]  # noqa: SIM115 (open for life)
    if sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("hashline_server").setLevel(logging.INFO)
    logging.raiseExceptions = False  # The log may be on the disk that is full.
    for library in ("pygls", "mcp"):  # They log whole messages, and with them users' text.
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
