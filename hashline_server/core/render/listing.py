"""Files as a compact listing: a line for each folder, and deep folders only counted if room is short."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hashline_server.core import messages


class ListedFolder(NamedTuple):
    """A folder to list. `parts` are those of its name as it is shown, and `paths` are its own files."""

    parts: list[str]
    paths: list[str]


class _Line(NamedTuple):
    """What one folder's line shows: its own files and, by name, its deep folders with all that they hold."""

    own: list[str]
    deep: dict[str, list[ListedFolder]]


def listing(folders: list[ListedFolder], room: int, may_show: Callable[[str], bool]) -> str:
    """Lists the folders as deeply as fits in `room` bytes. Deeper folders are only counted.

    `may_show` is costly, so a deep folder's count is of all its files, provided that one of them may be shown.
    """
    depths = [len(folder.parts) for folder in folders] or [0]
    for depth in range(max(depths), max(min(depths) - 1, 0) - 1, -1):
        lines = _down_to(folders, depth)
        could_fit = sum(len(line.own) + len(line.deep) for line in lines.values()) * 2 < room
        if could_fit and len(_text(lines, lambda _: True).encode(errors="replace")) < room:
            break
    return _text(lines, may_show)


def _down_to(folders: list[ListedFolder], depth: int) -> dict[str, _Line]:
    """Returns a line for each folder down to this depth, by its name. A deeper folder goes on its ancestor's line."""
    lines: dict[str, _Line] = {}
    for folder in folders:
        line = lines.setdefault("/".join(folder.parts[:depth]), _Line([], {}))
        if len(folder.parts) > depth:
            line.deep.setdefault(folder.parts[depth], []).append(folder)
        else:
            line.own.extend(folder.paths)
    return lines


def _text(lines: dict[str, _Line], may_show: Callable[[str], bool]) -> str:
    shown = {folder: sorted(_entries(line, may_show)) for folder, line in sorted(lines.items())}
    return "\n".join(
        f"{_plain(folder or '.')}/: {' '.join(entry for _, entry in found)}" for folder, found in shown.items() if found
    )


def _entries(line: _Line, may_show: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Yields the name and the shown text of each file and deep folder on a line."""
    for path in filter(may_show, line.own):
        name = path.rpartition("/")[2]
        yield name, _plain(name)
    for name, folders in line.deep.items():
        if any(may_show(path) for folder in folders for path in folder.paths):
            count = sum(len(folder.paths) for folder in folders)
            yield f"{name}/", f"{_plain(f'{name}/')}({messages.counted(count, 'file')})"


def _plain(name: str) -> str:
    """Returns a name as it is, or in JSON's quotes if it has a space or cannot be printed."""
    return name if name.isprintable() and " " not in name else json.dumps(name, ensure_ascii=False)
