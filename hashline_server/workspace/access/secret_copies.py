"""The files into which a shell command has copied or moved a secret. Each is one while it has any of those lines.

No pattern takes in `prod.cfg`, so after `cp .env prod.cfg` only this list does. A copy is followed by its path, and
through a rename by its inode. The lines are followed by their marks, which no change of layout alters, and which stay
in memory. The saved list says only where they stand in each copy, since even a hash would let a short password be
guessed.
"""

import json
import logging
import os
import stat
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hashline_server.system.files import own_files, path_info
from hashline_server.workspace.access.secret_lines import bare, credentials_in_any_layout, lines_to_follow, marks_of

MAX_COPIES = 1000
MAX_READ_BYTES = 32 * 2**20
MAX_STUDIED_BYTES = 2**20  # Looking for credentials is far slower than looking for marks.

log = logging.getLogger(__name__)


class _Copy(NamedTuple):
    """A copy as it was last seen. `spans` has the start and the end of each mark in its bare text."""

    inode: int = 0
    stamp: str = ""
    spans: Sequence[Sequence[int]] = ()
    has_credential: bool = False
    is_secret: bool = True
    bare_size: int = 0
    marks: Sequence[bytes] | None = None  # They are not known after a restart.

    def marks_after_restart(self, content: bytes, stamp: str) -> list[bytes]:
        """Gives the secret's marks. If the file has changed meanwhile, any line of their kind may be the secret's."""
        text = bare(content)
        # A change of layout alone leaves each mark in its place.
        in_place = [text[start:end] for start, end in self.spans] if len(text) == self.bare_size else []
        if in_place and stamp == self.stamp:
            return in_place
        of_their_kind = credentials_in_any_layout(content) if self.has_credential else lines_to_follow(content)
        return in_place + marks_of(of_their_kind)


class SecretCopies:
    """The paths of the copies, which `file` keeps across restarts. Any thread may use the list."""

    def __init__(self, file: str) -> None:
        self._file, self._lock, self._is_saved = file, threading.Lock(), True
        self._copies: dict[str, _Copy] = {}
        with suppress(OSError, ValueError, TypeError):
            for path, fields in dict(json.loads(own_files.read(file))).items():
                # A field that only another version has must not release every copy.
                self._copies[path] = _Copy(**{name: fields[name] for name in _Copy._fields if name in fields})
        self._by_inode = {copy.inode: copy for copy in self._copies.values()}

    def __contains__(self, path: object) -> bool:
        if not (self._copies and isinstance(path, str) and (status := _status_of(path))):
            return False
        if path not in self._copies and status.st_ino not in self._by_inode:
            return False
        with self._lock:
            known = self._copies.get(path)
            copy = _seen_again(known, path, status) if known else None
            if not (copy and copy.is_secret) and (moved := self._by_inode.get(status.st_ino)) and moved is not known:
                copy = _renamed(moved, path, status) or copy
            if copy and copy != known:
                self._put(path, copy)
            return bool(copy and copy.is_secret)

    def has_lines_in(self, path: str, content: bytes) -> bool:
        """Tells whether another text of a file, such as an editor's, has lines of a secret that was copied there."""
        if not (copy := self._copies.get(path)) or not copy.marks:
            return False
        return any(map(bare(content).__contains__, copy.marks))

    def add(self, copies: Mapping[str, Sequence[bytes]]) -> None:
        """Notes the lines of secrets that each of these files has been given, or is about to be."""
        if not copies:
            return
        with self._lock:
            for path, lines in copies.items():
                self._put(path, self._with_lines(path, lines))
            self._copies = dict(list(self._copies.items())[-max(MAX_COPIES, len(copies)) :])
            self._by_inode = {copy.inode: copy for copy in self._copies.values()}
            self._save()

    def expect(self, path: str, content: bytes) -> None:
        """Marks a path before a secret with these bytes is put there. A copy that is there now stays marked too."""
        self.add({path: lines_to_follow(content)})

    def save(self) -> None:
        """Saves the edits and renames of copies that have been seen since the last time."""
        with self._lock:
            if not self._is_saved:
                self._save()

    def _with_lines(self, path: str, lines: Sequence[bytes]) -> _Copy:
        """Gives the copy at this path with these lines added to those that are followed already."""
        known, status = self._copies.get(path), _status_of(path)
        earlier = (_seen_again(known, path, status) if status else known).marks if known else None
        expected = _Copy(marks=list(dict.fromkeys([*(earlier or ()), *marks_of(lines)])))
        seen = _seen_again(expected, path, status) if status else expected
        return seen if seen.is_secret else expected

    def _put(self, path: str, copy: _Copy) -> None:
        self._copies.pop(path, None)  # The latest come last.
        self._copies[path] = self._by_inode[copy.inode] = copy
        self._is_saved = False

    def _save(self) -> None:
        self._is_saved = True
        saved = {path: copy._replace(marks=None)._asdict() for path, copy in self._copies.items() if copy.is_secret}
        try:
            own_files.replace(self._file, json.dumps(saved).encode())
        except OSError as error:
            log.warning("The copies of secrets are known only until the daemon stops: %s", error)


def _seen_again(copy: _Copy, path: str, status: os.stat_result) -> _Copy:
    """Gives the copy as the file at this path has it now."""
    stamp = _stamp_of(status)
    is_unchanged = (copy.inode, copy.stamp) == (status.st_ino, stamp)
    if is_unchanged and copy.is_secret and copy.marks is not None:
        return copy
    content = path_info.first_bytes(path, min(status.st_size, MAX_READ_BYTES))
    if status.st_size and not content:
        return copy  # It cannot be read just now.
    marks, text = copy.marks_after_restart(content, stamp) if copy.marks is None else copy.marks, bare(content)
    spans = [(start, start + len(mark)) for mark in marks if (start := text.find(mark)) >= 0]
    credentials = b"\n".join(map(bare, credentials_in_any_layout(content[:MAX_STUDIED_BYTES]))) if spans else b""
    has_credential = any(mark in credentials for mark in marks)
    return _Copy(status.st_ino, stamp, spans, has_credential, bool(spans), len(text), marks)


def _renamed(copy: _Copy, path: str, status: os.stat_result) -> _Copy | None:
    """Gives the copy under its new name, or None if another file has only been given a deleted copy's inode."""
    seen = _seen_again(copy, path, status)
    has_most_lines = copy.marks is not None and 2 * len(seen.spans) > len(copy.spans)
    is_the_same_file = seen.stamp == copy.stamp or seen.has_credential or has_most_lines
    return seen if seen.is_secret and is_the_same_file else None


def _status_of(path: str) -> os.stat_result | None:
    """Gives None for anything but a regular file."""
    try:
        status = path_info.status(path)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _stamp_of(status: os.stat_result) -> str:
    """Gives a file's size and time, which a rename leaves as they are."""
    return f"{status.st_size} {status.st_mtime_ns}"
