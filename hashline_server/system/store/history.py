"""Stores the history's entries with their changes, and the intents of the edits that are still being written."""

import math
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec import msgpack

from hashline_server.core import messages
from hashline_server.core.history.traces import EditTrace
from hashline_server.core.history.unstored import UnstoredChange
from hashline_server.core.weave.change import Change
from hashline_server.system.store.change_rows import INSERT, ROW_BYTES, ChangeRow
from hashline_server.system.store.clock import MAX_GAP_SECONDS, Clock
from hashline_server.system.store.database import Database, Statement
from hashline_server.system.store.entries import COLUMNS, UNDO_IN_PART, Fate, HistoryEntry, entry_in, row_of
from hashline_server.system.store.values import as_json, decoded

MAX_HISTORY_BYTES = 256 * 2**20
ALWAYS_KEPT_BYTES = 2**20
PAGE_ROWS = 100
# A day, even if the clock has believed a jump.
YOUNG_SECONDS = 86_400 + MAX_GAP_SECONDS

_INSERT_EDIT = (
    f"REPLACE INTO edits ({', '.join(HistoryEntry._fields)}, kept_since, signs) VALUES ({', '.join('?' * 16)})"
)
_LISTED = "id NOT IN (SELECT id FROM intents) AND fate != 'absent'"
_AT_PATH = "(instr(paths, ?) OR instr(paths, ?))"
_BY_AGENTS = "kind IN ('edit', 'host')"
_SIZES = "SELECT edit AS id, sum(size) AS size FROM changes GROUP BY edit"
_FULL = "its text (the history was full)"


class History:
    """Adds, finds and drops entries. `revision` rises whenever stored changes are dropped or altered in place."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._last_id: int = next(database.rows("SELECT max(id) FROM edits"), (0,))[0] or 0
        self._noted_bytes = 0  # Since room was last made.
        self._folders: dict[str, set[str]] | None = None  # Where each session has changed files.
        self.revision = 0

    def new_id(self) -> int:
        """Returns an id that is higher than all before it. It is the time in milliseconds, if that is high enough."""
        self._last_id = max(self._last_id + 1, time.time_ns() // 1_000_000)
        return self._last_id

    def record(self, entry: HistoryEntry, changes: list[Change], traces: list[EditTrace] | None, intent: bytes) -> None:
        """Stores an edit and its intent before any file is written, and returns once they are on the disk.

        Raises Refusal if the store cannot be written, or if the history has no room for the edit.
        """
        rows = self._rows_of(entry, changes)
        size = sum(row.size for row in rows)
        is_large = size > ALWAYS_KEPT_BYTES and sum(change.size() for change in changes) > ALWAYS_KEPT_BYTES
        if is_large and not entry.is_undo:  # A change that was let through can always be taken back.
            self._require_room(size)
        stored_traces = None if traces is None else msgpack.encode(traces)
        statements: list[Statement] = [
            (_INSERT_EDIT, (*row_of(entry), self._clock.now(), stored_traces)),
            *((INSERT, row) for row in rows),
            ("INSERT INTO intents VALUES (?, ?)", (entry.id, intent)),
        ]
        try:
            self._database.commit(statements, durable=True)
        except (sqlite3.Error, OSError) as error:
            self.discard(entry.id)  # A commit can fail and yet have reached the disk.
            raise messages.undo_unavailable(str(error)) from error

    def note(self, entry: HistoryEntry, changes: list[Change]) -> None:
        """Adds or replaces the entry of an observed change. It needs no sync, since the change is already made."""
        self._database.queue("DELETE FROM changes WHERE edit = ?", entry.id)
        self._database.queue(_INSERT_EDIT, *row_of(entry), self._clock.now(), None)
        for row in self._rows_of(entry, changes):
            self._database.queue(INSERT, *row)
            self._noted_bytes += row.size
        if self._noted_bytes > MAX_HISTORY_BYTES // 16:
            self._make_room()

    def exchange(self, edit_id: int, old: Iterable[tuple[str, int]], new: list[Change]) -> None:
        """Replaces some of an entry's changes, each given by its path and order. The others keep their positions."""
        if not (entry := self.edit(edit_id)):
            return
        (last,) = next(self._database.rows("SELECT max(position) FROM changes WHERE edit = ?", edit_id))
        entry = entry._replace(paths=list(dict.fromkeys([*entry.paths, *(change.path for change in new)])))
        self._database.queue("UPDATE edits SET paths = ? WHERE id = ?", as_json(entry.paths), edit_id)
        for path, order in old:
            self._database.queue("DELETE FROM changes WHERE path = ? AND place = ? AND edit = ?", path, order, edit_id)
        for row in self._rows_of(entry, new):
            self._database.queue(INSERT, *row._replace(position=(last or 0) + 1 + row.position))

    def note_unstored(self, edit_id: int, changes: list[UnstoredChange], not_kept: str) -> None:
        """Adds to an entry its changes whose bytes are not stored. `not_kept` names them."""
        sql = "UPDATE edits SET unstored = ?, not_kept = ? WHERE id = ?"
        self._database.queue(sql, msgpack.encode(changes), not_kept, edit_id)

    def unstored_of(self, edit_id: int) -> list[UnstoredChange]:
        rows = self._database.rows("SELECT unstored FROM edits WHERE id = ? AND typeof(unstored) = 'blob'", edit_id)
        return [change for (blob,) in rows for change in decoded(blob, list[UnstoredChange]) or []]

    def note_loss(self, edit_id: int) -> None:
        """Marks an entry as one that has removed or shortened something that is not kept."""
        self._database.queue("UPDATE edits SET loses = 1 WHERE id = ?", edit_id)

    def has_loss(self, edit_id: int) -> bool:
        return any(self._database.rows("SELECT 1 FROM edits WHERE id = ? AND loses", edit_id))

    def forget_unstored(self, path: str) -> None:
        """Erases the unstored changes of each entry that has one at or below this path."""
        self._database.queue("UPDATE edits SET unstored = NULL WHERE instr(unstored, ?)", os.fsencode(path))

    def conclude(self, edit_id: int, undoes: Sequence[int]) -> None:
        """Drops the intent of an edit that has landed, and marks the entries that the edit undid."""
        self._database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        self.mark_undone(undoes, True)

    def discard(self, edit_id: int) -> None:
        self._database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        self._database.queue("DELETE FROM edits WHERE id = ?", edit_id)

    def void(self, edit_id: int, intent: bytes) -> None:
        """Drops an edit, and stores an intent for the files that are still to be cleared up."""
        self.discard(edit_id)
        self._database.queue("INSERT INTO intents VALUES (?, ?)", edit_id, intent)

    def mark_undone(self, edit_ids: Sequence[int], undone: bool) -> None:
        """Marks entries as undone or not. If one is an undo, the entries that it undid get the opposite mark."""
        if edit_ids:
            self._database.queue(
                """WITH RECURSIVE chain (id, undone) AS (
                    SELECT value, ? FROM json_each(?) UNION
                    SELECT next.value, 1 - chain.undone FROM edits JOIN chain USING (id), json_each(edits.undoes) next)
                UPDATE edits SET undone = chain.undone FROM chain WHERE chain.id = edits.id""",
                undone,
                as_json(edit_ids),
            )

    def set_fate(self, edit_id: int, fate: Fate, is_final: bool) -> None:
        sql = "UPDATE edits SET fate = ?, signs = iif(?, NULL, signs) WHERE id = ?"
        self._database.queue(sql, fate, is_final, edit_id)

    def intents(self) -> list[bytes]:
        return [blob for (blob,) in self._database.rows("SELECT intent FROM intents ORDER BY id")]

    def edits(self, path: str = "/", session: str | None = None, since: int = 0) -> Iterator[HistoryEntry]:
        """Yields the entries of a file, or of the files in a folder, newest first."""
        if session is None:
            return self._newest_first(f"id >= ? AND {_AT_PATH} AND {_LISTED}", since, *_spellings(path))
        return self._newest_first(
            f"session = ? AND id >= ? AND {_AT_PATH} AND {_LISTED}", session, since, *_spellings(path)
        )

    def with_candidates(self, path: str, since: int) -> Iterator[HistoryEntry]:
        """Yields the entries that any of several sessions may have made, newest first."""
        return self._newest_first(f"candidates != '[]' AND id >= ? AND {_AT_PATH}", since, *_spellings(path))

    def sessions(self, folder: str) -> list[str]:
        """Returns the sessions that have changed files in this folder or below it."""
        if self._folders is None:
            self._folders = {}
            sql = "SELECT DISTINCT session, value FROM edits, json_each(edits.paths) WHERE session > ''"
            for session, path in self._database.rows(sql):
                self._note_folders(session, [path])
        prefix = folder.rstrip("/") + "/"
        return [session for session, own in self._folders.items() if any(each.startswith(prefix) for each in own)]

    def has_done_more_than_undo(self, session: str) -> bool:
        sql = "SELECT 1 FROM edits WHERE session = ? AND undoes = '[]' AND program != ? LIMIT 1"
        return any(self._database.rows(sql, session, UNDO_IN_PART))

    def assign(self, entry: HistoryEntry) -> None:
        """Stores an entry's new author. If the author is an agent, the entry's changes need a review."""
        sql = "UPDATE edits SET session = ?, kind = ?, turn = ?, candidates = '[]' WHERE id = ?"
        self._database.queue(sql, entry.session, entry.kind, entry.turn, entry.id)
        self._database.queue(
            "UPDATE changes SET kept = iif(?, coalesce(kept, '[]'), NULL) WHERE edit = ?", entry.is_reviewed, entry.id
        )
        self._note_revision()

    def edit(self, edit_id: int) -> HistoryEntry | None:
        return next(map(entry_in, self._database.rows(f"SELECT {COLUMNS} FROM edits WHERE id = ?", edit_id)), None)

    def edits_not_on_disk(self) -> list[tuple[HistoryEntry, list[EditTrace]]]:
        rows = self._database.rows(f"SELECT {COLUMNS}, signs FROM edits WHERE signs IS NOT NULL ORDER BY id")
        return [(entry_in(row[:-1]), decoded(row[-1], list[EditTrace]) or []) for row in rows]

    def ids_touching(self, path: str) -> list[int]:
        """Returns the ids of all entries of a file or folder, listed or not, newest first."""
        sql = f"SELECT id FROM edits WHERE {_AT_PATH} ORDER BY id DESC"
        return [edit_id for (edit_id,) in self._database.rows(sql, *_spellings(path))]

    def paths(self) -> list[str]:
        return [path for (path,) in self._database.rows("SELECT DISTINCT value FROM edits, json_each(edits.paths)")]

    def forget(self, rows: Iterable[int], paths_by_entry: Mapping[int, Collection[str]]) -> None:
        """Erases these rows of `changes`, and takes paths out of entries. An entry with no path left is dropped."""
        self._database.queue("DELETE FROM changes WHERE id IN (SELECT value FROM json_each(?))", as_json(list(rows)))
        for edit in list(filter(None, map(self.edit, paths_by_entry))):
            if left := [path for path in edit.paths if path not in paths_by_entry[edit.id]]:
                sql = "UPDATE edits SET paths = ?, added = ?, removed = ? WHERE id = ?"
                self._database.queue(sql, as_json(left), *self._line_counts(edit.id), edit.id)
            else:
                self.discard(edit.id)
        self._note_revision()

    def prune(self, cutoff: float) -> None:
        self._database.queue("DELETE FROM edits WHERE kept_since < ?", cutoff)
        self._make_room()

    def _line_counts(self, edit_id: int) -> tuple[int, int]:
        """Counts the lines that an entry's stored changes added, and those that they removed."""
        shapes = self._database.rows("SELECT CAST(shape AS BLOB) FROM changes WHERE edit = ?", edit_id)
        counts = [change.line_counts() for (shape,) in shapes if (change := decoded(shape, Change))]
        return sum(added for added, _ in counts), sum(removed for _, removed in counts)

    def _rows_of(self, entry: HistoryEntry, changes: list[Change]) -> list[ChangeRow]:
        self._note_folders(entry.session, entry.paths)
        return [
            ChangeRow.of(
                entry.id,
                position,
                change,
                [] if entry.is_reviewed and change.is_kept and not change.is_of_a_folder else None,
            )
            for position, change in enumerate(changes)
        ]

    def _note_folders(self, session: str, paths: list[str]) -> None:
        if session and self._folders is not None:
            self._folders.setdefault(session, set()).update(os.path.dirname(path) + "/" for path in paths)

    def _note_revision(self) -> None:
        self.revision += 1
        self._folders = None

    def _make_room(self) -> None:
        """Brings the history within its size limit.

        Entries that no agent's edit tool made lose their text first. Then the oldest of the others are dropped, unless
        they are less than a day old.
        """
        self._noted_bytes = 0
        beyond_the_limit = f"""SELECT id FROM (
            SELECT id, sum(size) OVER (ORDER BY {_BY_AGENTS} DESC, id DESC) AS total
            FROM edits JOIN ({_SIZES}) USING (id))
            WHERE total > {MAX_HISTORY_BYTES}"""
        queue = self._database.queue
        queue(
            f"DELETE FROM edits WHERE kept_since < ? AND {_BY_AGENTS} AND id IN ({beyond_the_limit})",
            self._clock.now() - YOUNG_SECONDS,
        )
        queue(
            f"UPDATE edits SET not_kept = ?1 WHERE not_kept != ?1 AND NOT {_BY_AGENTS} AND id IN ({beyond_the_limit})",
            _FULL,
        )
        queue(
            """UPDATE changes SET whole = NULL, patch = '', kept = NULL, size = length(shape) + ?
            WHERE typeof(whole) = 'blob' AND edit IN (SELECT id FROM edits WHERE not_kept = ?)""",
            ROW_BYTES,
            _FULL,
        )
        self._note_revision()

    def _require_room(self, size: int) -> None:
        sql = f"SELECT total(size) FROM changes JOIN edits ON edits.id = edit WHERE kept_since >= ? AND {_BY_AGENTS}"
        (young,) = next(self._database.rows(sql, self._clock.now() - YOUNG_SECONDS), (0,))
        if young + size > MAX_HISTORY_BYTES:
            raise messages.no_room_for_undo(size, MAX_HISTORY_BYTES)

    def _newest_first(self, where: str, *arguments: object) -> Iterator[HistoryEntry]:
        """Yields entries a page at a time, so that no query stays open while its reader lets other calls run."""
        sql = f"SELECT {COLUMNS} FROM edits WHERE id < ? AND {where} ORDER BY id DESC LIMIT {PAGE_ROWS}"
        below = math.inf
        while page := list(self._database.rows(sql, below, *arguments)):
            yield from map(entry_in, page)
            if len(page) < PAGE_ROWS:
                return
            below = page[-1][0]


def _spellings(path: str) -> tuple[str, str]:
    """Returns what the column `paths` holds for this path as a file, and for it as the start of a longer path."""
    return as_json(path), as_json(path.rstrip("/") + "/")[:-1]
