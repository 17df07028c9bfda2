"""Matches lines of another text of a file with those that have ever stood at that place in its weave.

A line that has gone is matched in any layout, as a git hook may have formatted it on its way into a commit. A line that
still shows is matched only exactly, so that no change of it can be taken for committed.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hashline_server.core.identity.look_alikes import equal_runs, has_word
from hashline_server.core.layout.origins import NAME
from hashline_server.core.text.imports import IMPORT_START, end_of_statement
from hashline_server.core.text.indentation import squeezed
from hashline_server.core.text.text import body_of
from hashline_server.core.weave.change import UNKNOWN, bodies_of
from hashline_server.core.weave.model import LineRun

MAX_COMPARED_PAIRS = 40_000
MAX_IMPORT_LINES = 200


class Row(NamedTuple):
    """Some lines of a run, or foreign ones, in the weave's order. Held lines have the other text's own bytes."""

    run: LineRun | None
    offset: int
    lines: list[bytes]
    is_held: bool
    is_contested: bool = False  # The other text has foreign lines in its place.


def matched(unsure: Sequence[Row], wanted: list[bytes]) -> Iterator[Row]:
    """Gives these rows line by line, with the wanted lines among them."""
    if not wanted:
        yield from unsure
        return
    singles = _line_by_line(unsure)
    bodies, texts = zip(*_as_once_written(singles, wanted), strict=True)
    runs = equal_runs(bodies_of(row.lines[0] for row in singles), list(bodies))
    if sum(size for _, _, size in runs) < len(bodies):  # Blank lines and brackets alone are then no evidence.
        runs = [(was, now, size) for was, now, size in runs if any(map(has_word, bodies[now : now + size]))]
    next_single = next_wanted = 0
    for was, now, size in [*runs, (len(singles), len(bodies), 0)]:
        between, foreign = singles[next_single:was], [line for lines in texts[next_wanted:now] for line in lines]
        # Foreign lines most likely stand for lines that were changed before the history began.
        cut = next((at for at, row in enumerate(between) if row.run and not row.run.writer), 0)
        between = [row._replace(is_contested=bool(foreign)) for row in between]
        yield from between[:cut] + ([Row(None, 0, foreign, True)] if foreign else []) + between[cut:]
        for row, lines in zip(singles[was : was + size], texts[now : now + size], strict=True):
            yield row._replace(lines=lines, is_held=True)
        next_single, next_wanted = was + size, now + size


def with_sorted_imports(rows: list[Row]) -> list[Row]:
    """Gives the rows with each foreign import taken for the same import that the other text seemed to lack.

    A git hook may have sorted it to a place where it never stood in the file.
    """
    if not any(IMPORT_START.match(line) for row in rows if not row.run for line in row.lines):
        return rows
    rows = [each for row in rows for each in ([row] if row.run and row.is_held else _line_by_line([row]))]
    foreign = [UNKNOWN if row.run else body_of(row.lines[0]) for row in rows]
    lacking = [UNKNOWN if row.is_held else body_of(row.lines[0]) for row in rows]
    places: dict[bytes, list[int]] = {}
    for at, body in enumerate(lacking):
        places.setdefault(body, []).append(at)
    found = set[int]()
    for start in (at for at, body in enumerate(foreign) if IMPORT_START.match(body)):
        size = (end_of_statement(foreign[start : start + MAX_IMPORT_LINES], 0)) or 0
        text = foreign[start : start + size]
        same = [at for at in places.get(foreign[start], []) if lacking[at : at + size] == text and at not in found]
        if same and UNKNOWN not in text:
            first = min(same, key=lambda at: _written_at(rows[at]))
            for offset in range(size):
                rows[start + offset] = rows[first + offset]._replace(lines=rows[start + offset].lines, is_held=True)
                found.add(first + offset)
    return [row for at, row in enumerate(rows) if at not in found]


def _written_at(row: Row) -> int:
    return row.run.writer.time if row.run and row.run.writer else -1


def _line_by_line(rows: Iterable[Row]) -> list[Row]:
    return [row._replace(offset=row.offset + at, lines=[line]) for row in rows for at, line in enumerate(row.lines)]


def _as_once_written(singles: list[Row], wanted: list[bytes]) -> list[tuple[bytes, list[bytes]]]:
    """Gives the body by which to match each wanted line, with the lines that it stands for.

    Where they are lines that have gone, in another layout, those lines' bodies take their place.
    """
    known, found, position = set(bodies_of(row.lines[0] for row in singles)), [], 0
    gone = [row.lines[0] if row.run and row.run.gone else UNKNOWN for row in singles]
    starts = range(len(gone) if len(gone) * len(wanted) <= MAX_COMPARED_PAIRS else 0)
    while position < len(wanted):
        line = wanted[position]
        is_foreign = has_word(line) and body_of(line) not in known
        counts = ((at, _same_as_formatted(gone[at:], wanted[position:])) for at in reversed(starts) if is_foreign)
        at, (old_count, new_count) = next((each for each in counts if each[1][0]), (0, (0, 1)))
        first, *rest = bodies_of(gone[at : at + old_count] or [line])
        found += [(first, wanted[position : position + new_count]), *((body, []) for body in rest)]
        position += new_count
    return found


def _same_as_formatted(old: list[bytes], new: list[bytes]) -> tuple[int, int]:
    """Gives how many of the first lines of each are the same but for what a formatter changes, or zeros."""
    if not (IMPORT_START.match(old[0]) and IMPORT_START.match(new[0])):
        return _same_but_for_layout(old, new)
    # The names in an import may have been sorted too.
    old_count, new_count = (end_of_statement(lines[:MAX_IMPORT_LINES], 0) or 1 for lines in (old, new))
    old_names, new_names = (sorted(NAME.findall(b"".join(lines))) for lines in (old[:old_count], new[:new_count]))
    return (old_count, new_count) if old_names == new_names else _same_but_for_layout(old, new)


def _same_but_for_layout(old: list[bytes], new: list[bytes]) -> tuple[int, int]:
    """Gives how many of the first lines of each have the same words, or zeros."""
    counts, texts = [1, 1], [squeezed(old[0]), squeezed(new[0])]
    while texts[0] != texts[1]:
        side, lines = (0, old) if texts[1].startswith(texts[0]) else (1, new)
        if not (texts[side] and texts[1 - side].startswith(texts[side])) or counts[side] == len(lines):
            return 0, 0
        texts[side] += squeezed(lines[counts[side]])
        counts[side] += 1
    for side, lines in enumerate((old, new)):  # A closing bracket may have a line of its own.
        while counts[side] < len(lines) and lines[counts[side]].strip() and _is_open(lines[: counts[side]]):
            if squeezed(lines[counts[side]]):
                break
            counts[side] += 1
    return counts[0], counts[1]


def _is_open(lines: list[bytes]) -> bool:
    return sum(line.count(b"(") - line.count(b")") for line in lines) > 0
