"""Hints that a served file may have changed. Nothing depends on their coming."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Each folder costs a thread.
MAX_FOLDERS = 64
MAX_FILES_PER_FOLDER = 4096
EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]

log = logging.getLogger(__name__)


class Watcher(events.FileSystemEventHandler):
    """Watches the folders of the latest files, each singly, so that no ignored tree is ever walked.

    `hint` is called from other threads.
    """

    def __init__(self, hint: Callable[[str], object]) -> None:
        self._hint = hint
        self._files: dict[str, set[str]] = {}
        self._inodes: dict[str, int] = {}
        self._watches: dict[str, ObservedWatch] = {}
        self._scheduler = ThreadPoolExecutor(1, "watcher")  # Setting a watch takes milliseconds.
        self._observer = Observer()
        self._observer.start()

    def watch(self, path: str) -> None:
        folder = os.path.dirname(path)
        try:
            inode = os.stat(folder).st_ino
        except OSError:
            return
        files = self._files[folder] = self._files.pop(folder, set())
        if path not in files:
            if len(files) == MAX_FILES_PER_FOLDER:
                files.pop()
            files.add(path)
            self._hint(path)  # It may have changed since it was served.
        # A folder that was replaced stays silent until its watch is set again.
        if self._inodes.get(folder) != inode:
            self._inodes[folder] = inode
            self._scheduler.submit(self._schedule, folder, list(files))
        if len(self._files) > MAX_FOLDERS:
            del self._files[oldest := next(iter(self._files))]
            self._inodes.pop(oldest, None)
            self._scheduler.submit(self._unschedule, oldest)

    def close(self) -> None:
        self._scheduler.shutdown(cancel_futures=True)
        self._observer.stop()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if path in self._files.get(os.path.dirname(path), ()):
                self._hint(path)
        if isinstance(event, events.EventsLostEvent):
            for path in list(self._files.get(os.fsdecode(event.src_path), ())):
                self._hint(path)
        elif event.is_directory:
            self._inodes.pop(os.fsdecode(event.src_path), None)  # A new folder may get the same inode.

    def _schedule(self, folder: str, files: list[str]) -> None:
        self._unschedule(folder)
        if folder not in self._files:
            return
        try:
            self._watches[folder] = self._observer.schedule(self, folder, event_filter=EVENTS)
        except OSError as error:
            log.warning("Cannot watch %s, so its changes are noticed only when it is used: %s", folder, error)
        for path in files:
            self._hint(path)

    def _unschedule(self, folder: str) -> None:
        with suppress(KeyError):
            self._observer.unschedule(self._watches.pop(folder))
