"""Folders watched on Linux. There is no thread, which would wake for each of our own temp files in mid-edit."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from inotify_simple import INotify, flags

EVENTS = flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
GATHERING_SECONDS = 0.02


class Folders:
    """`report` is given a folder, and the name in it that has changed, or None."""

    MOST = 1024

    def __init__(self, report: Callable[[str, str | None], None]) -> None:
        self._report, self._loop = report, asyncio.get_running_loop()
        self._inotify: INotify | None = None
        self._folders: dict[int, str] = {}  # By their watches.

    def add(self, folder: str) -> None:
        """Raises OSError."""
        self.remove(folder)
        if self._inotify is None:
            self._inotify = INotify()
            self._take_events()
        self._folders[self._inotify.add_watch(folder, EVENTS)] = folder

    def remove(self, folder: str) -> None:
        for watch in [watch for watch, watched in self._folders.items() if watched == folder]:
            del self._folders[watch]
            with suppress(OSError):
                assert self._inotify
                self._inotify.rm_watch(watch)

    def close(self) -> None:
        if self._inotify:
            self._loop.remove_reader(self._inotify)
            self._inotify.close()
            self._inotify = None

    def _gather(self) -> None:
        """The reply that is being written goes first."""
        assert self._inotify
        self._loop.remove_reader(self._inotify)
        self._loop.call_later(GATHERING_SECONDS, self._take_events)

    def _take_events(self) -> None:
        if self._inotify:
            self._loop.add_reader(self._inotify, self._gather)
            for watch, mask, _, name in self._inotify.read(timeout=0):
                folders = (
                    self._folders.values() if mask & flags.Q_OVERFLOW else filter(None, [self._folders.get(watch)])
                )
                for folder in folders:
                    self._report(folder, name or None)
