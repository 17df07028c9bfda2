"""Makes a file's weave from the store, and keeps it so that the next call need add only what is new."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass

from hashline_server.core.authorship.snapshots import Snapshot, splices_of_lines
from hashline_server.core.history.names import NamePeriod
from hashline_server.core.weave import weaving
from hashline_server.core.weave.change import UNKNOWN, Change, FileState, HunkId
from hashline_server.core.weave.model import Maker, Weave
from hashline_server.core.weave.replaying import replayed
from hashline_server.system.store.changes import Stored
from hashline_server.system.store.store import Store
from hashline_server.workspace.weaves.views import Views
from hashline_server.workspace.workers import LINE_WORK, work

MAX_WEIGHT = 1_000_000  # In lines.
LINES_PER_ACT = 20
WORK_PER_CHANGE = 20_000

StagedHunks = tuple[str | None, frozenset[HunkId]]  # A staged text's fingerprint, and the hunks that went into it.


@dataclass
class _Kept:
    """A weave in memory, and how far it has come in the store."""

    views: Views
    count: int  # Of the rows that it has.
    last_row: int
    last_order: int
    is_ahead: bool  # It also has a step that the store lacks, such as unsaved typing.

    @property
    def weave(self) -> Weave:
        return self.views.weave

    @property
    def weight(self) -> int:
        return len(self.weave.lines) + LINES_PER_ACT * len(self.weave.acts)


class Weaves:
    """The weaves that were used last. A file's weave may be used only while its path's lock is held."""

    def __init__(self, store: Store) -> None:
        self._store, self._revision = store, (store.generation, store.history.revision)
        self._kept: dict[tuple[NamePeriod, ...], _Kept] = {}  # Least recently used first.
        self._weight = 0
        self._dropped_weight = 0  # Since the last collection.
        self.last_staged: dict[str, StagedHunks] = {}  # By path.

    def clear(self) -> None:
        self._dropped_weight += self._weight
        self._kept, self._weight = {}, 0

    async def of(
        self, spans: Sequence[NamePeriod], now: FileState, raw: bytes | None, earlier: Sequence[Snapshot]
    ) -> Views:
        """Gives the weave and its views, for the file as it is `now`. `earlier` are other texts that it has had."""
        if self._revision != (revision := (self._store.generation, self._store.history.revision)):
            self._revision = revision
            self.clear()
        kept, stored = self._take(tuple(spans), now)
        if not kept or stored or kept.weave.version != now:
            size = len(raw or b"") * LINE_WORK + sum(WORK_PER_CHANGE + len(each.blob) for each in stored)
            kept = await work(size, _brought_up, kept, stored, spans[0].path, now, raw, earlier)
        self._kept[tuple(spans)] = kept
        self._weight += kept.weight
        while self._weight > MAX_WEIGHT and len(self._kept) > 1:
            weight = self._kept.pop(next(iter(self._kept))).weight
            self._weight, self._dropped_weight = self._weight - weight, self._dropped_weight + weight
        if self._dropped_weight > MAX_WEIGHT:
            self._dropped_weight = 0
            gc.collect()  # A weave is full of cycles, and the daemon otherwise collects only every few minutes.
        return kept.views

    async def last_text(
        self, spans: Sequence[NamePeriod], fingerprint: str, earlier: Sequence[Snapshot]
    ) -> Weave | None:
        """Gives a weave that shows the text with this fingerprint, if changes lead there from one of `earlier`."""
        stored = self._store.changes.of_file(spans)
        size = sum(len(each.raw or b"") for each in earlier) * LINE_WORK + WORK_PER_CHANGE * len(stored)
        weave = await work(size, _replayed, None, stored, _lines_of(earlier))
        changes = (step.change for step in (weave.steps if weave else []))
        versions = (version for change in changes for version in (change.before, change.after))
        if not weave or not (wanted := next((each for each in versions if each.fingerprint == fingerprint), None)):
            return None
        weaving.jump(weave, wanted, None)
        return None if UNKNOWN in weave.lines else weave

    def _take(self, spans: tuple[NamePeriod, ...], now: FileState) -> tuple[_Kept | None, list[Stored]]:
        """Gives the weave that is in memory, if it can be added to, and the changes that are still to be added."""
        changes = self._store.changes
        if kept := self._kept.pop(spans, None):
            self._weight -= kept.weight
            new = changes.of_file(spans, kept.last_row)
            only_grew = changes.count_in(spans) == kept.count + len(new) and all(
                each.order >= kept.last_order for each in new
            )
            if only_grew and not (kept.is_ahead and (new or kept.weave.version != now)):
                return kept, new
            self._dropped_weight += kept.weight
        return None, changes.of_file(spans)


def _brought_up(
    kept: _Kept | None, stored: list[Stored], path: str, now: FileState, raw: bytes | None, earlier: Sequence[Snapshot]
) -> _Kept:
    """Adds the stored changes to a weave, or to a new one, and then whatever else leads to the file as it is `now`."""
    lines = now.lines_in(raw)
    at_hand = {**_lines_of(earlier if stored else []), now.fingerprint: lines}
    weave = _replayed(kept.weave if kept else None, stored, at_hand) or Weave(path, now, lines)
    recorded_steps = len(weave.steps)
    is_typed = now.is_unsaved and now.fingerprint not in weave.versions
    if is_typed and weave.version.is_text and UNKNOWN not in weave.lines:
        weaving.add(weave, Change(path, weave.version, now, splices=splices_of_lines(weave.lines, lines)), Maker())
    weaving.jump(weave, now, lines)
    count, last_row, last_order = (kept.count, kept.last_row, kept.last_order) if kept else (0, 0, 0)
    last_row = max([last_row, *(each.row for each in stored)])
    last_order = stored[-1].order if stored else last_order
    return _Kept(
        Views(weave), count + len(stored), last_row, last_order, len(weave.steps) > recorded_steps or not last_row
    )


def _replayed(weave: Weave | None, stored: list[Stored], at_hand: dict[str, list[bytes]]) -> Weave | None:
    changes = [(change, each.maker) for each in stored if (change := each.change())]
    return replayed(weave, changes, at_hand) if changes else weave


def _lines_of(snapshots: Sequence[Snapshot]) -> dict[str, list[bytes]]:
    return {(version := each.version).fingerprint: version.lines_in(each.raw) for each in snapshots}
