"""Runs tree-sitter on a text."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, cast

import tree_sitter
from tree_sitter import Parser, Range, Tree

from hashline_server.core.text.text import LONE_CR, Text, with_lf
from hashline_server.syntax.change import Splices

if TYPE_CHECKING:
    from tree_sitter_language_pack import SupportedLanguage


class MissingGrammar(Exception):
    """The installation no longer has it."""


def parse(grammar: str, data: bytes, draft: Tree | None = None, only: Sequence[Range] | None = None) -> Tree:
    """The tree of `data`, or of `only` some of it, reusing what `draft` has not marked as changed."""
    parser = Parser(load(grammar), included_ranges=only)
    # Tree-sitter ends rows at LF only. Some grammars need a last line ending, and none minds a second.
    data = (LONE_CR.sub(b"\n", data) if b"\r" in data else data) + b"\n"
    return parser.parse(data, draft) if draft else parser.parse(data)


def draft_of(tree: Tree, old: Text, change: Splices) -> Tree:
    """A copy of the tree of `old`, moved to the positions that its nodes have after the change."""
    draft = tree.copy()
    for part in reversed(change):
        start, removed = old.offset(part.start), old.span(part.start, part.stop)
        ends = _end_point(part.start, removed), _end_point(part.start, part.data)
        draft.edit(start, start + len(removed), start + len(part.data), (part.start, 0), *ends)
    return draft


@cache
def load(grammar: str) -> tree_sitter.Language:
    try:
        from tree_sitter_language_pack import get_language

        return get_language(cast("SupportedLanguage", grammar))
    except (ImportError, LookupError, OSError) as error:
        raise MissingGrammar from error


def _end_point(line: int, data: bytes) -> tuple[int, int]:
    data = with_lf(data)
    return line + data.count(b"\n"), len(data) - data.rfind(b"\n") - 1
