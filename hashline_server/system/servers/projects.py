"""Finds the folder in which a server runs for a file, and what has changed on the disk below that folder."""

import glob
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from xxhash import xxh3_64_intdigest

from hashline_server.system.files.repositories import folders_above
from hashline_server.system.servers.kinds import RUFF_SETTINGS, ServerKind

RUFF_TABLE = re.compile(rb"^\s*\[*\s*tool\.ruff\b", re.MULTILINE)
NOT_SOURCES = {"node_modules", "__pycache__"}
# A virtual environment, and the caches of cargo and others.
MARKS_OF_NOT_SOURCES = {"pyvenv.cfg", "CACHEDIR.TAG"}
# A file can change again within the tick of its timestamps, so until then its content is compared too.
FRESH_SECONDS = 2
CREATED, CHANGED, DELETED = 1, 2, 3  # LSP's kinds of change.

Stamp = tuple[int, int, int]


def ruff_settings_folder(path: str) -> str | None:
    """Returns the nearest folder above a file that has settings for ruff, which is where ruff itself looks."""
    for folder in folders_above(path):
        for name in RUFF_SETTINGS:
            if os.path.isfile(file := f"{folder}/{name}") and ("ruff" in name or RUFF_TABLE.search(_content(file))):
                return folder
    return None


def marked_folder(kind: ServerKind, path: str, top: str) -> str | None:
    """Returns the outermost folder between `top` and a file that the server would take for a project."""
    folders = reversed(folders_above(path, top))
    return next((each for each in folders if any(os.path.isfile(f"{each}/{name}") for name in kind.markers)), None)


def restart_stamps(kind: ServerKind, project: str) -> dict[str, Stamp]:
    """Returns the stamps of the files that a server reads only when it starts. A changed stamp calls for a restart."""
    stamps = {}
    for pattern in kind.restarts_on:
        for name in glob.glob(pattern, root_dir=project) if "*" in pattern else [pattern]:
            with suppress(OSError):
                stamps[name] = _stamp(os.stat(f"{project}/{name}"))
    return stamps


class Sources:
    """Tracks a project's source files, to tell a server which have changed.

    Files that git ignores are included, since code may import them.
    """

    def __init__(self, kind: ServerKind, project: str) -> None:
        self._project, self._endings = project, (*kind.languages, *kind.watched)
        self._stamps: dict[str, Stamp] = {}
        self._fresh: dict[str, int] = {}  # With a hash of their content.

    @property
    def paths(self) -> list[str]:
        """Lists the files that the last call of `changes` found."""
        return list(self._stamps)

    def changes(self) -> dict[str, int]:
        """Returns each file that was created, changed or deleted since the last call. It blocks."""
        stamps, fresh_since = dict(self._walk()), time.time_ns() - FRESH_SECONDS * 10**9
        changes = dict.fromkeys(self._stamps.keys() - stamps.keys(), DELETED)
        fresh = {}
        for path, stamp in stamps.items():
            is_fresh = stamp[2] > fresh_since
            content = xxh3_64_intdigest(_content(path)) if is_fresh or path in self._fresh else 0
            if self._stamps.get(path) != stamp or self._fresh.get(path, content) != content:
                changes[path] = CHANGED if path in self._stamps else CREATED
            if is_fresh:
                fresh[path] = content
        self._stamps, self._fresh = stamps, fresh
        return changes

    def _walk(self) -> Iterator[tuple[str, Stamp]]:
        """Yields each source file with its stamp, passing over hidden folders, caches and installed packages."""
        folders = [self._project]
        while folders:
            try:
                entries = list(os.scandir(folder := folders.pop()))
            except OSError:
                continue
            if folder != self._project and any(entry.name in MARKS_OF_NOT_SOURCES for entry in entries):
                continue
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        if not entry.name.startswith(".") and entry.name not in NOT_SOURCES:
                            folders.append(entry.path)
                    elif entry.name.endswith(self._endings) and entry.is_file():
                        yield entry.path, _stamp(entry.stat())


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_ctime_ns


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
