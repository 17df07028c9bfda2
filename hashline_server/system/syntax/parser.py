"""Runs tree-sitter on a text, within a time limit."""

import re
from functools import cache
from time import thread_time
from typing import TYPE_CHECKING, cast

import tree_sitter
from tree_sitter import Parser, Point, Tree

from hashline_server.system.syntax.languages import Language

if TYPE_CHECKING:
    from tree_sitter_language_pack import SupportedLanguage

READ_BYTES = 4096
LONE_CR = re.compile(rb"\r(?!\n)")


def parse(language: Language, data: bytes, draft: Tree | None, seconds: float) -> Tree | None:
    """The tree of `data`, reusing what `draft` has not marked as changed; None if it takes too long."""
    parser = Parser(_load(language.grammar))
    # The thread's own time, so that a busy machine does not look like a runaway parse.
    deadline = thread_time() + seconds

    def read(offset: int, _: Point) -> bytes:
        if offset == len(data):
            # Some grammars need a last line ending, and none minds a second.
            return b"\n"
        # Tree-sitter ends rows at LF only. One byte more tells whether a last CR is lone.
        return LONE_CR.sub(b"\n", data[offset : offset + READ_BYTES + 1])[:READ_BYTES]

    def is_overdue(_offset: int, _has_error: bool) -> bool:
        return thread_time() > deadline

    try:
        if draft is None:
            return parser.parse(read, progress_callback=is_overdue)
        return parser.parse(read, draft, progress_callback=is_overdue)
    except ValueError:
        return None


@cache
def _load(grammar: str) -> tree_sitter.Language:
    from tree_sitter_language_pack import get_language

    return get_language(cast("SupportedLanguage", grammar))
