"""A stretch of the history, file by file: what has wiped out a change, and what stands in the way of its undo.

A change is *wiped out* if its lines have all gone, and nothing has come of them:

    alice   `a = 1` to `a = 2`
    bob     `a = 2` to `a = 3`      alice's is not wiped out: bob's work rests on it
    git     `a = 3` to `a = 1`      now both are, since that brought only a line that was there before
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from hashline_server.core.history.outcome import Delta
from hashline_server.core.history.reversal import Reversal
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.text.text import fingerprint_of, identities_of


@dataclass(eq=False)
class Part:
    """One file's change in one entry. `name` says which entry that is, and whose."""

    entry: int
    name: str
    siblings: list[Reversal]  # All of the entry's.
    index: int
    stands: bool = True
    is_git: bool = False
    is_undo: bool = False

    @property
    def reversal(self) -> Reversal:
        return self.siblings[self.index]

    @property
    def paths(self) -> list[str]:
        return [self.reversal.path, *filter(None, [self.reversal.renamed_from])]

    @property
    def order(self) -> int:
        return self.reversal.order or self.entry


class Past:
    def __init__(self, parts: Iterable[Part]) -> None:
        self._by_path: dict[str, _FilePast] = {}
        self._files: dict[Part, _FilePast] = {}
        for part in sorted(parts, key=lambda part: part.order):
            path = part.reversal.path
            file = self._by_path.pop(part.reversal.renamed_from or path, None) or _FilePast()
            self._by_path[path] = self._files[part] = file
            file.parts.append(part)

    def of(self, path: str) -> list[Part]:
        """Those of the file that has this name now, oldest first."""
        return self._by_path[path].parts if path in self._by_path else []

    def path_now(self, part: Part) -> str:
        return self._files[part].parts[-1].reversal.path

    def after(self, part: Part) -> list[Part]:
        parts = self._files[part].parts
        return parts[parts.index(part) + 1 :]

    def wiper(self, part: Part, delta: Delta | None = None) -> Part | None:
        """What has wiped out one delta, or the whole part."""
        file, reversal = self._files[part], part.reversal
        if (last := file.parts[-1]) is part:
            return None
        if reversal.fingerprint is None:
            return next((each for each in self.after(part) if each.stands and last.reversal.fingerprint), None)
        if last.reversal.fingerprint is None:
            was_moved = fingerprint_of(last.reversal.content) in (each.fingerprint for each in last.siblings)
            return None if was_moved else last
        if delta is None and reversal.renamed_from:
            return None
        wipers = [file.wiper(part, each) for each in ([delta] if delta else reversal.deltas)]
        return max(filter(None, wipers), key=lambda each: each.order) if wipers and all(wipers) else None

    def in_the_way(self, part: Part, delta: Delta | None = None) -> list[Part]:
        """The later parts that still stand and touch this delta, or the file at all. The latest comes first."""
        later = [each for each in self.after(part)[::-1] if each.stands]
        if delta is None:
            return later
        own = set(delta.new_anchors or delta.above + delta.below) - {NONE}

        def touches(other: Delta) -> bool:
            return not own.isdisjoint(other.old_anchors) or {other.above, other.below} <= own

        return [each for each in later if not each.reversal.deltas or any(map(touches, each.reversal.deltas))]


class _FilePast:
    def __init__(self) -> None:
        self.parts: list[Part] = []

    def wiper(self, part: Part, delta: Delta) -> Part | None:
        if not delta.new_lines:
            return self._restorer(part, delta)
        wiper, pending, visited = None, [(part, delta)], set()
        while pending:
            writer, written = pending.pop()
            if not written.new_anchors or not self._removers.keys() >= set(written.new_anchors):
                return None
            for remover, removal in map(self._removers.__getitem__, written.new_anchors):
                if id(removal) in visited:
                    continue
                visited.add(id(removal))
                if remover.order <= writer.order or _carries_elsewhere(remover, written):
                    return None
                if remover.is_git or self._brings_nothing_new(remover, removal):
                    wiper = max(wiper or remover, remover, key=lambda each: each.order)
                else:
                    pending.append((remover, removal))
        return wiper

    @cached_property
    def _removers(self) -> dict[str, tuple[Part, Delta]]:
        """For each anchor that is dead now."""
        removers: dict[str, tuple[Part, Delta]] = {}
        for part in self.parts:
            for delta in part.reversal.deltas:
                removers.update(dict.fromkeys(delta.old_anchors, (part, delta)))
            for delta in part.reversal.deltas:
                for anchor in delta.new_anchors:
                    removers.pop(anchor, None)
        removers.pop(NONE, None)
        return removers

    @cached_property
    def _first_removed(self) -> dict[bytes, int]:
        """When each text of a line first went. What a redo brings back is not old for having been undone."""
        return {
            line: part.order
            for part in reversed(self.parts)
            if part.stands
            for delta in part.reversal.deltas
            for line in identities_of(delta.old_lines)
        }

    def _brings_nothing_new(self, part: Part, delta: Delta) -> bool:
        return all(self._first_removed.get(line, part.order + 1) <= part.order for line in _telling(delta.new_lines))

    def _restorer(self, part: Part, delta: Delta) -> Part | None:
        """The part that has brought back the lines which this delta only removed."""
        removed = set(identities_of(delta.old_lines))
        for later in self.parts[self.parts.index(part) + 1 :]:
            for other in later.reversal.deltas:
                is_beside = delta.above in other.above + other.new_anchors or delta.below == other.below
                is_alive = self._removers.keys().isdisjoint(other.new_anchors)
                if is_beside and is_alive and removed.issubset(identities_of(other.new_lines)):
                    return later
        return None


def _carries_elsewhere(remover: Part, delta: Delta) -> bool:
    """Whether the entry that removed these lines also wrote them, as a move does."""
    longest = max(_telling(delta.new_lines), key=len, default=b"").strip()
    written = (line for each in remover.siblings for other in each.deltas for line in other.new_lines)
    made_files = any(not each.existed and longest.decode(errors="replace") in each.patch for each in remover.siblings)
    return bool(longest) and (made_files or longest in map(bytes.strip, written))


def _telling(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, identities_of(lines)))
