"""Watches the folders of the latest files, each singly, so that no ignored tree is ever walked."""

import logging
import os
import sys
from collections.abc import Callable

if sys.platform == "linux":
    from hashline_server.system.watcher.by_inotify import Folders
else:
    from hashline_server.system.watcher.by_fsevents import Folders

MAX_FILES_PER_FOLDER = 4096

log = logging.getLogger(__name__)


class Watcher:
    """It belongs to the event loop, on which `hint` is called."""

    def __init__(self, hint: Callable[[str], object]) -> None:
        self._hint = hint
        self._files: dict[str, set[str]] = {}  # By folder, the least recently used first.
        self._inodes: dict[str, int] = {}
        self._folders = Folders(self._take)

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
            self._add(folder)
        if len(self._files) > self._folders.MOST:
            del self._files[oldest := next(iter(self._files))]
            self._inodes.pop(oldest, None)
            self._folders.remove(oldest)

    def close(self) -> None:
        self._folders.close()

    def _add(self, folder: str) -> None:
        try:
            self._folders.add(folder)
        except OSError as error:
            log.warning("Cannot watch %s, so its changes are noticed only when it is used: %s", folder, error)
        for path in self._files[folder]:
            self._hint(path)

    def _take(self, folder: str, name: str | None) -> None:
        """With no name, anything there may have changed, and the folder itself may have gone."""
        files = self._files.get(folder, set())
        if name is None:
            self._inodes.pop(folder, None)  # A new folder may get the same inode.
        for path in files if name is None else files & {os.path.join(folder, name)}:
            self._hint(path)
