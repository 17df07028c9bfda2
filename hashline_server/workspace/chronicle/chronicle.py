"""Gathers observed changes into entries, and gives an entry its author once that is certain.

Whatever is observed goes into the history as `outside`, in a *run* with what arrived together with it or went on from
it. A run remembers which claims were open. When one of those ends, it takes what only it can have made:

    alice's `sed` begins                          her claim opens
    a.py is found changed                         outside, with her claim as its one suspect
    bob's `make` begins, b.py is found changed    outside, with two suspects
    alice's `sed` ends                            a.py moves to an entry of hers; b.py stays outside
"""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.weave.change import Splice
from hashline_server.system.store.entries import Edit, Kind
from hashline_server.system.store.store import Store
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.claims import Claim, Claims
from hashline_server.workspace.chronicle.observed import Observed, Sight
from hashline_server.workspace.chronicle.renames import recorded_changes
from hashline_server.workspace.files.locks import Locks

TOGETHER_SECONDS = 1
PAUSE_SECONDS = 30  # A longer one ends a run of saves.
MAX_BYTES_IN_MEMORY = 128 * 2**20
MAX_ROOTS = 256
MAX_NAMED_NOT_KEPT = 20
EDITOR = "editor"


class Circumstances(NamedTuple):
    """Changes share a run only if they share these."""

    top: str  # Their worktree, or else their root.
    suspects: frozenset[Claim] = frozenset()
    program: str = ""
    head_moved_at: float = 0
    is_private: bool = False


@dataclass(eq=False)
class Run:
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

    @property
    def is_claimed(self) -> bool:
        return any(claim.is_open for claim in self.circumstances.suspects)


class Chronicle:
    """`on_entry` is told the paths of each entry that is written or rewritten."""

    def __init__(self, store: Store, on_entry: Callable[[list[str]], None]) -> None:
        self.claims = Claims()
        self.sorting = Locks()  # By `top`. Each is held while git is asked about its runs.
        self.runs: list[Run] = []  # Those that may still change, oldest first.
        # While a command runs: each file that was not being followed, as it was when it was first looked at.
        self.first_sights: dict[str, Sight] = {}
        self.edited_meanwhile: set[str] = set()  # What our own tools have changed while a command ran.
        self.forgotten_at: dict[str, float] = {}  # Files and folders, of which no earlier survey may tell.
        self.needs_judging = asyncio.Event()
        self._store, self._on_entry = store, on_entry
        self._unwritten: dict[Run, None] = {}
        self._roots: dict[str, None] = {}

    def note_roots(self, folders: Iterable[str]) -> None:
        for folder in folders:
            if folder not in self._roots and folder != "/":
                self._roots[folder] = None
                if len(self._roots) > MAX_ROOTS:
                    del self._roots[next(iter(self._roots))]

    def root_of(self, path: str) -> str:
        """For a file in no repository. An entry must not span two projects, or neither could see it."""
        return max((root for root in self._roots if is_under(path, root)), key=len, default=os.path.dirname(path))

    def continued_by(self, circumstances: Circumstances, path: str, when: float) -> list[Observed]:
        """The earlier changes of a file that a new one could be counted with, latest first."""
        found = []
        for run in reversed(self.runs):
            if earlier := run.latest.get(path):
                patience = PAUSE_SECONDS if len(run.latest) == 1 or circumstances.is_private else TOGETHER_SECONDS
                is_soon = bool(circumstances.suspects) or when - run.time < patience
                is_alike = run.kind is Kind.OUTSIDE and run.circumstances == circumstances
                if not (is_soon and is_alike) or path in run.edited_since:
                    break
                found.append(earlier)
        return found

    def add(self, circumstances: Circumstances, change: Observed, in_place_of: Sequence[Observed] = ()) -> None:
        runs = list(map(self._run_of, in_place_of)) or [self._run_for(circumstances, change)]
        for run in runs:
            self._remove(run, in_place_of)
        if change.has_effect:
            self._put(runs[-1], change)

    def add_uncounted(self, circumstances: Circumstances, reason: str, count: int) -> None:
        for run in [run for run in self.runs if run.circumstances == circumstances and run.changes][-1:]:
            run.uncounted[reason] += count
            self._unwritten[run] = None

    def under_suspicion(self, claim: Claim) -> list[Run]:
        return [run for run in self.runs if run.kind is Kind.OUTSIDE and claim in run.circumstances.suspects]

    def exchange(self, old: list[Observed], new: Sequence[Observed]) -> None:
        """Takes changes out of their runs, and leaves others in the run of the first."""
        runs, leaving = [run for run in self.runs if not set(old).isdisjoint(run.changes)], set(old)
        for run in runs:
            self._remove(run, leaving)
        for change in new if runs else []:
            self._put(runs[0], change)

    def credit(self, changes: list[Observed], kind: Kind, top: str, session: str, program: str) -> Run:
        """A new entry, for changes that are in no run."""
        turn = self._store.sessions.turn_of(session)
        run = Run(self._store.history.new_id(), Circumstances(top, program=program), kind, session, turn)
        self.runs.append(run)
        for change in changes:
            self._put(run, change)
        return run

    def take_judgement(self, run: Run, change: Observed, splices: list[Splice] | None) -> None:
        """Gives a change its splices with their layout marked, unless it has left the run or that has been closed."""
        if change in run.unjudged and run in self.runs:
            del run.unjudged[change]
            if splices and change.recorded and change.has_lines_to_judge and splices != change.recorded.splices:
                change.recorded.splices, self._unwritten[run] = splices, None

    def note_edit(self, paths: list[str], undone: list[int]) -> None:
        """What is found from now on must stand after the edit, and an entry that it takes back must stay as it is."""
        if any(run.id in undone or not run.latest.keys().isdisjoint(paths) for run in self.runs):
            self.close(lambda run: run.id in undone)
        for run in self.runs:
            run.edited_since.update(paths)
        if self.claims:
            self.edited_meanwhile.update(paths)

    def close(self, is_meant: Callable[[Run], bool]) -> None:
        """Those entries then stay as they are."""
        self.flush()
        self.runs = [run for run in self.runs if not is_meant(run)]

    def flush(self) -> None:
        """Queues the entries for the store."""
        if not self._unwritten:
            return
        unwritten, self._unwritten = self._unwritten, {}
        for run in unwritten:
            if not run.changes:
                self._store.history.discard(run.id)
                continue
            self._store.history.note(entry := _entry_of(run), recorded_changes(run.changes))
            self._on_entry(entry.paths)
        size, kept = 0, []
        for run in reversed(self.runs):
            size += sum(change.size for change in run.changes)
            is_recent = run.is_claimed or run.unjudged or time.time() - run.time < PAUSE_SECONDS or run in unwritten
            if run.changes and is_recent and size <= MAX_BYTES_IN_MEMORY:
                kept.append(run)
        self.runs = kept[::-1]

    def _run_of(self, change: Observed) -> Run:
        return next(run for run in self.runs if run.latest.get(change.path) is change)

    def _run_for(self, circumstances: Circumstances, change: Observed) -> Run:
        for run in reversed(self.runs):
            if change.path in run.edited_since:
                break
            is_with = abs(change.time - run.time) < TOGETHER_SECONDS and change.path not in run.latest
            if run.kind is Kind.OUTSIDE and run.circumstances == circumstances and (is_with or circumstances.suspects):
                return run
            if change.path in run.latest:
                break
        self.runs.append(Run(self._store.history.new_id(), circumstances))
        return self.runs[-1]

    def _put(self, run: Run, change: Observed) -> None:
        run.changes.append(change)
        if change.has_lines_to_judge:
            run.unjudged[change] = None
            self.needs_judging.set()
        run.checked_for = 0
        run.latest[change.path], run.time = change, max(run.time, change.time)
        change.credit.session, change.credit.means = run.session, run.circumstances.program or run.kind
        self._unwritten[run] = None

    def _remove(self, run: Run, changes: Iterable[Observed]) -> None:
        if leaving := set(changes):
            run.changes = [change for change in run.changes if change not in leaving]
            run.unjudged = {change: None for change in run.unjudged if change not in leaving}
            run.latest = {change.path: change for change in run.changes}
            self._unwritten[run] = None


def _entry_of(run: Run) -> Edit:
    kept = [change.path for change in run.changes if not change.not_kept]
    lost = [change for change in run.changes if change.not_kept]
    named = {change.name: change.not_kept for change in lost[:MAX_NAMED_NOT_KEPT]}
    not_kept = messages.not_kept(
        named, run.uncounted + Counter(change.not_kept for change in lost[MAX_NAMED_NOT_KEPT:])
    )
    paths = list(dict.fromkeys(kept + [change.path for change in lost[:MAX_NAMED_NOT_KEPT]]))
    added, removed = (sum(change.counts[side] for change in run.changes) for side in (0, 1))
    edit = Edit(run.id, run.time, run.session, paths, added, removed)
    suspects = {claim.session for claim in run.circumstances.suspects if claim.kind is Kind.SHELL}
    edit = edit._replace(candidates=sorted(suspects) if len(suspects) > 1 else [])
    return edit._replace(kind=run.kind, program=run.circumstances.program, turn=run.turn, not_kept=not_kept)
