"""The definitions of a text, or its headings."""

import re

from tree_sitter import Node

from hashline_server.core.text.structure import Symbol
from hashline_server.system.syntax.languages import Definition
from hashline_server.system.syntax.nodes import Source

NAME_LENGTH = 100
NAME_FIELDS = ("name", "declarator", "key", "property", "left")
NAME_TYPES = ("type_identifier", "simple_identifier", "bare_key", "dotted_key", "quoted_key")
# Grammars that call all of these a class tell them apart by a keyword.
CLASS_KEYWORDS = ("struct", "enum", "interface", "extension", "actor")
FUNCTION_KINDS = ("function", "method", "constructor")


def outline_of(source: Source) -> list[Symbol]:
    return _headings(source) if source.language.heading_levels else _definitions(source)


def _definitions(source: Source) -> list[Symbol]:
    language = source.language
    symbols: list[Symbol] = []
    pending = [(source.root, 0, False)]
    while pending:
        node, depth, in_function = pending.pop()
        definition = language.definitions.get(node.type)
        # A row stands for the outermost definition that starts on it.
        if definition and (not symbols or node.start_point[0] > symbols[-1].lines.start):
            name = _name_if_defined(source, node, definition)
            if name is not None:
                lines = source.lines_between(source.start_of(node), source.end_of(node))
                symbols.append(Symbol(name, _kind(node, definition), lines, depth))
                depth, in_function = depth + 1, definition.kind in FUNCTION_KINDS
        if depth == language.outline_depth:
            continue
        # Most nodes are parts of a function's one-line statements, which define nothing worth a row.
        if not in_function or node.start_point[0] != node.end_point[0]:
            pending += [(child, depth, in_function) for child in reversed(node.named_children)]
    return symbols


def _name_if_defined(source: Source, node: Node, definition: Definition) -> str | None:
    if definition.having and not any(child.type in definition.having for child in node.named_children):
        return None
    if definition.pattern is None:
        name = _name_node(node)
        return _label(source.bytes_of(name).strip(b"\"'")) if name else ""
    found = re.compile(definition.pattern).match(source.text.data, node.start_byte, node.end_byte)
    return _label(found[found.lastindex or 0]) if found else None


def _name_node(node: Node) -> Node | None:
    name = _named_part(node)
    # C wraps a name in its pointers and parameters.
    while name and name.type.endswith("declarator"):
        name = _named_part(name) or next(iter(name.named_children), None)
    return name


def _named_part(node: Node) -> Node | None:
    by_field = next(filter(None, map(node.child_by_field_name, NAME_FIELDS)), None)
    return by_field or next((child for child in node.named_children if child.type in NAME_TYPES), None)


def _kind(node: Node, definition: Definition) -> str:
    if definition.kind != "class":
        return definition.kind
    return next((child.type for child in node.children if child.type in CLASS_KEYWORDS), "class")


def _headings(source: Source) -> list[Symbol]:
    """A section runs to the next heading of its level or above. The grammar's own ignore underlined ones."""
    headings = _levels_and_nodes(source)
    stops = [len(source.text.data)] * len(headings)
    depths = []
    unclosed: list[int] = []
    for index, (level, node) in enumerate(headings):
        while unclosed and headings[unclosed[-1]][0] >= level:
            stops[unclosed.pop()] = node.start_byte
        depths.append(len(unclosed))
        unclosed.append(index)

    symbols = []
    for (_, node), stop, depth in zip(headings, stops, depths, strict=True):
        title = node.child_by_field_name("heading_content")
        end = node.start_byte + len(source.text.data[node.start_byte : stop].rstrip())
        name = _label(source.bytes_of(title)) if title else ""
        symbols.append(Symbol(name, "heading", source.lines_between(node.start_byte, end), depth))
    return symbols


def _levels_and_nodes(source: Source) -> list[tuple[int, Node]]:
    levels = source.language.heading_levels
    headings = []
    pending = source.root.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type == "section":
            pending += reversed(node.named_children)
        else:
            headings += [(levels[mark.type], node) for mark in node.named_children if mark.type in levels]
    return headings


def _label(name: bytes) -> str:
    return " ".join(name[: NAME_LENGTH * 4].decode(errors="replace").split())[:NAME_LENGTH]
