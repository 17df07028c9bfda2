"""Some lines of a text as tokens, without what makes no difference, and the places where they can be cut apart."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable
from itertools import accumulate
from typing import NamedTuple

# A word, or one mark of punctuation.
WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")


class Seam(NamedTuple):
    """The start of a line, where that lies between two tokens.

    `position` counts the tokens before it. `context` is the layout that the lines on its two sides must agree on, such
    as an open bracket that could have been left out, or the indentation of a Python block.
    """

    position: int
    context: Hashable = ()


class Reading:
    """Collects the tokens and seams of some `lines` of a text, as a reader adds them in order.

    `data` has LF endings.
    """

    def __init__(self, data: bytes, lines: range) -> None:
        self.data, self.lines = data, lines
        self.tokens: list[Hashable] = []
        # Nothing above has changed, so a cut at the top is always safe.
        self.seams: dict[int, Seam] = {lines.start: Seam(0)}
        self._starts = list(accumulate(map(len, data.splitlines(keepends=True)), initial=0))
        self.start, self.stop = self._offset(lines.start), self._offset(lines.stop)
        self._next_line = lines.start + 1
        self._next_offset = self._offset(self._next_line)

    def touches(self, start: int, stop: int) -> bool:
        """Tells whether these bytes overlap the lines that are being read."""
        return start < self.stop and stop > self.start

    def add(self, token: Hashable | None, start: int, stop: int, context: Hashable = ()) -> bool:
        """Notes what stands at these bytes, and tells if it was kept. None is for text that makes no difference."""
        if not self.touches(start, stop):
            if start >= self.stop:
                self.seams.setdefault(self.lines.stop, Seam(len(self.tokens), context))
            return False
        if stop > self._next_offset:
            self._add_seams(self.line_at(start), context)
            self._next_line = self.line_at(max(stop - 1, start)) + 1
            self._next_offset = self._offset(self._next_line)
        if token is not None:
            self.tokens.append(token)
        return token is not None

    def finished(self) -> "Reading":
        """Adds the seams after the last token, and returns this reading."""
        self._add_seams(self.lines.stop - 1, ())
        self.seams.setdefault(self.lines.stop, Seam(len(self.tokens)))
        return self

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def margin_of(self, offset: int) -> bytes:
        """Returns all that stands before a byte on its line."""
        return self.data[self._starts[self.line_at(offset)] : offset]

    def widened(self, lines: range) -> range:
        """Returns these lines, cut to those that were read, and then extended to the nearest seams."""
        start, stop = max(lines.start, self.lines.start), min(lines.stop, self.lines.stop)
        while start not in self.seams:
            start -= 1
        while stop not in self.seams:
            stop += 1
        return range(start, stop)

    def tokens_of(self, lines: range) -> list[Hashable]:
        """Returns the tokens of these lines, which must run from seam to seam."""
        return self.tokens[self.seams[lines.start].position : self.seams[lines.stop].position]

    def replace(self, lines: range, token: Hashable) -> None:
        """Makes one token of the lines, which must run from seam to seam."""
        start, stop = self.seams[lines.start].position, self.seams[lines.stop].position
        self.tokens[start:stop] = [token]
        self.seams = {
            line: seam if line <= lines.start else seam._replace(position=seam.position + start + 1 - stop)
            for line, seam in self.seams.items()
            if not lines.start < line < lines.stop
        }

    def _add_seams(self, last_line: int, context: Hashable) -> None:
        for line in range(self._next_line, last_line + 1):
            self.seams[line] = Seam(len(self.tokens), context)

    def _offset(self, line: int) -> int:
        return self._starts[min(line, len(self._starts) - 1)]


def by_words(data: bytes, lines: range, words_of: Callable[[bytes], list[bytes]] = WORD.findall) -> Reading:
    """Reads lines of a text that has no grammar, as words. Only white space then makes no difference."""
    reading = Reading(data, lines)
    for number, line in enumerate(data[reading.start : reading.stop].splitlines(), lines.start):
        reading.seams[number] = Seam(len(reading.tokens))
        reading.tokens += words_of(line)
    reading.seams[lines.stop] = Seam(len(reading.tokens))
    return reading
