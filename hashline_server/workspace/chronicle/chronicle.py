"""Gathers observed changes into entries, and gives an entry its author once that is certain.

Whatever is observed goes into the history as `outside`, in an open entry with what arrived together with it or went
on from it. The entry remembers which claims were open. When one of those ends, it takes what only it can have made:

    alice's `sed` begins                          her claim opens
    a.py is found changed                         outside, with her claim as its one suspect
    bob's `make` begins, b.py is found changed    outside, with two suspects
    alice's `sed` ends                            a.py moves to an entry of hers; b.py stays outside
"""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.history.unstored import UnstoredChange, less_inside_closed_folders
from hashline_server.core.weave.change import Splice
from hashline_server.system.store.entries import HistoryEntry, Kind
from hashline_server.system.store.store import Store
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.chronicle.claims import Claim, Claims
from hashline_server.workspace.chronicle.observed import Observed, TimedSnapshot
from hashline_server.workspace.chronicle.renames import recorded_changes
from hashline_server.workspace.files.locks import Locks

TOGETHER_SECONDS = 1
PAUSE_SECONDS = 30  # A longer one ends a series of saves.
MAX_BYTES_IN_MEMORY = 128 * 2**20
MAX_ROOTS = 256
MAX_NAMED_NOT_KEPT = 20
MAX_UNSTORED_CHANGES = 200
MAX_CHANGES_AMID_EDITS = 100
EDITOR = "editor"


class Circumstances(NamedTuple):
    """Says where and when a change was observed. Changes that differ in these go into different entries."""

    top: str  # Their worktree, or else their root.
    suspects: frozenset[Claim] = frozenset()
    program: str = ""
    head_moved_at: float = 0
    is_private: bool = False


class Unfound(NamedTuple):
    """A file that has gone from a worktree, and that git may yet show as renamed."""

    top: str
    order: int  # Of its removal.
    index_written_at: float  # When git was last asked.


@dataclass(eq=False)
class OpenEntry:
    """Holds an entry of observed changes that may still gain or lose some, or get an author."""

    id: int
    circumstances: Circumstances
    kind: Kind = Kind.OUTSIDE
    session: str = ""
    turn: int | None = None
    time: float = 0
    changes: list[Observed] = field(default_factory=list)
    latest: dict[str, Observed] = field(default_factory=dict)  # By path.
    unjudged: dict[Observed, None] = field(default_factory=dict)  # Those whose layout is still to be found.
    uncounted: Counter[str] = field(default_factory=Counter)  # Files that were not even looked at, by reason.
    edited_since: set[str] = field(default_factory=set)
    command: Claim | None = None  # The shell command whose entry it is.
    checked_for: float = 0  # The move of HEAD with which it has been compared.
    spare_id: int = 0  # Drawn just before its own, for git's share, which may be found only after later entries.
    last_commits: dict[str, str] = field(default_factory=dict)  # By path, as `Change.last_commit`.

    @property
    def is_claimed(self) -> bool:
        """Tells whether a call that may have made these changes is still running."""
        return any(claim.is_open for claim in self.circumstances.suspects)

    @property
    def is_full(self) -> bool:
        """Tells whether it should gain no more files. An edit of one of its files has all of it written again."""
        return bool(self.edited_since) and len(self.changes) >= MAX_CHANGES_AMID_EDITS

    def is_outside_in(self, circumstances: Circumstances, ignores_head: bool) -> bool:
        """Tells whether it has no author yet, and was observed in these circumstances."""
        if ignores_head:
            circumstances = circumstances._replace(head_moved_at=self.circumstances.head_moved_at)
        return self.kind is Kind.OUTSIDE and self.circumstances == circumstances


class Chronicle:
    """Keeps the open entries, and writes them to the store. `on_entry` is told the paths of each that is written."""

    def __init__(self, store: Store, on_entry: Callable[[list[str]], None]) -> None:
        self.claims = Claims()
        self.sorting = Locks()  # By `top`. Each is held while git is asked about its open entries.
        self.open_entries: list[OpenEntry] = []  # Those that may still change, oldest first.
        # While a command runs: each file that was not being followed, as it was when it was first looked at.
        self.first_snapshots: dict[str, TimedSnapshot] = {}
        self.edited_meanwhile: set[str] = set()  # What our own tools have changed while a command ran.
        self.forgotten_at: dict[str, float] = {}  # Files and folders, of which no earlier survey may tell.
        self.unfound: dict[str, Unfound] = {}  # By path, oldest first.
        self.needs_judging = asyncio.Event()
        self._store, self._on_entry = store, on_entry
        self._unwritten: dict[OpenEntry, None] = {}
        self._judged: dict[OpenEntry, None] = {}  # The store lacks only their layout, which no edit has to wait for.
        self._roots: dict[str, None] = {}

    def note_roots(self, folders: Iterable[str]) -> None:
        """Remembers the callers' latest roots, by which files in no repository are grouped."""
        for folder in folders:
            if folder not in self._roots and folder != EVERYWHERE:
                self._roots[folder] = None
                if len(self._roots) > MAX_ROOTS:
                    del self._roots[next(iter(self._roots))]

    def root_of(self, path: str) -> str:
        """Gives the innermost known root around a file that is in no repository, or else the file's folder.

        An entry must not span two projects, or neither could see it.
        """
        return max((root for root in self._roots if is_under(path, root)), key=len, default=os.path.dirname(path))

    def continued_by(self, circumstances: Circumstances, path: str, when: float) -> list[Observed]:
        """Gives the earlier changes of a file with which a new change could be joined, latest first."""
        found = []
        for entry in reversed(self.open_entries):
            if earlier := entry.latest.get(path):
                patience = PAUSE_SECONDS if len(entry.latest) == 1 or circumstances.is_private else TOGETHER_SECONDS
                is_soon = bool(circumstances.suspects) or when - entry.time < patience
                # A file that was found empty was being written, whatever HEAD has done since.
                is_alike = entry.is_outside_in(circumstances, ignores_head=earlier.after.raw == b"")
                if not (is_soon and is_alike) or path in entry.edited_since:
                    break
                found.append(earlier)
        return found

    def add(self, circumstances: Circumstances, change: Observed, in_place_of: Sequence[Observed] = ()) -> None:
        """Puts a change into the open entry that it belongs to. It replaces the changes `in_place_of`, if any."""
        entries = list(map(self._entry_of, in_place_of)) or [self._entry_for(circumstances, change)]
        for entry in entries:
            self._remove(entry, in_place_of)
        if change.has_effect:
            self._put(entries[-1], change)

    def add_uncounted(self, circumstances: Circumstances, reason: str, count: int) -> None:
        """Adds, to the latest entry with these circumstances, a count of changed files that are not even named."""
        alike = (entry for entry in reversed(self.open_entries) if entry.circumstances == circumstances)
        if entry := next((entry for entry in alike if entry.changes), None):
            entry.uncounted[reason] += count
            self._unwritten[entry] = None

    def under_suspicion(self, claim: Claim) -> list[OpenEntry]:
        """Gives the entries with no author yet that this claim's call may have made."""
        return [
            entry for entry in self.open_entries if entry.kind is Kind.OUTSIDE and claim in entry.circumstances.suspects
        ]

    def exchange(self, old: list[Observed], new: Sequence[Observed]) -> None:
        """Takes the `old` changes out of their open entries, and puts the `new` ones into the oldest of those."""
        entries, leaving = [entry for entry in self.open_entries if not set(old).isdisjoint(entry.changes)], set(old)
        for entry in entries:
            self._remove(entry, leaving)
        for change in new if entries else []:
            self._put(entries[0], change)

    def credit(self, changes: list[Observed], kind: Kind, top: str, session: str, program: str) -> OpenEntry:
        """Opens an entry with a known author, for changes that are in no open entry."""
        entry = self._open(Circumstances(top, program=program))
        entry.kind, entry.session, entry.turn = kind, session, self._store.sessions.turn_of(session)
        for change in changes:
            self._put(entry, change)
        return entry

    def credit_git(self, changes: list[Observed], source: OpenEntry) -> OpenEntry:
        """Opens an entry for git's share of another, which takes its place in the history just before that one."""
        top, program = source.circumstances.top, source.circumstances.program
        entry = self.credit(changes, Kind.GIT, top, source.session, program)
        entry.id, source.spare_id = source.spare_id or entry.id, 0
        return entry

    def take_judgement(self, entry: OpenEntry, change: Observed, splices: list[Splice] | None) -> None:
        """Stores the splices in which a change's layout is marked. It does nothing if the change has moved on since."""
        if change in entry.unjudged and entry in self.open_entries:
            del entry.unjudged[change]
            if splices and change.recorded and change.has_lines_to_judge and splices != change.recorded.splices:
                change.recorded.splices, self._judged[entry] = splices, None

    def note_uncommitted(self, entry: OpenEntry, paths: Iterable[str], last_commit: str) -> None:
        """Notes that a command has left its changes of these paths uncommitted."""
        entry.last_commits |= dict.fromkeys(paths, last_commit)
        self._unwritten[entry] = None

    def note_edit(self, paths: list[str], undone: list[int]) -> None:
        """Takes note of one of our own edits, which changes these paths and takes back the entries `undone`.

        Those entries are closed. No later change of these paths may join an entry that is older than the edit.
        """
        if any(entry.id in undone for entry in self.open_entries):
            self.close(lambda entry: entry.id in undone)
        elif any(not entry.latest.keys().isdisjoint(paths) for entry in self.open_entries):
            self._write()
        for entry in self.open_entries:
            entry.edited_since.update(paths)
        if self.claims:
            self.edited_meanwhile.update(paths)

    def close(self, is_meant: Callable[[OpenEntry], bool]) -> None:
        """Writes the open entries to the store, and lets no more changes join those for which `is_meant` is true."""
        self.flush()
        self.open_entries = [entry for entry in self.open_entries if not is_meant(entry)]

    def flush(self) -> None:
        """Queues the changed entries for the store, and closes those that are old or take too much memory."""
        self._unwritten |= self._judged
        self._judged = {}
        self._write()

    def _write(self) -> None:
        """Does the same, but leaves the entries of which only the layout is new."""
        if not self._unwritten:
            return
        unwritten, self._unwritten = self._unwritten, {}
        for entry in unwritten:
            if not entry.changes:
                self._store.history.discard(entry.id)
                continue
            changes = recorded_changes(entry.changes, entry.session, self._store.changes)
            for change in changes:
                change.last_commit = entry.last_commits.get(change.path, "")
            self._store.history.note(stored := _as_stored(entry), changes)
            if unstored := _unstored_changes(entry):
                self._store.history.note_unstored(entry.id, unstored, stored.not_kept)
            if any(change.loses_the_unkept for change in entry.changes):
                self._store.history.note_loss(entry.id)
            self._on_entry(stored.paths)
        self._close_old_entries(just_written=unwritten)

    def _close_old_entries(self, just_written: Container[OpenEntry]) -> None:
        size, kept = 0, []
        for entry in reversed(self.open_entries):
            size += sum(change.size for change in entry.changes)
            is_awaited = entry.is_claimed or bool(entry.unjudged) or entry in self._judged
            is_recent = entry in just_written or time.time() - entry.time < PAUSE_SECONDS
            may_still_change = bool(entry.changes) and (is_awaited or is_recent)
            if may_still_change and size <= MAX_BYTES_IN_MEMORY:
                kept.append(entry)
        self.open_entries = kept[::-1]

    def _entry_of(self, change: Observed) -> OpenEntry:
        return next(entry for entry in self.open_entries if entry.latest.get(change.path) is change)

    def _entry_for(self, circumstances: Circumstances, change: Observed) -> OpenEntry:
        """Gives the open entry that a change should join, or opens a new one."""
        for entry in reversed(self.open_entries):
            if change.path in entry.edited_since:
                break  # Joining this entry, or an older one, would put the file's changes out of order.
            is_simultaneous = abs(change.time - entry.time) < TOGETHER_SECONDS and change.path not in entry.latest
            # A move of HEAD is ignored for a file that is made or removed, so a rename's halves share an entry.
            is_alike = entry.is_outside_in(circumstances, ignores_head=change.makes_or_removes)
            # A command's changes all belong together.
            belongs_together = (is_simultaneous and not entry.is_full) or bool(circumstances.suspects)
            if is_alike and belongs_together:
                return entry
            if change.path in entry.latest:
                break  # So would joining an older one.
        return self._open(circumstances)

    def _open(self, circumstances: Circumstances) -> OpenEntry:
        spare_id = self._store.history.new_id()
        self.open_entries.append(OpenEntry(self._store.history.new_id(), circumstances, spare_id=spare_id))
        return self.open_entries[-1]

    def _put(self, entry: OpenEntry, change: Observed) -> None:
        entry.changes.append(change)
        if change.has_lines_to_judge:
            entry.unjudged[change] = None
            self.needs_judging.set()
        entry.checked_for = 0
        entry.latest[change.path], entry.time = change, max(entry.time, change.time)
        change.credit.session, change.credit.means = entry.session, entry.circumstances.program or entry.kind
        self._unwritten[entry] = None

    def _remove(self, entry: OpenEntry, changes: Iterable[Observed]) -> None:
        if leaving := set(changes):
            entry.changes = [change for change in entry.changes if change not in leaving]
            entry.unjudged = {change: None for change in entry.unjudged if change not in leaving}
            entry.latest = {change.path: change for change in entry.changes}
            self._unwritten[entry] = None


def _unstored_changes(entry: OpenEntry) -> list[UnstoredChange]:
    """Gives each change that is not kept, with its description. Gives none if they are too many, or none has one."""
    lost = [change for change in entry.changes if change.not_kept]
    if not any(change.unstored for change in lost):
        return []
    found = [each for change in lost for each in change.unstored or [UnstoredChange(change.path, change.not_kept)]]
    found = less_inside_closed_folders(found)
    return found if len(found) <= MAX_UNSTORED_CHANGES else []


def _as_stored(entry: OpenEntry) -> HistoryEntry:
    """Gives the store's record of an open entry, with its paths, its counts and the words for what is not kept."""
    kept = [change.path for change in entry.changes if not change.not_kept]
    lost = [change for change in entry.changes if change.not_kept]
    named = {change.name: change.not_kept for change in lost[:MAX_NAMED_NOT_KEPT]}
    not_kept = messages.not_kept(
        named, entry.uncounted + Counter(change.not_kept for change in lost[MAX_NAMED_NOT_KEPT:])
    )
    paths = list(dict.fromkeys(kept + [change.path for change in lost[:MAX_NAMED_NOT_KEPT]]))
    added, removed = (sum(change.counts[side] for change in entry.changes) for side in (0, 1))
    stored = HistoryEntry(entry.id, entry.time, entry.session, paths, added, removed)
    suspects = {claim.session for claim in entry.circumstances.suspects if claim.kind is Kind.SHELL}
    stored = stored._replace(candidates=sorted(suspects) if len(suspects) > 1 else [])
    return stored._replace(kind=entry.kind, program=entry.circumstances.program, turn=entry.turn, not_kept=not_kept)
