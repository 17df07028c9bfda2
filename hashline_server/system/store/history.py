"""The edits that have been made, and the intents of those that have not yet landed."""

import math
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import json, msgpack

from hashline_server.core import messages
from hashline_server.core.history.reversal import Reversal
from hashline_server.core.history.signs import Sign
from hashline_server.system.store.clock import MAX_GAP_SECONDS, Clock
from hashline_server.system.store.database import Database, Statement
from hashline_server.system.store.values import as_json, decoded

MAX_HISTORY_BYTES = 256 * 2**20
UNDO_IN_PART = "undo in part"  # The program of an undo that takes back no entry whole.
ALWAYS_KEPT_BYTES = 2**20
PAGE_ROWS = 100
# A day, even if the clock has believed a jump.
YOUNG_SECONDS = 86_400 + MAX_GAP_SECONDS

_COLUMNS = "id, time, session, paths, added, removed, undoes, undone, fate, kind, program, turn, not_kept"
_INSERT = f"REPLACE INTO edits ({_COLUMNS}, kept_since, signs, reversals) VALUES ({', '.join('?' * 16)})"
_SIZE = "length(reversals) + length(paths) + 64"
_LISTED = "id NOT IN (SELECT id FROM intents) AND fate != 'absent'"
_AT_PATH = "(instr(paths, ?) OR instr(paths, ?))"
_BY_AGENTS = "kind IN ('edit', 'host')"


class Kind(StrEnum):
    EDIT = "edit"  # A session, through hashline.
    HOST = "host"  # A session, through its host's edit tool.
    SHELL = "shell"  # Whatever ran during a session's shell command.
    GIT = "git"  # A move of HEAD.
    OUTSIDE = "outside"


class Fate(StrEnum):
    LANDED = "landed"  # On the disk.
    UNSAVED = "unsaved"  # In an editor's buffer.
    DISCARDED = "discarded"  # With that buffer.
    ABSENT = "absent"  # Sent to an editor, which has never shown it.


class Edit(NamedTuple):
    """An entry of the history, of any kind."""

    id: int
    time: float
    session: str
    paths: list[str]
    added: int
    removed: int
    undoes: Sequence[int] = ()
    undone: bool = False
    fate: Fate = Fate.LANDED
    kind: Kind = Kind.EDIT
    program: str = ""
    turn: int | None = None
    not_kept: str = ""

    @property
    def is_undo(self) -> bool:
        return bool(self.undoes) or self.program == UNDO_IN_PART

    @property
    def stands(self) -> bool:
        return not self.undone and self.fate in (Fate.LANDED, Fate.UNSAVED)


class History:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._last_id: int = next(database.rows("SELECT max(id) FROM edits"), (0,))[0] or 0
        self._noted_bytes = 0  # Since room was last made.

    def new_id(self) -> int:
        self._last_id = max(self._last_id + 1, time.time_ns() // 1_000_000)
        return self._last_id

    def record(self, edit: Edit, reversals: list[Reversal], signs: list[Sign] | None, intent: bytes) -> None:
        """Returns once the record is on the disk. Raises Refusal if it cannot be, or if there is no room for it."""
        blob = msgpack.encode(reversals)
        is_large = len(blob) > ALWAYS_KEPT_BYTES and sum(reversal.size() for reversal in reversals) > ALWAYS_KEPT_BYTES
        if is_large and not edit.is_undo:  # A change that was let through can always be taken back.
            self._require_room(len(blob))
        stored_signs = None if signs is None else msgpack.encode(signs)
        statements: list[Statement] = [
            (_INSERT, (*_row(edit), self._clock.now(), stored_signs, blob)),
            ("INSERT INTO intents VALUES (?, ?)", (edit.id, intent)),
        ]
        try:
            self._database.commit(statements, durable=True)
        except (sqlite3.Error, OSError) as error:
            self.discard(edit.id)  # A commit can fail and yet have reached the disk.
            raise messages.undo_unavailable(str(error)) from error

    def note(self, edit: Edit, reversals: list[Reversal]) -> None:
        """Adds or replaces the entry of a change that has been observed. It is not synced: the change has been made."""
        blob = msgpack.encode(reversals)
        self._database.queue(_INSERT, *_row(edit), self._clock.now(), None, blob)
        self._noted_bytes += len(blob)
        if self._noted_bytes > MAX_HISTORY_BYTES // 16:
            self._make_room()

    def conclude(self, edit_id: int, undoes: Sequence[int]) -> None:
        self._database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        self.mark_undone(undoes, True)

    def discard(self, edit_id: int) -> None:
        self._database.queue("DELETE FROM intents WHERE id = ?", edit_id)
        self._database.queue("DELETE FROM edits WHERE id = ?", edit_id)

    def void(self, edit_id: int, intent: bytes) -> None:
        """Drops the edit, and keeps an intent for what is still to be cleared up."""
        self.discard(edit_id)
        self._database.queue("INSERT INTO intents VALUES (?, ?)", edit_id, intent)

    def mark_undone(self, edit_ids: Sequence[int], undone: bool) -> None:
        """Undoing an undo brings its edits back, and so on down the chain."""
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

    def edits(self, path: str = "/", session: str | None = None, since: int = 0) -> Iterator[Edit]:
        """The entries of a file, or of the files in a folder, newest first."""
        where = f"id >= ? AND {_AT_PATH} AND session = coalesce(?, session) AND {_LISTED}"
        return map(_edit, self._newest_first(_COLUMNS, where, since, *_spellings(path), session))

    def unreviewed(self, path: str) -> Iterator[tuple[Edit, set[str]]]:
        """The entries that have a session, newest first, each with the pieces of it that have been kept."""
        where = f"kept IS NOT NULL AND NOT undone AND session != '' AND kind != 'git' AND {_AT_PATH} AND {_LISTED}"
        rows = self._newest_first(f"{_COLUMNS}, kept", where, *_spellings(path))
        return ((_edit(row[:-1]), set(json.decode(row[-1]))) for row in rows)

    def keep(self, edit_id: int, pieces: Iterable[str], in_all: int) -> None:
        (known,) = next(self._database.rows("SELECT kept FROM edits WHERE id = ?", edit_id), (None,))
        if known is not None:
            kept = sorted({*json.decode(known), *pieces})
            self._database.queue(
                "UPDATE edits SET kept = ? WHERE id = ?", as_json(kept) if len(kept) < in_all else None, edit_id
            )

    def sessions(self, folder: str) -> list[str]:
        sql = f"SELECT DISTINCT session FROM edits WHERE session != '' AND {_AT_PATH}"
        return [session for (session,) in self._database.rows(sql, *_spellings(folder))]

    def edit(self, edit_id: int) -> Edit | None:
        return next(map(_edit, self._database.rows(f"SELECT {_COLUMNS} FROM edits WHERE id = ?", edit_id)), None)

    def edits_not_on_disk(self) -> list[tuple[Edit, list[Sign]]]:
        rows = self._database.rows(f"SELECT {_COLUMNS}, signs FROM edits WHERE signs IS NOT NULL ORDER BY id")
        return [(_edit(row[:-1]), decoded(row[-1], list[Sign]) or []) for row in rows]

    def reversals(self, edit_id: int) -> list[Reversal]:
        (blob,) = next(self._database.rows("SELECT reversals FROM edits WHERE id = ?", edit_id), (b"",))
        return decoded(blob, list[Reversal]) or []

    def ids_touching(self, path: str) -> list[int]:
        """Of every edit of a file or folder, listed or not, newest first."""
        sql = f"SELECT id FROM edits WHERE {_AT_PATH} ORDER BY id DESC"
        return [edit_id for (edit_id,) in self._database.rows(sql, *_spellings(path))]

    def paths(self) -> list[str]:
        return [path for (path,) in self._database.rows("SELECT DISTINCT value FROM edits, json_each(edits.paths)")]

    def forget(self, edit_ids: Iterable[int]) -> None:
        for edit_id in edit_ids:
            self.discard(edit_id)

    def prune(self, cutoff: float) -> None:
        self._database.queue("DELETE FROM edits WHERE kept_since < ?", cutoff)
        self._make_room()

    def _make_room(self) -> None:
        """What no agent's edit tool did goes first, then the oldest of the rest, but none of that which is young."""
        self._noted_bytes = 0
        self._database.queue(
            f"""DELETE FROM edits WHERE (kept_since < ? OR NOT {_BY_AGENTS}) AND id IN (SELECT id FROM (
                SELECT id, sum({_SIZE}) OVER (ORDER BY {_BY_AGENTS} DESC, id DESC) AS total FROM edits)
                WHERE total > ?)""",
            self._clock.now() - YOUNG_SECONDS,
            MAX_HISTORY_BYTES,
        )

    def _require_room(self, size: int) -> None:
        sql = f"SELECT total({_SIZE}) FROM edits WHERE kept_since >= ? AND {_BY_AGENTS}"
        (young,) = next(self._database.rows(sql, self._clock.now() - YOUNG_SECONDS), (0,))
        if young + size > MAX_HISTORY_BYTES:
            raise messages.no_room_for_undo(size, MAX_HISTORY_BYTES)

    def _newest_first(self, columns: str, where: str, *arguments: object) -> Iterator[Any]:
        """A page at a time, so that no query stays open while its reader lets other calls run."""
        sql = f"SELECT {columns} FROM edits WHERE id < ? AND {where} ORDER BY id DESC LIMIT {PAGE_ROWS}"
        below = math.inf
        while page := list(self._database.rows(sql, below, *arguments)):
            yield from page
            if len(page) < PAGE_ROWS:
                return
            below = page[-1][0]


def _row(edit: Edit) -> tuple[object, ...]:
    return (*edit[:3], as_json(edit.paths), *edit[4:6], as_json(edit.undoes), *edit[7:])


def _edit(row: tuple[Any, ...]) -> Edit:
    edit = Edit._make(row)
    paths, undoes = json.decode(row[3]), json.decode(row[6])
    return edit._replace(
        paths=paths, undoes=undoes, undone=bool(edit.undone), fate=Fate(edit.fate), kind=Kind(edit.kind)
    )


def _spellings(path: str) -> tuple[str, str]:
    """How a file, and how the start of a folder, stand in the column `paths`."""
    return as_json(path), as_json(path.rstrip("/") + "/")[:-1]
