"""The order of a file's lines together with those that were removed, so that an undo knows where they go.

Delete `b` from `a b c d`, then `c`. Both leave their gap between `a` and `d`, and only the past says that `b`
comes first. So the lineage is replayed, and each line gets a key that sorts it among all that ever stood:

    a (0,)    b (1,)    c (2,)    d (3,)        a line put after `a` by step 5 gets (0, -5, 0)

A new line sorts right behind the line above it, or behind the last that it replaces. A line that an undo
restores gets its old key back, if the keys then stay in order.
"""

from bisect import bisect

from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.lineage import Step

Key = tuple[int, ...]


class Weave:
    def __init__(self, document: Document) -> None:
        lineage = document.lineage
        growth = sum(s.stop - s.start - len(s.anchors) for step in lineage.steps for s in step.reversal)
        self._lineage = lineage
        self._keys: list[Key] = [(index,) for index in range(len(document.anchors) - growth)]
        self._removed: dict[int, list[list[Key]]] = {}  # By the clock after a step, for each of its shifts.
        self._graves: dict[str, dict[str, tuple[Key, int]]] = {}  # By edit id and anchor: the key, and when it went.
        for clock, step in enumerate(lineage.steps, lineage.clock - len(lineage.steps) + 1):
            self._replay(step, clock)

    def place_of(self, clock: int, shift: int) -> range:
        """Where the lines belong that one shift of the step up to `clock` removed.

        They may go to the range's end, or anywhere among its lines, which have been written since.
        """
        key = self._removed[clock][shift][-1]
        start = stop = bisect(self._keys, key)
        while start and _clock_of(self._keys[start - 1]) > clock:
            start -= 1
        return range(start, stop)

    def steps_over(self, clock: int, shift: int) -> list[Step]:
        """The later steps that removed a run of lines from above that place to below it."""
        key = self._removed[clock][shift][-1]
        later = enumerate(self._lineage.since(clock), clock + 1)
        return [step for at, step in later if any(run and run[0] < key < run[-1] for run in self._removed[at])]

    def _replay(self, step: Step, clock: int) -> None:
        keys, restored = self._keys, iter(step.restored)
        graves: dict[str, Key] = {}
        known: dict[str, tuple[Key, int]] = {}
        for edit_id in step.author.undone if step.author else []:
            known |= self._graves.get(edit_id, {})
        self._removed[clock] = []
        for shift in step.reversal:
            stop = shift.start + len(shift.anchors)
            removed = keys[shift.start : stop]
            self._removed[clock].append(removed)
            graves.update(zip(shift.anchors, removed, strict=True))
            above, arriving = keys[shift.start - 1] if shift.start else (), []
            base = removed[-1] if removed else above
            for index in range(shift.stop - shift.start):
                key, removed_at = known.get(next(restored, NONE), ((), 0))
                if key and key > above and self._make_way(key, stop, removed_at):
                    base = key
                else:
                    key = (*base, -clock, index)
                arriving.append(above := key)
            keys[shift.start : stop] = arriving
        graves.pop(NONE, None)
        if step.author:
            self._graves[step.author.edit_id] = {anchor: (key, clock) for anchor, key in graves.items()}

    def _make_way(self, key: Key, index: int, removed_at: int) -> bool:
        """Whether a restored line can sort before those from `index` on. It may pass lines written into its gap."""
        keys, stop = self._keys, bisect(self._keys, key, index)
        if any(_clock_of(keys[at]) <= removed_at for at in range(index, stop)):
            return False
        keys[index:stop] = [(*key, -removed_at, at, *passed[-2:]) for at, passed in enumerate(keys[index:stop])]
        return True


def _clock_of(key: Key) -> int:
    """When a line was written."""
    return -key[-2] if len(key) > 1 else 0
