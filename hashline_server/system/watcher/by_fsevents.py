"""Folders watched on macOS, through watchdog."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from watchdog.events import DirDeletedEvent, FileModifiedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers.api import BaseObserver, EventEmitter, ObservedWatch
from watchdog.observers.fsevents import FSEventsEmitter


class _ShallowEmitter(FSEventsEmitter):
    """macOS reports all that happens below a folder, and watchdog would stat each path and walk each moved tree."""

    def queue_events(self, timeout: float, events: list[Any]) -> None:  # type: ignore[override]
        for event in events:
            if event.is_root_changed:
                EventEmitter.queue_event(self, DirDeletedEvent(self.watch.path))
            elif os.path.dirname(event.path) == self.watch.path:
                EventEmitter.queue_event(self, FileModifiedEvent(event.path))


class Folders(FileSystemEventHandler):
    """`report` is given a folder, and the name in it that has changed, or None."""

    MOST = 64  # Each costs a thread.

    def __init__(self, report: Callable[[str, str | None], None]) -> None:
        self._report, self._loop = report, asyncio.get_running_loop()
        self._watches: dict[str, ObservedWatch] = {}
        self._observer = BaseObserver(_ShallowEmitter)
        self._observer.start()

    def add(self, folder: str) -> None:
        """Raises OSError."""
        self.remove(folder)
        self._watches[folder] = self._observer.schedule(self, folder)

    def remove(self, folder: str) -> None:
        with suppress(KeyError):
            self._observer.unschedule(self._watches.pop(folder))

    def close(self) -> None:
        self._observer.stop()

    def dispatch(self, event: FileSystemEvent) -> None:
        path = os.fsdecode(event.src_path)
        folder, name = (path, None) if event.is_directory else os.path.split(path)
        self._loop.call_soon_threadsafe(self._report, folder, name)
