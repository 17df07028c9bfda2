"""Tells without a parser whether a change could hold any layout, and which lines a parser would have to read."""

import re
from collections.abc import Callable, Sequence

from hashline_server.core.identity.diff import Gap
from hashline_server.core.layout.matching import same_runs
from hashline_server.core.layout.reading import by_words
from hashline_server.core.text.text import Text, with_lf
from hashline_server.syntax.formatting.spellings import plain_number
from hashline_server.syntax.languages.language import Language

# A number, a word that is no string's prefix, or a mark that no formatter adds or removes.
CODE_WORD = re.compile(rb"""(\.?\d[\w.]*)|\b[uUrRbBfF]{1,2}["']|([\w\x80-\xff]+|[^\w\s'"(){},;|\\])""")
# A word that is not the number of an item.
PROSE_WORD = re.compile(rb"^[\s>]*\d+[.)]|([A-Za-z0-9\x80-\xff]+)")
IMPORT = re.compile(rb"""\s*(?:(?:import|from|use|pub use|using|#\s*include)\b|(?:[\w.]+ )?"[^"]*"\s*$)""")


def may_hold_layout(language: Language, old: Text, new: Text, gaps: Sequence[tuple[range, range]]) -> bool:
    """Whether some lines have kept their words, or imports have been moved."""
    words_of = _prose_words if language.grammar == "markdown" else _code_words
    texts = [(with_lf(old.span(was.start, was.stop)), with_lf(new.span(now.start, now.stop))) for was, now in gaps]
    if any(_has_kept_words(before, after, words_of) for before, after in texts):
        return True
    removed, added = ([line for pair in texts for line in pair[side].splitlines()] for side in (0, 1))
    if not removed or not added:
        return False
    gone, come = ({tuple(sorted(words_of(line))) for line in side if IMPORT.match(line)} for side in (removed, added))
    is_shuffled = set(words_of(b"\n".join(removed))) == set(words_of(b"\n".join(added)))
    return is_shuffled or not gone.isdisjoint(come)


def lines_to_read(old: Text, new: Text, gaps: Sequence[tuple[range, range]]) -> Gap:
    """From the first change to the last, and on to the nearest line on each side that is not blank."""
    start, after = gaps[0][0].start, gaps[-1][0].stop
    start = next((line for line in range(start - 1, -1, -1) if old.line(line).strip()), 0)
    stop = next((line + 1 for line in range(after, old.line_count) if old.line(line).strip()), old.line_count)
    return Gap(range(start, stop), range(start, stop + new.line_count - old.line_count))


def _has_kept_words(before: bytes, after: bytes, words_of: Callable[[bytes], list[bytes]]) -> bool:
    if not before or not after:
        return not words_of(before + after)
    old, new = (by_words(data, range(len(data.splitlines())), words_of) for data in (before, after))
    return old.tokens == new.tokens or any(old.tokens_of(run.old) for run in same_runs(old, new))


def _code_words(text: bytes) -> list[bytes]:
    return [word or plain_number(number) for number, word in CODE_WORD.findall(text) if number or word]


def _prose_words(text: bytes) -> list[bytes]:
    return [word for word in PROSE_WORD.findall(text) if word]
