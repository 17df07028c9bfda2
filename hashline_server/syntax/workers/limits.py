"""What a worker may take, and how it holds itself to that. A worker that goes beyond it just ends."""

import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import NamedTuple

from hashline_server.syntax.workers.messages import OUT_OF_MEMORY

WATCH_SECONDS = 0.02


class Limits(NamedTuple):
    """Real code takes about a tenth of this time."""

    seconds: float = 1.0
    seconds_per_megabyte: float = 4.0
    most_seconds: float = 20.0
    memory_bytes: int = 1 << 30

    def seconds_for(self, size: int) -> float:
        return min(self.seconds + self.seconds_per_megabyte * size / 1e6, self.most_seconds)


class Watchdog:
    """The kernel ends a worker that is too slow. A thread watches its memory, as macOS enforces no limit on that."""

    def __init__(self, memory_bytes: int, daemon_pid: int) -> None:
        self._memory_bytes, self._daemon_pid = memory_bytes, daemon_pid
        self._is_busy = Event()
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
        # A core dump would put users' text on disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        Thread(target=self._watch, daemon=True).start()
        if sys.platform == "linux":
            # For a parser that holds the GIL, and so keeps the thread from looking.
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (2 * memory_bytes, 2 * memory_bytes))

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        """Processor time, so that a busy machine does not look like a runaway parse."""
        signal.setitimer(signal.ITIMER_PROF, seconds)
        self._is_busy.set()
        try:
            yield
        finally:
            self._is_busy.clear()
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _watch(self) -> None:
        while self._is_busy.wait():
            time.sleep(WATCH_SECONDS)
            # An idle worker learns of the daemon's end from its connection.
            if os.getppid() != self._daemon_pid:
                os._exit(0)
            if _resident_bytes() > self._memory_bytes:
                os._exit(OUT_OF_MEMORY)


def _resident_bytes() -> int:
    # Linux's peak would count the daemon's memory, from before the `exec`.
    with suppress(OSError), open("/proc/self/statm", "rb") as sizes:
        return int(sizes.read().split()[1]) * resource.getpagesize()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
