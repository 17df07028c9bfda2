"""Finds every definition of one name in a text, and the lines that may be further ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hashline_server.core.text.structure import DefinitionsFound, FoundDefinition, NoBlock, Symbol
from hashline_server.core.text.whole_names import is_called, own_name, whole_name, with_owners
from hashline_server.syntax.languages import defining_lines
from hashline_server.syntax.structure.blocks import block_at
from hashline_server.syntax.structure.constructs import BROKEN
from hashline_server.syntax.structure.definitions import definitions_holding
from hashline_server.syntax.structure.nearby import may_hide_owners, pieces_around
from hashline_server.syntax.structure.outline import Outliner
from hashline_server.syntax.trees.versions import LazyTree

HEADER_LINES = 4  # A name may stand a few lines below the start of its definition, after a template or a type.


class _Mention(NamedTuple):
    offset: int
    line: int


def definitions_nearby(version: LazyTree, name: str) -> DefinitionsFound | None:
    """Does the same as `definitions_named`, by parsing only the items around the name. None if that will not do."""
    lines = sorted({mention.line for mention in _mentions(version, own_name(name))})
    if not lines or may_hide_owners(version) or (pieces := pieces_around(version, lines)) is None:
        return None
    matches = DefinitionsFound([], [])
    for piece in pieces:
        definitions, suspects = definitions_named(piece.version, Outliner(), name)
        for found in definitions:
            start, stop = found.lines.start + piece.first_line, found.lines.stop + piece.first_line
            if not piece.vouches_for(start, stop):
                return None
            matches.definitions.append(found._replace(lines=range(start, stop)))
        matches.suspects.extend(line + piece.first_line for line in suspects)
    return matches


def definitions_named(version: LazyTree, outliner: Outliner, name: str) -> DefinitionsFound:
    word = own_name(name)
    entries = list(with_owners(outliner.outline(version)))
    namesakes = [(symbol, names) for symbol, names in entries if is_called(names, word) or symbol.name == name]
    headers = {line for symbol, _ in namesakes for line in symbol.lines[:1]}
    suspects = set()
    for mention in [] if version.language.has_sections else _mentions(version, word):
        if mention.line in headers:
            continue
        if unlisted := _unlisted_at(version, mention, word):
            namesakes.append(unlisted)
            headers.add(mention.line)
        elif _is_suspect(version, mention, word):
            suspects.add(mention.line)
    suspects.difference_update(*(symbol.lines[:HEADER_LINES] for symbol, _ in namesakes))

    matches = [(symbol, names) for symbol, names in namesakes if is_called(names, name)]
    matches += [(symbol, names) for symbol, names in entries if _is_heading_in_another_case(symbol, name)]
    by_row = {symbol.lines.start: (symbol, names) for symbol, names in reversed(matches)}
    found = [
        FoundDefinition(
            whole_name(symbol, names), range(symbol.top, symbol.lines.stop), _is_broken(version, outliner, row)
        )
        for row, (symbol, names) in sorted(by_row.items())
    ]
    return DefinitionsFound(found, sorted(suspects))


def _mentions(version: LazyTree, word: str) -> Iterator[_Mention]:
    data, is_identifier = version.text.data, word.isidentifier()
    for found in re.finditer(re.escape(word.encode()), data):
        neighbours = data[max(found.start() - 1, 0) : found.start()], data[found.end() : found.end() + 1]
        if not (is_identifier and any(byte.isalnum() or byte == b"_" for byte in neighbours)):
            yield _Mention(found.start(), version.text.line_at(found.start()))


def _unlisted_at(version: LazyTree, mention: _Mention, word: str) -> tuple[Symbol, list[str]] | None:
    """Returns a definition that the outline lacks, as when another one starts on the same line."""
    for symbol, names in with_owners(definitions_holding(version.source_at(mention.line), mention.offset)):
        if is_called(names, word) and mention.line in symbol.lines[:HEADER_LINES]:
            return symbol, names
    return None


def _is_suspect(version: LazyTree, mention: _Mention, word: str) -> bool:
    source = version.source_at(mention.line)
    line_start = version.text.offset(mention.line)
    is_unread = not source.language.is_read_by_layout and any(
        node.is_error or (node.has_error and node.start_byte >= line_start) for node in source.path_to(mention.offset)
    )
    line = version.text.line(mention.line)
    looks_so = defining_lines.surely_defines(line, word) or (is_unread and defining_lines.may_be_header(line, word))
    # With no lexicon, only the tree tells what is a string, and after an error it may be wrong about that.
    knows_strings = source.lexicon or not source.root.has_error
    return looks_so and not (knows_strings and source.is_opaque(source.first_visible(mention.line) or 0))


def _is_heading_in_another_case(symbol: Symbol, name: str) -> bool:
    return symbol.kind == "heading" and symbol.name.lower() == name.lower()


def _is_broken(version: LazyTree, outliner: Outliner, row: int) -> bool:
    block = block_at(version, outliner, row)
    return isinstance(block, NoBlock) and block.reason == BROKEN
