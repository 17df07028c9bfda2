"""An immutable text, addressed by line, that splits only the part asked for.

Lines count from 0, and each holds its own ending. An empty text has one empty line.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, repeat
from typing import AnyStr, Protocol

from xxhash import xxh3_64_hexdigest

LONE_CR = re.compile(rb"\r(?!\n)")
TRAILING_SPACE = b" \t\r\n"
CHUNK_BYTES = 4096
MAX_KEPT_SPLIT_BYTES = 8 * CHUNK_BYTES


class LineSplice(Protocol):
    """Lines `start` up to `stop` give way to `lines`."""

    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...
    @property
    def lines(self) -> list[bytes]: ...


class Text:
    """A text as UTF-8 bytes, valid or not. To find lines fast, it marks a line's offset and number about every 4 KB."""

    def __init__(self, data: bytes, marks: tuple[list[int], list[int]] | None = None) -> None:
        self.data = data
        self._offsets, self._numbers = marks or _mark(data, 0, len(data), 0)
        self.line_count = self._numbers[-1] or 1
        self._last_split: tuple[int, list[bytes]] = (0, [])  # One edit asks for the same lines many times.

    @cached_property
    def fingerprint(self) -> str:
        return xxh3_64_hexdigest(self.data)

    @cached_property
    def is_utf8(self) -> bool:
        # Piece by piece, since most pieces are ASCII and need no decoding.
        cuts = [*self._offsets[::4], len(self.data)]
        return self.data.isascii() or all(is_utf8(self.data[start:stop]) for start, stop in pairwise(cuts))

    @cached_property
    def has_trailing_space(self) -> bool:
        return has_trailing_space(self.data)

    @cached_property
    def ending(self) -> bytes:
        """The ending that most of the first lines have, or b"" if there is none."""
        endings = [ending_of(line) for line in self.lines(0, 15)]
        return max(filter(None, endings), key=endings.count, default=b"")

    @property
    def is_unended(self) -> bool:
        """Whether the last line has no ending. An empty text has no such line."""
        return bool(self.data) and not self.data.endswith((b"\n", b"\r"))

    def lines(self, start: int = 0, stop: int | None = None) -> list[bytes]:
        """Returns the lines from `start` up to `stop`, each with its ending."""
        stop = self.line_count if stop is None else min(stop, self.line_count)
        if start >= stop:
            return []
        if not self.data:
            return [b""]
        base, lines = self._last_split
        if base <= start and stop <= base + len(lines):
            return lines[start - base : stop - base]
        first, last = bisect_right(self._numbers, start) - 1, bisect_left(self._numbers, stop)
        chunks = self.data[self._offsets[first] : self._offsets[last]]
        lines = [chunks] if self._numbers[last] - self._numbers[first] == 1 else chunks.splitlines(keepends=True)
        base = self._numbers[first]
        if self._offsets[last] - self._offsets[first] <= MAX_KEPT_SPLIT_BYTES:
            self._last_split = base, lines
        return lines[start - base : stop - base]

    def line(self, index: int) -> bytes:
        return self.lines(index, index + 1)[0]

    def span(self, start: int, stop: int) -> bytes:
        """Returns the bytes of the lines from `start` up to `stop`."""
        return self.data[self.offset(start) : self.offset(stop)]

    def offset(self, index: int) -> int:
        """Returns the offset at which a line starts. For `line_count`, that is the text's length."""
        if index >= self._numbers[-1]:
            return len(self.data)
        chunk = bisect_right(self._numbers, index) - 1
        return self._offsets[chunk] + sum(map(len, self.lines(self._numbers[chunk], index)))

    def line_at(self, offset: int) -> int:
        """Returns the line that holds the byte at an offset. Past the end, that is the last line."""
        if offset >= len(self.data):
            return self.line_count - 1
        chunk = bisect_right(self._offsets, offset) - 1
        if self._numbers[chunk + 1] == self._numbers[chunk] + 1:
            return self._numbers[chunk]
        return self._numbers[chunk] + len(self.data[self._offsets[chunk] : offset + 1].splitlines()) - 1

    def splice(self, splices: Sequence[LineSplice]) -> "Text":
        """Returns the text after these splices, which must be in order and must not overlap."""
        if not splices:
            return self
        view = memoryview(self.data)
        parts: list[bytes | memoryview] = []
        position = 0
        for splice in splices:
            parts.append(view[position : self.offset(splice.start)])
            parts += splice.lines
            position = self.offset(splice.stop)
        data = b"".join([*parts, view[position:]])

        # The marks on either side of the change still hold, so only those between are counted.
        offsets, numbers = self._offsets, self._numbers
        head = max(bisect_left(numbers, splices[0].start) - 1, 0)
        tail = min(bisect_right(numbers, splices[-1].stop), len(numbers) - 1)
        growth = len(data) - len(self.data)
        new_offsets, new_numbers = _mark(data, offsets[head], offsets[tail] + growth, numbers[head])
        shift = new_numbers[-1] - numbers[tail]
        new_offsets = offsets[:head] + new_offsets + [offset + growth for offset in offsets[tail + 1 :]]
        new_numbers = numbers[:head] + new_numbers + [number + shift for number in numbers[tail + 1 :]]
        text = Text(data, (new_offsets, new_numbers))
        # What is known to hold for the old text need be checked only for the new lines.
        added = b"".join([line for splice in splices for line in splice.lines])
        if self.is_utf8 and is_utf8(added):
            text.is_utf8 = True
        if vars(self).get("has_trailing_space") is False and not has_trailing_space(added):
            text.has_trailing_space = False
        return text


def fingerprint_of(content: bytes | None) -> str | None:
    """Returns the hash of a file's bytes, or None for no file."""
    return None if content is None else xxh3_64_hexdigest(content)


def body_of(line: bytes) -> bytes:
    """Returns a line without its ending."""
    return line.rstrip(b"\r\n")


def ending_of(line: bytes) -> bytes:
    tail = line[-2:]
    return tail[len(body_of(tail)) :]


def identity_of(line: bytes) -> bytes:
    """Returns a line without its trailing white space and ending, which may change while it stays the same line."""
    return line.rstrip(TRAILING_SPACE)


def identities_of(lines: Iterable[bytes]) -> Iterator[bytes]:
    return map(bytes.rstrip, lines, repeat(TRAILING_SPACE))


def gains_trailing_space(old_line: bytes, new_line: bytes) -> bool:
    """Tells whether a line now has trailing white space, and other than it had before."""
    return body_of(new_line) not in (identity_of(new_line), body_of(old_line))


def with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def has_lone_cr(data: bytes) -> bool:
    return b"\r" in data and LONE_CR.search(data) is not None


def is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def common_prefix(one: AnyStr, other: AnyStr) -> int:
    """Counts the leading items that are equal. It compares whole slices, for speed."""
    limit, length, step = min(len(one), len(other)), 0, 1 << 16
    while step:
        stop = length + step
        if stop <= limit and one.startswith(other[length:stop], length):
            length = stop
        else:
            step >>= 2
    return length


def common_suffix(one: AnyStr, other: AnyStr, limit: int) -> int:
    """Counts the trailing items that are equal, up to `limit`."""
    length, step = 0, 1 << 16
    while step:
        stop = length + step
        if stop <= limit and one.startswith(other[len(other) - stop : len(other) - length], len(one) - stop):
            length = stop
        else:
            step >>= 2
    return length


def differs_over(size: int, one: bytes, other: bytes) -> bool:
    """Tells whether more than `size` bytes lie between the first difference and the last."""
    if (longer := max(len(one), len(other))) <= size:
        return False
    head = common_prefix(one, other)
    return longer - head - common_suffix(one, other, min(len(one), len(other)) - head) > size


def has_trailing_space(data: bytes) -> bool:
    data = with_lf(data)
    return b" \n" in data or b"\t\n" in data or data.endswith((b" ", b"\t"))


def _mark(data: bytes, offset: int, stop: int, number: int) -> tuple[list[int], list[int]]:
    """Returns the offsets and numbers of lines about a chunk apart, from `offset` to `stop` inclusive."""
    offsets, numbers = [offset], [number]
    has_cr = data.find(b"\r", offset, stop) >= 0
    while offset < stop:
        end = _chunk_end(data, offset, stop, has_cr)
        number += len(data[offset:end].splitlines()) if has_cr else data.count(b"\n", offset, end - 1) + 1
        offset = end
        offsets.append(offset)
        numbers.append(number)
    return offsets, numbers


def _chunk_end(data: bytes, start: int, stop: int, has_cr: bool) -> int:
    """Returns the offset after the last line that ends within a chunk's length. A longer line is a chunk by itself."""
    limit = start + CHUNK_BYTES
    if limit >= stop:
        return stop
    end = max(data.rfind(b"\n", start, limit), data.rfind(b"\r", start, limit) if has_cr else -1) + 1
    if not end:
        end = data.find(b"\n", limit, stop) + 1 or stop
        end = data.find(b"\r", limit, end) + 1 or end
    return end + 1 if has_cr and data[end - 1 : end + 1] == b"\r\n" else end
