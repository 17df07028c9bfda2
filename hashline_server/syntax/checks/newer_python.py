"""Respells what Python gained after 3.11, so that an older CPython can judge the code around it."""

import re

from tree_sitter import Node

from hashline_server.core.text.text import with_lf
from hashline_server.syntax.trees.nodes import Source, children_between

INTERPOLATED = re.compile(rb"(?i)r?[ft]")
NAMED_DEFINITION = re.compile(rb"\s*(?:async\s+)?(?:def|class|type)\s+[^\s(:=\[]+\s*")
RESPELLINGS = (
    (re.compile(rb"(?m)^([ \t]*except\b\*?)((?:(?!\bas\b)[^:#\n])+,(?:(?!\bas\b)[^:#\n])+):"), rb"\1(\2):"),
    (re.compile(rb"(?m)^([ \t]*)lazy +(?=import |from )"), rb"\1"),
    (re.compile(rb"(?m)^([ \t]*)type +(?=\w+ *[=\[])"), rb"\1"),
)


def in_older_syntax(source: Source, lines: range) -> bytes:
    """These lines, as many as they were, without type parameters and the like."""
    data = source.text.data
    position, stop = source.text.offset(lines.start), source.text.offset(lines.stop)
    parts = []
    pending = [source.root]
    while pending:
        node = pending.pop()
        stand_in = _stand_in(source, node) if position <= node.start_byte and node.end_byte <= stop else None
        if stand_in is None:
            pending += reversed(children_between(node, position, stop))
        else:
            line_breaks = node.end_point[0] - node.start_point[0]
            parts += [data[position : node.start_byte], stand_in, b"\\\n" * line_breaks, b" "]
            position = node.end_byte
    code = with_lf(b"".join([*parts, data[position:stop]]))
    for pattern, replacement in RESPELLINGS:
        code = pattern.sub(replacement, code)
    return code


def _stand_in(source: Source, node: Node) -> bytes | None:
    if node.type == "type_parameter" and source.bytes_of(node).count(b"[") == source.bytes_of(node).count(b"]"):
        # The grammar has the same name for the brackets of `list[int]`.
        line_start = node.start_byte - node.start_point[1]
        return b"" if NAMED_DEFINITION.fullmatch(source.text.data, line_start, node.start_byte) else None
    if node.type == "string" and not node.has_error and INTERPOLATED.match(source.text.data, node.start_byte):
        return b'""'
    return None
