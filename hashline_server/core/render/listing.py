"""Files as a compact listing: a line for each folder, and deep folders only counted if room is short."""

import json
from collections import Counter

from hashline_server.core import messages


def listing(names: list[str], room: int) -> str:
    """`names` are sorted paths."""
    split = [name.split("/") for name in names]
    shallowest = min(map(len, split), default=1)
    for depth in range(max(map(len, split), default=1), shallowest - 2, -1):
        text = _down_to(split, max(depth, 1))
        if len(text.encode(errors="replace")) < room:
            break
    return text


def _down_to(split: list[list[str]], depth: int) -> str:
    entries: dict[str, Counter[str]] = {}
    for parts in split:
        *folder, last = parts[:depth]
        entries.setdefault("/".join(folder), Counter())[last if len(parts) <= depth else f"{last}/"] += 1
    return "\n".join(
        f"{_plain(folder or '.')}/: {' '.join(map(_entry, found.items()))}" for folder, found in sorted(entries.items())
    )


def _entry(entry: tuple[str, int]) -> str:
    name, count = entry
    return f"{_plain(name)}({messages.counted(count, 'file')})" if name.endswith("/") else _plain(name)


def _plain(name: str) -> str:
    return name if name.isprintable() and " " not in name else json.dumps(name, ensure_ascii=False)
