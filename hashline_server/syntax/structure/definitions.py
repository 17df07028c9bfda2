"""The definitions in a tree, and those that are known by how their line starts."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

from hashline_server.core.text.structure import FUNCTION_KINDS, Symbol
from hashline_server.syntax.languages.language import Definition, compiled
from hashline_server.syntax.structure.constructs import BROKEN, construct_on, is_later_clause
from hashline_server.syntax.structure.names import Naming, naming_from, naming_of
from hashline_server.syntax.trees.nodes import Source, children_between

# Kinds whose body is as good as the top level.
NAMESPACES = ("namespace", "module")
# Kinds whose members belong to the type that they are named for.
EXTENSIONS = ("impl", "extension")


class Context(NamedTuple):
    depth: int = 0
    is_local: bool = False
    is_in_function: bool = False
    owner: str = ""
    # The body of a namespace is no scope, though its type may be that of one.
    is_namespace_body: bool = False
    parent_kind: str = ""


def definitions_in(source: Source, rows: range | None = None) -> list[Symbol]:
    """In order. With `rows`, only those whose nodes have a part there."""
    language, symbols = source.language, list[Symbol]()
    by_type, scopes = language.definitions_by_type, language.scopes
    # These may hold a definition, though they have only one line.
    holders = language.wrappers + language.bodies
    if rows is None:
        source = source.with_line_index()
    span = rows and range(source.text.offset(rows.start), source.text.offset(rows.stop))
    pending = [(source.root, Context())] if by_type else []
    last_row = -1
    while pending:
        node, context = pending.pop()
        node_type = node.type
        naming, symbol = _naming(source, node, context) if node_type in by_type else None, None
        # A row stands for the outermost definition that starts on it.
        if naming and (row := source.text.line_at(source.start_of(node))) > last_row:
            last_row, symbol = row, _symbol(source, node, row, naming, context)
        if symbol:
            symbols.append(symbol)
            context = _within(symbol, context)
            if context.depth == language.outline_depth or (symbol.is_function and not _may_nest(source, node)):
                continue
        if context.is_namespace_body and not symbol:
            context = context._replace(is_namespace_body=False)
        elif node_type in scopes and not context.is_local:
            context = context._replace(is_local=True)
        # Most nodes are parts of a function's one-line statements, which define nothing worth a row.
        if not context.is_in_function or node.start_point[0] != node.end_point[0] or node_type in holders:
            children = children_between(node, span.start, span.stop) if span else node.named_children
            pending += [(child, context) for child in reversed(children) if child.child_count]
    return symbols


def definitions_holding(source: Source, offset: int) -> list[Symbol]:
    """Returns the definitions in the tree that hold a byte, outermost first, whether or not an outline lists them."""
    language, context, symbols = source.language, Context(), list[Symbol]()
    for node in source.path_to(offset):
        if context.depth == language.outline_depth:
            break
        if node.type in language.definitions_by_type and (naming := _naming(source, node, context)):
            row = source.text.line_at(source.start_of(node))
            lines, owner = range(row, _stop_of(source, node)), naming.owner or context.owner
            if not node.has_error:  # Or it would be unsure where it ends.
                symbols.append(Symbol(naming.name, naming.kind, lines, len(symbols), row, owner))
            context = _within(Symbol(naming.name, naming.kind, lines, context.depth, row), context)
        elif context.is_namespace_body:
            context = context._replace(is_namespace_body=False)
        elif node.type in language.scopes:
            context = context._replace(is_local=True)
    return symbols


def definitions_by_line(source: Source, taken: Container[int]) -> list[Symbol]:
    """Those on rows that are not `taken`, in no order and all at depth 0."""
    symbols = []
    for line, naming, _ in lines_that_define(source):
        if line not in taken and isinstance(lines := construct_on(source, line), range):
            top, annotations = line, source.language.annotations
            while top and annotations and re.match(annotations, source.text.line(top - 1).lstrip()):
                top -= 1
            symbols.append(Symbol(naming.name, naming.kind, lines, 0, top, naming.owner))
    return symbols


def lines_that_define(source: Source) -> Iterator[tuple[int, Naming, Definition]]:
    language = source.language
    for definition in language.line_definitions + (language.rescues if source.root.has_error else ()):
        at_a_line_start = compiled(rb"(?<![^\r\n])[ \t]*+(?P<code>%b)" % definition.pattern)
        for found in at_a_line_start.finditer(source.text.data, source.span.start, source.span.stop):
            naming = naming_from(found.groupdict(), definition.kind, language.has_qualified_names)
            if naming and not source.is_opaque(found.start("code")):
                yield source.text.line_at(found.start()), naming, definition


def _naming(source: Source, node: Node, context: Context) -> Naming | None:
    definitions = source.language.definitions_by_type[node.type]
    fitting = (each for each in definitions if not (each.is_global and context.is_local))
    namings = (naming_of(source, node, each) for each in fitting if each.inside in ("", context.parent_kind))
    naming = next(filter(None, namings), None)
    if naming is None or is_later_clause(source, node):
        return None
    if naming.kind == "variable" and source.language.rescues and node.has_error:
        # That is how the grammar sees any words that it cannot place.
        return None
    return naming


def _symbol(source: Source, node: Node, row: int, naming: Naming, context: Context) -> Symbol | None:
    lines = construct_on(source, row)
    if lines == BROKEN and source.may_be_broken:
        # No block, but it is what one looks for to mend it.
        lines = range(row, _stop_of(source, node))
    if isinstance(lines, str):
        return None
    if lines.stop <= node.end_point[0] and lines.stop < _stop_of(source, node) and not node.has_error:
        return None
    return Symbol(naming.name, naming.kind, lines, context.depth, _top(source, node), naming.owner or context.owner)


def _stop_of(source: Source, node: Node) -> int:
    return source.lines_between(node.start_byte, source.end_of(node)).stop


def _may_nest(source: Source, function: Node) -> bool:
    """A search of its text is far quicker than a walk through its nodes."""
    sign = source.language.sign_of_nesting
    return not sign or compiled(sign).search(source.text.data, function.start_byte + 1, function.end_byte) is not None


def _within(symbol: Symbol, context: Context) -> Context:
    is_function = symbol.kind in FUNCTION_KINDS
    owner = symbol.name if symbol.kind in EXTENSIONS else ""
    is_local = context.is_local or is_function
    return Context(context.depth + 1, is_local, is_function, owner, symbol.kind in NAMESPACES, symbol.kind)


def _top(source: Source, node: Node) -> int:
    language = source.language
    while language.wrappers and (parent := node.parent) and parent.type in language.wrappers:
        if parent.type == "lexical_declaration":
            break
        node = parent
    top, sibling = node, node
    while (language.decorators or language.annotations) and (earlier := sibling.prev_named_sibling):
        is_annotation = language.annotations and compiled(language.annotations).match(source.bytes_of(earlier))
        if earlier.type in language.decorators or is_annotation:
            top = earlier
        elif earlier.type not in language.comments:
            break
        sibling = earlier
    return source.text.line_at(source.next_visible(top.start_byte) or top.start_byte)
