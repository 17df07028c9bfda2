"""The client whose small edits are timed."""

import time
from typing import NamedTuple

from benchmarks.errors import expect
from benchmarks.source import AN_HOUR, Source, save
from benchmarks.systems.hashline import Hashline, rows
from benchmarks.systems.system import Replacement

MEAN_PAUSE_SECONDS = 0.01


class Span(NamedTuple):
    """In seconds of `time.monotonic`, which all processes share."""

    start: float
    end: float

    @property
    def ms(self) -> float:
        return (self.end - self.start) * 1000

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Bystander:
    """Between edits it neither reads through the daemon nor syncs, since those would sit out a stall unseen."""

    def __init__(self, hashline: Hashline, source: Source) -> None:
        self._hashline, self._source, self._file = hashline, source, hashline.root / source.path
        save(self._file, source.content(), AN_HOUR)
        self._anchors = {text: anchor for anchor, text in hashline.read_all(source.path, len(source.lines()))}

    def edit(self) -> Span:
        source = self._source
        [edit] = source.plan(1)
        # Without a pause, edits would fall into step with the other client's calls.
        time.sleep(source.rng.uniform(0, 2 * MEAN_PAUSE_SECONDS))
        start = time.monotonic()
        diff = self._hashline.replace(source.path, Replacement(self._anchors[edit.old[0]], edit.new))
        span = Span(start, time.monotonic())
        self._anchors |= {text: anchor for anchor, text in rows(diff)}
        source.apply(edit)
        expect(self._file.read_bytes() == source.content(), diff)
        return span
