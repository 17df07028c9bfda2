"""One file's change, as it was found."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs

from hashline_server.core.authorship.snapshots import Snapshot, counts_of, gaps_of, patch_between, reversal_between
from hashline_server.core.history.reversal import MAX_KEPT_PATCH, Reversal
from hashline_server.core.identity.diff import Gap
from hashline_server.workspace.chronicle.states import TOO_LARGE, UNKNOWN_BEFORE
from hashline_server.workspace.files.documents import Credit

MAX_KEPT_BYTES = 16 * 2**20


class Sight(NamedTuple):
    """A file as a look found it, and where its document stood if that had its text."""

    snapshot: Snapshot
    time: float
    order: int = 0
    generation: tuple[int, int] = (0, 0)
    clock: int | None = None


@dataclass(eq=False)
class Observed:
    """`name` is the file's in a patch, and `order` an id that was drawn when it was found."""

    path: str
    name: str
    before: Snapshot
    after: Snapshot
    time: float
    order: int
    not_kept: str = ""  # Why it has no reversal.
    generation: tuple[int, int] = (0, 0)
    clock: int | None = None
    credit: Credit = field(default_factory=Credit)
    reversal: Reversal | None = None
    counts: tuple[int, int] = (0, 0)

    @property
    def size(self) -> int:
        return len(self.before.raw or b"") + len(self.after.raw or b"")

    def between(self, before: Snapshot, after: Snapshot) -> "Observed":
        """A part of this, or this together with an earlier one."""
        other = replace(self, before=before, after=after, credit=replace(self.credit))
        other.describe(gaps_of(before, after))
        return other

    def describe(self, gaps: list[Gap] | None) -> None:
        before, after, self.reversal = self.before, self.after, None
        self.counts = (0, 0) if self.not_kept == UNKNOWN_BEFORE else counts_of(before, after, gaps)
        if self.not_kept:
            return
        is_told_whole = gaps is None and self.size > MAX_KEPT_PATCH
        patch = "" if is_told_whole else patch_between(before, after, gaps, self.name, self.name)
        reversal = reversal_between(self.path, before, after, gaps, patch if len(patch) <= MAX_KEPT_PATCH else "")
        if reversal.size() > MAX_KEPT_BYTES:
            self.not_kept = TOO_LARGE
        else:
            self.reversal = structs.replace(reversal, generation=self.generation, order=self.order, clock=self.clock)
