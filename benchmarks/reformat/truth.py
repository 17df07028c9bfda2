"""Where each line stands after a reformat. A formatter keeps the letters and digits in their order."""

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate


def places(before: list[str], after: list[str]) -> dict[int, int]:
    """The new index of each old line's start. Blank lines are left out, and all lines if the letters differ."""
    old, new = _letters(before), _letters(after)
    if "".join(old) != "".join(new):
        return {}
    old_starts, new_starts = ([0, *accumulate(map(len, lines))] for lines in (old, new))
    found = {index: bisect_right(new_starts, old_starts[index]) - 1 for index, letters in enumerate(old) if letters}
    old_runs, new_runs = _punctuation(before, old, old_starts), _punctuation(after, new, new_starts)
    for offset, run in old_runs.items():
        if [before[index].strip() for index in run] == [after[index].strip() for index in new_runs[offset]]:
            found.update(zip(run, new_runs[offset], strict=True))
    return found


def _letters(lines: list[str]) -> list[str]:
    return [re.sub(r"\W", "", line).lower() for line in lines]


def _punctuation(lines: list[str], letters: list[str], starts: list[int]) -> dict[int, list[int]]:
    """The lines such as `}`, by how many letters come before them."""
    runs = defaultdict(list)
    for index, line in enumerate(lines):
        if line.strip() and not letters[index]:
            runs[starts[index]].append(index)
    return runs
