"""Makes a copy of the store that has its rows and nothing else, while the store is in use.

SQLite zeroes what is deleted, but when it moves a row it may leave the old bytes in a page's unused space. Only a
rewrite removes those, and a rewrite in place would hold up every edit. So a thread copies the rows to a new file, and
the commits that are made meanwhile are repeated there. Each is numbered, so the copy itself says which it has:

    the store    commit 1    commit 2    commit 3    commit 4
    the copy                 is taken, with 2 in it              repeats 3 and 4, and takes the store's place
"""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

SUFFIX = ".clean"
NUMBER = "commits since the copy began"

Statement = tuple[str, Sequence[object]]


class CleanCopy:
    """Makes the copy, and remembers the commits that the store has had since then."""

    def __init__(self, store_path: str) -> None:
        self.path = store_path + SUFFIX
        self._commits: list[list[Statement]] = []

    def numbering(self) -> Statement:
        """Returns the statement that numbers the store's next commit, which that commit must include."""
        return "REPLACE INTO facts VALUES (?, ?)", (NUMBER, len(self._commits) + 1)

    def note_commit(self, statements: list[Statement]) -> None:
        self._commits.append(statements)

    def take(self, store: sqlite3.Connection) -> None:
        """Copies the store's rows to a new file."""
        self.remove()
        os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        store.execute("VACUUM INTO ?", (self.path,))

    def replay_commits(self) -> None:
        """Repeats the commits that the copy lacks, and returns once the copy is on the disk."""
        with closing(sqlite3.connect(self.path, isolation_level=None)) as copy:
            for setting in ("journal_mode = MEMORY", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
                copy.execute(f"PRAGMA {setting}")
            copy.execute("BEGIN")
            (done,) = copy.execute("SELECT value FROM facts WHERE name = ?", (NUMBER,)).fetchone()
            for commit in self._commits[done:]:
                for statement in commit:
                    copy.execute(*statement)
            copy.execute("COMMIT")

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path)
