"""The daemon's end of one worker process."""

import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from hashline_server.syntax.workers.installation import PACKAGE, stamp
from hashline_server.syntax.workers.limits import Limits
from hashline_server.syntax.workers.messages import OUT_OF_MEMORY, Failure, ParserRequest

# Both as they are when the daemon starts.
STAMP = stamp()
MODULE_PATH = [*filter(os.path.isabs, sys.path), str(PACKAGE.parent)]
PROGRAM = "import sys; sys.path[:] = sys.argv[4:]; from hashline_server.syntax.workers.main import main; main()"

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
    """One thread at a time may use a worker, but any may `kill` it."""

    def __init__(self, limits: Limits) -> None:
        """Starts the process. Raises OSError."""
        arguments = [STAMP, str(limits.memory_bytes), str(os.getpid()), *MODULE_PATH]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            # Or a worker that freezes in the middle of a message would block its caller for ever.
            for direction in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
                ours.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", STALL_SECONDS, 0))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-S", "-c", PROGRAM, *arguments],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
            self._connection: Connection[Any, Any] = Connection(ours.detach())
        self.started_at = time.monotonic()
        self.has_answered = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def slow_from(self) -> float:
        """Gives the time from which a request that is sent now will count as slow."""
        ready_at = 0 if self.has_answered else self.started_at + START_SECONDS
        return max(time.monotonic(), ready_at) + PATIENCE_SECONDS

    def tell(self, note: ParserRequest) -> None:
        """Sends a request that gets no reply. If the worker has died, the next `ask` finds that out."""
        with suppress(OSError):
            self._connection.send(tuple(note))

    def ask(self, request: ParserRequest, when_slow: Callable[[], None]) -> Any:
        """Waits for the reply to a request. After a `Failure`, the worker is of no more use."""
        slow_at = self.slow_from()
        try:
            self._connection.send(tuple(request))
            if not self._connection.poll(max(slow_at - time.monotonic(), 0)):
                when_slow()
                if not self._connection.poll(request.seconds * STALL_FACTOR + STALL_SECONDS):
                    return Failure.BUSY
            reply = self._connection.recv()
        except BlockingIOError:
            return Failure.BUSY
        except (EOFError, OSError):
            return self._cause_of_death()
        self.has_answered = True
        return reply

    def kill(self) -> None:
        """Ends the process, and so the wait of a thread that is in `ask`."""
        self._process.kill()

    def close(self) -> None:
        """Ends the process and frees its connection."""
        self.kill()
        self._connection.close()
        # A large process takes a while to go. The daemon's exit waits for this thread.
        Thread(target=self._process.wait, daemon=False).start()

    def _cause_of_death(self) -> Failure:
        try:
            code = self._process.wait(STALL_SECONDS)
        except subprocess.TimeoutExpired:
            return Failure.BUSY
        return FAILURE_BY_EXIT.get(code, Failure.CRASHED if code < 0 else Failure.UNAVAILABLE)
