"""The pictures in a Jupyter notebook, which are folded: as rows they would fill a page, and tell a model nothing."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.text.text import Text, body_of

MIN_FOLDED_BYTES = 200
NOTEBOOK_START = re.compile(rb'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor)"\s*:')
_STRING = rb'"(?:[^"\\\r\n]++|\\.)*+"'
# The value of an output or an attachment, as one string or a list of them; or a data URL in Markdown or HTML.
PICTURE = re.compile(
    rb'image/[\w.+-]+(?:"\s*:[ \t]*(%b|\[(?:[\s,]*+%b)++\s*\])|;base64,((?:[\w+/=]++|\\[n/])++))' % (_STRING, _STRING)
)


class Fold(NamedTuple):
    """Lines that are shown as one row, which is the first of them with this `body`."""

    lines: range
    body: bytes


def folds_in(text: Text, lines: range) -> Iterator[Fold]:
    """Yields a fold for each of these lines in which pictures start. The last fold may reach beyond the lines."""
    for index, found in groupby(_pictures_in(text, lines), key=lambda picture: text.line_at(picture.start)):
        pictures, line, base = list(found), body_of(text.line(index)), text.offset(index)
        folded = range(index, text.line_at(pictures[-1].stop - 1) + 1)
        starts = [0, *(picture.stop - base for picture in pictures)]
        stops = [*(picture.start - base for picture in pictures), len(line)]
        *before, after = (line[start:stop].decode(errors="replace") for start, stop in zip(starts, stops, strict=True))
        yield Fold(folded, ("…".join(before) + messages.picture_folded(folded, len(line)) + after).encode())


def with_whole_pictures(text: Text, lines: range) -> range:
    """Extends the lines to the end of a picture that they cut, since the next page would show its rest."""
    if lines.stop >= text.line_count:
        return lines
    ends = [text.line_at(picture.stop - 1) + 1 for picture in _pictures_in(text, lines)]
    return range(lines.start, max([lines.stop, *ends]))


def without_pictures(line: bytes) -> bytes:
    """Returns a line with `…` in place of the data of each large picture, in any kind of file."""
    return PICTURE.sub(lambda found: _start_of(found) + "…".encode() if _is_large(found) else found[0], line)


def _pictures_in(text: Text, lines: range) -> Iterator[range]:
    """Yields the offsets of the data of each large picture that starts in these lines, if the text is a notebook."""
    if not (NOTEBOOK_START.match(text.data) and lines and b'"cell_type"' in text.data):
        return
    position, stop = text.offset(lines.start), text.offset(lines.stop)
    while (position := text.data.find(b"image/", position, stop)) >= 0:
        found = PICTURE.match(text.data, position)
        if found and _is_large(found):
            yield range(*_value_of(found))
        position = found.end() if found else position + 1


def _value_of(found: re.Match[bytes]) -> tuple[int, int]:
    """Returns the offsets of a picture's data, from whichever of the two groups matched."""
    return max(found.span(1), found.span(2))


def _start_of(found: re.Match[bytes]) -> bytes:
    """Returns the part of a match before the picture's data."""
    return found.string[found.start() : _value_of(found)[0]]


def _is_large(found: re.Match[bytes]) -> bool:
    return len(range(*_value_of(found))) >= MIN_FOLDED_BYTES
