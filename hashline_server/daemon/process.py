"""Builds the daemon's parts, recovers, serves, and exits when told to or when idle."""

import asyncio
import gc
import logging
import os
import signal
import sqlite3
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from hashline_server.daemon import listener
from hashline_server.daemon.lock import DaemonLock
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.version import PROTOCOL, VERSION
from hashline_server.rpc.connection import Connection
from hashline_server.system.files.disk import Disk
from hashline_server.system.settings import DEFAULTS
from hashline_server.system.store.database import Database, UnusableStore
from hashline_server.system.store.store import Store
from hashline_server.workspace.commit import recovery
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.upkeep import Upkeep

CANNOT_START = 3
GRACE_SECONDS = 20
# How soon the loop gets its turn back from a worker. Python's 5 ms, at each system call, adds up.
SWITCH_SECONDS = 0.0001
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
        database = Database(locations.store, connect)
        asyncio.run(Daemon(Workspace(locations, disk or Disk(), Store(database)), lock, exit_when_idle).serve())
    except BlockingIOError:
        print(f"hashline: another daemon is running for {locations.home}.", file=sys.stderr)
        return CANNOT_START
    except (OSError, sqlite3.Error, UnusableStore, Refusal) as error:
        print(f"hashline: the daemon cannot run in {locations.home}: {error}", file=sys.stderr)
        return CANNOT_START
    return 0


class Daemon:
    def __init__(self, workspace: Workspace, lock: DaemonLock, exit_when_idle: bool) -> None:
        self.workspace = workspace
        self._lock, self._exit_when_idle = lock, exit_when_idle
        self._connections: set[Connection] = set()
        self._tasks: set[asyncio.Future[None]] = set()
        self._stopping = asyncio.Event()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        workspace, loop = self.workspace, asyncio.get_running_loop()
        workspace.store.database.may_rebuild = self._still_owns_home
        recovery.recover(workspace)
        upkeep = Upkeep(workspace)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._stopping.set)
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # Spares every later collection a walk through the libraries.
        socket = listener.listen(workspace.locations.socket)
        server = await loop.create_unix_server(lambda: Connection(self), sock=socket, backlog=listener.BACKLOG)
        log.info("hashline %s serves %s as process %d.", VERSION, workspace.locations.socket, os.getpid())
        self._watch_for_idleness()
        await self._stopping.wait()

        if self._lock.still_counts():
            with suppress(FileNotFoundError):
                os.unlink(workspace.locations.socket)
        server.close()
        for connection in list(self._connections):
            connection.finish()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=GRACE_SECONDS)
        await upkeep.close()
        workspace.store.database.close()
        log.info("Stopped.")

    def admit(self, connection: Connection, transport: asyncio.Transport) -> bool:
        self._connections.add(connection)
        self._watch_for_idleness()
        return not self._stopping.is_set() and listener.is_own_user(transport.get_extra_info("socket"))

    def release(self, connection: Connection) -> None:
        self._connections.discard(connection)
        self._watch_for_idleness()

    def spawn(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def bytes_arriving(self) -> int:
        return sum(connection.bytes_arriving for connection in self._connections)

    def status(self) -> dict[str, object]:
        workspace = self.workspace
        return {
            "socket": workspace.locations.socket,
            "pid": os.getpid(),
            "version": VERSION,
            "protocol": PROTOCOL,
            "log": workspace.locations.log,
            "clients": len(self._connections),
            "sessions": workspace.sessions.connected(),
            "editors": len(workspace.editors),
            "documents": len(workspace.documents),
            "warnings": [caution._asdict() for _, caution in recovery.kept_copies(workspace)],
        }

    def stop(self, if_alone: bool) -> bool:
        if not if_alone or len(self._connections) == 1:
            self._stopping.set()
        return self._stopping.is_set()

    def _watch_for_idleness(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._exit_when_idle and not self._connections:
            seconds = DEFAULTS["idleExitSeconds"]
            with suppress(Refusal):
                seconds = self.workspace.settings.current()["idleExitSeconds"]
            self._idle_timer = asyncio.get_running_loop().call_later(seconds, self._stopping.set)

    def _still_owns_home(self) -> bool:
        if not self._lock.still_counts():
            self._stopping.set()
        return self._lock.still_counts()


def _start_log(path: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    if os.fstat(descriptor).st_size > MAX_LOG_BYTES:
        os.ftruncate(descriptor, 0)
    handlers: list[logging.Handler] = [logging.StreamHandler(open(descriptor, "a"))]  # noqa: SIM115 (open for life)
    handlers += [logging.StreamHandler()] * sys.stderr.isatty()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("hashline_server").setLevel(logging.INFO)
    logging.raiseExceptions = False  # The log may be on the disk that is full.
    # pygls logs whole messages, and with them users' text.
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
