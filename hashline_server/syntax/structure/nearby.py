"""The definitions, blocks and strings at a few lines of a large file, from a parse of only the top-level items there.

An item starts at an unindented line below a blank one. Each is parsed with its neighbours, which show where it really
starts and ends. If a cut lies in a string, or a piece has an error, only the whole file can tell. A namespace whose
body is not indented is missed, so a caller that needs a definition's owners first asks `may_hide_owners`.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from hashline_server.core.text.structure import MAX_LINES_AROUND, Symbol
from hashline_server.core.text.text import Text
from hashline_server.syntax.structure.blocks import block_at
from hashline_server.syntax.structure.outline import Outliner, moved
from hashline_server.syntax.structure.verbatim import verbatim_lines
from hashline_server.syntax.trees.brackets import OpaqueSpans
from hashline_server.syntax.trees.versions import LazyTree

MIN_BYTES = 16_000
SEARCH_BYTES = 4096
# Comments and attributes belong to the item below them, and may be unindented anywhere.
BEFORE_ITEM = re.compile(
    rb"\n\r?\n(?=(?:(?:#|/[/*]| \*)[^\n]*\n)*+(?!(?:else|elif|except|catch|finally)\b)[A-Za-z_@$])"
)


class _Cut(NamedTuple):
    """The bytes of some items, and of those with their neighbours."""

    inner: range
    outer: range


class Fragment(NamedTuple):
    """Its own line 0 is the file's `first_line`. It can vouch for what lies within the file's `sure_lines`."""

    version: LazyTree
    first_line: int
    sure_lines: range

    def vouches_for(self, start: int, stop: int) -> bool:
        return self.sure_lines.start <= start and stop <= self.sure_lines.stop


def definitions_around(version: LazyTree, lines: Sequence[int]) -> list[Symbol] | None:
    """Those that hold any of the `lines`, which are in order. None if that takes the whole file."""
    if (pieces := pieces_around(version, lines)) is None:
        return None
    found = []
    for piece in pieces:
        symbols = moved(Outliner().outline(piece.version), piece.first_line)
        holders = [each for each in symbols if bisect_left(lines, each.top) < bisect_left(lines, each.lines.stop)]
        if not all(piece.vouches_for(each.top, each.lines.stop) for each in holders):
            return None
        found += holders
    return found


def block_nearby(version: LazyTree, line: int) -> range | None:
    """None if that takes the whole file, which alone can say why there is no block."""
    if version.language.rescues:  # An error anywhere in the file changes what its outline calls a block.
        return None
    for piece in pieces_around(version, [line]) or []:
        if isinstance(found := block_at(piece.version, Outliner(), line - piece.first_line), range):
            start, stop = found.start + piece.first_line, found.stop + piece.first_line
            return range(start, stop) if piece.vouches_for(start, stop) else None
    return None


def verbatim_nearby(version: LazyTree, lines: range) -> set[int] | None:
    """None if that takes the whole file."""
    for piece in pieces_around(version, lines) or []:
        if piece.vouches_for(lines.start, lines.stop):
            own_lines = range(lines.start - piece.first_line, lines.stop - piece.first_line)
            return {line + piece.first_line for line in verbatim_lines(piece.version, own_lines)}
    return None


def may_hide_owners(version: LazyTree) -> bool:
    data = version.text.data
    return data.startswith(b"namespace ") or b"\nnamespace " in data or b"\ninline namespace " in data


def pieces_around(version: LazyTree, lines: Sequence[int]) -> list[Fragment] | None:
    """Returns the parsed items that hold these lines, which are in order. None if it takes the whole file."""
    language, text = version.language, version.text
    is_worth_it = not version.has_tree and len(text.data) >= MIN_BYTES and len(lines) <= MAX_LINES_AROUND
    if not (is_worth_it and language.has_excerpts and language.lexicon):
        return None
    cuts = _cuts_around(text, lines)
    if sum(len(cut.outer) for cut in cuts) > len(text.data) // 2:
        return None
    # A string or comment that a piece's end cuts off is an error in that piece.
    opaque = OpaqueSpans(language.lexicon, text.data, range(len(text.data)))
    if any(opaque.around(cut.outer.start) for cut in cuts):
        return None
    pieces = [
        Fragment(
            LazyTree(language, Text(text.data[outer.start : outer.stop])),
            text.line_at(outer.start),
            range(text.line_at(inner.start), text.line_at(inner.stop - 1) + 1),
        )
        for inner, outer in cuts
    ]
    return None if any(piece.version.source.root.has_error for piece in pieces) else pieces


def _cuts_around(text: Text, lines: Sequence[int]) -> list[_Cut]:
    data, cuts = text.data, list[_Cut]()
    for offset in map(text.offset, lines):
        if cuts and offset in cuts[-1].inner:
            continue
        inner = range(_start_of_item(data, offset), _end_of_item(data, offset))
        outer = range(_start_of_item(data, inner.start - 1), _end_of_item(data, inner.stop))
        if cuts and outer.start <= cuts[-1].outer.stop:
            earlier = cuts.pop()
            inner, outer = range(earlier.inner.start, inner.stop), range(earlier.outer.start, outer.stop)
        cuts.append(_Cut(inner, outer))
    return cuts


def _start_of_item(data: bytes, offset: int) -> int:
    reach = SEARCH_BYTES
    while True:
        starts = (found.end() for found in BEFORE_ITEM.finditer(data, max(offset - reach, 0)))
        if earlier := list(takewhile(lambda start: start <= offset, starts)):
            return earlier[-1]
        if reach >= offset:
            return 0
        reach *= 4


def _end_of_item(data: bytes, offset: int) -> int:
    return found.end() if (found := BEFORE_ITEM.search(data, max(offset - 1, 0))) else len(data)
