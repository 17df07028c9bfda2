"""The lines that a diff leaves in doubt, as the history counts them.

To license an edit, a line must certainly be the same (`diff.py`, `twins.py`). But a look-alike beside a change has
not been written by whoever made that change. So for the history it is unchanged, as it is for git. It is a *stray*
if it has come under other headings, and then it may be another body's twin:

    old                new
    def total(a):      def total(a, b):
        return None        return None        unchanged
    def health():      def admin():
        check_auth()       check_auth()       a stray
"""

import re
from collections.abc import Iterator

from rapidfuzz.distance import LCSseq

from hashline_server.core.identity.diff import Gap, equal_count
from hashline_server.core.text.indentation import first_indent, heading_of, indent_of, is_blank
from hashline_server.core.text.text import Text

# Aligning two runs takes a bit for each pair of lines.
MAX_ALIGNED_PAIRS = 25_000_000
MAX_SLIDE = 100
LOOK_AHEAD = 5
WORD = re.compile(rb"[\w\x80-\xff]")
SECTION = re.compile(rb"\[|#+ ")


def narrowed(gap: Gap, old: Text, new: Text) -> list[Gap]:
    """A gap, less the lines in it whose bytes have not changed."""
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
    """The most lines that the two have in the same order: each run's start in both, and its length."""
    if len(old) * len(new) > MAX_ALIGNED_PAIRS:
        return []
    # Numbered, because the library would compare the lines by their hashes.
    numbers: dict[bytes, int] = {}
    before = [numbers.setdefault(line, len(numbers)) for line in old]
    after = [numbers.get(line, len(numbers)) for line in new]
    return [(run.a, run.b, run.size) for run in LCSseq.editops(before, after).as_matching_blocks() if run.size]


def strays_among(pairs: list[tuple[int, int]], old: Text, new: Text) -> set[int]:
    """`pairs` have each line's old and new index, in order. Gives old indexes."""
    pairs = [(was, now) for was, now in pairs if not is_blank(old.line(was))]
    before, after = _headings(old, [was for was, _ in pairs]), _headings(new, [now for _, now in pairs])
    return {was for (was, _), one, other in zip(pairs, before, after, strict=True) if one != other}


def _headings(text: Text, indexes: list[int]) -> Iterator[list[bytes]]:
    """For each line, the names of those that enclose it, or else of its section, as in TOML and Markdown."""
    enclosing: list[tuple[int, bytes]] = []
    section, position = b"", 0
    for index in indexes:
        for line in text.lines(position, index):
            if has_word(line):  # So that a brace on a line of its own does not hide its header.
                while enclosing and enclosing[-1][0] >= indent_of(line):
                    enclosing.pop()
                enclosing.append((indent_of(line), line))
                section = line if SECTION.match(line) else section
        position, own = index, indent_of(text.line(index))
        headings = [line for indent, line in enclosing if indent < own] or [section]
        yield list(map(heading_of, headings))


def _awkwardness(lines: list[bytes], cut: int) -> int:
    """A change most likely begins and ends before a shallow line, and after a blank one."""
    follows_blank = cut > 0 and is_blank(lines[cut - 1])
    return (first_indent(lines[cut : cut + LOOK_AHEAD]) or 0) - follows_blank
