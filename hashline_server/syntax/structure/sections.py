"""Headings, and the like. A section is no node: it runs to the next heading of its rank or above."""

from collections.abc import Iterator
from typing import NamedTuple

from hashline_server.core.text.structure import Symbol
from hashline_server.syntax.languages.language import BY_STYLE
from hashline_server.syntax.structure.definitions import lines_that_define
from hashline_server.syntax.structure.names import Naming, naming_of
from hashline_server.syntax.trees.nodes import Source


class Heading(NamedTuple):
    top: int
    row: int
    level: int
    naming: Naming


def sections_in(source: Source) -> list[Symbol]:
    by_line = (Heading(line, line, definition.level, naming) for line, naming, definition in lines_that_define(source))
    headings = [*_headings_in_tree(source), *by_line]
    stops = [source.text.line_count] * len(headings)
    depths = []
    unclosed: list[int] = []
    for index, heading in enumerate(headings):
        while unclosed and headings[unclosed[-1]].level >= heading.level:
            stops[unclosed.pop()] = heading.top
        depths.append(len(unclosed))
        unclosed.append(index)
    return [
        Symbol(naming.name, naming.kind, range(row, _trimmed(source, row, stop)), depth, top)
        for (top, row, _, naming), stop, depth in zip(headings, stops, depths, strict=True)
    ]


def _headings_in_tree(source: Source) -> Iterator[Heading]:
    language, text = source.language, source.text
    styles: dict[tuple[bool, bytes], int] = {}
    pending = source.root.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in ("section", "ERROR") and node.type not in language.definitions_by_type:
            pending += reversed(node.named_children)
        for definition in language.definitions_by_type.get(node.type, ()):
            if naming := naming_of(source, node, definition):
                lines = source.lines_between(node.start_byte, source.end_of(node))
                row, level = lines.start, definition.level
                if level == BY_STYLE:
                    row = max(lines.stop - 2, lines.start)
                    level = styles.setdefault((row > lines.start, text.line(lines[-1])[:1]), len(styles))
                yield Heading(lines.start, row, level, naming)


def _trimmed(source: Source, row: int, stop: int) -> int:
    """Less the blank lines at its end and, outside prose, the comments on what follows."""
    marks = () if source.language.definitions_by_type else (b"#", b";")
    while stop > row + 1 and (not (line := source.text.line(stop - 1).strip()) or line.startswith(marks)):
        stop -= 1
    return stop
