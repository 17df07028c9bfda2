"""Finding one's way in a tree. Nothing here recurses or asks for a parent, which costs a descent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from hashline_server.core.text.text import Text
from hashline_server.system.syntax.languages import Language

VISIBLE = re.compile(rb"\S")
# Nodes that only gather what is written before a definition, which may be more than decorators.
DECORATOR_GROUPS = ("modifiers", "attribute_list")


@dataclass(frozen=True)
class Source:
    """A text with its tree."""

    language: Language
    text: Text
    root: Node

    def bytes_of(self, node: Node) -> bytes:
        return self.text.data[node.start_byte : node.end_byte]

    def path_to(self, offset: int, top: Node | None = None) -> list[Node]:
        """The nodes that hold a byte, from the root (or `top`) down."""
        path = [top or self.root]
        leaf = path[0].descendant_for_byte_range(offset, offset + 1)
        while leaf and path[-1] != leaf and (child := path[-1].child_with_descendant(leaf)):
            path.append(child)
        return path

    def holder(self, offset: int, types: tuple[str, ...], top: Node | None = None) -> Node | None:
        """The outermost node of one of these types that holds a byte."""
        return next((node for node in self.path_to(offset, top) if node.type in types), None)

    def next_visible(self, offset: int) -> int | None:
        """The first byte from `offset` on that is not white space."""
        found = VISIBLE.search(self.text.data, offset)
        return found.start() if found else None

    def end_of(self, node: Node) -> int:
        """Where a node ends, less the white space and comments that the grammar let it take."""
        data, start, end = self.text.data, node.start_byte, node.end_byte
        while True:
            while end > start and not data[end - 1 : end].strip():
                end -= 1
            comment = self.holder(end - 1, self.language.comments, node) if end > start else None
            if comment is None or comment == node:
                return end
            end = comment.start_byte

    def start_of(self, node: Node) -> int:
        """Where a node starts, less its decorators."""
        skipped = self.language.decorators + self.language.comments
        for child in children_of(node):
            if child.type not in skipped:
                parts = child.children if child.type in DECORATOR_GROUPS else [child]
                for part in parts:
                    if part.type not in skipped:
                        return part.start_byte
        return node.end_byte if node.type in DECORATOR_GROUPS else node.start_byte

    def lines_between(self, start: int, end: int) -> range:
        return range(self.text.line_at(start), self.text.line_at(max(start, end - 1)) + 1)


def children_of(node: Node, offset: int = 0) -> Iterator[Node]:
    """The children that end after `offset`, for a caller that may want only a few of many."""
    cursor = node.walk()
    found = cursor.goto_first_child_for_byte(offset) is not None
    while found and cursor.node:
        yield cursor.node
        found = cursor.goto_next_sibling()
