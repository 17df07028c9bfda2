"""One text of a file and its trees, each parsed from those of the text before."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node, Tree

from hashline_server.core.text.text import Text
from hashline_server.syntax.change import Splices, change_between
from hashline_server.syntax.languages.language import Embedding, Language
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.trees.nodes import Source
from hashline_server.syntax.trees.parser import draft_of, parse
from hashline_server.syntax.trees.respelling import respelled

LANGUAGE_ATTRIBUTE = re.compile(rb"""\s(?:lang|type)=["']?(?:\w+/)?(?:\w+\+)?([\w-]+)""")
# Values of that attribute that are not the ending of a file's name.
ENDINGS = {"module": "js", "javascript": "js", "babel": "js", "typescript": "ts", "importmap": "json"}


class LazyTree:
    """Nothing is parsed until it is asked for."""

    def __init__(self, language: Language, text: Text) -> None:
        self.language, self.text = language, text
        # Until `_is_parsed`, a draft: an earlier text's tree, moved to this text's positions.
        self._tree: Tree | None = None
        self._is_parsed = False
        # The last respelled text, which may be that of an earlier version, and its tree.
        self._respelled: tuple[Text, Tree] | None = None

    def after(self, change: Splices) -> "LazyTree":
        if not change:
            return self
        new = LazyTree(self.language, self.text.splice(change))
        if self._tree and self.language.can_reuse_trees:
            new._tree, new._respelled = draft_of(self._tree, self.text, change), self._respelled
        return new

    @property
    def has_tree(self) -> bool:
        """Its own, or an earlier text's from which its own is soon had."""
        return self._tree is not None

    @property
    def draft(self) -> Source | None:
        """What there is before the parse, in which only nodes without `has_changes` can be trusted."""
        return None if self._is_parsed or not self._tree else Source(self.language, self.text, self._tree)

    @cached_property
    def raw(self) -> Source:
        """As the grammar reads the text."""
        self._tree, self._is_parsed = parse(self.language.grammar, self.text.data, self._tree), True
        return Source(self.language, self.text, self._tree)

    @cached_property
    def source(self) -> Source:
        """With as few false errors as can be."""
        if not self.raw.root.has_error or (data := respelled(self.language, self.text.data)) == self.text.data:
            return self.raw
        text = Text(data)
        before, tree = self._respelled or (self.text, self.raw.tree)
        tree = parse(self.language.grammar, data, draft_of(tree, before, change_between(before, text)))
        self._respelled = text, tree
        return Source(self.language, self.text, tree, data)

    @cached_property
    def embedded(self) -> list["Embedded"]:
        """The scripts and styles of a page or component, in order."""
        found = []
        for holder, embedding in self._holders():
            content = next((child for child in holder.children if child.type == embedding.content), None)
            if content and (language := self._language_in(holder, content, embedding)):
                found.append(Embedded(language, self.text, content))
        return found

    def source_at(self, line: int) -> Source:
        """That of the embedded code in which the line starts, if it does."""
        offset = self.source.first_visible(line) or self.text.offset(line)
        return next((part for part in self.embedded if part.holds(offset)), self).source

    def _holders(self) -> Iterator[tuple[Node, Embedding]]:
        embeddings = {embedding.holder: embedding for embedding in self.language.embeddings}
        pending = [self.source.root] if embeddings else []
        while pending:
            node = pending.pop()
            if node.type in embeddings:
                yield node, embeddings[node.type]
            elif node.type in ("document", "element", "ERROR"):
                pending += reversed(node.named_children)

    def _language_in(self, holder: Node, content: Node, embedding: Embedding) -> Language | None:
        named = LANGUAGE_ATTRIBUTE.search(self.text.data, holder.start_byte, content.start_byte)
        ending = named[1].decode() if named else None
        language = language_of(f"a.{ENDINGS.get(ending, ending)}" if ending else embedding.like)
        return None if language and (language.embeddings or language.has_sections) else language


class Embedded:
    """Code within a text of another language. Its trees have the positions of the whole text."""

    def __init__(self, language: Language, text: Text, node: Node) -> None:
        self.language, self.text, self.node = language, text, node

    def holds(self, offset: int) -> bool:
        return self.node.start_byte <= offset < self.node.end_byte

    @cached_property
    def raw(self) -> Source:
        return self._parsed(self.text.data)

    @cached_property
    def source(self) -> Source:
        if not self.raw.root.has_error:
            return self.raw
        data, (start, stop) = self.text.data, self.node.byte_range
        return self._parsed(data[:start] + respelled(self.language, data[start:stop]) + data[stop:])

    def _parsed(self, data: bytes) -> Source:
        tree = parse(self.language.grammar, data, only=[self.node.range])
        return Source(self.language, self.text, tree, data, range(*self.node.byte_range))
