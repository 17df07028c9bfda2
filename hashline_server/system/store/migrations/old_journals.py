"""Folds each journal of formats 1 and 2 into one state, so that their own kinds of event need never be read again."""

import sqlite3
from contextlib import suppress
from typing import Any

from msgspec import DecodeError, ValidationError, convert, msgpack

from hashline_server.core.identity.document import Document
from hashline_server.core.identity.events import Event, Met, State
from hashline_server.core.identity.served import Served
from hashline_server.system.store.values import as_json

INTENTS_DOCUMENTS = 4  # The field's position.


def replayed(connection: sqlite3.Connection, path: str) -> Document | None:
    """Returns the document that a journal describes, or None if the journal is damaged or missing."""
    rows = connection.execute("SELECT events FROM journal WHERE path = ? ORDER BY id", (path,)).fetchall()
    try:
        first, *events = (event for (blob,) in rows for event in msgpack.decode(blob))
        document = Document([convert(first, Met | State)])
        for event in events:
            _apply(document, event)
    except (DecodeError, ValidationError, ValueError, TypeError, LookupError):
        return None
    return document


def fold(connection: sqlite3.Connection, path: str, document: Document | None) -> None:
    """Replaces a file's whole journal by one row with the state of its document."""
    last = connection.execute("SELECT max(id), max(time) FROM journal WHERE path = ?", (path,)).fetchone()
    connection.execute("DELETE FROM journal WHERE path = ?", (path,))
    if document:
        row = *last, path, as_json(list(document.state.records)), msgpack.encode([document.state])
        connection.execute("INSERT INTO journal (id, time, path, sessions, events) VALUES (?, ?, ?, ?, ?)", row)


def _apply(document: Document, event: list[Any]) -> None:
    match event:
        case ["Numbered", session, start, stop]:
            _record_of(document, session).show_numbers(start, document.anchors[start:stop])
        case ["CaughtUp", session]:
            _record_of(document, session).version = document.lineage.version
        case ["Tagged", session, tag, digest]:
            document.record(convert(["Tagged", tag, digest], Event))
            if session:
                _record_of(document, session).tags.add(tag)
        case _:
            document.record(convert(_in_todays_form(event), Event))


def rewrite_intents(connection: sqlite3.Connection) -> None:
    """Brings the events of edits that were cut off into today's form."""
    for edit_id, blob in connection.execute("SELECT id, intent FROM intents").fetchall():
        with suppress(DecodeError, ValueError, TypeError, LookupError):  # Recovery reports one that is damaged.
            intent = msgpack.decode(blob)
            for *_, events in intent[INTENTS_DOCUMENTS]:
                events[:] = map(_in_todays_form, events)
            connection.execute("UPDATE intents SET intent = ? WHERE id = ?", (msgpack.encode(intent), edit_id))


def _in_todays_form(event: list[Any]) -> list[Any]:
    match event:
        case ["Changed", fingerprint, splices, author, unseen, rewritten, is_keystroke, respaced, _, doubted]:
            return ["Changed", fingerprint, splices, author, unseen, rewritten + doubted, is_keystroke, respaced]
        case _:
            return event


def _record_of(document: Document, session: str) -> Served:
    return document.state.records.setdefault(session, document.served(session))
