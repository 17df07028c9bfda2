"""The names that a path has through symlinks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from hashline_server.system.files.spelling import folded


def is_real_folder(path: str) -> bool:
    """Whether the path names a folder, with no symlink on the way to it."""
    return os.path.isdir(path) and os.path.realpath(path) == path


def names_through(links: Mapping[str, str], path: str) -> list[str]:
    """Gives the path, and its name through each link that leads to it or above it. `links` has each link's target."""
    inside = f"{path}/"
    return [path, *(link + path[len(target) :] for link, target in links.items() if inside.startswith(f"{target}/"))]


def symlinks_along(folder: str, parts: Sequence[str]) -> Iterator[str]:
    """Yields the symlinks on the way from a folder through these names, each in any case or Unicode form."""
    if not parts:
        return
    folder = folder.rstrip("/")
    names = [parts[0]] if os.access(f"{folder}/{parts[0]}", os.F_OK) else _names_in(folder).get(folded(parts[0]), [])
    for path in (f"{folder}/{name}" for name in names):
        if os.path.islink(path):
            yield path
        yield from symlinks_along(path, parts[1:])


def _names_in(folder: str) -> dict[str, list[str]]:
    """Gives the names in a folder, by their folded form."""
    try:
        return _listing(folder or "/", os.stat(folder or "/").st_ctime_ns)
    except (OSError, ValueError):
        return {}


@lru_cache(64)
def _listing(folder: str, _changed_at: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(folded(name), []).append(name)
    return names
