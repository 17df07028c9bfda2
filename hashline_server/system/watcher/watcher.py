"""Watches the folders of the latest files, each singly, so that no ignored tree is ever walked."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

# Each folder costs a thread. On Linux, all share one inotify instance.
MAX_FOLDERS = 256
MAX_FILES_PER_FOLDER = 4096
# Without this filter, every read of a file would be an event too.
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]

log = logging.getLogger(__name__)


class Watcher(events.FileSystemEventHandler):
    """Calls `hint` with each watched file that may have changed. It is used on the event loop, and calls back there."""

    def __init__(self, hint: Callable[[str], object]) -> None:
        self._hint, self._loop = hint, asyncio.get_running_loop()
        self._files: dict[str, set[str]] = {}  # By folder, the least recently used first.
        self._inodes: dict[str, int] = {}
        # To end a watch can take half a second, so watches are set and ended in a thread, which owns `_watches`.
        self._scheduler = ThreadPoolExecutor(1, "watcher")
        self._watches: dict[str, ObservedWatch] = {}
        self._observer = _new_observer()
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
        if len(self._files) > MAX_FOLDERS:
            oldest = next(iter(self._files))
            del self._files[oldest]
            self._inodes.pop(oldest, None)
            self._scheduler.submit(self._end_watch, oldest)
        # A folder that was replaced stays silent until its watch is set again.
        if self._inodes.get(folder) != inode:
            self._inodes[folder] = inode
            self._scheduler.submit(self._set_watch, folder)

    def close(self) -> None:
        self._scheduler.shutdown(cancel_futures=True)
        self._observer.stop()
        self._observer.join()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Takes an event in watchdog's thread. Most are about files that nobody has read, and never wake the loop."""
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if path in self._files:
                self._loop.call_soon_threadsafe(self._distrust_watch, path)
            elif path in self._files.get(os.path.dirname(path), ()):
                self._loop.call_soon_threadsafe(self._hint, path)

    def _set_watch(self, folder: str) -> None:
        self._end_watch(folder)
        try:
            self._watches[folder] = self._observer.schedule(self, folder, event_filter=CHANGES)
        except (OSError, RuntimeError) as error:  # The latter if no more threads may start.
            log.warning("Cannot watch %s, so its changes are noticed only when it is used: %s", folder, error)
        self._loop.call_soon_threadsafe(self._hint_all_in, folder)

    def _end_watch(self, folder: str) -> None:
        if watch := self._watches.pop(folder, None):
            self._observer.unschedule(watch)

    def _distrust_watch(self, folder: str) -> None:
        """The folder itself has changed, or events were lost. Its next use sets the watch again."""
        self._inodes.pop(folder, None)  # A new folder may get the same inode.
        self._hint_all_in(folder)

    def _hint_all_in(self, folder: str) -> None:
        for path in self._files.get(folder, ()):
            self._hint(path)


def _new_observer() -> BaseObserver:
    if sys.platform == "darwin":
        from hashline_server.system.watcher.mac_emitter import ShallowEmitter

        return BaseObserver(ShallowEmitter)
    if sys.platform == "linux":
        from hashline_server.system.watcher.linux_reader import LateObserver

        return LateObserver()
    return Observer()
