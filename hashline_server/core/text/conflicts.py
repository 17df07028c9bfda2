"""Finds the markers that an unfinished merge has left in a text."""

import re
from itertools import pairwise
from typing import NamedTuple

from hashline_server.core.text.text import Text

# Git's markers, and jj's. All but the middle one have a label, which tells them from a heading's underline.
MARKER = re.compile(rb"(?m)^(?:(?P<labelled>(?P<sign>[<>|%+\\])(?P=sign){6,}) .*|(?P<middle>={7,})\r?)$")
OPENS, CLOSES = b"<", b">"
# What follows any other marker is the common ancestor's text, or a diff.
STARTS_A_SIDE = (b"<", b"=", b"+")


class Conflict(NamedTuple):
    """One conflict, from its first marker to its last. A marker that has lost its partners is one with no `sides`."""

    lines: range
    markers: list[int]
    sides: list[range]

    def is_cut_by(self, lines: range) -> bool:
        """Tells whether these lines hold a part of it, and are not simply within one of its sides."""
        overlaps = lines.start < self.lines.stop and self.lines.start < lines.stop
        return overlaps and not _holds(lines, self.lines) and not any(_holds(side, lines) for side in self.sides)


class _Marker(NamedTuple):
    """A line such as `<<<<<<< HEAD`: its index, its character, and how often that is repeated."""

    line: int
    sign: bytes
    width: int


def conflicts_in(text: Text) -> list[Conflict]:
    """Returns the text's conflicts and stray markers, in order."""
    if b"<<<<<<< " not in text.data and b">>>>>>> " not in text.data:
        return []
    conflicts: list[Conflict] = []
    pending: list[_Marker] = []  # Those since the last opening or closing marker.
    for found in MARKER.finditer(text.data):
        signs = found["labelled"] or found["middle"]
        marker = _Marker(text.line_at(found.start()), signs[:1], len(signs))
        if pending and pending[0].sign == OPENS and marker.width != pending[0].width:
            continue  # It is a part of a side's text.
        if marker.sign == OPENS:
            conflicts += _left_over(pending)
            pending = []
        pending.append(marker)
        if marker.sign == CLOSES:
            conflicts += [_whole(pending)] if pending[0].sign == OPENS else _left_over(pending)
            pending = []
    return conflicts + _left_over(pending)


def _whole(markers: list[_Marker]) -> Conflict:
    """Returns the conflict that these markers open, divide and close."""
    sides = [range(above.line + 1, below.line) for above, below in pairwise(markers) if above.sign in STARTS_A_SIDE]
    return Conflict(range(markers[0].line, markers[-1].line + 1), [marker.line for marker in markers], sides)


def _left_over(markers: list[_Marker]) -> list[Conflict]:
    """Returns what remains of a conflict that someone has begun to resolve: an outer marker, and the one next to it."""
    if markers and markers[0].sign == OPENS:
        markers = markers[:2]
    elif markers and markers[-1].sign == CLOSES:
        markers = [marker for marker in markers[-2:] if marker.width == markers[-1].width]
    else:
        markers = []
    return [Conflict(range(marker.line, marker.line + 1), [marker.line], []) for marker in markers]


def _holds(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop
