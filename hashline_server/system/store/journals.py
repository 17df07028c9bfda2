"""Stores what is known of each file apart from its history.

That is its journal of events, from which its anchors are restored; a recent text; who broke its syntax; and its
bases, which are the texts on the disk that editors' buffers started from.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import json, msgpack

from hashline_server.core.identity.events import Event, Met, State
from hashline_server.system.store.clock import Clock
from hashline_server.system.store.database import Database
from hashline_server.system.store.values import UNDER, as_json, decoded

MAX_TEXT_BYTES = 256 * 2**20
MAX_BASES = 8
MAX_BREAKAGES = 20
TABLES = ("journal", "texts", "named_encodings", "blames")


class StoredText(NamedTuple):
    """Holds a recent text of a file, or only the hashes of its lines, to compare with after a restart."""

    seed: int
    version: int
    fingerprint: str
    is_hashed: bool
    data: bytes


class StoredStatus(NamedTuple):
    """Holds the mode and signature that a file had when it last had the stored text."""

    mode: int | None = None
    signature: tuple[int, ...] | None = None


class StoredBase(NamedTuple):
    """Describes a text on the disk that an editor's buffer started from, and the unsaved text on top of it."""

    lf_hash: str
    typed: str | None
    line_hashes: bytes


class Breakage(NamedTuple):
    """Says at which lines a session broke a file's syntax."""

    session: str
    seed: int
    version: int
    start: int
    stop: int


class Journals:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock

    def events(self, path: str) -> list[list[Event]]:
        """Returns a file's journal, row by row. It drops a journal that cannot be replayed, and returns nothing."""
        rows = self._database.rows("SELECT events FROM journal WHERE path = ? ORDER BY id", path)
        journal = [decoded(blob, list[Event]) or [] for (blob,) in rows]
        if journal and not (all(journal) and isinstance(journal[0][0], Met | State)):
            self.drop(path)
            return []
        return journal

    def append(self, path: str, events: list[Event], sessions: Iterable[str]) -> int:
        """Adds a row of events to a file's journal, and returns the row's size."""
        row = path, self._clock.now(), as_json(list(sessions)), msgpack.encode(events)
        self._database.queue("INSERT INTO journal (path, time, sessions, events) VALUES (?, ?, ?, ?)", *row)
        return len(row[-1])

    def replace(self, path: str, state: State) -> int:
        """Replaces a file's journal by one row with its whole state, and returns that row's size."""
        self._database.queue("DELETE FROM journal WHERE path = ?", path)
        return self.append(path, [state], state.records)

    def paths_served_to(self, session: str) -> list[str]:
        sql = "SELECT path FROM journal WHERE instr(sessions, ?) GROUP BY path ORDER BY max(id) DESC"
        return [path for (path,) in self._database.rows(sql, as_json(session))]

    def drop(self, path: str) -> None:
        for table in TABLES:
            self._database.queue(f"DELETE FROM {table} WHERE path = ?", path)

    def move(self, path: str, destination: str) -> None:
        self.drop(destination)
        for table in TABLES:
            self._database.queue(f"UPDATE {table} SET path = ? WHERE path = ?", destination, path)

    # Texts

    def text(self, path: str) -> StoredText | None:
        sql = "SELECT seed, clock, fingerprint, is_digest, CAST(data AS BLOB) FROM texts WHERE path = ?"
        return next(map(StoredText._make, self._database.rows(sql, path)), None)

    def save_text(self, path: str, text: StoredText, status: StoredStatus) -> None:
        row = path, self._clock.now(), *text[:-1], as_json(status), text.data
        self._database.queue("REPLACE INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)

    def save_status(self, path: str, status: StoredStatus) -> None:
        self._database.queue("UPDATE texts SET status = ? WHERE path = ?", as_json(status), path)

    def statuses(self, path: str) -> dict[str, StoredStatus]:
        """Returns the status of each file at or below a path that has a stored text."""
        sql = "SELECT path, status FROM texts WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')"
        rows = self._database.rows(sql, path.rstrip("/"))
        return {each: json.decode(status, type=StoredStatus) for each, status in rows}

    def drop_text(self, path: str) -> None:
        self._database.queue("DELETE FROM texts WHERE path = ?", path)

    def paths_with_whole_text(self) -> list[str]:
        return [path for (path,) in self._database.rows("SELECT path FROM texts WHERE NOT is_digest")]

    def note_named_encoding(self, path: str) -> None:
        self._database.queue("REPLACE INTO named_encodings VALUES (?)", path)

    def paths_with_named_encoding(self) -> list[str]:
        return [path for (path,) in self._database.rows("SELECT path FROM named_encodings")]

    # Blames

    def breakages(self, path: str) -> list[Breakage]:
        """Returns the places at which sessions broke a file's syntax, oldest first."""
        sql = "SELECT session, seed, clock, start, stop FROM blames WHERE path = ? ORDER BY rowid"
        return list(map(Breakage._make, self._database.rows(sql, path)))

    def add_breakages(self, path: str, breakages: list[Breakage]) -> None:
        for breakage in breakages[:MAX_BREAKAGES]:
            self._database.queue("INSERT INTO blames VALUES (?, ?, ?, ?, ?, ?)", path, *breakage)
        latest = "SELECT rowid FROM blames WHERE path = ?1 ORDER BY rowid DESC LIMIT ?2"
        self._database.queue(f"DELETE FROM blames WHERE path = ?1 AND rowid NOT IN ({latest})", path, MAX_BREAKAGES)

    def drop_breakages(self, path: str) -> None:
        self._database.queue("DELETE FROM blames WHERE path = ?", path)

    def blamed_paths(self) -> list[str]:
        return [path for (path,) in self._database.rows("SELECT DISTINCT path FROM blames")]

    # Bases

    def bases(self, path: str) -> list[StoredBase]:
        """Returns a file's bases, oldest first."""
        sql = "SELECT likeness, typed, CAST(digest AS BLOB) FROM bases WHERE path = ? ORDER BY time"
        return list(map(StoredBase._make, self._database.rows(sql, path)))

    def save_base(self, path: str, base: StoredBase, in_place_of: str | None) -> None:
        """Stores a base in place of an earlier one, and keeps only the file's latest few.

        An earlier base with unsaved text on it is not replaced, since it may be another editor's too.
        """
        queue = self._database.queue
        queue("DELETE FROM bases WHERE path = ? AND likeness = ? AND typed IS NULL", path, in_place_of)
        queue(
            """INSERT INTO bases VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (path, likeness)
            DO UPDATE SET time = excluded.time, typed = coalesce(excluded.typed, typed)""",
            *(path, base.lf_hash, self._clock.now(), base.typed, base.line_hashes),
        )
        latest = "SELECT rowid FROM bases WHERE path = ?1 ORDER BY time DESC LIMIT ?2"
        queue(f"DELETE FROM bases WHERE path = ?1 AND rowid NOT IN ({latest})", path, MAX_BASES)

    # Forgetting

    def paths(self) -> list[str]:
        sql = " UNION ".join(f"SELECT path FROM {table}" for table in (*TABLES, "bases"))
        return [path for (path,) in self._database.rows(sql)]

    def forget(self, path: str) -> None:
        for table in (*TABLES, "bases"):
            self._database.queue(f"DELETE FROM {table} WHERE {UNDER}", path.rstrip("/"))

    def prune(self, cutoff: float, in_use: Iterable[str]) -> None:
        queue = self._database.queue
        queue(
            """DELETE FROM journal WHERE path NOT IN (SELECT value FROM json_each(?))
            AND path IN (SELECT path FROM journal GROUP BY path HAVING max(time) < ?)""",
            as_json(list(in_use)),
            cutoff,
        )
        queue(
            """DELETE FROM texts WHERE path NOT IN (SELECT path FROM journal) OR path IN (SELECT path FROM (
                SELECT path, sum(length(data)) OVER (ORDER BY time DESC) AS total FROM texts) WHERE total > ?)""",
            MAX_TEXT_BYTES,
        )
        for table in ("named_encodings", "blames"):
            queue(f"DELETE FROM {table} WHERE path NOT IN (SELECT path FROM journal)")
        queue("DELETE FROM bases WHERE time < ?", cutoff)
