"""The files that an agent has taken out from under an ignore rule.

After `mv local.yml old.yml` or `rm .gitignore`, no pattern takes the file in, and only this list does. It counts as
ignored until git tracks it, or it has gone and a file of another size has come in its place.
"""

import json
import logging
import threading
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from hashline_server.system.files import own_files, path_info
from hashline_server.system.git import index_stamp, tracked_among

MAX_AWAY = 1000

log = logging.getLogger(__name__)


class _Seen(NamedTuple):
    """A file's size when it was last seen, by which it is known again if it is away, as in a stash."""

    size: int = 0
    is_away: bool = False


class OnceIgnored:
    """The paths of those files by their worktrees, which `file` keeps across restarts. Any thread may use the list."""

    def __init__(self, file: str) -> None:
        self._file, self._lock = file, threading.Lock()
        self._files: dict[str, dict[str, _Seen]] = {}
        self._index_stamps: dict[str, object] = {}  # As of when git was last asked.
        with suppress(OSError, ValueError, TypeError):
            for top, files in dict(json.loads(own_files.read(file))).items():
                self._files[top] = {path: _Seen(*seen) for path, seen in dict(files).items()}

    def has(self, worktree: str, path: str) -> bool:
        return path in self._files.get(worktree, ()) and path in self._checked(worktree, [path])

    def all_in(self, worktree: str) -> frozenset[str]:
        return self._checked(worktree, files) if (files := self._files.get(worktree)) else frozenset()

    def add(self, worktree: str, paths: Collection[str]) -> None:
        """Lists these files. It gives up all but the latest of those that are away."""
        with self._lock:
            self._index_stamps.pop(worktree, None)
            files = self._files.get(worktree, {})
            given_up = set([path for path, seen in files.items() if seen.is_away][:-MAX_AWAY])
            kept = {path: seen for path, seen in files.items() if path not in given_up}
            self._put(worktree, kept | {path: _seen_again(path, _Seen()) or _Seen() for path in paths})

    def _checked(self, worktree: str, suspects: Collection[str]) -> frozenset[str]:
        """Gives the suspects that are there, having dropped each that git tracks or another file has replaced."""
        with self._lock:
            files = self._files.get(worktree, {})
            now = {path: _seen_again(path, files[path]) for path in suspects if path in files}
            changed = {path: seen for path, seen in now.items() if seen != files[path]}
            if files and (stamp := index_stamp(worktree)) != self._index_stamps.get(worktree):
                changed |= dict.fromkeys(tracked_among(worktree, files.keys()))
                self._index_stamps[worktree] = stamp
            if changed:
                self._put(worktree, {path: seen for path, seen in (files | changed).items() if seen})
            files = self._files.get(worktree, {})
            return frozenset(path for path in suspects if path in files and not files[path].is_away)

    def _put(self, worktree: str, files: dict[str, _Seen]) -> None:
        self._files[worktree] = files
        try:
            own_files.replace(self._file, json.dumps({top: each for top, each in self._files.items() if each}).encode())
        except OSError as error:
            log.warning("The files that git once ignored are known only until the daemon stops: %s", error)


def _seen_again(path: str, last: _Seen) -> _Seen | None:
    """Gives None if another file has come in the place of one that was away."""
    try:
        size = path_info.status(path).st_size
    except OSError:
        return last._replace(is_away=True)
    return None if last.is_away and size != last.size else _Seen(size)
