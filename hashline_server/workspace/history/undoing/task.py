"""What one undo is asked to do, and what it has found out so far."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from hashline_server.core.history.undo import Blocked
from hashline_server.core.weave.change import Change
from hashline_server.core.weave.model import Act, Weave
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.entries import HistoryEntry
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.undoing.unstored import UnstoredUndo
from hashline_server.workspace.history.woven import Woven


class Demand(Enum):
    """How much of a selection an undo must be able to take back."""

    EVERYTHING = "everything"
    WHAT_STANDS = "what stands"  # It passes over what has been wiped out.
    SOME_ENTRIES = "some entries"
    SOME_HUNKS = "some hunks"  # It takes even a part of a batch.


@dataclass
class Task:
    """One undo: the request, the work that it is about, and the outcome."""

    selection: Selection
    demand: Demand
    notes: list[str] = field(default_factory=list)
    left: list[HistoryEntry] = field(default_factory=list)  # Shell commands' entries, which it does not take.
    unstored: UnstoredUndo | None = None

    # These are filled in once the files are locked.
    acts: dict[Weave, list[Act]] = field(default_factory=dict)
    files: dict[Weave, Woven] = field(default_factory=dict)
    change_counts: Counter[int] = field(default_factory=Counter)  # Of the entries that it could take back whole.

    # These are filled in by the plan.
    taken: list[tuple[Woven, Act]] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)
    refusals: dict[int, Refusal] = field(default_factory=dict)  # By entry.
    undone: list[int] = field(default_factory=list)
    exchanges: list[Change] = field(default_factory=list)
