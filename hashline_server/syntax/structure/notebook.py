"""The cells of a Jupyter notebook, each named for its first line of text."""

import json

from tree_sitter import Node

from hashline_server.core.text.structure import Symbol
from hashline_server.syntax.structure.constructs import construct_on
from hashline_server.syntax.structure.names import label
from hashline_server.syntax.trees.nodes import Source


def cells_in(source: Source) -> list[Symbol]:
    cells = next(filter(None, (_member(source, top, b"cells") for top in source.root.named_children)), None)
    symbols: list[Symbol] = []
    for cell in cells.named_children if cells else []:
        row = source.text.line_at(cell.start_byte)
        if cell.type == "object" and not (symbols and symbols[-1].top == row):
            lines = construct_on(source, row)
            if isinstance(lines, range):
                symbols.append(Symbol(_first_line(source, cell), "cell", lines, 0, row))
    return symbols


def _member(source: Source, node: Node, key: bytes) -> Node | None:
    for pair in node.named_children:
        name = pair.child_by_field_name("key")
        if name and source.bytes_of(name) == b'"%b"' % key:
            return pair.child_by_field_name("value")
    return None


def _first_line(source: Source, cell: Node) -> str:
    content = _member(source, cell, b"source")
    try:
        # One string, or a list of them.
        text = "".join(json.loads(source.bytes_of(content))) if content else ""
    except (ValueError, TypeError):
        text = ""
    return label(text.lstrip().partition("\n")[0].encode(errors="replace")) or "(empty)"
