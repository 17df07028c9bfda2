"""The lock that decides a start race. Its holder is the daemon."""

import fcntl
import os
import time

# A client that waits for a daemon to stop takes the lock for an instant.
PATIENCE_SECONDS = 0.2


class DaemonLock:
    """Held until the process ends. Raises BlockingIOError if another daemon has it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def still_counts(self) -> bool:
        """False once the lock's file has been deleted, since another daemon can then start."""
        return os.path.exists(self._path) and os.path.samestat(os.stat(self._path), os.fstat(self._descriptor))
