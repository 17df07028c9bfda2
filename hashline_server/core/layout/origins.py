"""Which old lines each new line of a change of layout has come from."""

import re
from collections import Counter

from hashline_server.core.identity.look_alikes import equal_runs

# With no underscore, which Markdown has for emphasis.
NAME = re.compile(rb"[A-Za-z0-9\x80-\xff]+")


def origins(old: list[bytes], new: list[bytes]) -> list[set[int]]:
    """Returns, for each new line, the indexes of the old lines whose words it has.

    Words are matched in order. Where the order has changed, as among sorted imports, only those count that stand once.
    A line with no word, such as a closing bracket, goes with the nearest line that has one. A blank line has none.
    """
    (before, old_lines), (after, new_lines) = _words_in(old), _words_in(new)
    runs = [(0, 0, len(before))] if before == after else equal_runs(before, after)
    pairs = [(was + at, now + at) for was, now, size in runs for at in range(size)]
    counts, places = Counter(before), {word: at for at, word in enumerate(before)}
    unique = [(places[word], now) for now, word in enumerate(after) if counts[word] == 1]
    is_reordered = unique != sorted(unique)
    found: list[set[int]] = [set() for _ in new]
    for matches in (unique, pairs) if is_reordered else (pairs,):
        settled = {line for line, sources in enumerate(found) if sources}
        for was, now in matches:
            if new_lines[now] not in settled:
                found[new_lines[now]].add(old_lines[was])
    nearest = next(filter(None, found), {at for at, line in enumerate(old) if line.strip()})
    for at, line in enumerate(new):
        if line.strip():
            nearest = found[at] = found[at] or nearest
    return found


def _words_in(lines: list[bytes]) -> tuple[list[bytes], list[int]]:
    """Returns the words of the lines, and the index of each word's line."""
    pairs = [(word, at) for at, line in enumerate(lines) for word in NAME.findall(line)]
    return [word for word, _ in pairs], [at for _, at in pairs]
