"""Which changes of a file a host's own edit call explains, so that nobody else's is put down to it."""

import re
from collections import Counter

from hashline_server.core.identity.diff import Gap
from hashline_server.core.text.text import Text

WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")
BLANK_RUN_LINES = 10


def explained(gaps: list[Gap], old: Text, new: Text, quoted: bytes) -> set[Gap]:
    """Those in which each word that came or went is a word of the call. Hosts match loosely, so no more is certain."""
    words = set(WORD.findall(quoted))

    def is_explained(gap: Gap) -> bool:
        before = Counter(WORD.findall(old.span(gap.old.start, gap.old.stop)))
        after = Counter(WORD.findall(new.span(gap.new.start, gap.new.stop)))
        if before or after:
            return words.issuperset((before - after) + (after - before) or after)
        # Blank lines are the call's if it has a word that stands next to them, or has no words at all.
        return not words or not words.isdisjoint(_words_beside(gap.new, new))

    return set(filter(is_explained, gaps))


def _words_beside(lines: range, text: Text) -> list[bytes]:
    above = WORD.findall(text.span(max(lines.start - BLANK_RUN_LINES, 0), lines.start))
    below = WORD.findall(text.span(lines.stop, min(lines.stop + BLANK_RUN_LINES, text.line_count)))
    return above[-1:] + below[:1]
