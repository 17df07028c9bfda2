"""One file's matches as rows, with their context or inside their definitions. Only a match has its line's number."""

from typing import NamedTuple

from hashline_server.core.planning.file import File
from hashline_server.core.render.page import Page, joined
from hashline_server.core.render.pictures import with_whole_pictures
from hashline_server.core.text.structure import Symbol

LONG_LINE_BYTES = 500
FITTED_ROWS = 48
MAX_FITTED_NEAR = 6
BYTES_PER_MATCH = 120  # Kept for each match that is still to come, so that no block crowds one out.


class Surroundings(NamedTuple):
    """What is shown with a match: `context` lines on either side, and its definition if that is short enough.

    Of a longer one, only the header and `near` lines on either side.
    """

    context: int = 0
    block_lines: int = 0
    near: int = 0

    @classmethod
    def fitted_to(cls, matches: int) -> "Surroundings":
        """Chooses the surroundings for so many matches. The fewer there are, the more is shown of each."""
        rows = FITTED_ROWS // max(matches, 1)
        near = min((rows - 2) // 2, MAX_FITTED_NEAR)
        return cls(0, rows, near) if near > 0 else cls()


WHOLE_DEFINITIONS = Surroundings(block_lines=200, near=2)


class MatchRows:
    """Writes one file's matches on a page. `columns` has each matching line, with the offset of its match.

    `elsewhere` are the lines that the same reply shows anyway, which are not repeated as surroundings. It gains those
    that are shown here.
    """

    def __init__(
        self,
        page: Page,
        file: File,
        columns: dict[int, int],
        around: Surroundings,
        symbols: list[Symbol],
        elsewhere: set[int] | None = None,
    ) -> None:
        self._page, self._file, self._columns, self._around, self._symbols = page, file, columns, around, symbols
        self._text, self._elsewhere = file.document.text, set() if elsewhere is None else elsewhere

    def show(self, matches_to_come: int) -> list[int]:
        """Shows the matches with their surroundings, and returns the lines of those that fitted.

        Some room is kept for the `matches_to_come` in later files.
        """
        if not self._columns or not self._page.heading(self._file, always=True):
            return []
        runs = self._runs(self._page.room - (matches_to_come + len(self._columns)) * BYTES_PER_MATCH)
        is_plain = all(line in self._columns for run in runs for line in run)
        for index, run in enumerate(runs):
            if index and not is_plain:
                self._page.say("…")
            if (reached := self._show_run(run)) < run.stop:
                return [line for line in self._columns if line < reached]
            self._elsewhere.update(run)
        return list(self._columns)

    def _runs(self, spare_room: int) -> list[range]:
        """Returns the lines to show: each match with its context, and those of its blocks that fit in `spare_room`."""
        runs = []
        for line in self._columns:
            runs.append(self._near(line, self._around.context))
            for block in self._blocks_for(line):
                if self._elsewhere.issuperset(block):
                    continue
                if block not in runs and (size := self._page.size_of(self._text, block)) <= spare_room:
                    runs.append(block)
                    spare_room -= size
        return joined(runs)

    def _blocks_for(self, line: int) -> list[range]:
        """Returns the definition around a match if it is short, or else its first line and those near the match."""
        holders = [symbol for symbol in self._symbols if symbol.top <= line < symbol.lines.stop]
        if holders and holders[-1].lines.stop - holders[-1].top <= self._around.block_lines:
            return [range(holders[-1].top, holders[-1].lines.stop)]
        # Whoever looks for a definition's first line may want to move or wrap it, and so needs its last.
        ends = [holder.lines[-1:] for holder in holders[-1:] if holder.lines.start == line]
        return [*(holder.lines[:1] for holder in holders[-1:]), self._near(line, self._around.near), *ends]

    def _label(self, line: int) -> str:
        """Gives a match's number, or the lines of the definition that it starts if that is too long to be shown."""
        starting = (each.lines for each in self._symbols if each.lines.start == line)
        lines = next((lines for lines in starting if len(lines) > self._around.block_lines), None)
        return f"{{}}-{lines.stop} " if lines else "{} "

    def _near(self, line: int, count: int) -> range:
        return range(self._text.line_count)[max(line - count, 0) : line + count + 1]

    def _show_run(self, run: range) -> int:
        """Shows a run of lines, with labels on its matches and long lines shortened.

        Returns the first that did not fit.
        """
        page, document, start = self._page, self._file.document, run.start
        for index, line in zip(run, self._text.lines(run.start, run.stop), strict=True):
            if index not in self._columns and len(line) <= LONG_LINE_BYTES:
                continue
            if (reached := page.rows(document, range(start, index))) < index:
                return reached
            label = self._label(index) if index in self._columns and not page.numbered else ""
            if len(line) > LONG_LINE_BYTES:
                fits = page.part_of_line(document, index, self._columns.get(index, 0), label)
            else:
                fits = page.rows(document, range(index, index + 1), label=label) > index
            if not fits:
                return index
            start = max(start, with_whole_pictures(self._text, range(index, index + 1)).stop)
        return page.rows(document, range(start, run.stop))
