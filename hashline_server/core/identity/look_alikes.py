"""The lines that a diff leaves in doubt, as the history counts them.

To license an edit, a line must certainly be the same (`diff.py`, `duplicates.py`). But a look-alike beside a change has
not been written by whoever made that change. So for the history it is unchanged, as it is for git.
"""

import re

from rapidfuzz.distance import LCSseq

from hashline_server.core.identity.diff import Gap, equal_count
from hashline_server.core.text.indentation import first_indent, is_blank
from hashline_server.core.text.text import Text

# Aligning two runs takes a bit for each pair of lines.
MAX_ALIGNED_PAIRS = 25_000_000
MAX_SLIDE = 100
LOOK_AHEAD = 5
WORD = re.compile(rb"[\w\x80-\xff]")


def narrowed(gap: Gap, old: Text, new: Text) -> list[Gap]:
    """Returns the smaller gaps that are left of a gap without its unchanged lines.

    Where added or removed lines could be placed at several heights, it takes the most natural, as git's diff does.
    """
    before, after = old.lines(gap.old.start, gap.old.stop), new.lines(gap.new.start, gap.new.stop)
    if set(before).isdisjoint(after):
        return [gap] if before or after else []
    head, tail = equal_count(before, after), equal_count(reversed(before), reversed(after))
    shorter, growth = min(len(before), len(after)), len(after) - len(before)
    if head + tail >= shorter:
        longer = new.lines(gap.new.start, gap.new.stop + LOOK_AHEAD)
        if growth < 0:
            longer = old.lines(gap.old.start, gap.old.stop + LOOK_AHEAD)
        starts = range(shorter - tail, head + 1)[::-1][:MAX_SLIDE]
        head = min(starts, key=lambda start: _awkwardness(longer, start) + _awkwardness(longer, start + abs(growth)))
        tail = shorter - head
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    # Blank lines and brackets alone would only cut one change into many.
    kept = [run for run in equal_runs(before, after) if any(map(has_word, before[run[0] : run[0] + run[2]]))]
    was, now, found, old_next, new_next = gap.old.start + head, gap.new.start + head, [], 0, 0
    for old_at, new_at, size in [*kept, (len(before), len(after), 0)]:
        found.append(Gap(range(was + old_next, was + old_at), range(now + new_next, now + new_at)))
        old_next, new_next = old_at + size, new_at + size
    return [each for each in found if each.old or each.new]


def has_word(line: bytes) -> bool:
    return WORD.search(line) is not None


def equal_runs(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int]]:
    """Returns the most lines that both lists have in the same order, as each run's two starts and its length.

    It returns no runs for lists that are too long to align.
    """
    if len(old) * len(new) > MAX_ALIGNED_PAIRS:
        return []
    # Numbered, because the library would compare the lines by their hashes.
    numbers: dict[bytes, int] = {}
    before = [numbers.setdefault(line, len(numbers)) for line in old]
    after = [numbers.get(line, len(numbers)) for line in new]
    return [(run.a, run.b, run.size) for run in LCSseq.editops(before, after).as_matching_blocks() if run.size]


def _awkwardness(lines: list[bytes], cut: int) -> int:
    """Scores a cut above this line as the edge of a change. Lower is more natural.

    A change most likely begins and ends before a shallow line, and after a blank one.
    """
    follows_blank = cut > 0 and is_blank(lines[cut - 1])
    return (first_indent(lines[cut : cut + LOOK_AHEAD]) or 0) - follows_blank
