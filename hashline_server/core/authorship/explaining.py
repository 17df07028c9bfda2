"""Which changes of a file a host's own edit call explains, so that nobody else's is put down to it."""

import re
from collections import Counter

from hashline_server.core.identity.diff import Gap
from hashline_server.core.text.text import Text

WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")


def explained(gaps: list[Gap], old: Text, new: Text, quoted: bytes) -> list[Gap]:
    """Those in which each word that came or went is a word of the call. Hosts match loosely, so no more is certain."""
    words = set(WORD.findall(quoted))

    def is_explained(gap: Gap) -> bool:
        before = Counter(WORD.findall(old.span(gap.old.start, gap.old.stop)))
        after = Counter(WORD.findall(new.span(gap.new.start, gap.new.stop)))
        return words.issuperset((before - after) + (after - before) or after)

    return list(filter(is_explained, gaps))
