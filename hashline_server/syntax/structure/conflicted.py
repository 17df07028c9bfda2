"""The structure of a text with conflict markers. No grammar reads those, so each side is parsed as a text by itself.

    def f():              def f():        def f():
    <<<<<<< HEAD
        return 1              return 1
    =======           →
        return 2                              return 2
    >>>>>>> side

A side keeps every line's number, since the other lines are only blanked.
"""

from collections.abc import Iterable

from hashline_server.core.text.conflicts import Conflict
from hashline_server.core.text.structure import DefinitionsFound, NoBlock, Symbol
from hashline_server.core.text.text import Text, ending_of
from hashline_server.syntax.structure.blocks import block_at
from hashline_server.syntax.structure.named import definitions_named
from hashline_server.syntax.structure.outline import Outliner
from hashline_server.syntax.structure.verbatim import verbatim_lines
from hashline_server.syntax.trees.versions import LazyTree

MAX_SIDES = 4

IS_MARKER = "it is a conflict marker, or the old text in a conflict"
CUT_BY_CONFLICT = "what starts there begins or ends inside a merge conflict"


class Side:
    """The text as it would be if each conflict were resolved for its side of this number, or else for its last."""

    def __init__(self, version: LazyTree, conflicts: list[Conflict], number: int) -> None:
        self.blanked = {line for conflict in conflicts for line in conflict.lines}
        for conflict in conflicts:
            self.blanked.difference_update(*conflict.sides[: number + 1][-1:])
        # The space keeps a blanked last line that has no ending.
        lines = [b" " + ending_of(line) if at in self.blanked else line for at, line in enumerate(version.text.lines())]
        self.version, self.outliner = LazyTree(version.language, Text(b"".join(lines))), Outliner()


class Conflicted:
    def __init__(self, version: LazyTree, conflicts: list[Conflict]) -> None:
        self._conflicts = conflicts
        count = min(max(len(conflict.sides) for conflict in conflicts), MAX_SIDES)
        self._sides = [Side(version, conflicts, number) for number in range(max(count, 1))]

    def block(self, line: int) -> range | NoBlock:
        """Returns a block only if every side that has the line agrees on it, and it splits no conflict."""
        answers = [block_at(side.version, side.outliner, line) for side in self._sides if line not in side.blanked]
        if not answers:
            return NoBlock(IS_MARKER)
        blocks = [answer for answer in answers if isinstance(answer, range)]
        if isinstance(answers[0], NoBlock) and not blocks:
            return NoBlock(answers[0].reason)
        is_agreed = blocks.count(blocks[0]) == len(answers)
        return blocks[0] if is_agreed and self._widened(blocks[:1]) == blocks[0] else NoBlock(CUT_BY_CONFLICT)

    def outline(self) -> list[Symbol]:
        """Returns the entries of all sides. Each reaches as far as it does on any side."""
        by_row: dict[int, list[Symbol]] = {}
        for side in self._sides:
            for symbol in side.outliner.outline(side.version):
                by_row.setdefault(symbol.lines.start, []).append(symbol)
        merged = []
        for row, symbols in sorted(by_row.items()):
            lines = self._widened(range(symbol.top, symbol.lines.stop) for symbol in symbols)
            merged.append(symbols[0]._replace(lines=range(row, lines.stop), top=lines.start))
        return merged

    def definitions(self, name: str) -> DefinitionsFound:
        matches = [definitions_named(side.version, side.outliner, name) for side in self._sides]
        found = [each._replace(lines=self._widened([each.lines])) for side in matches for each in side.definitions]
        suspects = {line for side in matches for line in side.suspects}
        return DefinitionsFound(sorted(set(found), key=lambda each: (each.lines.start, each.name)), sorted(suspects))

    def verbatim_lines(self, lines: range) -> set[int]:
        return {line for side in self._sides for line in verbatim_lines(side.version, lines) - side.blanked}

    def _widened(self, extents: Iterable[range]) -> range:
        """Returns the lines that hold all the extents, and all of each conflict that they would split."""
        starts, stops = zip(*((extent.start, extent.stop) for extent in extents), strict=True)
        lines = range(min(starts), max(stops))
        for conflict in self._conflicts:
            if conflict.is_cut_by(lines):
                lines = range(min(lines.start, conflict.lines.start), max(lines.stop, conflict.lines.stop))
        return lines
