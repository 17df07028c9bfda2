"""Files as a compact listing: a line for each folder, and deep folders only counted if room is short."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from hashline_server.core import messages


class Folder(NamedTuple):
    """`parts` are those of its name as it is shown, and `paths` are its own files."""

    parts: list[str]
    paths: list[str]


# By the folder whose line shows them: its own files, and all that each of its deep folders holds.
_Lines = dict[str, tuple[list[str], dict[str, list[list[str]]]]]


def listing(folders: list[Folder], room: int, may_show: Callable[[str], bool]) -> str:
    """`may_show` is costly, so a deep folder's count is of all its files, provided that one may be shown."""
    depths = [len(folder.parts) for folder in folders] or [0]
    for depth in range(max(depths), max(min(depths) - 1, 0) - 1, -1):
        lines = _down_to(folders, depth)
        could_fit = sum(len(paths) + len(deep) for paths, deep in lines.values()) * 2 < room
        if could_fit and len(_text(lines, lambda _: True).encode(errors="replace")) < room:
            break
    return _text(lines, may_show)


def _down_to(folders: list[Folder], depth: int) -> _Lines:
    lines: _Lines = {}
    for parts, paths in folders:
        own, deep = lines.setdefault("/".join(parts[:depth]), ([], {}))
        if len(parts) > depth:
            deep.setdefault(parts[depth], []).append(paths)
        else:
            own += paths
    return lines


def _text(lines: _Lines, may_show: Callable[[str], bool]) -> str:
    shown = {folder: sorted(_entries(*line, may_show)) for folder, line in sorted(lines.items())}
    return "\n".join(
        f"{_plain(folder or '.')}/: {' '.join(entry for _, entry in found)}" for folder, found in shown.items() if found
    )


def _entries(
    own: list[str], deep: dict[str, list[list[str]]], may_show: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """Each after its name, by which they are sorted."""
    for path in filter(may_show, own):
        name = path.rpartition("/")[2]
        yield name, _plain(name)
    for name, groups in deep.items():
        if any(map(may_show, chain.from_iterable(groups))):
            yield f"{name}/", f"{_plain(f'{name}/')}({messages.counted(sum(map(len, groups)), 'file')})"


def _plain(name: str) -> str:
    return name if name.isprintable() and " " not in name else json.dumps(name, ensure_ascii=False)
