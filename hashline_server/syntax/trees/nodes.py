"""Finding one's way in a tree. Nothing here recurses or asks for a parent, which costs a descent."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import accumulate

from tree_sitter import Node, Tree

from hashline_server.core.text.text import Text
from hashline_server.syntax.languages.language import Language, Lexicon, SyntaxAuthority, compiled
from hashline_server.syntax.trees.brackets import OpaqueSpans, unpaired

VISIBLE = re.compile(rb"\S")
# Nodes that only gather what is written before a definition, which may be more than decorators.
DECORATOR_GROUPS = ("modifiers", "attribute_list")


class IndexedText(Text):
    """It knows where every line starts, which pays for a caller that will ask about most of them."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._starts = list(accumulate(map(len, data.splitlines(keepends=True)), initial=0))

    def offset(self, index: int) -> int:
        return self._starts[min(index, len(self._starts) - 1)]

    def line_at(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), self.line_count) - 1


class Source:
    """A text with its tree, which may be that of a respelling, and of only the bytes in `span`."""

    def __init__(
        self, language: Language, text: Text, tree: Tree, spelling: bytes | None = None, span: range | None = None
    ) -> None:
        self.language, self.text, self.tree, self.root = language, text, tree, tree.root_node
        self.spelling = spelling or text.data
        self.span = range(len(text.data)) if span is None else span

    def with_line_index(self) -> "Source":
        indexed = copy(self)
        indexed.text = IndexedText(self.text.data)
        return indexed

    @cached_property
    def lexicon(self) -> Lexicon | None:
        """The language's, or that of the dialect which this text is in."""
        other = self.language.other_lexicon
        return other[1] if other and compiled(other[0]).search(self.text.data) else self.language.lexicon

    @cached_property
    def unpaired(self) -> bytes:
        """The brackets and quotes that lack a partner, if the grammar and the lexicon both see trouble."""
        lexicon, span = self.lexicon, slice(self.span.start, self.span.stop)
        if not lexicon or not self.root.has_error:
            return b""
        return unpaired(lexicon, self.text.data[span]) and unpaired(lexicon, self.spelling[span])

    @property
    def may_be_broken(self) -> bool:
        """False if the errors in the tree are probably the grammar's own."""
        return bool(self.unpaired) or self.language.check not in (
            SyntaxAuthority.NOBODY,
            SyntaxAuthority.PAIRS,
            SyntaxAuthority.SHELL,
        )

    def is_opaque(self, offset: int) -> bool:
        """Whether a string or a comment that started earlier holds this byte."""
        if not self.language.lexicon:
            literals = " ".join(literal.types for literal in self.language.literals)
            return self.holder(offset, (*literals.split(), *self.language.comments)) is not None
        return bool(self.opaque_around(offset))

    def opaque_around(self, offset: int) -> range | None:
        """That string or comment, by the lexicon."""
        return self._opaque_spans.around(offset) if self._opaque_spans else None

    @cached_property
    def _opaque_spans(self) -> OpaqueSpans | None:
        return OpaqueSpans(self.lexicon, self.text.data, self.span) if self.lexicon else None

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
        found = VISIBLE.search(self.spelling, offset, self.span.stop)
        return found.start() if found else None

    def first_visible(self, line: int) -> int | None:
        found = self.next_visible(self.text.offset(line))
        return found if found is not None and self.text.line_at(found) == line else None

    def code_line_from(self, line: int) -> int:
        """The first line from this one on that has more than comments, or else the last line."""
        found = self.next_code(self.text.offset(line))
        return self.text.line_at(len(self.text.data) if found is None else found)

    def code_line_above(self, line: int) -> int:
        """The nearest such line above this one, or else the first line."""
        return self.text.line_at(max(self._trimmed(self.root, 0, self.text.offset(line)) - 1, 0))

    def next_code(self, offset: int) -> int | None:
        """The first byte from `offset` on that is neither white space nor comment."""
        while (found := self.next_visible(offset)) is not None:
            comment = self.holder(found, self.language.comments)
            if comment is None or comment.end_byte <= found:
                break
            offset = comment.end_byte
        return found

    def end_of(self, node: Node) -> int:
        """Where a node ends, less the white space and comments that the grammar let it take."""
        return self._trimmed(node, node.start_byte, min(node.end_byte, len(self.text.data)))

    def _trimmed(self, node: Node, start: int, end: int) -> int:
        data = self.text.data
        while True:
            while end > start and not data[end - 1 : end].strip():
                end -= 1
            comment = self.holder(end - 1, self.language.comments, node) if end > start else None
            if comment is None or comment == node:
                return end
            end = max(comment.start_byte, start)

    def start_of(self, node: Node) -> int:
        """Where a node starts, less its decorators."""
        if not self.language.decorators:
            return self.next_visible(node.start_byte) or node.start_byte
        skipped = self.language.decorators + self.language.comments
        for child in _children_of(node):
            if child.type not in skipped:
                parts = child.children if child.type in DECORATOR_GROUPS else [child]
                for part in parts:
                    if part.type not in skipped:
                        return part.start_byte
        return node.end_byte if node.type in DECORATOR_GROUPS else node.start_byte

    def lines_between(self, start: int, end: int) -> range:
        return range(self.text.line_at(start), self.text.line_at(max(start, end - 1)) + 1)


def children_between(node: Node, start: int, stop: int) -> list[Node]:
    """The named ones that have a byte there. A cursor's own search gives up at a hidden token."""
    children = node.named_children
    first = bisect_right(children, start, key=lambda child: child.end_byte)
    return children[first : bisect_left(children, stop, key=lambda child: child.start_byte)]


def _children_of(node: Node) -> Iterator[Node]:
    """For a caller that may want only the first few of many."""
    cursor = node.walk()
    found = cursor.goto_first_child()
    while found and cursor.node:
        yield cursor.node
        found = cursor.goto_next_sibling()
