"""Which lines of a file a command's output has shown, beyond doubt.

a.py:12:    return 0      as `grep -rn` prints it: the file, the number and the whole line all agree
12:    return 0           as `grep -n` or `cat -n` prints it, for a file that the command names
three lines or more       as `cat` or `sed -n` prints them, if they stand together just once in such a file
"""

import re
from collections.abc import Iterator

from hashline_server.core.text.text import Text, body_of

MIN_RUN_LINES = 3
NUMBERED = re.compile(rb" *(\d{1,9})[:\t-](.*)")
IN_FILE = re.compile(rb"([^\s:\0]+?)([:-])(\d{1,9})\2(.*)")

NumberedRows = list[tuple[int, bytes]]


def rows_by_file(output: bytes) -> dict[str, NumberedRows]:
    """Gives the rows that begin with a file's name, under that name as it was printed."""
    found: dict[str, NumberedRows] = {}
    for row in filter(None, map(IN_FILE.fullmatch, output.splitlines())):
        found.setdefault(row[1].decode(errors="replace"), []).append((int(row[3]), row[4]))
    return found


def lines_of_rows(text: Text, rows: NumberedRows) -> set[int]:
    """Returns the index of each line that a numbered row shows just as the text has it."""
    return {
        number - 1 for number, row in rows if 0 < number <= text.line_count and body_of(text.line(number - 1)) == row
    }


def lines_of_named_file(text: Text, output: bytes) -> set[int]:
    """Returns the index of each line that the output shows, with its number or in a run of several."""
    printed = output.splitlines()
    rows = [(int(row[1]), row[2]) for row in map(NUMBERED.fullmatch, printed) if row]
    return lines_of_rows(text, rows).union(*_runs_in(list(map(body_of, text.lines())), printed))


def _runs_in(lines: list[bytes], printed: list[bytes]) -> Iterator[range]:
    """Yields each run that holds three lines which the file has only there."""
    starts: dict[tuple[bytes, ...], list[int]] = {window: [] for window in _windows(printed)}
    for start, window in enumerate(_windows(lines)):
        if window in starts:
            starts[window].append(start)
    reached = 0
    for at, window in enumerate(_windows(printed)):
        if at >= reached and len(starts[window]) == 1:
            [start] = starts[window]
            before = _common_length(lines[max(start - at, 0) : start][::-1], printed[reached:at][::-1])
            after = _common_length(lines[start : start + len(printed)], printed[at:])
            reached = at + after
            yield range(start - before, start + after)


def _windows(lines: list[bytes]) -> Iterator[tuple[bytes, ...]]:
    """Yields every three lines in a row."""
    return zip(*(lines[offset:] for offset in range(MIN_RUN_LINES)), strict=False)


def _common_length(one: list[bytes], other: list[bytes]) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))
