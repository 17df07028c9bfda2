"""Finds where a line that lost its anchor stands now, so that a refusal can show it.

This is for display alone, so it may ignore white space, and no edit ever lands by it. Both texts are squeezed
into one string each. The line is then taken with as many lines above it as make it unique, and looked for:

    was  `\\tlog(a, b);`  `\\tstep();`        now  `  log(`  `    a,`  `    b,`  `  );`  `  step();`
         logabstep                              logabstep
"""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from hashline_server.core.identity.document import Document
from hashline_server.core.identity.lineage import NEARBY_LINES
from hashline_server.core.text.indentation import squeezed
from hashline_server.core.text.text import Text

MAX_CONTEXT_LINES = 40
MAX_SEARCHES = 50
# A shorter match may be a part of some other line, unless it begins and ends as lines do.
TELLING_BYTES = 24


class LikelyPlace(NamedTuple):
    """Where a lost line stands now. If the line was removed or cannot be found, this is only a guess."""

    lines: range
    is_certain: bool


class Whereabouts:
    """Looks for the lost lines of one document, with a bounded number of searches."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._earlier_texts: dict[Text, _Squeezed] = {}
        self._searches = 0

    def of(self, anchor: str) -> LikelyPlace | None:
        """Returns where the line of a dead anchor most likely stands now, or None if nothing is known of the anchor."""
        if found := self._search(anchor, reach=-1):
            return LikelyPlace(found, is_certain=True)
        lineage = self._document.lineage
        if not (successors := lineage.successors(anchor)):
            return None
        if len(lines := successors[0]) <= 2 * NEARBY_LINES:
            return LikelyPlace(lines, is_certain=bool(lines))
        # By the lines below it, a duplicate under another header would be found too.
        return LikelyPlace(self._search(anchor, reach=1) or lineage.place_of_dead(anchor) or lines, is_certain=False)

    @cached_property
    def _current(self) -> "_Squeezed":
        return _Squeezed(self._document.text)

    def _search(self, anchor: str, reach: int) -> range | None:
        """Finds a dead anchor's line in the current text by its content, or returns None.

        Its neighbours are added until the text is unique: those above it if `reach` is -1, and those below if it is 1.
        """
        earlier = next((each for each in reversed(self._document.earlier_texts) if anchor in each.anchors), None)
        self._searches += 1
        if earlier is None or self._searches > MAX_SEARCHES:
            return None
        if earlier.text not in self._earlier_texts:
            self._earlier_texts[earlier.text] = _Squeezed(earlier.text)
        old = self._earlier_texts[earlier.text]
        index = earlier.anchors.index(anchor)
        for count in range(MAX_CONTEXT_LINES):
            first, last = sorted((index, index + reach * count))
            if first < 0 or last >= earlier.text.line_count:
                break
            needle = old.data[old.starts[first] : old.starts[last + 1]]
            if not needle or old.find_only(needle) is None:
                continue
            if needle not in self._current.data:
                break
            if (at := self._current.find_only(needle)) is not None:
                at += old.starts[index] - old.starts[first]
                return self._current.lines_at(at, old.starts[index + 1] - old.starts[index])
        return None


class _Squeezed:
    """A text as one string without the characters that a formatter changes, and the offset of each line in that."""

    def __init__(self, text: Text) -> None:
        lines = list(map(squeezed, text.lines()))
        self.data = b"".join(lines)
        self.starts = [0, *accumulate(map(len, lines))]

    def find_only(self, needle: bytes) -> int | None:
        """Returns the offset of the needle if it occurs just once, and is whole lines or too long to be an accident."""
        at = self.data.find(needle)
        if at < 0 or at != self.data.rfind(needle):
            return None
        is_whole_lines = all(self.starts[bisect_right(self.starts, end) - 1] == end for end in (at, at + len(needle)))
        return at if is_whole_lines or len(needle) >= TELLING_BYTES else None

    def lines_at(self, offset: int, size: int) -> range:
        """Returns the lines that hold these bytes. With a `size` of 0, those are the lines around the offset."""
        count = len(self.starts) - 1
        first = bisect_right(self.starts, offset if size else offset - 1) - 1
        stop = bisect_right(self.starts, offset + max(size - 1, 0))
        return range(count)[max(first, 0) : min(stop, first + 2 * NEARBY_LINES)]
