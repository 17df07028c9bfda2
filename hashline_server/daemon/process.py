"""The daemon's process: it takes the lock, sets up its log and its limits, and then serves."""

from __future__ import annotations

import logging
import os
import resource
import sqlite3
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from hashline_server.daemon.lock import DaemonLock
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal

if TYPE_CHECKING:
    from hashline_server.system.files.disk import Disk

CANNOT_START = 3
# A start may wait this long for the disk at a time, as when a large store is synced, before it counts as stuck.
QUIET_START_SECONDS = 15
MAX_OPEN_FILES = 10_240 if sys.platform == "darwin" else 65_536
MAX_LOG_BYTES = 4 * 2**20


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
        lock.announce("starting", QUIET_START_SECONDS)
        log_file = _start_log(locations.log)
        _shed_starters_limits()
        # The libraries take a second or more to load. By now clients know to wait, and a race's losers have gone.
        from hashline_server.daemon.serving import serve

        serve(locations, lock, log_file, exit_when_idle, disk, connect)
    except BlockingIOError:
        print(f"hashline: another daemon is running for {locations.home}.", file=sys.stderr)
        return CANNOT_START
    except (OSError, sqlite3.Error, Refusal) as error:
        print(f"hashline: the daemon cannot run in {locations.home}: {error}", file=sys.stderr)
        return CANNOT_START
    return 0


def _shed_starters_limits() -> None:
    """Resets the umask and raises the limit on open files, which came from whichever client started us."""
    os.umask(0o077)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, MAX_OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _start_log(path: str) -> TextIO:
    """Opens the log, emptied if it has grown large, and sends our own logging there."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    if os.fstat(descriptor).st_size > MAX_LOG_BYTES:
        os.ftruncate(descriptor, 0)
    log_file = open(descriptor, "a")  # noqa: SIM115 (open for life)
    handlers: list[logging.Handler] = [logging.StreamHandler(log_file)]
    if sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("hashline_server").setLevel(logging.INFO)
    logging.raiseExceptions = False  # The log may be on the disk that is full.
    for library in ("pygls", "mcp"):  # They log whole messages, and with them users' text.
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    return log_file
