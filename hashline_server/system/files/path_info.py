"""Answers questions about a path, so that `workspace` need not know the operating system. Nothing here changes a file.

A question that gives a bool never raises: it gives False for a path that cannot be reached. Symlinks are followed,
unless a function says otherwise. What an edit reads and writes goes through `Disk` instead, where tests inject faults.
"""

import os


def exists(path: str) -> bool:
    """Tells whether the path leads to something. A symlink whose target is missing does not."""
    return os.path.exists(path)


def is_taken(path: str) -> bool:
    """Tells whether anything has this name, even a symlink whose target is missing."""
    return os.path.lexists(path)


def taken_in(folder: str, names: tuple[str, ...]) -> list[str]:
    """Returns the paths of those names that are taken in a folder. It is quick where most of them are not."""
    return [path for name in names if os.access(path := f"{folder}/{name}", os.F_OK, follow_symlinks=False)]


def is_file(path: str) -> bool:
    return os.path.isfile(path)


def is_folder(path: str) -> bool:
    return os.path.isdir(path)


def is_symlink(path: str) -> bool:
    return os.path.islink(path)


def is_executable(path: str) -> bool:
    return os.access(path, os.X_OK)


def has_no_symlinks(path: str) -> bool:
    """Tells whether no part of a normalised, absolute path is a symlink. The path need not exist."""
    return resolved(path) == path


def resolved(path: str, must_exist: bool = False) -> str:
    """Returns the path with its symlinks followed. With `must_exist`, it raises OSError for one that leads nowhere."""
    return os.path.realpath(path, strict=must_exist)


def status(path: str, follow_symlinks: bool = False) -> os.stat_result:
    """Returns the size, times and mode of what has this name, which may be a symlink. Raises OSError."""
    return os.stat(path, follow_symlinks=follow_symlinks)


def size(path: str) -> int:
    """Returns a file's size in bytes. Raises OSError."""
    return os.path.getsize(path)


def entries_in(folder: str) -> list[os.DirEntry[str]]:
    """Returns what a folder holds, in no order. The list is empty if the folder cannot be read."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def names_in(folder: str) -> list[str]:
    """Returns the names in a folder, in no order. Raises OSError."""
    return os.listdir(folder)


def link_target(path: str) -> bytes:
    """Returns a symlink's target as it is written. Raises OSError."""
    return os.readlink(os.fsencode(path))


def first_bytes(path: str, count: int) -> bytes:
    """Returns up to `count` bytes from a file's start, or none if it cannot be read. A FIFO does not block it."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            return file.read(count) or b""
    except OSError:
        return b""


def hold_open(path: str) -> int:
    """Returns a descriptor that keeps a file's blocks in use even after the file is removed. Raises OSError."""
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
