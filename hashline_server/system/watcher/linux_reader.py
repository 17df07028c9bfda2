"""Has watchdog read Linux's events a moment after they come, and many at once."""

import time
from typing import Any

from watchdog.observers.api import BaseObserver
from watchdog.observers.inotify import InotifyEmitter
from watchdog.observers.inotify_c import InotifyFD

# Longer than even a large edit takes. An edit causes several events, and each passes through four of watchdog's
# threads, which would take Python's lock from that very edit.
DELAY_SECONDS = 0.05


class LateObserver(BaseObserver):
    """Starts a `LateReader` with its first watch, shares that among all its watches, and stops it at the end."""

    def __init__(self) -> None:
        super().__init__(self._new_emitter)  # type: ignore[arg-type]
        self._reader: LateReader | None = None

    def on_thread_stop(self) -> None:
        super().on_thread_stop()
        if self._reader:
            self._reader.stop()
            self._reader.join()

    def _new_emitter(self, *arguments: Any, **options: Any) -> InotifyEmitter:
        """Raises OSError if the user has too many inotify instances."""
        if not self._reader:
            reader = LateReader()
            reader.start()
            self._reader = reader
        return InotifyEmitter(*arguments, **options, inotify_fd=self._reader)


class LateReader(InotifyFD):
    def _check_inotify_fd(self, timeout_ms: int | None = None) -> bool:
        """Waits for events, and tells whether there are any. Only the wait for a burst's first has no timeout."""
        has_events = super()._check_inotify_fd(timeout_ms)
        if has_events and timeout_ms is None:
            time.sleep(DELAY_SECONDS)
        return has_events
