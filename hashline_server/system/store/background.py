"""A second connection to the store, with a thread of its own, for work that would hold up the event loop."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

Job = Callable[[sqlite3.Connection], object]


class Background:
    """Its jobs run in order. None writes a row, so a commit never waits for one."""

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
        """Cuts short the job that is running."""
        with suppress(sqlite3.ProgrammingError):  # It is closed already.
            self._connection.interrupt()
        self._thread.shutdown()
        self._connection.close()


def checkpoint(connection: sqlite3.Connection) -> None:
    """Copies the log's pages to the store's file. If that fails, they stay in the log, which loses nothing."""
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
