"""One file's change, as it was found."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

from hashline_server.core.authorship.snapshots import (
    Snapshot,
    before_recoding,
    change_between,
    counts_of,
    gaps_of,
    patch_between,
)
from hashline_server.core.history.recording import MAX_KEPT_PATCH
from hashline_server.core.history.unstored import UnstoredChange
from hashline_server.core.identity.diff import Gap
from hashline_server.core.text.text import differs_over
from hashline_server.core.weave.change import Change, Clash
from hashline_server.system.files import path_info
from hashline_server.workspace.chronicle.states import TOO_LARGE
from hashline_server.workspace.files.documents import Credit

MAX_KEPT_BYTES = 16 * 2**20
MAX_COMPARED_BYTES = 2 * 2**20  # Comparing lines takes twenty times their size in memory.


class TimedSnapshot(NamedTuple):
    """Holds a file as a look found it, with the generation of its document if that had the same text."""

    snapshot: Snapshot
    time: float
    order: int = 0
    generation: tuple[int, int] = (0, 0)


@dataclass(eq=False)
class Observed:
    """Holds one file's change that did not come through our own tools.

    `name` is the file's name in a patch. `order` is an id that was drawn when the change was found.
    """

    path: str
    name: str
    before: Snapshot
    after: Snapshot
    time: float
    order: int
    not_kept: str = ""  # Why the history has at most its shape.
    generation: tuple[int, int] = (0, 0)
    is_before_known: bool = True
    is_after_private: bool = False  # The command has had git ignore it, so only the old bytes are kept.
    loses_the_unkept: bool = False  # It removes bytes that the history does not have.
    is_followed: bool = True  # If not, the history keeps the old text, to tell later what else has changed.
    unstored: Sequence[UnstoredChange] = ()  # If it is not kept, what an undo could still go by.
    clashes: Sequence[Clash] = ()
    credit: Credit = field(default_factory=Credit)
    recorded: Change | None = None
    recoding: Change | None = None  # A change of encoding, with the same order, that follows the lines in `recorded`.
    was_sought: bool = False  # For a file that has gone, whether it has been looked for under other names.
    moved_from: str = ""  # For a file that has come with its repository, its old path.
    new_folders: Sequence[str] = ()  # Those that an edit tool made for the file, innermost first.
    counts: tuple[int, int] = (0, 0)

    @property
    def size(self) -> int:
        return len(self.before.raw or b"") + len(self.after.raw or b"")

    @property
    def has_effect(self) -> bool:
        return bool(self.not_kept) or not self.before.is_same_as(self.after)

    @property
    def makes_or_removes(self) -> bool:
        return (self.before.raw is None) != (self.after.raw is None)

    @property
    def has_lines_to_judge(self) -> bool:
        """Tells whether the history keeps the text of the changed lines, some of which may be layout."""
        return bool(self.recorded and self.recorded.splices and self.recorded.is_kept) and not self.not_kept

    def gaps(self) -> list[Gap] | None:
        """Gives the places where the two texts differ, or None if this is kept as a change of the whole file."""
        is_too_much = differs_over(MAX_COMPARED_BYTES, self.before.raw or b"", self.after.raw or b"")
        return None if is_too_much or self.is_after_private else gaps_of(self.before, self.after)

    def between(self, before: Snapshot, after: Snapshot) -> "Observed":
        """Gives a change like this one that goes from `before` to `after`, such as a part of this one."""
        other = replace(self, before=before, after=after, credit=replace(self.credit))
        other.describe(other.gaps())
        return other

    def describe(self, gaps: list[Gap] | None) -> None:
        """Works out, from the differing places, the counts of lines and the record that the history stores."""
        before, after, self.recorded, self.recoding = self.before, self.after, None, None
        if not self.is_before_known:
            return
        self.counts = counts_of(before, after, gaps)
        change = change_between(self.path, before, after, gaps, self.order)
        self.not_kept = self.not_kept or (TOO_LARGE if change.size() > MAX_KEPT_BYTES else "")
        if not (self.not_kept or self.is_after_private) and (gaps is not None or self.size <= MAX_KEPT_PATCH):
            patch = patch_between(before, after, gaps, self.name, self.name)
            change.patch = patch if len(patch) <= MAX_KEPT_PATCH else ""
        if not self.is_followed:
            change.content = before.raw
        change.generation, change.clashes = self.generation, list(self.clashes)
        change.time = self.time if after.raw is not None else min(self.time, _folder_changed_at(self.path))
        self.recorded = change.shape() if self.not_kept else change
        if not (self.not_kept or self.is_after_private) and (middle := before_recoding(before, after)):
            # In a step of their own, the lines are judged and woven like those of any other change.
            lines, recoding = self.between(before, middle), self.between(middle, after)
            if lines.has_lines_to_judge:
                self.recorded, self.recoding, self.counts = lines.recorded, recoding.recorded, lines.counts


def _folder_changed_at(path: str) -> float:
    """Gives the timestamp of the nearest folder above a path, which the path's removal has renewed."""
    for folder in PurePath(path).parents:
        with suppress(OSError):
            return path_info.status(str(folder)).st_ctime
    return math.inf
