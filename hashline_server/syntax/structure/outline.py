"""A file's outline. After an edit, only the part that the edit can have changed is worked out again."""

from bisect import bisect_left

from hashline_server.core.text.structure import Symbol
from hashline_server.syntax.change import change_between, changed_lines
from hashline_server.syntax.languages.table import NOTEBOOK
from hashline_server.syntax.structure.definitions import definitions_by_line, definitions_in
from hashline_server.syntax.structure.notebook import cells_in
from hashline_server.syntax.structure.sections import sections_in
from hashline_server.syntax.trees.nodes import Source
from hashline_server.syntax.trees.parser import draft_of
from hashline_server.syntax.trees.versions import LazyTree


class Outliner:
    """For the versions of one file."""

    def __init__(self) -> None:
        # The last source, the definitions in its tree, and its whole outline.
        self._last: tuple[Source, list[Symbol], list[Symbol]] | None = None

    def outline(self, version: LazyTree) -> list[Symbol]:
        source = version.source
        if not self._last or self._last[0] is not source:
            if version.language is NOTEBOOK:
                self._last = source, [], cells_in(source)
            elif version.language.has_sections:
                self._last = source, [], sections_in(source)
            else:
                walked = (self._last and _updated(*self._last[:2], source)) or definitions_in(source)
                self._last = source, walked, walked if _is_one_walk(version) else _with_the_rest(version, walked)
        return self._last[2]

    def lists(self, version: LazyTree, row: int) -> bool:
        symbols = (
            definitions_in(version.source, range(row, row + 1)) if _is_one_walk(version) else self.outline(version)
        )
        return any(symbol.lines.start == row for symbol in symbols)


def _is_one_walk(version: LazyTree) -> bool:
    """Whether all of the outline comes from the nodes of one tree, so that a part can be had by itself."""
    language = version.language
    needs_rescue = language.rescues and version.source.root.has_error
    return not (
        language is NOTEBOOK
        or language.has_sections
        or language.embeddings
        or language.line_definitions
        or needs_rescue
    )


def _with_the_rest(version: LazyTree, walked: list[Symbol]) -> list[Symbol]:
    """Adds the definitions of embedded code, and those known by their line. All then nest by their extents."""
    by_row: dict[int, Symbol] = {}
    for source in (version.source, *(part.source for part in version.embedded)):
        in_tree = walked if source is version.source else definitions_in(source)
        # In C, a function's name may stand on the line below its type.
        second_rows = {(symbol.name, symbol.lines.start + 1) for symbol in in_tree if symbol.is_function}
        by_line = definitions_by_line(source, {symbol.lines.start for symbol in in_tree})
        found = in_tree + [symbol for symbol in by_line if (symbol.name, symbol.lines.start) not in second_rows]
        for symbol in found:
            if not version.embedded or version.source_at(symbol.lines.start) is source:
                by_row.setdefault(symbol.lines.start, symbol)
    symbols, stops = [], list[int]()
    for row, symbol in sorted(by_row.items()):
        while stops and stops[-1] <= row:
            stops.pop()
        symbols.append(symbol._replace(depth=len(stops)))
        stops.append(symbol.lines.stop)
    return symbols


def _updated(old: Source, symbols: list[Symbol], new: Source) -> list[Symbol] | None:
    """None if the change may reach further than the trees show."""
    change = change_between(old.text, new.text)
    if not change or not old.text.data or (old.root.has_error, old.unpaired) != (new.root.has_error, new.unpaired):
        return None
    growth, changed = change[0].growth, changed_lines(change)[1]
    start, stop = changed.start, changed.stop
    for differing in draft_of(old.tree, old.text, change).changed_ranges(new.tree):
        start, stop = min(start, differing.start_point[0]), max(stop, differing.end_point[0] + 1)
    # The code on either side may have gained or lost a last line, or a decorator.
    start, stop = new.code_line_above(start), new.code_line_from(stop) + 1

    below = bisect_left(symbols, stop - growth, key=lambda symbol: symbol.top)
    touched = [symbol for symbol in symbols[:below] if symbol.lines.stop > start]
    stop = max([stop, *(symbol.lines.start + growth + 1 for symbol in touched if symbol.lines.start >= change[0].stop)])
    fresh = definitions_in(new, range(start, stop))
    if _around(touched, start, stop, growth) != _around(fresh, start, stop, 0):
        return None
    kept = [symbol for symbol in symbols[:below] if symbol.lines.stop <= start] + moved(symbols[below:], growth)
    by_row = {symbol.lines.start: symbol for symbol in kept + fresh}
    return [by_row[row] for row in sorted(by_row)]


def _around(symbols: list[Symbol], start: int, stop: int, growth: int) -> list[object]:
    """What the definitions that reach beyond these lines pass on to those out there."""
    reaching = [symbol for symbol in symbols if symbol.lines.start < start < symbol.lines.stop]
    above: list[object] = [(symbol.lines.start, symbol.kind, symbol.name) for symbol in reaching]
    reaching = [symbol for symbol in symbols if symbol.lines.stop + growth > stop]
    return above + [(s.lines.stop + growth, s.kind, s.depth, s.is_function or s.name) for s in reaching]


def moved(symbols: list[Symbol], by: int) -> list[Symbol]:
    if not by:
        return symbols
    return [
        Symbol(name, kind, range(lines.start + by, lines.stop + by), depth, top + by, owner)
        for name, kind, lines, depth, top, owner in symbols
    ]
