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
    """Why a line that a session was shown does not count as fully seen."""

    PARTLY_SEEN = 1  # Only its start was shown, or it has gained white space: it may be cited, but not removed.
    REWRITTEN = 2  # Someone moved it, or sent it back among other lines.


class Served(Struct):
    """One session's record of one file. `follows` has each line that it saw, with the line that it expects next."""

    version: int = field(name="clock")  # When it last read or edited the file. It is stored under that name.
    follows: dict[str, str] = {}
    doubts: dict[str, Doubt] = {}
    numbers: dict[int, str] = {}  # By index, the anchors of all the lines that it was shown under that number.
    tags: set[str] = set()
    since: int = 0  # The version when it first met the file.
    disturbed_at: int = 0  # The version after the latest change that was not its own.
    sightings: dict[int, str] = {}  # The lines that it has seen after each of the latest such changes.

    def has_seen(self, anchor: str) -> bool:
        return anchor in self.follows and anchor not in self.doubts

    def may_cite(self, anchor: str) -> bool:
        return anchor in self.follows and self.doubts.get(anchor) != Doubt.REWRITTEN

    def unfamiliar(self, anchors: str, lines: range, allow_partly_seen: bool = False) -> list[range]:
        """Returns the runs among `lines` that the session must be shown before it may replace those lines.

        These are the lines that it has not seen, and the pairs of lines that it does not expect to be neighbours.
        """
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
        """Returns the `unfamiliar` runs of the whole file, and its first or last line if lines beyond are gone."""
        edges = [(TOP, anchors[0], 0), (anchors[-1], BOTTOM, len(anchors) - 1)]
        cut_short = [range(at, at + 1) for one, other, at in edges if self.follows.get(one, other) != other]
        return self.unfamiliar(anchors, range(len(anchors)), allow_partly_seen) + cut_short

    def misses_lines_at(self, anchors: str, gap: int) -> bool:
        """Tells whether lines that the session saw above the line `gap` have gone, with nothing in their place."""
        above, below = neighbours(anchors, gap, gap)
        believed = self.follows.get(above, below)
        expects_another_line = believed != below and believed in self.follows
        is_nothing_new_there = below == BOTTOM or below in self.follows
        return expects_another_line and is_nothing_new_there and (believed not in anchors or believed in self.doubts)

    def context(self, anchors: str, lines: range, most: int) -> tuple[str, str]:
        """Returns the anchors of up to `most` lines on each side of `lines` that are as the session saw them."""
        start, stop = lines.start, lines.stop
        while start > max(lines.start - most, 0) and self._knows_link(anchors, start, -1):
            start -= 1
        while stop < min(lines.stop + most, len(anchors)) and self._knows_link(anchors, stop, 0):
            stop += 1
        return anchors[start : lines.start], anchors[lines.stop : stop]

    def would_learn_nothing(self, anchors: str, lines: range) -> bool:
        """Tells whether showing these lines again would leave this record as it is."""
        above, below = neighbours(anchors, lines.start, lines.stop)
        first, last = anchors[lines.start], anchors[lines.stop - 1]
        knows_top = self.follows.get(above, first) == first and (above != TOP or TOP in self.follows)
        knows_bottom = self.follows.get(last) == below
        if not (knows_top and knows_bottom) or self.unfamiliar(anchors, lines):
            return False
        seen_since_disturbed = self.sightings.get(self.disturbed_at, "")
        return not self.disturbed_at or anchors[lines.start : lines.stop] in seen_since_disturbed

    def seen_at(self, anchor: str) -> int:
        """Returns the latest version at which the session is known to have seen the file around this line."""
        return max((version for version, seen in self.sightings.items() if anchor in seen), default=self.since)

    def note_sighting(self, version: int, anchors: str) -> None:
        """Notes that the session has seen these lines since someone else's change led to `version`."""
        if version:
            self.sightings[version] = self.sightings.get(version, "") + anchors
            if len(self.sightings) > MAX_SIGHTINGS:
                del self.sightings[min(self.sightings)]

    def doubt(self, anchor: str, doubt: Doubt) -> None:
        """Marks a line that the session has seen as no longer fully seen. The worse of two doubts stays."""
        if anchor in self.follows:
            self.doubts[anchor] = max(doubt, self.doubts.get(anchor, doubt))

    def show(self, run: str, whole: bool) -> None:
        """Records rows as seen. `run` has their anchors between those of their two neighbours.

        Unless they were shown `whole`, there is one row, and it counts as partly seen.
        """
        follows = self.follows
        above, shown, below = run[0], run[1:-1], run[-1]
        if not whole and not self.has_seen(shown):
            self.doubts[shown] = Doubt.PARTLY_SEEN
        elif self.doubts:
            for anchor in shown:
                self.doubts.pop(anchor, None)
        # Rows say nothing of what lies beyond them, so a link there to a line that was seen stays.
        is_link_outdated = above in follows and (follows[above] not in follows or follows[above] in shown)
        if above == TOP or is_link_outdated:
            follows[above] = shown[0]
        if below == BOTTOM or follows.get(shown[-1]) not in follows:
            follows[shown[-1]] = below
        follows.update(pairwise(shown))

    def show_numbers(self, start: int, anchors: str) -> None:
        """Records the line numbers under which these lines were shown, so that a patch may cite them."""
        for index, anchor in enumerate(anchors, start):
            if anchor not in (known := self.numbers.get(index, "")):
                self.numbers[index] = known + anchor

    def take_own_edit(self, anchors: str, splices: list[AnchorSplice], unseen: str) -> None:
        """Counts the lines that the session wrote as seen, but for `unseen`. `anchors` are those before the edit.

        If the session was wrong about what followed the old lines, it stays wrong about what follows the new ones.
        """
        self.follows.update(list(self._links_after(anchors, splices, {*unseen, NONE})))

    def forget(self, anchors: set[str]) -> None:
        """Removes these dead anchors from the record, since they may now go to other lines."""
        self.follows = {one: other for one, other in self.follows.items() if one not in anchors}
        self.doubts = {anchor: doubt for anchor, doubt in self.doubts.items() if anchor not in anchors}
        self.sightings = {version: seen for version, seen in self.sightings.items() if anchors.isdisjoint(seen)}
        left = ((index, "".join([a for a in known if a not in anchors])) for index, known in self.numbers.items())
        self.numbers = {index: known for index, known in left if known}

    def _knows_link(self, anchors: str, gap: int, side: int) -> bool:
        """Tells whether the session expects the lines on both sides of `gap` to be neighbours, and has seen one.

        That one is the line above if `side` is -1, and the line below if it is 0.
        """
        above, below = neighbours(anchors, gap, gap)
        return self.has_seen(anchors[gap + side]) and self.follows.get(above, below) == below

    def _links_after(self, anchors: str, splices: list[AnchorSplice], unseen: set[str]) -> Iterator[tuple[str, str]]:
        """Yields each line that the session's own splices touch, with the line that it will then expect next."""
        for splice in splices:
            old = anchors[splice.start : splice.stop]
            above, below = neighbours(anchors, splice.start, splice.stop)
            chain = splice.anchors + self.follows.get((above + old)[-1], below)
            if above in self.follows and (not old or self.follows[above] == old[0]):
                yield above, chain[0]
            yield from (link for link in pairwise(chain) if link[0] not in unseen or link[0] in self.follows)


def neighbours(anchors: str, start: int, stop: int) -> tuple[str, str]:
    """Returns the anchors just above and just below these lines, or TOP and BOTTOM at the file's edges."""
    return anchors[start - 1] if start else TOP, anchors[stop] if stop < len(anchors) else BOTTOM


def with_neighbours(anchors: str, start: int, stop: int) -> str:
    """Returns the anchors of these lines, between those of their two neighbours."""
    above, below = neighbours(anchors, start, stop)
    return above + anchors[start:stop] + below
