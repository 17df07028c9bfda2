"""Has watchdog read Linux's events a moment after they come, and many at once."""

import time
from functools import cache
from typing import Any

from watchdog.observers.inotify import InotifyEmitter
from watchdog.observers.inotify_c import InotifyFD

# Longer than an edit takes. Each edit causes several events, and each event passes through four of watchdog's
# threads, which would take Python's lock from that very edit.
DELAY_SECONDS = 0.02


class LateReader(InotifyFD):
    def _check_inotify_fd(self, timeout_ms: int | None = None) -> bool:
        """Waits for events, and tells whether there are any. Only the wait for a burst's first has no timeout."""
        has_events = super()._check_inotify_fd(timeout_ms)
        if has_events and timeout_ms is None:
            time.sleep(DELAY_SECONDS)
        return has_events


@cache
def shared_reader() -> LateReader:
    """Returns the reader that all watches share, and starts its thread on first use."""
    reader = LateReader()
    reader.start()
    return reader


class LateEmitter(InotifyEmitter):
    """Gets a folder's events from the shared reader."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options, inotify_fd=shared_reader())
