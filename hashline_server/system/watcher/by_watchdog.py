"""Folders watched where there is no inotify."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Folders(events.FileSystemEventHandler):
    """`report` is given a folder, and the name in it that has changed, or None."""

    MOST = 64  # Each costs a thread.

    def __init__(self, report: Callable[[str, str | None], None]) -> None:
        self._report, self._loop = report, asyncio.get_running_loop()
        self._watches: dict[str, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def add(self, folder: str) -> None:
        """Raises OSError."""
        self.remove(folder)
        self._watches[folder] = self._observer.schedule(self, folder, event_filter=EVENTS)

    def remove(self, folder: str) -> None:
        with suppress(KeyError):
            self._observer.unschedule(self._watches.pop(folder))

    def close(self) -> None:
        self._observer.stop()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        is_of_folder = event.is_directory or isinstance(event, events.EventsLostEvent)
        for path in filter(None, map(os.fsdecode, (event.src_path, event.dest_path))):
            folder, name = (path, None) if is_of_folder else os.path.split(path)
            self._loop.call_soon_threadsafe(self._report, folder, name)
