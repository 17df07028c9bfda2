"""What each change did to each file, and so what a file may hold with some of them left out.

The model knows which line is which. The daemon often has only bytes, and where one `}` of two has gone, either answer
is right. So each change has a *reach*, in which another reading of its bytes could put it. Changes whose reaches do
not meet have one right result in any combination, and it is compared byte for byte. For a *tangle* of changes that do
meet, a combination has one right result if the file has been in it before, or if the bytes left no doubt. Any other
is held to what all readings agree on (`judging.py`).

A *landmark* is a line whose text the file has only ever had once.
"""

from dataclasses import dataclass, field
from itertools import pairwise

from tests.reliability.histories.sources import has_word, indent_of, repeated_among

PERSON = "person"


@dataclass(eq=False)
class Line:
    text: str
    is_landmark: bool
    writer: "Change | None" = None
    removers: list["Change"] = field(default_factory=list)

    def shows_with(self, changes):
        return (self.writer is None or self.writer in changes) and changes.isdisjoint(self.removers)


@dataclass(eq=False)
class Change:
    """`reach` and `block` are each a first and a last line. The block has the lines whose headings it may change."""

    who: str
    route: str
    file: "File"
    number: int
    removed: list[Line]
    written: list[Line] = field(default_factory=list)
    reach: tuple[Line, ...] = ()
    block: tuple[Line, ...] = ()
    heading: Line | None = None
    is_beside_gone_lines: bool = False  # If they come back, they may stand above its own or below.

    @property
    def has_only_landmarks(self):
        return all(line.is_landmark for line in self.removed + self.written)

    @property
    def is_edit_in_place(self):
        old, new = ([indent_of(line.text) for line in side] for side in (self.removed, self.written))
        return len(old) == 1 and old == new and self.has_only_landmarks and _may_head(self.removed[0].text)

    def __repr__(self):
        return f"change {self.number}"


class File:
    """`lines` has every line that it has had, in order. `standing` are the changes that it has now."""

    def __init__(self, name, texts, ending):
        self.name, self.ending, self.repeated = name, ending, repeated_among(texts)
        self.lines = [Line(text, text not in self.repeated) for text in texts]
        self.changes, self.standing = [], frozenset()
        self.combinations = [self.standing]  # Each that it has been in.

    def showing(self, changes=None):
        return [line for line in self.lines if line.shows_with(self.standing if changes is None else changes)]

    def text(self, changes=None):
        return "".join(line.text + self.ending for line in self.showing(changes))

    def stand(self, changes):
        self.standing = frozenset(changes)
        self.combinations.append(self.standing)

    def draft(self, who, route, number, start, count, texts):
        """Gives a change of `count` showing lines from `start` on, which is then either made or dropped."""
        showing = self.showing()
        change = Change(who, route, self, number, showing[start : start + count])
        known = {line.text for line in self.lines}
        change.written = [Line(text, text not in known, change) for text in texts]
        at = self.lines.index(showing[start + count - 1]) + 1
        self.lines[at:at] = change.written
        own, above, below = change.removed + change.written, showing[:start], showing[start + count :]

        # A person's saves may be recorded as one, so even one of only landmarks may be read in another way.
        is_plain = change.has_only_landmarks and who != PERSON
        place = self._from_to(own[0], own[-1]) if count else self._between(above[-1:], below[:1])
        reach = place if is_plain else self._between(_bounds(above, who)[-1:], _bounds(below, who)[:1])
        change.reach = reach[0], reach[-1]
        change.is_beside_gone_lines = bool(texts) and len(place) > len(own)
        self._find_headings(change, above, below, reach)
        return change

    def make(self, change):
        for line in change.removed:
            line.removers.append(change)
        written_again = {line.text for line in change.written if not line.is_landmark}
        for line in self.lines:
            line.is_landmark &= line.text not in written_again
        self.changes.append(change)
        self.stand(self.standing | {change})

    def drop(self, change):
        self.lines = [line for line in self.lines if line.writer is not change]

    def touch(self, one, other):
        return self._meet(one.reach, other.reach)

    def may_block(self, later, earlier):
        """Tells whether the later change may be in the way of the earlier one's undo."""
        is_under_its_heading = later.heading and self._meet(earlier.reach, (later.heading, later.heading))
        return self._meet(later.block, earlier.reach) or bool(is_under_its_heading and not earlier.is_edit_in_place)

    def tangles(self):
        """Gives the changes in groups, so that none touches one of another group."""
        groups = []
        for change in self.changes:
            touched = [group for group in groups if any(self.touch(change, other) for other in group)]
            groups = [group for group in groups if group not in touched] + [frozenset({change}).union(*touched)]
        return groups

    def stretches(self):
        """Gives the lines between each two landmarks that are in no change's reach, and those landmarks."""
        reached = {line for change in self.changes for line in self._from_to(*change.reach)}
        posts = [at for at, line in enumerate(self.lines) if line.is_landmark and line not in reached]
        stretches = [self.lines[above + 1 : below] for above, below in pairwise([-1, *posts, len(self.lines)])]
        return stretches, [self.lines[at] for at in posts]

    def _find_headings(self, change, above, below, reach):
        """A heading is the nearest line above with less indent."""
        change.block = change.reach
        depths = [indent_of(line.text) for line in reach if has_word(line.text)]
        if depths and not change.is_edit_in_place:
            past = [line for line in below if line not in reach and _may_head(line.text)]
            end = [line for line in past if indent_of(line.text) <= min(depths)][:1]
            change.block = reach[0], [*reach, *self._between(reach[-1:], end)][-1]
        own_depth = next((indent_of(line.text) for line in change.written if _may_head(line.text)), 0)
        headings = [line for line in above if _may_head(line.text) and indent_of(line.text) < own_depth]
        change.heading = headings[-1] if headings else None

    def _from_to(self, first, last):
        return self.lines[self.lines.index(first) : self.lines.index(last) + 1]

    def _between(self, above, below):
        """Each is a list of one line, or empty for that end of the file."""
        start = self.lines.index(above[0]) + 1 if above else 0
        return self.lines[start : self.lines.index(below[0]) if below else None]

    def _meet(self, one, other):
        (first, last), (others_first, others_last) = (map(self.lines.index, span) for span in (one, other))
        return first <= others_last and others_first <= last


def _bounds(lines, who):
    """Gives those that no reading of a change can reach past. The person's own may be of the same entry."""
    return [line for line in lines if line.is_landmark and not (line.writer and line.writer.who == who == PERSON)]


def _may_head(text):
    return has_word(text) and not text.lstrip().startswith(("#", ")", "]", "//"))
