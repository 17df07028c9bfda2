"""The daemon's end of one worker process. Nothing here blocks."""

import fcntl
import os
import pickle
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import Any

from hashline_server.system.syntax.workers.installation import PACKAGE, stamp
from hashline_server.system.syntax.workers.limits import Limits
from hashline_server.system.syntax.workers.messages import LENGTH, OUT_OF_MEMORY, Failure, Request, framed
from hashline_server.system.syntax.workers.waiting import Job, Pipe

# Both as they are when the daemon starts.
STAMP = stamp()
MODULE_PATH = [*filter(os.path.isabs, sys.path), str(PACKAGE.parent)]
PROGRAM = "import sys; sys.path[:] = sys.argv[4:]; from hashline_server.system.syntax.workers.main import main; main()"

# So that a whole file is on its way before the daemon turns to the disk.
PIPE_BYTES = 1 << 20
READ_BYTES = 1 << 16
# A request that has taken this long holds up no other.
PATIENCE_SECONDS = 0.025
START_SECONDS = 0.25
# A worker limits its own processor time. This much more, by the clock, means that it is not running at all.
STALL_FACTOR, STALL_SECONDS = 4, 5
FAILURE_BY_EXIT = {
    OUT_OF_MEMORY: Failure.TOO_HUNGRY,
    -signal.SIGPROF: Failure.TOO_SLOW,
    -signal.SIGKILL: Failure.INTERRUPTED,
    -signal.SIGTERM: Failure.INTERRUPTED,
    -signal.SIGINT: Failure.INTERRUPTED,
    -signal.SIGHUP: Failure.INTERRUPTED,
}


class Worker:
    def __init__(self, limits: Limits) -> None:
        """Raises OSError."""
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-S",
                "-c",
                PROGRAM,
                STAMP,
                str(limits.memory_bytes),
                str(os.getpid()),
                *MODULE_PATH,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._pipes = self._process.stdin, self._process.stdout
        self._requests, self._replies = (pipe.fileno() for pipe in self._pipes)
        os.set_blocking(self._requests, False)
        os.set_blocking(self._replies, False)
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self._requests, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._unsent: deque[memoryview] = deque()
        self.started_at = time.monotonic()
        self.has_answered = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def slow_from(self) -> float:
        """When a request that is sent now will count as slow."""
        return max(time.monotonic(), 0 if self.has_answered else self.started_at + START_SECONDS) + PATIENCE_SECONDS

    def send(self, request: Request) -> None:
        self._unsent.append(memoryview(framed(tuple(request))))
        self._flush()

    def ask(self, request: Request, when_slow: Callable[[], None]) -> Job[Any]:
        """The reply or, if the worker is of no more use, a `Failure`."""
        slow_at: float | None = self.slow_from()
        deadline = time.monotonic() + request.seconds * STALL_FACTOR + STALL_SECONDS
        self.send(request)
        received = bytearray()
        while True:
            pipe = self._requests if self._unsent else self._replies
            yield Pipe(pipe, bool(self._unsent), max((slow_at or deadline) - time.monotonic(), 0))
            has_moved = self._flush()
            with suppress(BlockingIOError):
                while chunk := os.read(self._replies, READ_BYTES):
                    received += chunk
                    has_moved = True
                    if len(received) >= LENGTH.size and len(received) == LENGTH.size + LENGTH.unpack_from(received)[0]:
                        self.has_answered = True
                        return pickle.loads(memoryview(received)[LENGTH.size :])
                return (yield from self._cause_of_death())
            if slow_at and time.monotonic() >= slow_at:
                slow_at = None
                when_slow()
            if not has_moved and time.monotonic() >= deadline:
                return Failure.INTERRUPTED if received else Failure.BUSY

    def end(self) -> None:
        self._process.kill()
        for pipe in self._pipes:
            pipe.close()
        # A large process takes a while to go.
        Thread(target=self._process.wait, daemon=True).start()

    def _flush(self) -> bool:
        """Whether anything was sent."""
        has_sent = False
        try:
            while self._unsent:
                count, has_sent = os.write(self._requests, self._unsent[0]), True
                if rest := self._unsent.popleft()[count:]:
                    self._unsent.appendleft(rest)
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()
        return has_sent

    def _cause_of_death(self) -> Job[Failure]:
        # Its pipe closes an instant before its exit can be seen.
        while (code := self._process.poll()) is None:
            yield Pipe(self._replies, False, 0)
        return FAILURE_BY_EXIT.get(code, Failure.CRASHED if code < 0 else Failure.UNAVAILABLE)
