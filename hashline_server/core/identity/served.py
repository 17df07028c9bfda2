"""What one session has seen of one file.

Beside each line that it saw, the record has the line that it believes comes next. Those links tell the range
that was seen from one with a line added, missing or moved:

    seen   a → b → c        now   a  new  b  c        `a` to `c` is refused: after `a` it expects `b`
                            now   a  c                the same, though it has seen both lines
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise

from msgspec import Struct, field

from hashline_server.core.identity.anchors import NONE, AnchorSplice

MAX_SIGHTINGS = 8
TOP, BOTTOM = "\1", "\2"  # A file's edges, as the neighbours of its first and last line.


class Doubt(IntEnum):
    PARTLY_SEEN = 1  # Only its start was shown, or it has gained white space: it may be cited, but not removed.
    REWRITTEN = 2  # Someone moved it, or sent it back among other lines.


class Served(Struct):
    """`follows` has each line that was seen, with the line that the session believes comes next."""

    version: int = field(name="clock")  # When it last read or edited the file. It is stored under that name.
    follows: dict[str, str] = {}
    doubts: dict[str, Doubt] = {}
    numbers: dict[int, str] = {}
    tags: set[str] = set()
    since: int = 0  # The version when it first met the file.
    disturbed_at: int = 0  # The version after the latest change that was not its own.
    sightings: dict[int, str] = {}  # The lines that it has seen after each of the latest such changes.

    def has_seen(self, anchor: str) -> bool:
        return anchor in self.follows and anchor not in self.doubts

    def may_cite(self, anchor: str) -> bool:
        return anchor in self.follows and self.doubts.get(anchor) != Doubt.REWRITTEN

    def unfamiliar(self, anchors: str, lines: range, allow_partly_seen: bool = False) -> list[range]:
        """The runs of lines that the session must be shown before it can be said to know `lines`."""
        cited = list(anchors[lines.start : lines.stop])
        *links, last = map(self.follows.get, cited or [NONE])
        if last and links == cited[1:] and self.doubts.keys().isdisjoint(cited):
            return []
        knows = self.may_cite if allow_partly_seen else self.has_seen
        runs: list[range] = []
        above = NONE
        for index, anchor in enumerate(cited, lines.start):
            adrift = above in self.follows and self.follows[above] != anchor
            if adrift or not knows(anchor):
                start = index - 1 if adrift else index
                runs.append(range(runs.pop().start if runs and runs[-1].stop >= start else start, index + 1))
            above = anchor
        return runs

    def unfamiliar_anywhere(self, anchors: str, allow_partly_seen: bool = False) -> list[range]:
        """The same for the whole file, with its first or last line if the session saw lines beyond that."""
        edges = [(TOP, anchors[0], 0), (anchors[-1], BOTTOM, len(anchors) - 1)]
        cut_short = [range(at, at + 1) for one, other, at in edges if self.follows.get(one, other) != other]
        return self.unfamiliar(anchors, range(len(anchors)), allow_partly_seen) + cut_short

    def misses_lines_at(self, anchors: str, gap: int) -> bool:
        """Whether lines that the session saw in this gap have gone, with nothing new in their place."""
        above, below = neighbours(anchors, gap, gap)
        believed = self.follows.get(above, below)
        return (
            believed != below
            and believed in self.follows
            and (below == BOTTOM or below in self.follows)
            and (believed not in anchors or believed in self.doubts)
        )

    def context(self, anchors: str, lines: range, most: int) -> tuple[str, str]:
        """The anchors above and below `lines`, as far as those lines are just as the session saw them."""
        start, stop = lines.start, lines.stop
        while start > max(lines.start - most, 0) and self._knows_link(anchors, start, -1):
            start -= 1
        while stop < min(lines.stop + most, len(anchors)) and self._knows_link(anchors, stop, 0):
            stop += 1
        return anchors[start : lines.start], anchors[lines.stop : stop]

    def would_learn_nothing(self, anchors: str, lines: range) -> bool:
        above, below = neighbours(anchors, lines.start, lines.stop)
        return (
            self.follows.get(anchors[lines.stop - 1]) == below
            and self.follows.get(above, anchors[lines.start]) == anchors[lines.start]
            and (above != TOP or TOP in self.follows)
            and not self.unfamiliar(anchors, lines)
            and (
                not self.disturbed_at or anchors[lines.start : lines.stop] in self.sightings.get(self.disturbed_at, "")
            )
        )

    def seen_at(self, anchor: str) -> int:
        """A version up to which it has seen the file around this line."""
        return max((version for version, seen in self.sightings.items() if anchor in seen), default=self.since)

    def note_sighting(self, version: int, anchors: str) -> None:
        if version:
            self.sightings[version] = self.sightings.get(version, "") + anchors
            if len(self.sightings) > MAX_SIGHTINGS:
                del self.sightings[min(self.sightings)]

    def doubt(self, anchor: str, doubt: Doubt) -> None:
        if anchor in self.follows:
            self.doubts[anchor] = max(doubt, self.doubts.get(anchor, doubt))

    def show(self, run: str, whole: bool) -> None:
        """`run` is as `with_neighbours` gives it."""
        follows = self.follows
        above, shown, below = run[0], run[1:-1], run[-1]
        if not whole and not self.has_seen(shown):
            self.doubts[shown] = Doubt.PARTLY_SEEN
        elif self.doubts:
            for anchor in shown:
                self.doubts.pop(anchor, None)
        # Rows say nothing of what lies beyond them, so a link there to a line that was seen stays.
        if above == TOP or (above in follows and (follows[above] not in follows or follows[above] in shown)):
            follows[above] = shown[0]
        if below == BOTTOM or follows.get(shown[-1]) not in follows:
            follows[shown[-1]] = below
        follows.update(pairwise(shown))

    def show_numbers(self, start: int, anchors: str) -> None:
        for index, anchor in enumerate(anchors, start):
            if anchor not in (known := self.numbers.get(index, "")):
                self.numbers[index] = known + anchor

    def take_own_edit(self, anchors: str, splices: list[AnchorSplice], unseen: str) -> None:
        """Counts the new lines as seen, but for `unseen`, and hands on any stale link at their edges."""
        self.follows.update(list(self._links_after(anchors, splices, {*unseen, NONE})))

    def forget(self, anchors: set[str]) -> None:
        self.follows = {one: other for one, other in self.follows.items() if one not in anchors}
        self.doubts = {anchor: doubt for anchor, doubt in self.doubts.items() if anchor not in anchors}
        self.sightings = {version: seen for version, seen in self.sightings.items() if anchors.isdisjoint(seen)}
        left = ((index, "".join([a for a in known if a not in anchors])) for index, known in self.numbers.items())
        self.numbers = {index: known for index, known in left if known}

    def _knows_link(self, anchors: str, gap: int, side: int) -> bool:
        above, below = neighbours(anchors, gap, gap)
        return self.has_seen(anchors[gap + side]) and self.follows.get(above, below) == below

    def _links_after(self, anchors: str, splices: list[AnchorSplice], unseen: set[str]) -> Iterator[tuple[str, str]]:
        for splice in splices:
            old = anchors[splice.start : splice.stop]
            above, below = neighbours(anchors, splice.start, splice.stop)
            chain = splice.anchors + self.follows.get((above + old)[-1], below)
            if above in self.follows and (not old or self.follows[above] == old[0]):
                yield above, chain[0]
            yield from (link for link in pairwise(chain) if link[0] not in unseen or link[0] in self.follows)


def neighbours(anchors: str, start: int, stop: int) -> tuple[str, str]:
    return anchors[start - 1] if start else TOP, anchors[stop] if stop < len(anchors) else BOTTOM


def with_neighbours(anchors: str, start: int, stop: int) -> str:
    above, below = neighbours(anchors, start, stop)
    return above + anchors[start:stop] + below
