"""The edits that have been made, and the intents of those that have not yet landed."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from msgspec import json, msgpack

from hashline_server.core import messages
from hashline_server.core.history.reversal import Reversal
from hashline_server.core.history.signs import Sign
from hashline_server.system.store.clock import MAX_GAP_SECONDS, Clock
from hashline_server.system.store.database import Database, Statement
from hashline_server.system.store.values import as_json, decoded

MAX_HISTORY_BYTES = 256 * 2**20
ALWAYS_KEPT_BYTES = 2**20
# A day, even if the clock has believed a jump.
YOUNG_SECONDS = 86_400 + MAX_GAP_SECONDS

_COLUMNS = "id, time, session, paths, added, removed, undoes, undone, fate"
_SIZE = "length(reversals) + length(paths) + 64"
_LISTED = "id NOT IN (SELECT id FROM intents) AND fate != 'absent'"


class Fate(StrEnum):
    LANDED = "landed"  # On the disk.
    UNSAVED = "unsaved"  # In an editor's buffer.
    DISCARDED = "discarded"  # With that buffer.
    ABSENT = "absent"  # Sent to an editor, which has never shown it.


class Edit(NamedTuple):
    id: int
    time: float
    session: str
    paths: list[str]
    added: int
    removed: int
    undoes: int | None = None
    undone: bool = False
    fate: Fate = Fate.LANDED

    @property
    def stands(self) -> bool:
        return not self.undone and self.fate in (Fate.LANDED, Fate.UNSAVED)


class History:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._last_id: int = next(database.rows("SELECT max(id) FROM edits"), (0,))[0] or 0

    def new_id(self) -> int:
        self._last_id = max(self._last_id + 1, time.time_ns() // 1_000_000)
        return self._last_id

    def record(self, edit: Edit, reversals: list[Reversal], signs: list[Sign] | None, intent: bytes) -> None:
        """Returns once the record is on the disk. Raises Refusal if it cannot be, or if there is no room for it."""
        blob = msgpack.encode(reversals)
        is_large = len(blob) > ALWAYS_KEPT_BYTES and sum(reversal.size() for reversal in reversals) > ALWAYS_KEPT_BYTES
        if is_large and edit.undoes is None:  # A change that was let through can always be taken back.
            self._require_room(len(blob))
        stored_signs = None if signs is None else msgpack.encode(signs)
        row = (*edit[:3], as_json(edit.paths), *edit[4:], self._clock.now(), stored_signs, blob)
        statements: list[Statement] = [
            (f"INSERT INTO edits ({_COLUMNS}, kept_since, signs, reversals) VALUES ({', '.join('?' * len(row))})", row),
            ("INSERT INTO intents VALUES (?, ?)", (edit.id, intent)),
        ]
        try:
            self._database.commit(statements, durable=True)
        except (sqlite3.Error, OSError) as error:
            self.discard(edit.id)  # A commit can fail and yet have reached the disk.
            raise messages.undo_unavailable(str(error)) from error

    def conclude(self, edit_id: int, undoes: int | None) -> None:
        self._database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        self.mark_undone(undoes, True)

    def discard(self, edit_id: int) -> None:
        self._database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        self._database.queue("DELETE FROM edits WHERE id = ?", edit_id)

    def void(self, edit_id: int, intent: bytes) -> None:
        """Drops the edit, and keeps an intent for what is still to be cleared up."""
        self.discard(edit_id)
        self._database.queue("INSERT INTO intents VALUES (?, ?)", edit_id, intent)

    def mark_undone(self, edit_id: int | None, undone: bool) -> None:
        """Undoing an undo brings its edit back, and so on down the chain."""
        if edit_id is not None:
            self._database.queue(
                """WITH RECURSIVE chain (id, undone) AS (
                    SELECT ?, ? UNION ALL
                    SELECT edits.undoes, 1 - chain.undone FROM edits JOIN chain USING (id) WHERE undoes IS NOT NULL)
                UPDATE edits SET undone = (SELECT undone FROM chain WHERE chain.id = edits.id)
                WHERE id IN (SELECT id FROM chain)""",
                edit_id,
                undone,
            )

    def set_fate(self, edit_id: int, fate: Fate, is_final: bool) -> None:
        sql = "UPDATE edits SET fate = ?, signs = iif(?, NULL, signs) WHERE id = ?"
        self._database.queue(sql, fate, is_final, edit_id)

    def intents(self) -> list[bytes]:
        return [blob for (blob,) in self._database.rows("SELECT intent FROM intents ORDER BY id")]

    def edits(self, path: str = "/") -> Iterator[Edit]:
        """The edits of a file, or of the files in a folder, newest first."""
        where = f"(instr(paths, ?) OR instr(paths, ?)) AND {_LISTED} ORDER BY id DESC"
        return self._select(where, as_json(path), as_json(path.rstrip("/") + "/")[:-1])

    def edits_after(self, edit_id: int) -> Iterator[Edit]:
        return self._select(f"id > ? AND {_LISTED} ORDER BY id", edit_id)

    def edit(self, edit_id: int) -> Edit | None:
        return next(self._select("id = ?", edit_id), None)

    def edits_not_on_disk(self) -> list[tuple[Edit, list[Sign]]]:
        rows = self._database.rows(f"SELECT {_COLUMNS}, signs FROM edits WHERE signs IS NOT NULL ORDER BY id")
        return [(_edit(row[:-1]), decoded(row[-1], list[Sign]) or []) for row in rows]

    def reversals(self, edit_id: int) -> list[Reversal]:
        (blob,) = next(self._database.rows("SELECT reversals FROM edits WHERE id = ?", edit_id), (b"",))
        return decoded(blob, list[Reversal]) or []

    def ids_touching(self, path: str) -> list[int]:
        """Of every edit of a file or folder, listed or not, newest first."""
        sql = "SELECT id FROM edits WHERE instr(paths, ?) OR instr(paths, ?) ORDER BY id DESC"
        return [edit_id for (edit_id,) in self._database.rows(sql, as_json(path), as_json(path.rstrip("/") + "/")[:-1])]

    def forget(self, edit_ids: Iterable[int]) -> None:
        for edit_id in edit_ids:
            self.discard(edit_id)

    def prune(self, cutoff: float) -> None:
        """Drops what is too old, and the oldest of what is too much, but nothing that is young."""
        self._database.queue("DELETE FROM edits WHERE kept_since < ?", cutoff)
        self._database.queue(
            f"""DELETE FROM edits WHERE kept_since < ? AND id <= (SELECT max(id) FROM (
                SELECT id, sum({_SIZE}) OVER (ORDER BY id DESC) AS total FROM edits) WHERE total > ?)""",
            self._clock.now() - YOUNG_SECONDS,
            MAX_HISTORY_BYTES,
        )

    def _require_room(self, size: int) -> None:
        sql = f"SELECT total({_SIZE}) FROM edits WHERE kept_since >= ?"
        (young,) = next(self._database.rows(sql, self._clock.now() - YOUNG_SECONDS), (0,))
        if young + size > MAX_HISTORY_BYTES:
            raise messages.no_room_for_undo(size, MAX_HISTORY_BYTES)

    def _select(self, where: str, *arguments: object) -> Iterator[Edit]:
        return map(_edit, self._database.rows(f"SELECT {_COLUMNS} FROM edits WHERE {where}", *arguments))


def _edit(row: tuple[int, float, str, str, int, int, int | None, int, str]) -> Edit:
    edit_id, when, session, paths, added, removed, undoes, undone, fate = row
    return Edit(edit_id, when, session, json.decode(paths), added, removed, undoes, bool(undone), Fate(fate))
