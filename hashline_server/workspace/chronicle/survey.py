"""A repository at one moment, as far as git cannot give it back later: the files that differ from HEAD."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from hashline_server.system.files.disk import Disk
from hashline_server.system.git import Status
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES
from hashline_server.workspace.files.disk_copies import Signature, is_fresh, signature_of

MAX_KEPT_FILES = 5000
MAX_TOTAL_BYTES = 64 * 2**20
MAX_FOLLOWED_FILES = 10_000  # Of any more, only the name is known.


class Found(NamedTuple):
    """One path. A regular file has a `status`, and its `raw` unless that is too much to keep."""

    exists: bool
    status: os.stat_result | None = None
    raw: bytes | None = None
    is_fresh: bool = False
    mode: int | None = None
    size: int = 0

    @property
    def signature(self) -> Signature | None:
        return signature_of(self.status) if self.status else None

    def differs_from(self, other: "Found") -> bool:
        if self.raw is not None and other.raw is not None:
            return self.raw != other.raw
        return (self.exists, self.signature) != (other.exists, other.signature)


ONLY_NAMED = Found(exists=True)


class Survey(NamedTuple):
    head: str | None
    dirty: dict[str, Found]
    untracked: set[str]
    ignored: set[str]  # Files and folders.
    taken_at: float


class Reader:
    """Reads files until its allowance is spent."""

    def __init__(self, disk: Disk, is_secret: Callable[[str], object]) -> None:
        self._disk, self._is_secret = disk, is_secret
        self._files, self._bytes = MAX_KEPT_FILES, MAX_TOTAL_BYTES

    def status(self, path: str) -> os.stat_result | None:
        try:
            return self._disk.status(path)
        except OSError:
            return None

    def read(self, path: str, known: Found | None = None) -> Found:
        try:
            if (status := self._disk.status(path)) is None or not stat.S_ISREG(status.st_mode):
                return Found(exists=status is not None)
            if not self._files or status.st_size > min(MAX_KEPT_BYTES, self._bytes):
                return Found(True, status, size=status.st_size)
            self._files, self._bytes = self._files - 1, self._bytes - status.st_size
            if known and known.raw is not None and not known.is_fresh and known.signature == signature_of(status):
                return known
            was_fresh = is_fresh(status, time.time_ns())
            raw = None if self._is_secret(path) else self._disk.read(path)
            return Found(True, status, raw, was_fresh, stat.S_IMODE(status.st_mode), status.st_size)
        except OSError:
            return ONLY_NAMED


def survey_of(status: Status, began: float, earlier: Survey | None, reader: Reader) -> Survey:
    """If there are too many files, a person's work is in those that are tracked, were kept, or have few neighbours."""
    known, untracked = earlier.dirty if earlier else {}, status.untracked
    if len(untracked) > MAX_KEPT_FILES // 2:
        crowds = Counter(path.rpartition("/")[0] for path in untracked)
        kept = {path for path, found in known.items() if found.raw is not None}
        untracked = sorted(untracked, key=lambda path: (crowds[path.rpartition("/")[0]], path not in kept))
    paths = status.changed + untracked
    dirty = dict.fromkeys(paths, ONLY_NAMED)
    dirty.update({path: reader.read(path, known.get(path)) for path in paths[:MAX_FOLLOWED_FILES]})
    return Survey(status.head, dirty, set(untracked), set(status.ignored), began)
