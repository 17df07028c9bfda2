"""Runs tree-sitter on a text, within a time limit."""

import re
from functools import cache
from time import thread_time
from typing import TYPE_CHECKING, cast

import tree_sitter
from tree_sitter import Parser, Point, Tree

from hashline_server.core.text.text import LONE_CR, with_lf
from hashline_server.system.syntax.change import Change
from hashline_server.system.syntax.languages import Language

if TYPE_CHECKING:
    from tree_sitter_language_pack import SupportedLanguage

READ_BYTES = 4096
# How far outside a change a fatal pattern that it completes may reach.
FATAL_BYTES = 1024


def parse(language: Language, data: bytes, draft: Tree | None, seconds: float) -> Tree | None:
    """The tree of `data`, reusing what `draft` has not marked as changed; None if it had to be stopped."""
    if draft is None and _is_fatal(language, data):
        return None
    parser = Parser(_load(language.grammar))
    # The thread's own time, so that a busy machine does not look like a runaway parse.
    deadline = thread_time() + seconds

    # Only a parse that reads through a callback can be stopped.
    def read(offset: int, _: Point) -> bytes:
        if offset == len(data):
            # Some grammars need a last line ending, and none minds a second.
            return b"\n"
        if data.find(b"\r", offset, offset + READ_BYTES) < 0:
            return data[offset : offset + READ_BYTES]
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


def draft_of(language: Language, tree: Tree, change: Change, data: bytes) -> Tree | None:
    """A copy of `tree`, moved to the positions of the changed `data`; None if that may be fatal to parse."""
    start, _, new_end = change.whole
    if language.fatal and _is_fatal(language, data[max(start.offset - FATAL_BYTES, 0) : new_end.offset + FATAL_BYTES]):
        return None
    draft = tree.copy()
    for start, old_end, new_end in reversed(change.parts):
        draft.edit(start.offset, old_end.offset, new_end.offset, start.point, old_end.point, new_end.point)
    return draft


def _is_fatal(language: Language, data: bytes) -> bool:
    return bool(language.fatal and re.search(language.fatal, b"\n" + with_lf(data)))


@cache
def _load(grammar: str) -> tree_sitter.Language:
    from tree_sitter_language_pack import get_language

    return get_language(cast("SupportedLanguage", grammar))
