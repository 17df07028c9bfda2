"""The lock that decides a start race. Its holder is the daemon.

While there is no socket to ask, the lock's file tells a client whether to go on waiting. Its text says who holds
it. Its modification time moves on for as long as the holder is at work on starting or stopping.
"""

import fcntl
import json
import os
import socket
import time
from contextlib import suppress
from threading import Event, Thread
from typing import Literal, NamedTuple

# A client that waits for a daemon takes the lock for an instant.
PATIENCE_SECONDS = 0.2
BEAT_SECONDS = 0.5
# Less processor time than this between two beats is no work.
MIN_WORK_SECONDS = 0.001
# Each text is padded to this, so that it replaces the last in one write.
TEXT_BYTES = 512

Stage = Literal["starting", "serving", "stopping"]


class Holder(NamedTuple):
    """The daemon that has the lock, or that had it last."""

    pid: int
    machine: str
    stage: Stage

    @property
    def is_on_this_machine(self) -> bool:
        return self.machine == socket.gethostname()


class DaemonLock:
    """Takes the lock, and holds it until the process ends. Raises BlockingIOError if another daemon has it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._stage_has_ended = Event()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def announce(self, stage: Stage, quiet_seconds: float = 0) -> None:
        """Tells clients the daemon's stage. They keep waiting until it has done no work for `quiet_seconds`."""
        self._stage_has_ended.set()
        self._stage_has_ended = Event()
        text = json.dumps(Holder(os.getpid(), socket.gethostname(), stage)._asdict())
        with suppress(OSError):  # A daemon must run on a full disk too.
            os.pwrite(self._descriptor, text.encode().ljust(TEXT_BYTES), 0)
        if quiet_seconds:
            Thread(target=self._beat, args=(self._stage_has_ended, quiet_seconds), daemon=True).start()

    def still_counts(self) -> bool:
        """Tells whether the lock's file is still ours. Once it has been deleted, another daemon can start."""
        return os.path.exists(self._path) and os.path.samestat(os.stat(self._path), os.fstat(self._descriptor))

    def _beat(self, stage_has_ended: Event, quiet_seconds: float) -> None:
        """Touches the lock's file twice a second, while the process has used the CPU within `quiet_seconds`."""
        used_before, worked_at = _time_used_by_other_threads(), time.monotonic()
        while not stage_has_ended.wait(BEAT_SECONDS):
            used = _time_used_by_other_threads()
            if used - used_before > MIN_WORK_SECONDS:
                worked_at = time.monotonic()
            used_before = used
            if time.monotonic() - worked_at < quiet_seconds:
                with suppress(OSError):
                    os.utime(self._descriptor)


def is_held(path: str) -> bool:
    """Tells whether a process has the lock. Raises OSError."""
    try:
        with open(path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def last_holder(path: str) -> Holder | None:
    """Reads who took the lock last, if the file says so."""
    try:
        with open(path, "rb") as lock:
            return Holder(**json.load(lock))
    except (OSError, ValueError, TypeError):
        return None


def last_beat(path: str) -> int | None:
    """Gives a value that changes whenever the holder shows that it is at work."""
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return None


def _time_used_by_other_threads() -> float:
    return time.process_time() - time.thread_time()
