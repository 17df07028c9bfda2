"""A stretch of the history, file by file: what has wiped out a change, and what stands in the way of its undo.

A change is *wiped out* if its lines have all gone, and nothing has come of them:

    alice   `a = 1` to `a = 2`
    bob     `a = 2` to `a = 3`      alice's is not wiped out: bob's work rests on it
    git     `a = 3` to `a = 1`      now both are, since that brought only a line that was there before
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property

from hashline_server.core.history.outcome import Delta, heading_hash
from hashline_server.core.history.reversal import Reversal
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.identity.served import BOTTOM, TOP
from hashline_server.core.text.indentation import first_indent, indent_of
from hashline_server.core.text.text import fingerprint_of, identities_of


class Siblings(list[Reversal]):
    """All the files of one entry."""

    @cached_property
    def written_lines(self) -> set[bytes]:
        """Stripped."""
        return {line.strip() for each in self for delta in each.deltas for line in delta.new_lines}

    @cached_property
    def patches_of_new_files(self) -> list[str]:
        return [each.patch for each in self if not each.existed]


@dataclass(eq=False)
class Part:
    """One file's change in one entry. `name` says which entry that is, and whose."""

    entry: int
    name: str
    siblings: Siblings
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

    @cached_property
    def moved_headings(self) -> set[int]:
        """Of the lines that it removed in one place and wrote in another. What they enclosed may have gone along."""
        removed, written = set[int](), set[int]()
        for delta in self.reversal.deltas:
            old, new = set(map(heading_hash, delta.old_lines)), set(map(heading_hash, delta.new_lines))
            removed |= old - new
            written |= new - old
        return removed & written

    @property
    def is_observed(self) -> bool:
        return bool(self.reversal.order)

    @property
    def order(self) -> int:
        return self.reversal.order or self.entry


class Past:
    def __init__(self, parts: Iterable[Part]) -> None:
        self._by_path: dict[str, _FilePast] = {}
        self._files: dict[Part, _FilePast] = {}
        self._places: dict[Part, int] = {}  # Among its file's parts.
        for part in sorted(parts, key=lambda part: part.order):
            path = part.reversal.path
            file = self._by_path.pop(part.reversal.renamed_from or path, None) or _FilePast()
            self._by_path[path] = self._files[part] = file
            self._places[part] = len(file.parts)
            file.parts.append(part)

    def of(self, path: str) -> list[Part]:
        """Those of the file that has this name now, oldest first."""
        return self._by_path[path].parts if path in self._by_path else []

    def path_now(self, part: Part) -> str:
        return self._files[part].parts[-1].reversal.path

    def as_today(self, part: Part, anchors: str, live: str, taken_back: Container[Part]) -> str:
        """These anchors, where each that only a look-alike's doubt has killed gives way to its line's live one."""
        heirs = self._files[part].heirs

        def heir_of(anchor: str) -> str:
            names = [anchor]
            for name in names:
                if name not in (NONE, TOP, BOTTOM) and name in live:
                    return name
                for heir, strayed_by in heirs.get(name, ()):
                    if heir not in names and not (strayed_by and strayed_by.stands and strayed_by not in taken_back):
                        names.append(heir)
            return anchor

        return "".join([heir_of(anchor) if anchor in heirs else anchor for anchor in anchors])

    def has_lost_a_neighbour(self, part: Part, gap: Delta, live: str) -> bool:
        """Whether someone has taken a line from beside this gap and written it elsewhere. The gap may belong there."""
        carried_off = self._files[part].carried_off
        return any(side in carried_off and side not in live for side in (gap.above, gap.below))

    def after(self, part: Part) -> list[Part]:
        return self._files[part].parts[self._places[part] + 1 :]

    def names_since(self, part: Part) -> list[str]:
        """Those that its file has had after it, latest first."""
        return [name for name, place in self._files[part].last_places.items() if place >= self._places[part]]

    def names_from_before(self, part: Part) -> set[str]:
        """With the one that its file had before it, if it is a rename."""
        return {*part.paths, *self.names_since(part)}

    def last_of_its_file(self, parts: Iterable[Part]) -> dict[Part, Part]:
        """For each of these, the last of them in its file."""
        ordered = sorted(parts, key=self._places.__getitem__)
        lasts = {self._files[part]: part for part in ordered}
        return {part: lasts[self._files[part]] for part in ordered}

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
        firsts = self._files[part].firsts
        own = set((delta.new_anchors or delta.above + delta.below).translate(firsts)) - {NONE}

        def touches(other: Delta) -> bool:
            sides = (other.above + other.below).translate(firsts)
            return not own.isdisjoint(other.old_anchors.translate(firsts)) or own.issuperset(sides)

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
            anchors = written.new_anchors.translate(self.firsts)
            if not anchors or not self._removers.keys() >= set(anchors):
                return None
            for remover, removal in map(self._removers.__getitem__, anchors):
                if id(removal) in visited:
                    continue
                visited.add(id(removal))
                if remover.order <= writer.order or _carries_elsewhere(remover, written):
                    return None
                if not remover.moved_headings.isdisjoint(_headings_over(written.new_lines, removal.old_lines)):
                    return None
                if remover.is_git or self._brings_nothing_new(remover, removal):
                    wiper = max(wiper or remover, remover, key=lambda each: each.order)
                else:
                    pending.append((remover, removal))
        return wiper

    @cached_property
    def last_places(self) -> dict[str, int]:
        """Of the last part under each name, latest first."""
        places: dict[str, int] = {}
        for place in reversed(range(len(self.parts))):
            places.setdefault(self.parts[place].reversal.path, place)
        return places

    @cached_property
    def heirs(self) -> dict[str, list[tuple[str, Part | None]]]:
        """The later anchors of a line, each with the part that made a stray of it, if one did."""
        heirs: dict[str, list[tuple[str, Part | None]]] = {}
        for old, new, strayed_by in self._renamings:
            heirs.setdefault(old, []).append((new, strayed_by))
        return heirs

    @cached_property
    def firsts(self) -> dict[int, str]:
        firsts: dict[int, str] = {}
        for old, new, _ in self._renamings:
            if ord(new) not in firsts:
                firsts[ord(new)] = firsts.setdefault(ord(old), old)
        return firsts

    @cached_property
    def carried_off(self) -> set[str]:
        """The anchors that have died because a change which is known only by its bytes moved their lines."""
        return {
            anchor
            for part in self.parts
            if part.is_observed and part.stands
            for delta in part.reversal.deltas
            for anchor, line in zip(delta.old_anchors, delta.old_lines, strict=False)
            if anchor != NONE and has_word(line) and heading_hash(line) in part.moved_headings
        }

    @cached_property
    def _renamings(self) -> list[tuple[str, str, Part | None]]:
        """Also of the lines that one observed change removed and another put back, as a stash and its pop do."""
        found: list[tuple[str, str, Part | None]] = []
        seen: dict[tuple[bytes, bytes], Delta] = {}
        for part in filter(lambda part: part.is_observed, self.parts):
            aliases, strays = part.reversal.aliases, set(part.reversal.strays)
            found += [
                (old, new, part if old in strays else None)
                for old, new in zip(aliases[::2], aliases[1::2], strict=True)
            ]
            for delta in part.reversal.deltas:
                removed, written = b"".join(delta.old_lines), b"".join(delta.new_lines)
                if (earlier := seen.pop((written, removed), None)) and _is_at_place_of(earlier, delta):
                    pairs = zip(earlier.old_anchors, delta.new_anchors, strict=False)
                    found += [(old, new, None) for old, new in pairs if NONE not in (old, new) and old != new]
                else:
                    seen[removed, written] = delta
        return found

    @cached_property
    def _removers(self) -> dict[str, tuple[Part, Delta]]:
        """For each anchor that is dead now."""
        removers: dict[str, tuple[Part, Delta]] = {}
        for part in self.parts:
            for delta in part.reversal.deltas:
                removers.update(dict.fromkeys(delta.old_anchors.translate(self.firsts), (part, delta)))
            for delta in part.reversal.deltas:
                for anchor in delta.new_anchors.translate(self.firsts):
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

    @cached_property
    def _writers(self) -> dict[bytes, list[tuple[Part, Delta]]]:
        """Who has written each text of a line, oldest first."""
        writers: dict[bytes, list[tuple[Part, Delta]]] = {}
        for part in self.parts:
            for delta in part.reversal.deltas:
                for line in set(identities_of(delta.new_lines)):
                    writers.setdefault(line, []).append((part, delta))
        return writers

    def _brings_nothing_new(self, part: Part, delta: Delta) -> bool:
        return all(self._first_removed.get(line, part.order + 1) <= part.order for line in _telling(delta.new_lines))

    def _restorer(self, part: Part, delta: Delta) -> Part | None:
        """The part that has brought back the lines which this delta only removed."""
        removed, firsts = set(identities_of(delta.old_lines)), self.firsts
        above, below = delta.above.translate(firsts), delta.below.translate(firsts)
        for later, other in self._writers.get(min(removed, key=lambda line: len(self._writers.get(line, ()))), ()):
            if later.order > part.order:
                run = (other.above + other.new_anchors + other.below).translate(firsts)
                is_beside, is_alive = above in run[:-1] or below == run[-1], self._removers.keys().isdisjoint(run[1:-1])
                if is_beside and is_alive and removed.issubset(identities_of(other.new_lines)):
                    return None if delta.heading in later.moved_headings else later
        return None


def _is_at_place_of(earlier: Delta, later: Delta) -> bool:
    sides = (earlier.above, later.above), (earlier.below, later.below), (earlier.new_anchors, later.old_anchors)
    return any(one == other and one.strip(NONE) for one, other in sides)


def _carries_elsewhere(remover: Part, delta: Delta) -> bool:
    """Whether the entry that removed these lines also wrote them, as a move does."""
    longest = max(_telling(delta.new_lines), key=len, default=b"").strip()
    made_files = any(longest.decode(errors="replace") in patch for patch in remover.siblings.patches_of_new_files)
    return bool(longest) and (made_files or longest in remover.siblings.written_lines)


def _headings_over(body: list[bytes], lines: list[bytes]) -> list[int]:
    """Those of the outermost of these lines, if they may have enclosed `body`."""
    lines = list(filter(has_word, lines))
    outermost = min(map(indent_of, lines), default=0)
    is_outer = outermost < (first_indent(body) or 0)
    return [heading_hash(line) for line in lines if is_outer and indent_of(line) == outermost]


def _telling(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, identities_of(lines)))
