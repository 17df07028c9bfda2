"""The largest construct that starts on a line, as whole lines. Blocks and outline entries get their extent here."""

import re

from tree_sitter import Node

from hashline_server.syntax.structure import sql
from hashline_server.syntax.structure.layout import CLAUSE, CONTINUES, REMARKS, extent_by_layout
from hashline_server.syntax.structure.overruns import real_end_of
from hashline_server.syntax.trees.brackets import unpaired
from hashline_server.syntax.trees.nodes import Source

# What may follow a construct on its last line without being the start of another.
CLOSERS = re.compile(rb"(?:[ \t,;:)\]}\\]|/?>|\?>|</[\w.:-]*>|(?:end|fi|done|esac|in)\b)*+")
FIRST_WORD = re.compile(rb"[\w']*")
DIRECTIVE = re.compile(rb"#\s*(?!if|el)\w")

BLANK = "it is blank"
UNREAD = "the grammar cannot read it"
COMMENT = "it is a comment"
CONTINUATION = "it closes or continues something that starts above"
SHARED_LINE = "what starts there shares its last line with the start of something else"
NO_CLEAR_END = "it is not certain where what starts there ends"
BROKEN = "what starts there has a syntax error"


def construct_on(source: Source, line: int) -> range | str:
    """Its lines, or why there is none."""
    start = source.first_visible(line)
    if start is None:
        return UNREAD if source.text.line(line).strip() else BLANK
    if source.language.grammar == "sql":  # Its tree is so often wrong that even its comments are.
        return _in_sql(source, start)
    path = source.path_to(start)
    if any(node.type in source.language.comments for node in path):
        start = source.next_code(start)
        if start is None or source.text.line_at(start) != line:
            return COMMENT
        path = source.path_to(start)
    if source.language.is_read_by_layout:
        return _by_layout(source, start)

    node = largest_construct(source, path, start)
    if node is None or not (node.is_named or node.type in source.language.leaders):
        if not any(node.is_error for node in path[-2:]):
            return CONTINUATION
        return _by_layout(source, start) if _has_sound_layout(source) else BROKEN
    parts = _with_its_other_parts(source, node)
    end = real_end_of(source, parts[-1])
    lines = source.lines_between(start, end)
    if source.root.has_error and (found := _despite_errors(source, path, parts, start, lines)):
        return found
    return SHARED_LINE if _is_followed_on_its_line(source, end, lines) else lines


def largest_construct(source: Source, path: list[Node], start: int) -> Node | None:
    """The outermost node that has nothing but decorators before `start`, short of a body."""
    largest = None
    for node in reversed(path[1:]):
        if node.type in source.language.bodies or node.is_error:
            break
        if node.start_byte < start and (largest is None or source.start_of(node) < start):
            if largest is None and not source.text.data[node.start_byte : start].strip():
                # Some grammars give a token the white space before it.
                largest = node
                continue
            break
        largest = node
    return largest


def is_later_clause(source: Source, node: Node) -> bool:
    earlier = node.prev_named_sibling if node.type in source.language.clauses else None
    while earlier and earlier.type in source.language.comments:
        earlier = earlier.prev_named_sibling
    return earlier is not None and _is_next_clause(source, earlier, node)


def _is_next_clause(source: Source, one: Node, other: Node) -> bool:
    data, clauses = source.text.data, source.language.clauses
    words = [found[0] for node in (one, other) if (found := FIRST_WORD.match(data, node.start_byte))]
    is_closed = data[one.end_byte - 1 : one.end_byte] == b"."
    return one.type in clauses and other.type in clauses and words[0] == words[1] != b"" and not is_closed


def _with_its_other_parts(source: Source, node: Node) -> list[Node]:
    """Some grammars put a decorator beside its definition, or a here-document beside its statement."""
    language, parts = source.language, [node]
    if node.type in language.decorators + language.leaders:
        skipped = language.decorators + language.leaders + language.comments
        while parts[-1].type in skipped and (sibling := parts[-1].next_named_sibling):
            parts.append(sibling)
    sibling = node.next_named_sibling if node.type in language.clauses else None
    while sibling and (sibling.type in language.comments or _is_next_clause(source, parts[-1], sibling)):
        if sibling.type not in language.comments:
            parts.append(sibling)
        sibling = sibling.next_named_sibling
    while language.trailers and node.type not in language.trailers:
        following = source.next_code(parts[-1].end_byte)
        holders = [] if following is None else source.path_to(following)
        after = (holder for holder in holders if holder.start_byte >= parts[-1].end_byte)
        trailer = next((holder for holder in after if holder.type in language.trailers), None)
        if trailer is None:
            break
        parts.append(trailer)
    return parts


def _despite_errors(
    source: Source, path: list[Node], parts: list[Node], start: int, lines: range
) -> range | str | None:
    """None if no error is near enough to have misled the tree."""
    following = source.next_code(source.end_of(parts[-1]))
    ahead = [] if following is None else source.path_to(following)
    is_error_ahead = any(node.is_error or (node.has_error and node.start_byte >= parts[-1].end_byte) for node in ahead)
    is_damaged = any(part.has_error for part in parts)
    if not (is_damaged or is_error_ahead or any(node.is_error for node in path)):
        return None
    if source.language.has_preprocessor and source.text.data.startswith(b"#", start):
        return _directive(source, start, lines)
    if _has_sound_layout(source):
        found = _by_layout(source, start)
        return found if is_damaged or isinstance(found, range) else None
    # With no sound brackets to go by, it takes the tree and the indentation together.
    if is_damaged and source.unpaired:
        return BROKEN
    by_layout = extent_by_layout(source, start)
    if is_damaged:
        return None if by_layout == lines else BROKEN
    return (
        BROKEN if by_layout and by_layout.stop > lines.stop and not CONTINUES.match(source.text.data, start) else None
    )


def _has_sound_layout(source: Source) -> bool:
    return source.language.ends_by_indentation or (source.language.lexicon is not None and not source.unpaired)


def _directive(source: Source, start: int, lines: range) -> range | str:
    text = source.text
    if not DIRECTIVE.match(text.data, start):
        return lines if re.match(rb"\s*#\s*endif", text.line(lines[-1])) else BROKEN
    directive = source.opaque_around(start + 1)
    return source.lines_between(start, directive.stop) if directive else BROKEN


def _by_layout(source: Source, start: int) -> range | str:
    if source.text.data.startswith(REMARKS, start):
        return COMMENT
    if CONTINUES.match(source.text.data, start) or CLAUSE.match(source.text.data, start) or source.is_opaque(start):
        return CONTINUATION
    return extent_by_layout(source, start) or BROKEN


def _in_sql(source: Source, start: int) -> range | str:
    if source.text.data.startswith(REMARKS, start):
        return COMMENT
    if sql.CONTINUES.match(source.text.data, start) or source.is_opaque(start):
        return CONTINUATION
    if (end := sql.end_of_construct(source, start)) is None:
        return NO_CLEAR_END
    lines = source.lines_between(start, end)
    is_shared = sql.starts_more(source, end, source.text.offset(lines.stop))
    return SHARED_LINE if is_shared and len(lines) > 1 else lines


def _is_followed_on_its_line(source: Source, end: int, lines: range) -> bool:
    """What follows a construct of one line does no harm, unless it goes on below."""
    text, lexicon = source.text, source.lexicon
    line_end = text.offset(lines.stop)
    while closers := CLOSERS.match(text.data, end, line_end):
        if not text.data[closers.end() : line_end].strip():
            return False
        comment = source.holder(closers.end(), source.language.comments)
        if comment is None or source.end_of(comment) > line_end:
            break
        end = comment.end_byte
    if len(lines) > 1:
        return True
    if lexicon:
        return bool(unpaired(lexicon, text.line(lines.start)).strip(b")]}"))
    last = source.path_to(end + len(text.data[end:line_end].rstrip()) - 1)
    started_there = (node for node in last if node.start_byte >= end and node.type not in source.language.bodies)
    return any(source.end_of(node) > line_end for node in started_there)
