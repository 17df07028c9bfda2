"""The order of a file's lines together with those that were removed, so that an undo knows where they go.

Delete `b` from `a b c d`, then `c`. Both leave their gap between `a` and `d`, and only the past says that `b`
comes first. So the lineage is replayed, and each line gets a key that sorts it among all that ever stood:

    a (0,)    b (1,)    c (2,)    d (3,)        a line put after `a` by step 5 gets (0, -5, 0)

A new line sorts right behind the line above it, or behind the last that it replaces. A line that an undo
restores gets its old key back.
"""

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
        self._graves: dict[str, dict[str, Key]] = {}  # By edit id and anchor.
        for clock, step in enumerate(lineage.steps, lineage.clock - len(lineage.steps) + 1):
            self._replay(step, clock)

    def place_of(self, clock: int, shift: int) -> range:
        """Where the lines belong that one shift of the step up to `clock` removed.

        They may go to the range's end, or anywhere among its lines, which have been written since.
        """
        key = self._removed[clock][shift][-1]
        start = stop = next((index for index, other in enumerate(self._keys) if other > key), len(self._keys))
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
        known = self._graves.get(step.author.undoes or "", {}) if step.author else {}
        self._removed[clock] = []
        for shift in step.reversal:
            stop = shift.start + len(shift.anchors)
            removed = keys[shift.start : stop]
            self._removed[clock].append(removed)
            graves.update(zip(shift.anchors, removed, strict=True))
            base, arriving = keys[stop - 1] if stop else (), []
            for index in range(shift.stop - shift.start):
                if old_key := known.get(next(restored, NONE)):
                    base = old_key
                arriving.append(old_key or (*base, -clock, index))
            keys[shift.start : stop] = arriving
        graves.pop(NONE, None)
        if step.author:
            self._graves[step.author.edit_id] = graves


def _clock_of(key: Key) -> int:
    """When a line was written."""
    return -key[-2] if len(key) > 1 else 0
