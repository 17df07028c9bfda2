"""Reads Markdown as tokens, without the spelling of its bullets, emphasis, headings, rules and tables."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hashline_server.core.layout.reading import WORD, Reading
from hashline_server.core.text.text import Text
from hashline_server.syntax.formatting.code import CodeReader
from hashline_server.syntax.languages.language import Language
from hashline_server.syntax.languages.lookup import BY_NAME, language_of
from hashline_server.syntax.trees.versions import ENDINGS, LazyTree

# A span of code, a word, the marks of emphasis, or another mark less its backslash. The grammar for inline Markdown is
# not used, as it misreads emphasis that ends in a digit.
INLINE = re.compile(rb"`[^`]+`|[A-Za-z0-9\x80-\xff]+|(?P<emphasis>(?:\\?[*_])+)|\\(?P<escaped>[^\w\s])|\S")
LINK_TARGET = re.compile(rb"(?<=\]\()(?:[^()\n]|\([^()\n]*\))*")
LINK_MARKS = bytes.maketrans(b"'<>", b'"  ')
CLOSING_HASHES = re.compile(rb"\s+#+\s*\Z")
CONTAINERS = ("list_item", "block_quote")
# Nodes that only continue or underline a block, which has a token of its own.
SILENT = re.compile(r"block_continuation|block_quote_marker|setext_h\d_underline|atx_h\d_marker|\|")
TAB_WIDTH = 4


class MarkdownReader:
    """Adds the tokens of a document to a `Reading`."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._data = reading, reading.data
        self._depth = 0
        # How each open list or fence is spelled. Its lines must agree on that.
        self._spellings: tuple[bytes, ...] = ()

    def read(self, root: Node) -> None:
        walks = [self._block(root)]
        while walks:
            if (inner := next(walks[-1], None)) is None:
                walks.pop()
            elif self._reading.touches(*inner.byte_range):
                walks.append(self._block(inner))

    def _block(self, node: Node) -> Iterator[Node]:
        """Reads a block, and yields each block in it."""
        kind, (start, stop), outside = node.type, node.byte_range, self._spellings
        if SILENT.fullmatch(kind):
            return
        if kind in ("document", "section", "list", "pipe_table"):
            yield from node.children
        elif kind in CONTAINERS:
            yield from self._container(node)
        elif kind in ("atx_heading", "setext_heading"):
            self._heading(node)
        elif kind == "paragraph":
            self._mark(kind, start)
            yield from node.children
        elif kind in ("inline", "pipe_table_cell"):
            self._inline(node, self._bare(node))
        elif kind in ("pipe_table_header", "pipe_table_row", "pipe_table_delimiter_row"):
            for cell in node.named_children:
                self._mark(f"{kind} cell", cell.start_byte)
                yield cell
        elif kind == "pipe_table_delimiter_cell":
            self._add(re.sub(rb"-+", b"-", self._data[start:stop].strip()), start, stop)
        elif kind == "fenced_code_block":
            self._fence(node)
        elif kind == "minus_metadata":
            self._code(BY_NAME["YAML"], self._data[start:stop], start)
        elif kind == "thematic_break":
            self._mark(kind, start)
        elif kind == "indented_code_block":
            self._mark(kind, start)
            self._lines(self._bare(node, b"\0"), start)
        elif not kind.startswith("list_marker"):
            self._mark(kind, start)
            text = self._bare(node)
            for word in WORD.finditer(text.replace(b"'", b'"') if kind == "link_reference_definition" else text):
                self._add(word[0], start + word.start(), start + word.end())
        self._spellings = outside

    def _container(self, node: Node) -> Iterator[Node]:
        marker = node.children[0]
        text = self._data[marker.start_byte : marker.end_byte]
        start = marker.start_byte + len(text) - len(text.lstrip())
        if node.type == "list_item":
            self._spellings += (re.sub(rb"\d", b"0", self._reading.margin_of(marker.end_byte)),)
        self._mark("numbered item" if text.strip()[:1].isdigit() else node.type, start)
        self._depth += 1
        yield from node.children
        self._depth -= 1

    def _heading(self, node: Node) -> None:
        level = next((found[0] for child in node.children if (found := re.search(r"h\d", child.type))), "")
        self._mark(level, node.start_byte)
        content = node.child_by_field_name("heading_content")
        if content:
            self._inline(content, CLOSING_HASHES.sub(b"", self._bare(content)))
        # So that no cut parts a heading from its underline.
        self._reading.add(None, node.start_byte, node.start_byte + len(self._bare(node).rstrip()))

    def _inline(self, node: Node, text: bytes) -> None:
        """`text` is the node's own, with the same positions."""
        outside = self._spellings
        plain = LINK_TARGET.sub(lambda target: target[0].translate(LINK_MARKS), text)
        for found in INLINE.finditer(plain):
            start, stop, marks = node.start_byte + found.start(), node.start_byte + found.end(), found["emphasis"]
            if not marks:
                self._add(b" ".join((found["escaped"] or found[0]).split()), start, stop)
                continue
            self._add(b"*" * len(marks.replace(b"\\", b"")), start, stop)
            if self._spellings[len(outside) :][-1:] == (marks,):
                self._spellings = self._spellings[:-1]
            elif plain[found.end() : found.end() + 1].strip():
                self._spellings += (marks,)
        self._spellings = outside

    def _fence(self, node: Node) -> None:
        self._mark(node.type, node.start_byte)
        language = None
        for child in node.children:
            text = self._data[child.start_byte : child.end_byte]
            if child.type == "info_string":
                self._add(text.strip(), *child.byte_range)
                name = b"".join(text.split()[:1]).decode(errors="replace").lower()
                language = language_of(f"a.{ENDINGS.get(name, name)}")
            elif child.type == "fenced_code_block_delimiter":
                self._add(b"fence", *child.byte_range)
                self._spellings += (self._reading.margin_of(child.end_byte),)
            elif child.type == "code_fence_content" and language and not language.has_sections:
                self._code(language, self._bare(child), child.start_byte)
            elif child.type == "code_fence_content":
                self._lines(self._bare(child, b"\0"), child.start_byte)

    def _code(self, language: Language, text: bytes, start: int) -> None:
        CodeReader(self._reading, LazyTree(language, Text(text)).source, start, self._spellings).read()

    def _lines(self, text: bytes, start: int) -> None:
        """Reads code in no known language, a line to a token. NUL stands for what is the margin of its container."""
        for line in text.splitlines(keepends=True):
            if content := line.lstrip(b"\0").rstrip():
                self._add(content.expandtabs(TAB_WIDTH), start, start + len(line))
            start += len(line)

    def _bare(self, node: Node, filler: bytes = b" ") -> bytes:
        """The text of a node, with filler for the `>` and indentation that continue its containers."""
        text, pending = bytearray(self._data[node.start_byte : node.end_byte]), [node]
        while pending:
            inner = pending.pop()
            if inner.type == "block_continuation":
                start, stop = inner.start_byte - node.start_byte, inner.end_byte - node.start_byte
                text[start:stop] = filler * (stop - start)
            pending += inner.named_children
        return bytes(text)

    def _mark(self, kind: str, start: int) -> None:
        self._add((kind, self._depth), start, start + 1)

    def _add(self, token: object, start: int, stop: int) -> None:
        self._reading.add(token, start, stop, self._spellings)
