"""What the daemon remembers: anchors, sessions and history. `schema.sql` has the tables."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import DecodeError, json, msgpack

from hashline_server.core import messages
from hashline_server.core.history.undo import Reversal
from hashline_server.core.identity.events import Event, Met, State
from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.system.store.database import Database

MAX_AGE_SECONDS = 30 * 86_400
MAX_HISTORY_BYTES = 256 * 2**20
MAX_TEXT_BYTES = 256 * 2**20
EDIT_OVERHEAD_BYTES = 64
DOCUMENT_TABLES = ("journal", "texts", "named_encodings")

_EVENTS = msgpack.Decoder(list[Event])
_EDIT_COLUMNS = "id, session, paths, added, removed, undoes, undone"
_UNDER = "(path = ?1 OR substr(path, 1, length(?1) + 1) = ?1 || '/')"


class Edit(NamedTuple):
    id: int
    session: str
    paths: list[str]
    added: int
    removed: int
    undoes: int | None = None
    undone: bool = False


class StoredText(NamedTuple):
    seed: int
    clock: int
    fingerprint: str
    data: bytes


class Store:
    """Writes are queued until `database.flush`, but for `record`. Reads raise Refusal if they fail."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._last_id: int = next(database.rows("SELECT max(id) FROM edits"), (0,))[0] or 0

    # Documents

    def events(self, path: str) -> list[list[Event]]:
        """A file's journal, row by row. It is empty if it cannot be replayed."""
        rows = list(self.database.rows("SELECT events FROM journal WHERE path = ? ORDER BY id", path))
        try:
            journal = [_EVENTS.decode(blob) for (blob,) in rows]
        except (DecodeError, UnicodeError, TypeError):
            journal = []
        if rows and not (journal and isinstance(journal[0][0], Met | State)):
            self.drop_document(path)
            return []
        return journal

    def append_events(self, path: str, events: list[Event], sessions: Iterable[str]) -> int:
        """Gives the size of the new row."""
        row = path, time.time(), _json(list(sessions)), msgpack.encode(events)
        self.database.queue("INSERT INTO journal (path, time, sessions, events) VALUES (?, ?, ?, ?)", *row)
        return len(row[-1])

    def replace_events(self, path: str, state: State) -> int:
        self.database.queue("DELETE FROM journal WHERE path = ?", path)
        return self.append_events(path, [state], state.records)

    def paths_served_to(self, session: str) -> list[str]:
        sql = "SELECT path FROM journal WHERE instr(sessions, ?) GROUP BY path ORDER BY max(id) DESC"
        return [path for (path,) in self.database.rows(sql, _json(session))]

    def text(self, path: str) -> StoredText | None:
        rows = self.database.rows("SELECT seed, clock, fingerprint, CAST(data AS BLOB) FROM texts WHERE path = ?", path)
        return next(map(StoredText._make, rows), None)

    def save_text(self, path: str, text: StoredText) -> None:
        self.database.queue("REPLACE INTO texts VALUES (?, ?, ?, ?, ?, ?)", path, time.time(), *text)

    def note_named_encoding(self, path: str) -> None:
        self.database.queue("REPLACE INTO named_encodings VALUES (?)", path)

    def paths_with_named_encoding(self) -> list[str]:
        return [path for (path,) in self.database.rows("SELECT path FROM named_encodings")]

    def drop_document(self, path: str) -> None:
        for table in DOCUMENT_TABLES:
            self.database.queue(f"DELETE FROM {table} WHERE path = ?", path)

    def move_document(self, path: str, destination: str) -> None:
        self.drop_document(destination)
        for table in DOCUMENT_TABLES:
            self.database.queue(f"UPDATE {table} SET path = ? WHERE path = ?", destination, path)

    # History

    def new_edit_id(self) -> int:
        self._last_id = max(self._last_id + 1, time.time_ns() // 1_000_000)
        return self._last_id

    def record(self, edit: Edit, reversals: list[Reversal], intent: bytes) -> None:
        """Returns once the record is on the disk. Raises Refusal if it cannot be."""
        row = *edit._replace(paths=_json(edit.paths)), msgpack.encode(reversals)  # type: ignore[arg-type]
        statements = [
            (f"INSERT INTO edits ({_EDIT_COLUMNS}, reversals) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row),
            ("INSERT INTO intents VALUES (?, ?)", (edit.id, intent)),
        ]
        try:
            self.database.commit(list(statements), durable=True)
        except (sqlite3.Error, OSError) as error:
            self.conclude(edit.id, landed=False)  # A commit can fail and yet have reached the disk.
            raise messages.undo_unavailable(str(error)) from error

    def conclude(self, edit_id: int, landed: bool, undoes: int | None = None) -> None:
        self.database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        if not landed:
            self.database.queue("DELETE FROM edits WHERE id = ?", edit_id)
        elif undoes is not None:
            # Undoing an undo brings its edit back, and so on down the chain.
            self.database.queue(
                """WITH RECURSIVE chain (id, undone) AS (
                    SELECT ?, 1 UNION ALL
                    SELECT edits.undoes, 1 - chain.undone FROM edits JOIN chain USING (id) WHERE undoes IS NOT NULL)
                UPDATE edits SET undone = (SELECT undone FROM chain WHERE chain.id = edits.id)
                WHERE id IN (SELECT id FROM chain)""",
                undoes,
            )

    def void(self, edit_id: int, intent: bytes) -> None:
        self.conclude(edit_id, landed=False)
        self.database.queue("INSERT INTO intents VALUES (?, ?)", edit_id, intent)

    def intents(self) -> list[bytes]:
        return [blob for (blob,) in self.database.rows("SELECT intent FROM intents ORDER BY id")]

    def edits(self, path: str = "/") -> Iterator[Edit]:
        """The edits of a file, or of the files in a folder, newest first."""
        sql = f"""SELECT {_EDIT_COLUMNS} FROM edits WHERE (instr(paths, ?) OR instr(paths, ?))
            AND id NOT IN (SELECT id FROM intents) ORDER BY id DESC"""
        return map(_edit, self.database.rows(sql, _json(path), _json(path.rstrip("/") + "/")[:-1]))

    def edit(self, edit_id: int) -> Edit | None:
        return next(map(_edit, self.database.rows(f"SELECT {_EDIT_COLUMNS} FROM edits WHERE id = ?", edit_id)), None)

    def reversals(self, edit_id: int) -> list[Reversal]:
        (blob,) = next(self.database.rows("SELECT reversals FROM edits WHERE id = ?", edit_id), (b"",))
        try:
            return msgpack.decode(blob, type=list[Reversal])
        except (DecodeError, UnicodeError, TypeError):
            return []

    # Sessions

    def registers(self, session: str, names: Iterable[str]) -> dict[str, list[bytes]]:
        sql = "SELECT lines FROM registers WHERE session = ? AND name = ?"
        return {name: msgpack.decode(blob) for name in names for (blob,) in self.database.rows(sql, session, name)}

    def save_registers(self, session: str, registers: dict[str, tuple[str, list[bytes]]]) -> None:
        for name, (path, lines) in registers.items():
            row = session, name, time.time(), path, msgpack.encode(lines)
            self.database.queue("REPLACE INTO registers VALUES (?, ?, ?, ?, ?)", *row)

    def noop_guard(self, session: str) -> NoopGuard:
        rows = self.database.rows("SELECT guard FROM noop_guards WHERE session = ?", session)
        return next((msgpack.decode(blob, type=NoopGuard) for (blob,) in rows), NoopGuard())

    def save_noop_guard(self, session: str, guard: NoopGuard) -> None:
        self.database.queue("REPLACE INTO noop_guards VALUES (?, ?, ?)", session, time.time(), msgpack.encode(guard))

    # Forgetting

    def forget(self, path: str, edit_ids: Iterable[int]) -> None:
        for table in (*DOCUMENT_TABLES, "registers"):
            self.database.queue(f"DELETE FROM {table} WHERE {_UNDER}", path.rstrip("/"))
        for edit_id in edit_ids:
            self.conclude(edit_id, landed=False)

    def prune(self, now: float, in_use: Iterable[str]) -> None:
        """Drops what is too old, and the oldest of what is too much."""
        queue, cutoff = self.database.queue, now - MAX_AGE_SECONDS
        queue("DELETE FROM edits WHERE id < ?", cutoff * 1000)
        queue(
            """DELETE FROM edits WHERE id <= (SELECT max(id) FROM (
                SELECT id, sum(length(reversals) + length(paths) + ?) OVER (ORDER BY id DESC) AS total FROM edits
            ) WHERE total > ? AND id < (SELECT max(id) FROM edits))""",
            EDIT_OVERHEAD_BYTES,
            MAX_HISTORY_BYTES,
        )
        queue(
            """DELETE FROM journal WHERE path NOT IN (SELECT value FROM json_each(?))
            AND path IN (SELECT path FROM journal GROUP BY path HAVING max(time) < ?)""",
            _json(list(in_use)),
            cutoff,
        )
        queue(
            """DELETE FROM texts WHERE path NOT IN (SELECT path FROM journal) OR path IN (SELECT path FROM (
                SELECT path, sum(length(data)) OVER (ORDER BY time DESC) AS total FROM texts) WHERE total > ?)""",
            MAX_TEXT_BYTES,
        )
        queue("DELETE FROM named_encodings WHERE path NOT IN (SELECT path FROM journal)")
        for table in ("registers", "noop_guards"):
            queue(f"DELETE FROM {table} WHERE time < ?", cutoff)


def _json(value: object) -> str:
    return json.encode(value).decode()


def _edit(row: tuple[int, str, str, int, int, int | None, int]) -> Edit:
    edit_id, session, paths, added, removed, undoes, undone = row
    return Edit(edit_id, session, json.decode(paths), added, removed, undoes, bool(undone))
