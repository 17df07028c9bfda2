"""Brings a store up to this release's format. A new store is made the same way, from nothing.

`N.sql`, or the files `N_*.sql` in the order of their names, lead from format N-1 to N. A released script never
changes. A format's files run in one transaction with its number, so a crash leaves the store whole, in one format or
the next.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hashline_server.system.store.migrations import to_format_3
from hashline_server.system.store.migrations.to_format_3 import Privacy

FORMAT = 3
PRIVATE_TEXT = "may hold private text"


def _script_for(number: int) -> str:
    return "".join(file.read_text() for file in sorted(Path(__file__).parent.glob(f"{number}[._]*sql")))


# Read now: an upgrade may replace the files while this daemon runs.
SCRIPTS = [_script_for(number) for number in range(1, FORMAT + 1)]


def migrate(connection: sqlite3.Connection, found: int, privacy: Callable[[], Privacy]) -> None:
    """Raises sqlite3.Error, and then leaves the store in the last format that it reached."""
    for number, script in enumerate(SCRIPTS[found:], found + 1):
        try:
            connection.execute("BEGIN IMMEDIATE")
            for statement in script.split(";\n"):
                connection.execute(statement)
            if number == 3:
                to_format_3.upgrade(connection, privacy())
            connection.execute(f"PRAGMA user_version = {number}")
            connection.execute("COMMIT")
        except BaseException:
            connection.rollback()
            raise
    _scrub(connection)


def _scrub(connection: sqlite3.Connection) -> None:
    """Leaves no trace of what an upgrade has dropped. If the disk is too full for that, the next start tries again."""
    if connection.execute("SELECT 1 FROM facts WHERE name = ?", (PRIVATE_TEXT,)).fetchone():
        with suppress(sqlite3.OperationalError):
            connection.execute("VACUUM")
            if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                connection.execute("DELETE FROM facts WHERE name = ?", (PRIVATE_TEXT,))
