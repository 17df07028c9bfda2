"""A folder's files, as values to compare."""

import os
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    content: bytes
    mode: int
    owner: tuple[int, int]
    links: int
    xattrs: dict[str, bytes]


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def entry_of(path):
    """A symlink's content is its target."""
    status = path.lstat()
    content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
    names = os.listxattr(path) if hasattr(os, "listxattr") and not path.is_symlink() else []
    xattrs = {name: os.getxattr(path, name) for name in names}
    return Entry(content, status.st_mode, (status.st_uid, status.st_gid), status.st_nlink, xattrs)


def tree_of(root, with_temp_files=True):
    """A daemon that is running may remove a temp file at any moment."""
    paths = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return {str(path.relative_to(root)): entry_of(path) for path in paths if with_temp_files or not _is_temp(path)}


def folders_of(root):
    return {os.path.relpath(folder, root) for folder, _, _ in os.walk(root)}


def without_temp_files(tree):
    return {name: entry for name, entry in tree.items() if not _is_temp(name)}


def _is_temp(path):
    return Path(path).name.startswith(".hashline-")
