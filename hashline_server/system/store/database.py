"""Opens the SQLite file, writes to it in order, and starts it anew if it is lost or damaged."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from hashline_server.core import messages
from hashline_server.system.store.background import Background, Job, checkpoint
from hashline_server.system.store.clean_copy import CleanCopy
from hashline_server.system.store.clean_copy import Statement as Statement
from hashline_server.system.store.migrations import FORMAT, migrate
from hashline_server.system.store.migrations.to_format_3 import Privacy

DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# These blame the statement itself, so it would fail again however often it were tried.
BAD_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)
BAD_ARGUMENTS = (sqlite3.ProgrammingError, OverflowError, UnicodeEncodeError)
# Damage here must be found at the start. An undo would find it only after its edit was recorded, and lose that too.
PROBES = ("intents", "changes WHERE renamed_from IS NOT NULL", "edits WHERE candidates != '[]'")
SIDE_FILES = ("-wal", "-shm")
NO_INODE = -1
MAX_LOG_BYTES = 4 * 2**20
SHORT_LOG_BYTES = 2**19  # So little is copied from the log to the store's file in about the time of an edit.

log = logging.getLogger(__name__)


class UnusableStore(sqlite3.Error):
    """Says that the store is from a newer release, or could not be upgraded."""


class Database:
    """Queues writes, and commits them together on `flush`.

    If a commit fails, as on a full disk, its writes stay queued, so the store never has a gap. Only a write that can
    never succeed is dropped and logged, since it would block all later ones.
    `generation` rises each time that the store was lost and begun again.

    Commits run on the event loop. SQLite has one writer, so in a thread a large commit would hold up other calls just
    the same. A commit only appends to SQLite's log, and a thread does the slower copying to the store's file.
    """

    def __init__(
        self, path: str, privacy: Callable[[], Privacy], connect: Callable[..., sqlite3.Connection] = sqlite3.connect
    ) -> None:
        """Opens the store, and calls `privacy` only to upgrade it. Raises sqlite3.Error or OSError."""
        self.path = path
        self.generation = 0
        self.may_rebuild: Callable[[], bool] = lambda: True
        self._privacy, self._connect = privacy, connect
        self._is_durable = True
        self._queue: list[Statement] = []
        self._background: Background | None = None
        self._copied_log_bytes = 0
        self._clean_copy: CleanCopy | None = None
        self._scrubbing = asyncio.Lock()
        CleanCopy(path).remove()  # A crash may have left one, with rows that are later forgotten.
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            # Here, the generic error means that our tables are missing.
            if not _is_damage(error) and getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_ERROR:
                raise
            self._rebuild()

    def queue(self, sql: str, *arguments: object) -> None:
        self._queue.append((sql, arguments))

    @property
    def queued(self) -> int:
        return len(self._queue)

    def flush(self, durable: bool = False) -> bool:
        """Commits the queue, and tells whether it could."""
        try:
            if self._queue:
                self.commit([], durable)
        except (sqlite3.Error, OSError) as error:
            log.warning("The store cannot be written: %s", error)
        return not self._queue

    def commit(self, statements: list[Statement], durable: bool) -> None:
        """Commits the queue together with `statements`.

        Raises sqlite3.Error or OSError. The queue is then kept, and `statements` are dropped.
        """
        try:
            self._follow_files()
            self._transact(statements, durable)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            self._queue.clear()  # It was meant for the old store, and each document will be saved whole.
            self._rebuild()
            self._transact(statements, durable)
        self._queue.clear()
        with suppress(sqlite3.Error, OSError):  # The commit stands, and the next one tries this again.
            self._shorten_log()

    def rows(self, sql: str, *arguments: object) -> Iterator[Any]:
        """Commits the queue, and then yields the rows of a query. Raises Refusal if the store cannot be read."""
        self.flush()
        try:
            try:
                yield from self._connection.execute(sql, arguments)
            except UnicodeEncodeError:
                return  # git or the disk may give a name that is not UTF-8. No row can have it.
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._rebuild()
        except (sqlite3.Error, OSError) as error:
            raise messages.io_failed(self.path, str(error)) from error

    async def scrub(self) -> None:
        """Removes every trace of deleted rows from the store's files, while other calls go on. Raises Refusal."""
        async with self._scrubbing:
            self._clean_copy = copy = CleanCopy(self.path)
            try:
                self.commit([], durable=True)
                await self._in_background(copy.take)
                await self._in_background(lambda _: copy.replay_commits())
                await self._in_background(checkpoint)
                self._follow_files()
                if self._clean_copy is copy:  # Or else the store was lost meanwhile, and the new one has no traces.
                    self._change_to(copy)
            except (sqlite3.Error, OSError) as error:
                raise messages.io_failed(self.path, str(error)) from error
            finally:
                if self._clean_copy:
                    self._stop_background()
                self._clean_copy = None
                copy.remove()

    def clear_log(self) -> None:
        """Empties the log, which still holds deleted rows. If a scrub is under way, it leaves that to the scrub."""
        if self.flush() and not self._clean_copy:
            with suppress(sqlite3.Error):
                self._empty_log()

    def close(self) -> None:
        self.flush()
        self._disconnect()

    def _shorten_log(self) -> None:
        """Has a long log copied to the store's file, by the thread unless only a little is left to copy.

        SQLite starts the log anew, and cuts it to size, at the first write after all of it has been copied.
        """
        size = self._log_bytes()
        if size <= MAX_LOG_BYTES or self._clean_copy or (self._background and self._background.is_busy):
            return
        if size - self._copied_log_bytes < SHORT_LOG_BYTES:
            checkpoint(self._connection)  # What was committed while the thread ran.
        # After this write the log has a page to copy, so it cannot begin anew while the thread starts. Many versions
        # of SQLite would not notice that, and lose pages.
        self._connection.execute(f"PRAGMA user_version = {FORMAT}")
        self._copied_log_bytes = 0
        if (size := self._log_bytes()) > MAX_LOG_BYTES:
            self._copied_log_bytes = size
            self._started_background().start(checkpoint)

    def _log_bytes(self) -> int:
        return os.path.getsize(self.path + "-wal")

    def _empty_log(self) -> None:
        self._stop_background()
        if self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("another program is reading it")

    def _change_to(self, copy: CleanCopy) -> None:
        """Puts the copy in the store's place. Both have every commit, so a crash at any step loses nothing."""
        copy.replay_commits()
        self._clean_copy = None
        self._empty_log()
        self._disconnect()
        old_file = os.open(self.path, os.O_RDONLY)  # Freeing a large file is slow, so the thread will let go of it.
        try:
            self._set_aside(None, SIDE_FILES)
            os.rename(copy.path, self.path)  # SQLite syncs the folder when it makes the new log.
        except OSError:
            os.close(old_file)
            raise
        finally:
            self._open()
        self._started_background().start(lambda _: os.close(old_file))

    async def _in_background(self, job: Job) -> None:
        await asyncio.wrap_future(self._started_background().start(job))

    def _started_background(self) -> Background:
        self._background = self._background or Background(self.path)
        return self._background

    def _stop_background(self) -> None:
        if self._background:
            self._background.close()
        self._background = None

    def _disconnect(self) -> None:
        self._stop_background()
        self._connection.close()

    def _transact(self, statements: list[Statement], durable: bool) -> None:
        execute = self._connection.execute
        if self._clean_copy:
            statements = [*statements, self._clean_copy.numbering()]
        if durable != self._is_durable:
            execute("PRAGMA synchronous = FULL" if durable else "PRAGMA synchronous = NORMAL")
            self._is_durable = durable
        try:
            execute("BEGIN IMMEDIATE")
            for statement in list(self._queue):
                self._execute_queued(statement)
            for sql, arguments in statements:
                execute(sql, arguments)
            execute("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise
        if self._clean_copy:
            self._clean_copy.note_commit([*self._queue, *statements])

    def _execute_queued(self, statement: Statement) -> None:
        try:
            self._connection.execute(*statement)
        except Exception as error:
            if not isinstance(error, BAD_ARGUMENTS) and _primary_code(error) not in BAD_STATEMENT:
                raise
            self._queue.remove(statement)
            # Without the arguments or the error's message, which could quote a file.
            log.error("The store dropped a write that cannot succeed (%s): %s", type(error).__name__, statement[0])

    def _open(self) -> None:
        if not os.path.exists(self.path):
            self._set_aside(None)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        self._inodes = [self._identify_files()[0], NO_INODE]  # Until it is whole, each use opens it again.
        self._connection = connection = self._connect(self.path, isolation_level=None, timeout=1)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            connection.close()
            raise UnusableStore(
                f"{self.path} is from a newer hashline (format {version}; this one reads {FORMAT}). "
                "Upgrade, or set HASHLINE_HOME to another folder."
            )
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # On macOS, nothing less reaches the disk.
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        connection.execute(f"PRAGMA journal_size_limit = {MAX_LOG_BYTES}")
        connection.execute("PRAGMA cache_spill = OFF")  # Or a large value's pages are written twice: zeroed, then new.
        connection.execute("PRAGMA secure_delete = ON")  # What is dropped may be a secret.
        self._is_durable = True
        try:
            migrate(connection, version, self._privacy)
        except sqlite3.Error as error:
            if _is_damage(error):
                raise
            connection.close()
            raise UnusableStore(f"{self.path} could not be upgraded, and is as it was: {error}") from error
        for probe in PROBES:
            connection.execute(f"SELECT count(*) FROM {probe}").fetchone()
        self._inodes = self._identify_files()

    def _follow_files(self) -> None:
        """Opens the store again if one of its files was deleted or replaced, which SQLite would not notice."""
        store, log_file = self._identify_files()
        if store != self._inodes[0]:
            self._rebuild()
        elif log_file != self._inodes[1]:
            self._stop_background()
            with suppress(sqlite3.ProgrammingError):  # It is closed, as it could not be opened.
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._connection.close()
            self._open()

    def _identify_files(self) -> list[int | None]:
        inodes: list[int | None] = []
        for suffix in ("", "-wal"):
            try:
                inodes.append(os.stat(self.path + suffix).st_ino)
            except FileNotFoundError:
                inodes.append(None)
        return inodes

    def _rebuild(self) -> None:
        """Sets a damaged store aside, and starts an empty one."""
        if not self.may_rebuild():
            raise sqlite3.OperationalError("the daemon's folder has been removed")
        log.warning("The store is damaged or gone, and is begun again.")
        # Before closing, which would fold the log into the damaged file.
        self._set_aside(f"{self.path}.corrupt-{time.strftime('%Y%m%dT%H%M%S')}")
        self._disconnect()
        self.generation, self._clean_copy = self.generation + 1, None
        self._open()

    def _set_aside(self, name: str | None, suffixes: tuple[str, ...] = ("", *SIDE_FILES)) -> None:
        """Renames the store's files to `name`, or deletes them if there is no name or no store to keep."""
        keep = name if os.path.exists(self.path) else None
        for suffix in suffixes:
            with suppress(FileNotFoundError):
                if keep and suffix != "-shm":
                    os.rename(self.path + suffix, keep + suffix)
                else:
                    os.unlink(self.path + suffix)


def _is_damage(error: sqlite3.Error) -> bool:
    return _primary_code(error) in DAMAGE


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
