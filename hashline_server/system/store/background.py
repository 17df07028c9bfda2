"""Runs work that would hold up the event loop, in a thread that has its own connection to the store."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

Job = Callable[[sqlite3.Connection], object]


class Background:
    """Runs jobs one after another. No job writes a row, so a commit never waits for a job."""

    def __init__(self, path: str) -> None:
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._connection.execute("PRAGMA fullfsync = ON")
        self._connection.execute("PRAGMA user_version").fetchone()  # Opens the log now, while it is the store's own.
        self._thread = ThreadPoolExecutor(1, "store")
        self._latest: Future[object] | None = None

    @property
    def is_busy(self) -> bool:
        return self._latest is not None and not self._latest.done()

    def start(self, job: Job) -> Future[object]:
        self._latest = self._thread.submit(job, self._connection)
        return self._latest

    def close(self) -> None:
        """Interrupts the job that is running, and closes the connection."""
        with suppress(sqlite3.ProgrammingError):  # It is closed already.
            self._connection.interrupt()
        self._thread.shutdown()
        self._connection.close()


def checkpoint(connection: sqlite3.Connection) -> None:
    """Copies the pages of SQLite's log to the store's file. If that fails, the pages stay safe in the log."""
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
