"""Reads and writes the small files in the daemon's own folder, which only the user may read. All raise OSError."""

import os
from pathlib import Path


def read(path: str) -> bytes:
    return Path(path).read_bytes()


def write(path: str, content: bytes, is_durable: bool = False) -> None:
    """Writes a file in place. If `is_durable`, the content is on the disk when this returns."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)
        if is_durable:
            file.flush()
            os.fsync(file.fileno())


def replace(path: str, content: bytes) -> None:
    """Gives a file new content in one step, so that a reader finds either all the old or all the new."""
    draft = f"{path}.new"
    write(draft, content)
    os.replace(draft, path)


def make_folder(path: str) -> None:
    os.makedirs(path, mode=0o700, exist_ok=True)
