"""Brackets and quotes, found by a language's lexicon. It needs no tree, so it is a second witness to one."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from hashline_server.syntax.languages.language import Lexicon, compiled

CLOSER_OF = {b"(": b")", b"[": b"]", b"{": b"}"}
PAIRS = [opener + closer for opener, closer in CLOSER_OF.items()]
NOT_BRACKETS = bytes(set(range(256)).difference(b"()[]{}\0"))


class OpaqueSpans:
    """The strings and comments among the bytes in `span`. It reads no further than it is asked about."""

    def __init__(self, lexicon: Lexicon, data: bytes, span: range) -> None:
        self._unread = compiled(lexicon.opaque).finditer(data, span.start, span.stop)
        self._spans = [(-1, -1)]

    def around(self, offset: int) -> range | None:
        """The one that started earlier and holds this byte."""
        while self._spans[-1][1] <= offset and (token := next(self._unread, None)):
            self._spans.append(token.span())
        start, stop = self._spans[bisect_left(self._spans, (offset, 0)) - 1]
        return range(start, stop) if offset < stop else None


def unpaired(lexicon: Lexicon, data: bytes) -> bytes:
    """The brackets that are left when all pairs are gone, and a NUL for each string or comment left open."""
    code = compiled(lexicon.opaque).sub(b" ", data)
    left = compiled(lexicon.unclosed).sub(b"\0", code).translate(None, NOT_BRACKETS)
    while any(pair in left for pair in PAIRS):
        for pair in PAIRS:
            left = left.replace(pair, b"")
    return left


def tokens(lexicon: Lexicon, data: bytes, start: int, stop: int) -> Iterator[re.Match[bytes]]:
    """Each has one of the groups `opaque`, `unclosed`, `bracket` or `ending` as its `lastgroup`."""
    pattern = rb"(?P<opaque>%b)|(?P<unclosed>%b)|(?P<bracket>[()\[\]{}])|(?P<ending>\r\n?|\n|\Z)"
    return compiled(pattern % (lexicon.opaque, lexicon.unclosed)).finditer(data, start, stop)
