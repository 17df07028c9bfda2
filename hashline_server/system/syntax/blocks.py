"""The block that starts on a line: the largest construct there, as whole lines."""

import re
from bisect import bisect_right

from tree_sitter import Node

from hashline_server.core.text.structure import NoBlock, Symbol
from hashline_server.system.syntax import python_faults
from hashline_server.system.syntax.faults import tree_faults
from hashline_server.system.syntax.languages import PYTHON
from hashline_server.system.syntax.nodes import Source

# What may follow a construct on its last line without being the start of another.
CLOSERS = re.compile(rb"(?:[ \t,;:)\]}\\]|/?>|\?>|</[\w.:-]*>|(?:end|fi|done|esac)\b)*+")
# The search for an enclosing block gives up after this many levels, as each costs a descent.
ENCLOSING_LEVELS = 50

BLANK = "it is blank"
COMMENT = "it is a comment"
CONTINUATION = "it closes or continues something that starts above"
SINGLE_LINE = "what starts there ends on the same line"
SHARED_LINE = "what starts there shares its last line with the start of something else"
BROKEN = "what starts there has a syntax error"


def block_at(source: Source, line: int, sections: list[Symbol]) -> range | NoBlock:
    """`sections` are those of prose, in order. They are blocks too, though they are not nodes."""
    above = bisect_right(sections, line, key=lambda section: section.lines.start)
    around = (sections[index].lines for index in reversed(range(above)))
    section = next((lines for lines in around if line in lines and len(lines) > 1), None)
    if section and section.start == line:
        return section
    found = _block_or_reason(source, line)
    return found if isinstance(found, range) else NoBlock(found, _enclosing_block(source, line) or section)


def untouched_definition_at(draft: Source, line: int) -> range | None:
    """The block of a Python definition that no change has touched, which spares a parse.

    A draft cannot show that lines were added at the definition's end, but their indentation does.
    """
    start = _first_visible(draft, line)
    if draft.language is not PYTHON or start is None or draft.root.has_error:
        return None
    node = _largest_construct(draft, draft.path_to(start), start)
    if node is None or node.has_changes or not python_faults.is_definition(node):
        return None
    found = _block_or_reason(draft, line)
    return found if isinstance(found, range) else None


def _block_or_reason(source: Source, line: int) -> range | str:
    start = _first_visible(source, line)
    if start is None:
        return BLANK
    path = source.path_to(start)
    if any(node.type in source.language.comments for node in path):
        return COMMENT
    node = _largest_construct(source, path, start)
    if node is None or not node.is_named:
        return BROKEN if any(node.is_error for node in path[-2:]) else CONTINUATION

    parts = _with_its_other_parts(source, node)
    if any(tree_faults(source, part) for part in parts):
        return BROKEN
    end = source.end_of(parts[-1])
    lines = source.lines_between(start, end)
    if _is_cut_short(source, start, end):
        return BROKEN
    if len(lines) == 1:
        return SINGLE_LINE
    if _is_followed_on_its_line(source, end):
        return SHARED_LINE
    if source.language is PYTHON and python_faults.is_broken(source, path[path.index(node) - 1], node, lines):
        return BROKEN
    return lines


def _first_visible(source: Source, line: int) -> int | None:
    found = source.next_visible(source.text.offset(line))
    return found if found is not None and source.text.line_at(found) == line else None


def _largest_construct(source: Source, path: list[Node], start: int) -> Node | None:
    """The outermost node that has nothing but decorators before `start`, short of a body."""
    largest = None
    for node in reversed(path[1:]):
        if node.type in source.language.bodies or node.is_error:
            break
        if node.start_byte < start and (largest is None or source.start_of(node) < start):
            break
        largest = node
    return largest


def _with_its_other_parts(source: Source, node: Node) -> list[Node]:
    """Some grammars put a decorator beside its definition, or a here-document beside its statement."""
    language, parts = source.language, [node]
    if node.type in language.decorators:
        skipped = language.decorators + language.comments
        while parts[-1].type in skipped and (sibling := parts[-1].next_named_sibling):
            parts.append(sibling)
    while language.trailers and node.type not in language.trailers:
        following = _next_code(source, parts[-1].end_byte)
        trailer = None if following is None else source.holder(following, language.trailers)
        if trailer is None or trailer.start_byte < parts[-1].end_byte:
            break
        parts.append(trailer)
    return parts


def _is_cut_short(source: Source, start: int, end: int) -> bool:
    """Whether error recovery closed the construct early, and left the rest of its body outside."""
    following = _next_code(source, end) if source.root.has_error else None
    if following is None:
        return False
    first_line, next_line = (source.text.offset(source.text.line_at(at)) for at in (start, following))
    if next_line < end or following - next_line <= start - first_line:
        return False
    path = source.path_to(following)
    return any(node.is_error or (node.has_error and node.start_byte >= end) for node in path)


def _is_followed_on_its_line(source: Source, end: int) -> bool:
    text = source.text
    line_end = text.offset(text.line_at(end - 1) + 1)
    while closers := CLOSERS.match(text.data, end, line_end):
        if not text.data[closers.end() : line_end].strip():
            return False
        comment = source.holder(closers.end(), source.language.comments)
        if comment is None or comment.end_byte > line_end:
            break
        end = comment.end_byte
    return True


def _next_code(source: Source, offset: int) -> int | None:
    """The first byte from `offset` on that is neither white space nor comment."""
    while (found := source.next_visible(offset)) is not None:
        comment = source.holder(found, source.language.comments)
        if comment is None:
            break
        offset = comment.end_byte
    return found


def _enclosing_block(source: Source, line: int) -> range | None:
    offset = source.text.offset(line)
    path = source.path_to(source.next_visible(offset) or offset)
    above = [node for node in path[1:] if node.start_byte < offset and node.type not in source.language.bodies]
    starts = {source.text.line_at(source.start_of(node)) for node in above[-ENCLOSING_LEVELS:]}
    for start in sorted(starts, reverse=True):
        found = _block_or_reason(source, start)
        if isinstance(found, range) and line in found:
            return found
    return None
