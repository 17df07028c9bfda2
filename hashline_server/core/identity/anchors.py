"""Anchors, their names, and handing them out.

Inside the daemon an anchor is one character, so the anchors of a file are a `str` with a character for
each line. Finding a line, comparing ranges and applying an edit are then string operations.
"""

import re
import string
from collections.abc import Iterable, Sequence
from itertools import repeat

from bitarray import bitarray
from msgspec import Struct
from xxhash import xxh32_intdigest

from hashline_server.core.text.text import identities_of
from hashline_server.protocol import rows

NONE = "\0"  # A line that has not needed an anchor yet.
DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits
SLOTS = 62**3
STEP = 3907
NAME = re.compile(rows.ANCHOR)
ANCHORED = re.compile(f"[^{NONE}]+")  # In a large file, few lines have anchors, and this skips the rest quickly.

# An anchor's character counts steps, not slots: stepping to a free slot is then one `find`.
_STEPS_PER_SLOT = pow(STEP, -1, SLOTS)
_FIRST_CHARACTER = 0x10000
_PAIRS = [high + low for high in DIGITS for low in DIGITS]


class AnchorSplice(Struct, array_like=True):
    """A change to a file's anchors: lines `start` up to `stop` give way to lines with these anchors."""

    start: int
    stop: int
    anchors: str


class AnchorPool:
    """Knows which anchors of one file are taken, and hands out free ones."""

    def __init__(self, seed: int, taken: Iterable[str]) -> None:
        self._seed = seed
        self._taken = bitarray(SLOTS)
        for anchor in taken:
            if anchor != NONE:
                self._taken[ord(anchor) - _FIRST_CHARACTER] = 1

    def free_count(self) -> int:
        return self._taken.count(0)

    def allocate(self, lines: Sequence[bytes], anchors: str) -> str:
        """Returns `anchors` with a new anchor for each line that has none, as long as any are free.

        A line's anchor comes from the hash of its text. If that one is taken, the line gets the next free one.
        """
        taken, allocated = self._taken, []
        reached: dict[int, int] = {}  # So that equal lines do not each step past all the earlier ones.
        digests = map(xxh32_intdigest, identities_of(lines), repeat(self._seed))
        for digest, anchor in zip(digests, anchors, strict=True):
            if anchor == NONE:
                step = digest * _STEPS_PER_SLOT % SLOTS
                if taken[step]:
                    step = reached[digest] = taken.find(0, reached.get(digest, step))
                    if step < 0:
                        step = reached[digest] = taken.find(0)
                    if step < 0:
                        break
                taken[step] = 1
                anchor = chr(step + _FIRST_CHARACTER)
            allocated.append(anchor)
        return "".join(allocated) + anchors[len(allocated) :]

    def release(self, anchor: str) -> None:
        self._taken[ord(anchor) - _FIRST_CHARACTER] = 0


def names_of(anchors: Iterable[str]) -> list[str]:
    """Returns the three characters by which an agent knows each anchor, or three spaces for a line with none."""
    return [
        _PAIRS[(slot := (ord(anchor) - _FIRST_CHARACTER) * STEP % SLOTS) // 62] + DIGITS[slot % 62]
        if anchor != NONE
        else "   "
        for anchor in anchors
    ]


def anchor_named(name: str) -> str:
    """Returns the anchor, as one character, that has this three-character name."""
    high, middle, low = map(DIGITS.index, name)
    return chr((high * 62 * 62 + middle * 62 + low) * _STEPS_PER_SLOT % SLOTS + _FIRST_CHARACTER)


def spliced(anchors: str, splices: Iterable[AnchorSplice]) -> str:
    """Returns the anchors after these splices, which must be in order and must not overlap."""
    parts, position = [], 0
    for splice in splices:
        parts += [anchors[position : splice.start], splice.anchors]
        position = splice.stop
    return "".join([*parts, anchors[position:]])


def filled(anchors: str, spares: str, barred: str = "") -> str:
    """Returns `anchors`, in which each line without an anchor takes its own from `spares`.

    A spare that is `barred`, or that another line already has, is not taken.
    """
    used = {*anchors, *barred}
    return "".join([own if own != NONE or spare in used else spare for own, spare in zip(anchors, spares, strict=True)])
