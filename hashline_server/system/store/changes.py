"""Reads each file's changes, from which its weave is built, and stores which parts a person has kept."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import json, structs

from hashline_server.core.history.names import NameHistory, NamePeriod, Rename
from hashline_server.core.weave.change import Change
from hashline_server.core.weave.model import Maker
from hashline_server.system.store import entries
from hashline_server.system.store.database import Database
from hashline_server.system.store.values import as_json, decoded

MAX_LOOKED_BACK = 100
_IN_SPAN = "path = ? AND place >= ? AND place < ?"
_UNDER = "(path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0'))"


class Stored(NamedTuple):
    """Holds a change that is not yet decoded. `row` is its id in the table."""

    order: int
    row: int
    blob: bytes
    maker: Maker

    def change(self) -> Change | None:
        """Decodes the change, or returns None if it is damaged."""
        return decoded(self.blob, Change)


class Located(NamedTuple):
    """Says where a change stands among those of its entry, and among those of its file."""

    entry: int
    position: int
    path: str
    order: int


class Last(NamedTuple):
    """Describes a file's last change."""

    entry: int
    fingerprint: str  # Of what it left.
    time: float


class Changes:
    """Queries the table `changes`. `History` adds its rows."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_entry(self, edit_id: int) -> list[Change]:
        """Returns those of an entry's changes whose text is stored, each with its patch."""
        rows = self._database.rows(
            "SELECT whole, patch FROM changes WHERE edit = ? AND whole IS NOT NULL ORDER BY position", edit_id
        )
        return [structs.replace(change, patch=patch) for blob, patch in rows if (change := decoded(blob, Change))]

    def located(self, edit_ids: Iterable[int]) -> list[Located]:
        """Returns the places of these entries' changes, oldest first, leaving out those with no stored text."""
        sql = """SELECT edit, position, path, place FROM changes
            WHERE edit IN (SELECT value FROM json_each(?)) AND typeof(whole) = 'blob' ORDER BY place"""
        return list(map(Located._make, self._database.rows(sql, as_json(list(edit_ids)))))

    def names(self) -> NameHistory:
        """Returns all renames, except those of edits that are still being written."""
        sql = """SELECT place, renamed_from, path FROM changes
            WHERE renamed_from IS NOT NULL AND edit NOT IN (SELECT id FROM intents)"""
        return NameHistory(map(Rename._make, self._database.rows(sql)))

    def count_in(self, spans: Sequence[NamePeriod]) -> int:
        sql = f"SELECT count(*) FROM changes WHERE {_IN_SPAN}"
        return sum(count for span in spans for (count,) in self._database.rows(sql, *span))

    def of_file(self, spans: Sequence[NamePeriod], after_row: int = 0) -> list[Stored]:
        """Returns a file's changes, oldest first. With `after_row`, it takes only the rows that were added later."""
        sql = f"""SELECT place, changes.id, CAST(coalesce(whole, shape) AS BLOB), position,
            {entries.COLUMNS_WITHOUT_PATHS}
            FROM changes JOIN edits ON edits.id = edit WHERE {_IN_SPAN} AND changes.id > ?"""
        rows = (row for span in spans for row in self._database.rows(sql, *span, after_row))
        return sorted(Stored(row[0], row[1], row[2], entries.entry_in(row[4:]).as_maker(row[3])) for row in rows)

    def last_of(self, spans: Sequence[NamePeriod]) -> Last | None:
        sql = f"""SELECT edit, fingerprint, time FROM changes JOIN edits ON edits.id = edit
            WHERE {_IN_SPAN} ORDER BY place DESC, changes.id DESC LIMIT 1"""
        return next((Last._make(row) for span in spans for row in self._database.rows(sql, *span)), None)

    def has_text_of(self, path: str) -> bool:
        """Tells whether the text of some change at this path is stored."""
        return bool(list(self._database.rows("SELECT 1 FROM changes WHERE path = ? AND whole NOT NULL LIMIT 1", path)))

    def has_uncommitted(self, spans: Sequence[NamePeriod], last_commit: str) -> bool:
        """Tells whether one of a file's changes has this `last_commit`."""
        sql = f"SELECT 1 FROM changes WHERE {_IN_SPAN} AND instr(CAST(shape AS BLOB), ?) LIMIT 1"
        return any(list(self._database.rows(sql, *span, last_commit.encode())) for span in spans)

    def paths_to_review(self, folder: str, by: list[str] | None) -> list[tuple[str, int]]:
        """Returns the paths at or below a folder that have changes to review, each with the order of the last one.

        With `by`, only the changes of those sessions count, and the changes whose author is in doubt.
        """
        if by is None:
            sql = f"""SELECT path, max(place) FROM changes INDEXED BY changes_to_review
                WHERE kept IS NOT NULL AND {_UNDER} GROUP BY path"""
            return list(self._database.rows(sql, folder.rstrip("/")))
        sql = f"""SELECT path, max(place) FROM changes INDEXED BY changes_by_edit WHERE kept IS NOT NULL AND {_UNDER}
            AND edit IN (SELECT id FROM edits WHERE session IN (SELECT value FROM json_each(?2))
                UNION SELECT id FROM edits WHERE candidates != '[]') GROUP BY path"""
        return list(self._database.rows(sql, folder.rstrip("/"), as_json(by)))

    def unkept(self, spans: Sequence[NamePeriod]) -> dict[tuple[int, int], list[str]]:
        """Returns a file's changes that may still need a review, with the parts of each that a person has kept.

        A change's key is its entry's id and its position in that entry.
        """
        sql = f"SELECT edit, position, kept FROM changes WHERE {_IN_SPAN} AND kept IS NOT NULL"
        rows = (row for span in spans for row in self._database.rows(sql, *span))
        return {(edit, position): json.decode(kept) for edit, position, kept in rows}

    def has_kept_acts(self, edit_id: int) -> bool:
        """Tells whether a person has kept any part of an entry. The entry must be one that is to be reviewed."""
        sql = "SELECT 1 FROM changes WHERE edit = ? AND typeof(whole) = 'blob' AND kept IS NOT '[]' LIMIT 1"
        return bool(list(self._database.rows(sql, edit_id)))

    def set_kept(self, edit_id: int, position: int, kept: Collection[str] | None) -> None:
        """Stores which parts of a change a person has kept. None means all of them."""
        sql = "UPDATE changes SET kept = ? WHERE edit = ? AND position = ?"
        self._database.queue(sql, None if kept is None else as_json(sorted(kept)), edit_id, position)

    def entries_in(self, span: NamePeriod) -> list[tuple[int, int, Change | None]]:
        """Returns the row id, entry id and shape of each change that a file had under one name, newest first."""
        sql = f"SELECT id, edit, CAST(shape AS BLOB) FROM changes WHERE {_IN_SPAN} ORDER BY place DESC, changes.id DESC"
        return [(row, edit, decoded(shape, Change)) for row, edit, shape in self._database.rows(sql, *span)]

    def before(self, path: str, order: float) -> Iterator[tuple[str, Change]]:
        """Returns the session and the shape of each change at a path before this order, newest first."""
        sql = f"""SELECT session, CAST(shape AS BLOB) FROM changes JOIN edits ON edits.id = edit
            WHERE {_IN_SPAN} ORDER BY place DESC, changes.id DESC LIMIT {MAX_LOOKED_BACK}"""
        rows = list(self._database.rows(sql, path, 0, order))
        return ((session, shape) for session, blob in rows if (shape := decoded(blob, Change)))

    def erase_all_but_renames(self, path: str) -> None:
        """Erases the changes that were made under this name. The renames stay, since they lead to earlier names."""
        self._database.queue("DELETE FROM changes WHERE path = ? AND renamed_from IS NULL", path)

    def last_places_under(self, folder: str) -> list[tuple[str, int]]:
        """Returns each path at or below a folder that has changes, with the order of its last change."""
        sql = f"SELECT path, max(place) FROM changes WHERE {_UNDER} GROUP BY path"
        return list(self._database.rows(sql, folder.rstrip("/")))
