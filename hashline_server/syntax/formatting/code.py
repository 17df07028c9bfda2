"""Reads a syntax tree as tokens.

Each token carries the nodes that begin at it and the number that end at it, so two lists of tokens are equal only if
their trees are. A bracket that makes no difference is then left out, and `(a + b) * c` still differs from `a + b * c`.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from hashline_server.core.layout.reading import WORD, Reading
from hashline_server.syntax.formatting.freedoms import freedoms_of
from hashline_server.syntax.formatting.imports import ImportRun, import_runs
from hashline_server.syntax.formatting.spellings import parts_of_string, plain_content, plain_number
from hashline_server.syntax.trees.nodes import Source

OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")
# In any grammar, the white space within such a node may be part of its value.
LITERAL = re.compile(r"string|heredoc|regex|char")
# White space, with the backslashes that carry a line on.
BLANK = re.compile(rb"(?:\s|\\\n)*")
# That of a statement which goes back to a margin that no open block has. The grammar lets that pass.
NO_DEPTH = -1
CODE_BELOW = re.compile(rb"\n[ \t]*(?=[^\s#])")
JSX_SPACE = re.compile(rb"""\{(['"]) \1\}""")


@dataclass(slots=True, eq=False)
class _Token:
    """A token while it is being read. `depth` is that of its statement, where that matters."""

    text: Hashable
    opens: tuple[str, ...] = ()
    depth: int = 0
    closes: int = 0
    is_operator: bool = False


class CodeReader:
    """Adds the tokens of one tree to a `Reading`. The tree's bytes stand `offset` bytes into that one's text."""

    def __init__(self, reading: Reading, source: Source, offset: int = 0, context: Hashable = ()) -> None:
        self.import_runs: list[ImportRun] = []
        self._reading, self._source, self._offset, self._outer_context = reading, source, offset, context
        self._data, self._language = source.text.data, source.language
        self._free = freedoms_of(source.language)
        self._literals = {name for literal in source.language.literals for name in literal.types.split()}
        self._opens: list[str] = []  # The nodes that begin at the next token.
        self._last: _Token | None = None  # The token at which a node would end.
        self._end = source.span.start  # Of all that has been read.
        self._first_of_line = len(reading.tokens)
        self._margins: list[bytes] = []  # The indentation of each open block.
        self._depth = 0
        self._brackets = self._free_brackets = 0
        self._is_carried_on = False

    def read(self) -> None:
        tokens, first = self._reading.tokens, len(self._reading.tokens)
        walks = [self._children_of(self._source.root, "")]
        while walks:
            if (inner := next(walks[-1], None)) is None:
                walks.pop()
            else:
                walks.append(self._inner(*inner))
        self._pass_to(min(self._source.span.stop, len(self._data)))
        tokens[first:] = [(t.text, t.opens, t.depth, t.closes) for t in tokens[first:] if isinstance(t, _Token)]

    def _inner(self, node: Node, parent: str) -> Iterator[tuple[Node, str]]:
        """Reads a node that has children. Each such node in it is yielded, so that no depth overflows the stack."""
        kind = node.type
        is_marked = kind not in self._free.unmarked and not self._is_only_bracketed(node)
        if is_marked:
            self._opens.append(self._free.same_as.get(kind, kind))
        is_indented = kind == "block" and self._free.has_offside_rule
        self._depth += is_indented
        yield from self._children_of(node, parent)
        if is_indented:
            # The next statement's depth says what ends here. A statement added below then leaves this one as it is.
            self._last = None
        elif is_marked and self._opens:
            self._add(b"", node.end_byte - 1, node.end_byte)
        if is_marked and self._last:
            self._last.closes += 1

    def _children_of(self, node: Node, parent: str) -> Iterator[tuple[Node, str]]:
        free, kind, children = self._free, node.type, node.children
        self.import_runs += import_runs(children, free, self._source)
        is_bracketed = kind in free.bracketed or f"{parent}/{kind}" in free.bracketed
        for at, child in enumerate(children):
            start, stop = child.byte_range
            name = child.type
            if start > self._end:
                self._pass_to(start)
            if start == stop or not self._data[start:stop][:80].strip():
                continue
            if is_bracketed and name in ("(", ")"):
                self._add(None, start, stop, name)
                self._free_brackets += 1 if name == "(" else -1
            elif self._is_optional(child, kind) or (name == "," and self._is_trailing(children, at, kind)):
                self._add(None, start, stop, name)
            elif not child.is_named and not child.child_count:
                self._add(self._data[start:stop].strip(), start, stop, name)
            elif "comment" in name:
                self._add_comment(start, stop)
            elif not self._reading.touches(start + self._offset, stop + self._offset):
                self._add(b"", start, stop)
            elif name in free.prose:
                for word in WORD.finditer(self._data, start, stop):
                    self._add(word[0], *word.span())
                self._end = stop
            elif (whole := self._as_one_token(child, kind)) is not None:
                self._add(whole, start, stop)
            else:
                yield child, kind

    def _as_one_token(self, node: Node, parent: str) -> Hashable | None:
        """What a node is compared by, or None if it is compared by its children."""
        free, kind = self._free, node.type
        text = self._data[node.start_byte : node.end_byte]
        if kind in free.strings or kind in free.joined_strings:
            return self._string(node, parent)
        if kind in free.numbers:
            return plain_number(text)
        is_misread = node.is_error and not free.is_free_form
        if not node.child_count or is_misread or kind in self._literals or LITERAL.search(kind):
            return None if kind == "template_string" and node.child_count else text.removesuffix(b"\n")
        return None

    def _string(self, node: Node, parent: str) -> Hashable:
        """A string by its value, however it is quoted or cut into several."""
        parts = node.named_children if node.type in self._free.joined_strings else [node]
        prefixes, value, comments = set[int](), b"", list[bytes]()
        for part in parts:
            text = self._data[part.start_byte : part.end_byte]
            if part.type not in self._free.strings:
                comments += WORD.findall(text.removeprefix(b"\\"))
                continue
            prefix, content = parts_of_string(self._with_plain_code(part, text))
            if b"f" not in prefix and self._language.has_docstrings:
                content = content.replace(b"{", b"{{").replace(b"}", b"}}")
            prefixes.update(prefix.replace(b"f", b""))
            value += plain_content(content, prefix)
        if self._language.has_docstrings and parent in ("module", "block"):
            return "documentation", *value.split()
        is_key = parent in self._free.keyed and self._opens[-1:] == [parent]
        return value if is_key else (bytes(sorted(prefixes)), value, *comments)

    def _with_plain_code(self, string: Node, text: bytes) -> bytes:
        """The string, with one spelling for the code that is interpolated in it."""
        for part in reversed(string.named_children):
            is_echoed = any(child.type == "=" for child in part.children)
            if part.type == "interpolation" and not is_echoed and (code := part.child_by_field_name("expression")):
                start, stop = code.start_byte - string.start_byte, code.end_byte - string.start_byte
                plain = b" ".join(WORD.findall(text[start:stop].replace(b"'", b'"')))
                text = text[:start].rstrip() + plain + text[stop:].lstrip()
        return text

    def _is_optional(self, node: Node, parent: str) -> bool:
        free, kind = self._free, node.type
        if kind in free.optional:
            return parent not in free.needed
        if kind == "jsx_expression":
            return JSX_SPACE.fullmatch(self._data, *node.byte_range) is not None
        under = f"{parent}/{kind}"
        return under in free.optional or (under in free.empty and not node.named_child_count)

    def _is_trailing(self, siblings: list[Node], at: int, parent: str) -> bool:
        """Whether a comma ends its list, and could be left out."""
        if not self._free.has_trailing_commas or not at or siblings[at - 1].type in (",", "["):
            return False
        following = (siblings[later] for later in range(at + 1, len(siblings)))
        if next((node.type for node in following if not node.is_extra), ")") not in (*CLOSERS, ">"):
            return False
        return parent not in self._free.tuples or any(node.type == "," for node in siblings[:at])

    def _is_only_bracketed(self, node: Node) -> bool:
        """Whether a grammar has taken `(a)` for a tuple."""
        is_tuple = node.type in self._free.tuples and node.type in self._free.bracketed
        return is_tuple and node.named_child_count == 1 and all(child.type != "," for child in node.children)

    def _pass_to(self, start: int) -> None:
        """Reads what the tree has no node for."""
        if not BLANK.fullmatch(self._data, self._end, start):
            self._add(self._data[self._end : start], self._end, start)

    def _add(self, text: Hashable | None, start: int, stop: int, name: str = "") -> None:
        """`name` is that of a keyword or a mark. With no `text`, the token makes no difference."""
        if self._starts_a_line(start) and not self._free.is_free_form:
            self._note_margin(start)
        self._brackets += (name in OPENERS) - (name in CLOSERS)
        self._is_carried_on = name == "line_continuation"
        token = None
        if text is not None:
            is_operator = bool(name) and not self._opens and name not in OPENERS and name not in CLOSERS
            token = _Token(text, tuple(self._opens), self._depth, is_operator=is_operator)
            self._opens.clear()
            self._last = token
        # A line that starts with a free `;` or `,` needs the line above to end without one.
        self._put(token, start, stop, name if text is None and name in (";", ",") else "")

    def _add_comment(self, start: int, stop: int) -> None:
        """A comment goes before the operators that end its line, as a formatter may move those to the next."""
        tokens = self._reading.tokens
        self._is_carried_on = False
        if self._starts_a_line(start) and not self._free.is_free_form and (code := CODE_BELOW.search(self._data, stop)):
            self._note_margin(code.end())  # A comment's own says nothing of the blocks that are open.
        if self._put(comment := _Token(tuple(WORD.findall(self._data, start, stop))), start, stop):
            at = len(tokens) - 1
            while at > self._first_of_line and getattr(tokens[at - 1], "is_operator", False):
                at -= 1
            tokens[at:] = [comment, *tokens[at:-1]]

    def _put(self, token: _Token | None, start: int, stop: int, leader: str = "") -> bool:
        self._end = stop
        context = self._outer_context, self._free_brackets, tuple(self._margins), self._depth == NO_DEPTH, leader
        return self._reading.add(token, start + self._offset, stop + self._offset, context)

    def _starts_a_line(self, start: int) -> bool:
        if self._end > self._source.span.start and self._data.find(b"\n", self._end - 1, start) < 0:
            return False
        self._first_of_line = len(self._reading.tokens)
        return True

    def _note_margin(self, start: int) -> None:
        """Keeps the stack of indentations, as Python's tokenizer does."""
        if self._brackets or self._is_carried_on or self._data.find(b"\\\n", self._end, start) >= 0:
            return
        margin = self._data[self._data.rfind(b"\n", 0, start) + 1 : start]
        is_astray = (
            bool(margin and self._margins) and len(margin) <= len(self._margins[-1]) and margin not in self._margins
        )
        self._margins = [outer for outer in self._margins if len(outer) < len(margin)] + ([margin] if margin else [])
        if self._free.has_offside_rule:
            self._depth = NO_DEPTH if is_astray else len(self._margins)
