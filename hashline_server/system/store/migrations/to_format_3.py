"""Does the part of the upgrade to format 3 that SQL cannot, and drops what 0.1.0 kept of private files."""

import os
import sqlite3
from contextlib import suppress
from typing import NamedTuple, Protocol

from msgspec import json

from hashline_server.core import messages
from hashline_server.core.history.names import FileId, NameHistory, Rename
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.events import MISSING
from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text, fingerprint_of
from hashline_server.core.weave.model import Aspect
from hashline_server.protocol.limits import MAX_BYTES
from hashline_server.system.files.disk import Disk
from hashline_server.system.store.change_rows import INSERT, ChangeRow
from hashline_server.system.store.migrations import old_journals
from hashline_server.system.store.migrations.reversals import PastFile, Reversal, walked_back, without_repeats
from hashline_server.system.store.values import decoded


class Privacy(Protocol):
    """Tells which files the store may not keep the text of."""

    def secret_rule(self, path: str) -> str | None: ...
    def is_ignored(self, path: str) -> bool: ...
    def is_key(self, path: str, content: bytes) -> bool: ...


class _OldChange(NamedTuple):
    """Holds one file of an old entry. `kept` has the pieces that a person kept, or is None if none needs a review."""

    order: int
    entry: int
    position: int
    reversal: Reversal
    kept: list[str] | None
    has_landed: bool


def upgrade(connection: sqlite3.Connection, privacy: Privacy) -> None:
    parts = _parts_in(connection)
    renames = (
        Rename(part.order, source, part.reversal.path)
        for part in parts
        if part.has_landed and (source := part.reversal.renamed_from)
    )
    names, journaled = NameHistory(renames), connection.execute("SELECT DISTINCT path FROM journal")
    by_file: dict[FileId, list[_OldChange]] = {FileId(path): [] for (path,) in journaled}
    for part in parts:
        by_file.setdefault(names.file_at(part.reversal.path, part.order), []).append(part)
    for file, own in by_file.items():
        document = old_journals.replayed(connection, file.path) if file.is_current else None
        named_encoding = document.state.encoding if document else None
        moment = _last_moment(connection, file, document, own)
        if file.is_current:
            if document and not document.state.accounted and moment.anchors:
                document.state.accounted = fingerprint_of(moment.raw) or MISSING  # Format 1 did not note this.
            old_journals.fold(connection, file.path, document)
        rows = []
        for part, reversal in reversed(list(zip(own, without_repeats(each.reversal for each in own), strict=True))):
            change, before = walked_back(reversal, part.order, moment, named_encoding)
            if _is_secret(privacy, part.reversal, file.path, [moment, before]):
                _note_as_not_kept(connection, part)
                rows.append(ChangeRow.of(part.entry, part.position, change.shape(), kept=None))
            else:
                rows.append(ChangeRow.of(part.entry, part.position, change, part.kept))
            moment = before if part.has_landed else moment
        connection.executemany(INSERT, rows)
    connection.execute("DROP TABLE old_edits")
    old_journals.rewrite_intents(connection)
    _drop_private_texts(connection, privacy)


def _parts_in(connection: sqlite3.Connection) -> list[_OldChange]:
    sql = """SELECT id, reversals,
        iif(session IN ('', ?) OR kind = 'git' OR undoes != '[]' OR program = 'undo in part', NULL, kept),
        fate IN ('landed', 'unsaved') AND id NOT IN (SELECT id FROM intents) FROM old_edits"""
    parts = []
    for entry, blob, kept, has_landed in connection.execute(sql, (messages.PERSON,)):
        for position, reversal in enumerate(decoded(blob, list[Reversal]) or []):
            own = None if kept is None else _kept_of(json.decode(kept), position, reversal)
            parts.append(_OldChange(reversal.order or entry, entry, position, reversal, own, bool(has_landed)))
    return sorted(parts, key=lambda part: part[:3])


def _kept_of(pieces: list[str], position: int, reversal: Reversal) -> list[str] | None:
    """Returns the keys of the parts of one file's change that a person has kept, or None if all are kept.

    An old piece was named `position.delta`, with -1 for a rename or for the whole file.
    """
    own = {piece.partition(".")[2] for piece in pieces if piece.startswith(f"{position}.")}
    has_whole = reversal.renamed_from or not reversal.deltas
    if len(own) == len(reversal.deltas) + bool(has_whole):
        return None
    return sorted(str(Aspect.NAME.value) if key == "-1" else key for key in own)


def _last_moment(
    connection: sqlite3.Connection, file: FileId, document: Document | None, parts: list[_OldChange]
) -> PastFile:
    """Gives the file as the history last had it. The store's text may be older, and the disk's newer."""
    last = next((part.reversal for part in reversed(parts) if part.has_landed), None)
    on_disk = PastFile.of_bytes(
        _read(file.path) if file.is_current else None, document.state.encoding if document else None
    )
    if not document:
        return on_disk if not last or last.fingerprint else PastFile(None)
    state, candidates = document.state, [on_disk]
    sql = "SELECT CAST(data AS BLOB) FROM texts WHERE path = ? AND NOT is_digest"
    for (data,) in connection.execute(sql, (file.path,)):
        encodings = [on_disk.encoding, *Encoding.all_for(state.encoding)]
        known = (each for each in encodings if fingerprint_of(each.to_bytes(data)) == state.accounted)
        encoding = next(known, on_disk.encoding)
        candidates.append(PastFile(encoding.to_bytes(data), Text(data), encoding))
    if state.accounted == MISSING or (last and not last.fingerprint and on_disk.raw is None):
        return PastFile(None, anchors=state.anchors, seed=state.seed)
    for moment in candidates:
        if (
            moment.text
            and moment.text.fingerprint == state.fingerprint
            and state.accounted in ("", fingerprint_of(moment.raw))
        ):
            return moment._replace(anchors=state.anchors, seed=state.seed)
    return next((moment for moment in candidates if last and moment.was_left_by(last)), on_disk)


def _read(path: str) -> bytes | None:
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES:
            return Disk().read(path)
    return None


def _is_secret(privacy: Privacy, reversal: Reversal, path_now: str, moments: list[PastFile]) -> bool:
    paths = filter(None, [path_now, reversal.path, reversal.renamed_from])
    return any(map(privacy.secret_rule, paths)) or any(
        privacy.is_key(reversal.path, each.raw or b"") for each in moments
    )


def _note_as_not_kept(connection: sqlite3.Connection, part: _OldChange) -> None:
    note = messages.not_kept({os.path.basename(part.reversal.path): "protected"}, {})
    sql = "UPDATE edits SET not_kept = ltrim(not_kept || ', ' || ?, ', ') WHERE id = ?"
    connection.execute(sql, (note, part.entry))


def _drop_private_texts(connection: sqlite3.Connection, privacy: Privacy) -> None:
    for (path,) in connection.execute("SELECT path FROM texts WHERE NOT is_digest").fetchall():
        (data,) = connection.execute("SELECT CAST(data AS BLOB) FROM texts WHERE path = ?", (path,)).fetchone()
        if privacy.secret_rule(path) or privacy.is_key(path, data):
            connection.execute("DELETE FROM texts WHERE path = ?", (path,))
        elif privacy.is_ignored(path):
            line_hashes = hash_lines(Text(data))
            sql = "UPDATE texts SET is_digest = 1, fingerprint = ?, data = ? WHERE path = ?"
            connection.execute(sql, (line_hashes.fingerprint, line_hashes.data, path))
            connection.execute(
                "UPDATE changes SET patch = '' WHERE path = ?", (path,)
            )  # It has lines around the change.
    for (path,) in connection.execute("SELECT DISTINCT path FROM registers").fetchall():
        if privacy.secret_rule(path):
            connection.execute("DELETE FROM registers WHERE path = ?", (path,))
