"""The client that gives the daemon heavy work, from a process of its own."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.contention.bystander import Span
from benchmarks.features.take import Take
from benchmarks.systems.daemon import Daemon
from benchmarks.systems.hashline import OverSocket

BUSY_SECONDS = 2


class OtherClient:
    """`spans` says when each kind of heavy call was under way."""

    def __init__(self, hashline: OverSocket, seed: int) -> None:
        self.hashline, self.seed = hashline, seed
        self.spans: defaultdict[str, list[Span]] = defaultdict(list)
        self._rng = random.Random(seed)

    @contextmanager
    def busy(self, row: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.hashline.client.request("hashline/status")  # Waits for what the daemon does straight after its reply.
        self.spans[row].append(Span(start, time.monotonic()))

    def take(self, row: str, number: int = 0) -> Take:
        return Take(self.hashline, number, self._rng, partial(self.busy, row), beside=lambda _job: None)

    def takes(self, row: str) -> Iterator[Take]:
        """At least one, and more while there is time."""
        deadline = time.monotonic() + BUSY_SECONDS
        for number in count():
            yield self.take(row, number)
            if time.monotonic() > deadline:
                return


def keep_busy(work: Callable[[OtherClient], None], root: Path, daemon: Daemon, seed: int) -> dict[str, list[Span]]:
    with OverSocket(root, daemon, "other") as hashline:
        work(other := OtherClient(hashline, seed))
    return other.spans
