"""Keeps watchdog from looking below a watched folder on macOS, where the system reports the whole tree."""

import os
from typing import Any

from watchdog.events import DirDeletedEvent, FileModifiedEvent
from watchdog.observers.api import EventEmitter
from watchdog.observers.fsevents import FSEventsEmitter


class ShallowEmitter(FSEventsEmitter):
    """Passes on only the folder's own entries. watchdog would stat each deeper path, and walk each moved tree."""

    def queue_events(self, timeout: float, events: list[Any]) -> None:  # type: ignore[override]
        for event in events:
            if event.is_root_changed:
                EventEmitter.queue_event(self, DirDeletedEvent(self.watch.path))
            elif os.path.dirname(event.path) == self.watch.path:
                EventEmitter.queue_event(self, FileModifiedEvent(event.path))
