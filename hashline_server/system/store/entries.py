"""Defines an entry of the history, and converts it to and from a row of the table `edits`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import json

from hashline_server.core import messages
from hashline_server.core.weave.model import Maker
from hashline_server.system.store.values import as_json

COMMIT_HOOK = "commit hook"  # The program of an entry that brings in what git's hooks rewrote.
UNDO_IN_PART = "undo in part"  # The program of an undo that takes back no entry whole.
GIT_THAT_RESTORES_NOTHING = {"git add", "git mv", "git rm"}


class Kind(StrEnum):
    """Says by which route an entry's changes were made."""

    EDIT = "edit"  # A session, through hashline.
    HOST = "host"  # A session, through its host's edit tool.
    SHELL = "shell"  # Whatever ran during a session's shell command.
    GIT = "git"  # A move of HEAD.
    OUTSIDE = "outside"


class Fate(StrEnum):
    """Says where an entry's changes are now."""

    LANDED = "landed"  # On the disk.
    UNSAVED = "unsaved"  # In an editor's buffer.
    DISCARDED = "discarded"  # With that buffer.
    ABSENT = "absent"  # Not listed: an edit that an editor has never shown, or typing that has not been saved.


class HistoryEntry(NamedTuple):
    """Describes one edit, command or observed change: who made it, when, and to which files."""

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
    candidates: Sequence[str] = ()  # The sessions that may have made it, if it has none of its own.

    @property
    def is_undo(self) -> bool:
        return bool(self.undoes) or self.program == UNDO_IN_PART

    @property
    def stands(self) -> bool:
        """Tells whether the entry is still in effect, on the disk or in a buffer."""
        return not self.undone and self.fate in (Fate.LANDED, Fate.UNSAVED)

    @property
    def agent(self) -> str:
        """Returns the entry's session, or nothing if the person or git made the entry."""
        return "" if self.session == messages.PERSON or self.kind is Kind.GIT else self.session

    @property
    def is_reviewed(self) -> bool:
        """Tells whether a person is asked to keep or undo the entry."""
        return bool(self.agent or self.candidates)

    @property
    def may_have_others_saves(self) -> bool:
        """Tells whether the entry has all that changed while a command ran in the shared tree."""
        return self.kind is Kind.SHELL and self.program != COMMIT_HOOK

    def as_maker(self, position: int) -> Maker:
        """Returns what a weave needs to know of the author of the entry's change at this position."""
        programs = set(self.program.split(", ")) - GIT_THAT_RESTORES_NOTHING if self.kind is Kind.SHELL else ()
        runs_git = any(each.split()[:1] == ["git"] for each in programs)
        return Maker(
            self.id,
            position,
            self.time,
            self.session,
            self.kind,
            self.program,
            self.turn,
            tuple(self.candidates),
            self.agent,
            is_exact=self.kind is Kind.EDIT,
            restores=not self.agent or runs_git or self.is_undo or self.program == COMMIT_HOOK,
            is_undo=self.is_undo,
        )


COLUMNS = ", ".join(f"edits.{name}" for name in HistoryEntry._fields)
# For a query with a row for each of an entry's files, which would otherwise decode all its paths for each.
COLUMNS_WITHOUT_PATHS = COLUMNS.replace("edits.paths", "'[]'")


def row_of(entry: HistoryEntry) -> tuple[object, ...]:
    return tuple(as_json(value) if isinstance(value, list | tuple) else value for value in entry)


def entry_in(row: Sequence[Any]) -> HistoryEntry:
    number, when, session, paths, added, removed, undoes, undone, fate, kind, program, turn, not_kept, candidates = row
    facts = bool(undone), Fate(fate), Kind(kind), program, turn, not_kept, json.decode(candidates)
    return HistoryEntry(number, when, session, json.decode(paths), added, removed, json.decode(undoes), *facts)
