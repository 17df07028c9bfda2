"""Which changes of a file a host's own edit call explains, so that nobody else's is put down to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.layout.origins import NAME
from hashline_server.core.text.text import Text, with_lf

WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")
BLANK_RUN_LINES = 10
# Hosts let a call quote these with the plain sign.
PLAIN_SIGNS = {
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
    "'": "\u2018\u2019\u201a\u201b",
    '"': "\u201c\u201d\u201e\u201f",
    " ": "\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
}
PLAIN_SIGN_FOR = {sign.encode(): plain.encode() for plain, signs in PLAIN_SIGNS.items() for sign in signs}
TYPOGRAPHIC_SIGN = re.compile(b"|".join(PLAIN_SIGN_FOR))

Replacements = Sequence[tuple[str, str]]


def explained(gaps: list[Gap], old: Text, new: Text, quoted: bytes) -> set[Gap]:
    """Gives the gaps between two texts that a host's call explains. `quoted` is all the text in its arguments.

    Those in which each word that came or went is a word of the call. Hosts match loosely, so no more is certain.
    """
    words = set(_words_in(quoted))

    def is_explained(gap: Gap) -> bool:
        before = Counter(_words_in(old.span(gap.old.start, gap.old.stop)))
        after = Counter(_words_in(new.span(gap.new.start, gap.new.stop)))
        if before or after:
            return words.issuperset((before - after) + (after - before) or after)
        # Blank lines are the call's if it has a word that stands next to them, or has no words at all.
        return not words or not words.isdisjoint(_words_beside(gap.new, new))

    return set(filter(is_explained, gaps))


def has_every_word(old: Text, new: Text, replacements: Replacements) -> bool:
    """Tells whether a change brings every word that the replacements bring, and takes every word that they take."""
    called, changed = Counter[bytes](), Counter[bytes]()
    for before, after in replacements:
        called.update(_words_in(after.encode(errors="replace")))
        called.subtract(_words_in(before.encode(errors="replace")))
    for gap in gaps_between(old, new):
        changed.update(_words_in(new.span(gap.new.start, gap.new.stop)))
        changed.subtract(_words_in(old.span(gap.old.start, gap.old.stop)))
    return any(called.values()) and +called <= +changed and -called <= -changed


def as_called(old: Text, new: Text, content: str | None, replacements: Replacements) -> Text | None:
    """Returns the text that the call would make of `old`, or None if it quotes text that `old` does not have.

    Where hosts read a call differently, `new` tells which reading it was. That is the file after the call.
    """
    if content is not None:
        return Text(_with_endings_of(old, content))
    # Claude Code removes the newline after a text that it replaces with nothing.
    whole_lines = [(before if after else before.removesuffix("\n") + "\n", after) for before, after in replacements]
    if whole_lines != list(replacements) and (called := _replaced(old, new, whole_lines)) and called.data == new.data:
        return called
    return _replaced(old, new, replacements)


def _replaced(old: Text, new: Text, replacements: Replacements) -> Text | None:
    """Makes each replacement in turn. A text that stands several times is replaced only where `new` differs."""
    text = old
    for before, after in replacements:
        quoted = _with_endings_of(old, before)
        starts = [found.start() for found in re.finditer(re.escape(quoted), text.data)] if quoted else []
        if len(starts) > 1:
            starts = _at_changes(text, new, starts, len(quoted))
        if not starts:
            return None
        rest = zip([0, *(start + len(quoted) for start in starts)], [*starts, len(text.data)], strict=True)
        text = Text(_with_endings_of(old, after).join(text.data[start:stop] for start, stop in rest))
    return text if replacements else None


def _at_changes(old: Text, new: Text, starts: list[int], size: int) -> list[int]:
    """Gives the starts from which `size` bytes of `old` have a line that `new` lacks, or else are near a change."""
    newline, line, lines_from = (old.ending or b"\n")[-1:], 0, dict[int, range]()
    for previous, start in pairwise([0, *starts]):
        line += old.data.count(newline, previous, start)
        lines_from[start] = range(line, line + old.data.count(newline, start, start + size - 1) + 1)

    def having(lines: set[int]) -> list[int]:
        return [start for start in starts if not lines.isdisjoint(lines_from[start])]

    gone, near = set[int](), set[int]()
    for gap in gaps_between(old, new):
        left = set(new.lines(gap.new.start, gap.new.stop))  # A gap also has the repeated lines around a change.
        lines = enumerate(old.lines(gap.old.start, gap.old.stop), gap.old.start)
        gone.update(number for number, line in lines if line not in left)
        near.update(range(gap.old.start - 1, gap.old.stop + 1))
    return having(gone) or having(near)


def _with_endings_of(file: Text, text: str) -> bytes:
    return with_lf(text.removeprefix("\ufeff").encode(errors="replace")).replace(b"\n", file.ending or b"\n")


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


def _words_in(text: bytes) -> list[bytes]:
    return WORD.findall(TYPOGRAPHIC_SIGN.sub(lambda sign: PLAIN_SIGN_FOR[sign[0]], text))


def _words_beside(lines: range, text: Text) -> list[bytes]:
    above = _words_in(text.span(max(lines.start - BLANK_RUN_LINES, 0), lines.start))
    below = _words_in(text.span(lines.stop, min(lines.stop + BLANK_RUN_LINES, text.line_count)))
    return above[-1:] + below[:1]
