"""Which changes of a file a host's own edit call explains, so that nobody else's is put down to it."""

import re
from collections import Counter
from collections.abc import Sequence

from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.layout.origins import NAME
from hashline_server.core.text.text import Text, with_lf

WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")
BLANK_RUN_LINES = 10


def explained(gaps: list[Gap], old: Text, new: Text, quoted: bytes) -> set[Gap]:
    """Gives the gaps between two texts that a host's call explains. `quoted` is all the text in its arguments.

    Those in which each word that came or went is a word of the call. Hosts match loosely, so no more is certain.
    """
    words = set(WORD.findall(quoted))

    def is_explained(gap: Gap) -> bool:
        before = Counter(WORD.findall(old.span(gap.old.start, gap.old.stop)))
        after = Counter(WORD.findall(new.span(gap.new.start, gap.new.stop)))
        if before or after:
            return words.issuperset((before - after) + (after - before) or after)
        # Blank lines are the call's if it has a word that stands next to them, or has no words at all.
        return not words or not words.isdisjoint(_words_beside(gap.new, new))

    return set(filter(is_explained, gaps))


def as_called(old: Text, content: str | None, replacements: Sequence[tuple[str, str]]) -> Text | None:
    """Returns the text that the call would make of `old`, or None if it quotes text that `old` does not have."""

    def with_own_endings(text: str) -> bytes:
        return with_lf(text.removeprefix("\ufeff").encode(errors="replace")).replace(b"\n", old.ending or b"\n")

    if content is not None:
        return Text(with_own_endings(content))
    data = old.data
    for before, after in replacements:
        if not before or with_own_endings(before) not in data:
            return None
        data = data.replace(with_own_endings(before), with_own_endings(after))
    return Text(data) if replacements else None


def lies_on_the_way(old: Text, called: Text, new: Text) -> bool:
    """Tells whether `new` was made of the text as the call left it, by a formatter or anyone else.

    It was if it has most of the words that the call brought, and lacks most of those that the call took away.
    """
    return _words_apart(called, new) < _words_apart(old, new)


def _words_apart(one: Text, other: Text) -> int:
    """Counts the words that only one of the texts has."""
    balance = Counter[bytes]()
    for gap in gaps_between(one, other):
        balance.update(NAME.findall(one.span(gap.old.start, gap.old.stop)))
        balance.subtract(NAME.findall(other.span(gap.new.start, gap.new.stop)))
    return sum(map(abs, balance.values()))


def _words_beside(lines: range, text: Text) -> list[bytes]:
    above = WORD.findall(text.span(max(lines.start - BLANK_RUN_LINES, 0), lines.start))
    below = WORD.findall(text.span(lines.stop, min(lines.stop + BLANK_RUN_LINES, text.line_count)))
    return above[-1:] + below[:1]
