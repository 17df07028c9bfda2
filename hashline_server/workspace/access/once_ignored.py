"""The files that a shell command has taken out from under an ignore rule.

After `mv local.yml old.yml` or `rm .gitignore`, no pattern takes the file in, and only this list does. It counts as
ignored until git tracks it, or it is gone.
"""

import json
import logging
import threading
from collections.abc import Collection
from contextlib import suppress

from hashline_server.system.files import own_files, path_info
from hashline_server.system.git import index_stamp, tracked_among

log = logging.getLogger(__name__)


class OnceIgnored:
    """The paths of those files by their worktrees, which `file` keeps across restarts. Any thread may use the list."""

    def __init__(self, file: str) -> None:
        self._file, self._lock = file, threading.Lock()
        self._paths: dict[str, frozenset[str]] = {}
        self._index_stamps: dict[str, object] = {}  # As of when git was last asked.
        with suppress(OSError, ValueError, TypeError):
            self._paths = {top: frozenset(paths) for top, paths in dict(json.loads(own_files.read(file))).items()}

    def has(self, worktree: str, path: str) -> bool:
        return path in self._paths.get(worktree, ()) and path in self._checked(worktree, [path])

    def all_in(self, worktree: str) -> frozenset[str]:
        return self._checked(worktree, paths) if (paths := self._paths.get(worktree)) else frozenset()

    def add(self, worktree: str, paths: Collection[str]) -> None:
        with self._lock:
            self._index_stamps.pop(worktree, None)
            self._put(worktree, self._paths.get(worktree, frozenset()).union(paths))

    def _checked(self, worktree: str, suspects: Collection[str]) -> frozenset[str]:
        """Gives a worktree's files, having dropped those that git tracks, and all that are gone if a suspect is."""
        with self._lock:
            paths = self._paths.get(worktree, frozenset())
            if not all(map(path_info.is_taken, suspects)):
                paths = frozenset(filter(path_info.is_taken, paths))
            if paths and (stamp := index_stamp(worktree)) != self._index_stamps.get(worktree):
                paths, self._index_stamps[worktree] = paths - tracked_among(worktree, paths), stamp
            self._put(worktree, paths)
            return paths

    def _put(self, worktree: str, paths: frozenset[str]) -> None:
        known = self._paths.get(worktree, frozenset())
        if paths is known or paths == known:
            return
        self._paths[worktree] = paths
        saved = {top: sorted(each) for top, each in self._paths.items() if each}
        try:
            own_files.replace(self._file, json.dumps(saved).encode())
        except OSError as error:
            log.warning("The files that git once ignored are known only until the daemon stops: %s", error)
