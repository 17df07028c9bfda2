"""Lines that cannot be indented anew without changing the value of a string."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hashline_server.syntax.languages.language import Literal, compiled
from hashline_server.syntax.languages.lexicons import C_RAW_STRING
from hashline_server.syntax.structure.layout import REMARKS
from hashline_server.syntax.trees.nodes import Source
from hashline_server.syntax.trees.versions import LazyTree

# Code within a string.
INTERPOLATIONS = (
    "interpolation",
    "interpolated_expression",
    "string_interpolation",
    "template_substitution",
    "template_interpolation",
    "template_type",
    "command_substitution",
)
DOCSTRING_HOLDERS = ("module", "function_definition", "class_definition")
# What opens a here-document in Ruby or Perl, whose text comes later and is a node by itself.
HEREDOC_OPENERS = {"heredoc_body": "heredoc_beginning", "heredoc_content": "heredoc_token"}
# To the end of the command, which may go on over several lines.
SHELL_HEREDOC = re.compile(rb"""<<-?[ \t]*(?P<name>"[^"\n]+"|'[^'\n]+'|\\?[\w.-]+)(?:\\\r?\n|[^\n])*\n""")
PREFORMATTED = re.compile(rb"(?is)<(pre|textarea)[\s>].*?(?:</\1>|\Z)")
RAW_STRING = re.compile(C_RAW_STRING % (b"raw", b"raw"))
SPLIT_WORD = re.compile(rb"(?:(?<=[^\s&|;]\\\n)|(?<=[^\s&|;]\\\r\n))\S")


def verbatim_lines(version: LazyTree, lines: range) -> set[int]:
    lines = range(max(lines.start, 0), min(lines.stop, version.text.line_count))
    offsets = {line: version.text.offset(line) for line in lines}
    by_text = LOST_BY_GRAMMAR.get(version.language.grammar) if lines else None
    lost = {line for run in by_text(version.source) for line in run} if by_text else set()
    return {line for line, at in offsets.items() if _is_verbatim(version.source_at(line), at, line in lost)}


def _shell_heredocs(source: Source) -> Iterator[range]:
    """From each opener to its terminator. The grammar can lose the first of those lines, or all."""
    text = source.text
    for opener in SHELL_HEREDOC.finditer(text.data):
        if source.holder(opener.start("name"), ("heredoc_start",)):
            terminator = re.compile(rb"(?m)^\t*%b(?:\)|\r?$)" % re.escape(opener["name"].strip(b"\"'\\")))
            if end := terminator.search(text.data, opener.end()):
                yield range(text.line_at(opener.end()), text.line_at(end.start()) + 1)


def _preformatted_html(source: Source) -> Iterator[range]:
    """To PHP's grammar, all of a page is one text."""
    for element in PREFORMATTED.finditer(source.text.data):
        if source.holder(element.start(), ("text",)):
            yield range(source.text.line_at(element.start()) + 1, source.text.line_at(element.end() - 1) + 1)


def _raw_strings_in_macros(source: Source) -> Iterator[range]:
    """The grammar ends a `#define` at its first newline, or else takes all of it for one word."""
    for string in RAW_STRING.finditer(source.text.data):
        directive = source.opaque_around(string.start())
        if directive and source.text.data.startswith(b"#", directive.start):
            yield range(source.text.line_at(string.start()) + 1, source.text.line_at(string.end() - 1) + 1)


LOST_BY_GRAMMAR = {
    "bash": _shell_heredocs,
    "php": _preformatted_html,
    **dict.fromkeys(("c", "cpp", "cuda", "objc"), _raw_strings_in_macros),
}


def _is_verbatim(source: Source, offset: int, is_lost: bool) -> bool:
    if not source.language.literals:
        return False
    if source.language.joins_words and offset and SPLIT_WORD.match(source.text.data, offset):
        return True
    path = source.path_to(offset)
    is_misread = source.language.is_read_by_layout or any(node.is_error for node in path[-2:])
    if is_misread and (span := source.opaque_around(offset)):
        is_string = not source.text.data.startswith((*REMARKS, b"\\"), span.start)
        return is_lost or (is_string and not _is_relative(source, source.language.literals[0], span.start, span.stop))
    # The node of a here-document may leave out the white space that it starts with.
    visible = source.next_visible(offset) or offset
    if any(node.type == "heredoc_body" and node.start_byte > offset for node in source.path_to(visible)):
        offset, path = visible, source.path_to(visible)
    for index, node in reversed(list(enumerate(path))):
        if node.type in INTERPOLATIONS and node.start_byte < offset:
            return False
        for literal in source.language.literals:
            if node.type in literal.types.split() and _binds(source, literal, path[: index + 1], offset):
                return True
    return is_lost


def _binds(source: Source, literal: Literal, path: list[Node], offset: int) -> bool:
    node, data = path[-1], source.text.data
    if node.start_byte == offset and not literal.has_own_lines:
        return False
    if _is_relative(source, literal, *node.byte_range) or (
        source.language.has_docstrings and _is_docstring(source, path)
    ):
        return False
    opener = _heredoc_opener(source, node)
    is_last_line = not re.search(rb"[\r\n]", data[offset : node.end_byte].rstrip())
    return not (opener.startswith(b"<<~") or (opener.startswith(b"<<-") and is_last_line))


def _is_relative(source: Source, literal: Literal, start: int, stop: int) -> bool:
    if literal.unless and compiled(literal.unless).match(source.text.data, start, stop):
        return True
    return bool(literal.unless_followed_by and compiled(literal.unless_followed_by).match(source.text.data, stop))


def _is_docstring(source: Source, path: list[Node]) -> bool:
    *holders, string = [node for node in path if node.type != "expression_statement"]
    body = holders[-1]
    holder = holders[-2] if body.type == "block" else body
    first = next(child for child in body.named_children if child.type != "comment")
    is_text = not set(source.bytes_of(string)[:2].partition(b'"')[0].partition(b"'")[0].lower()) & set(b"bft")
    return holder.type in DOCSTRING_HOLDERS and first.byte_range == string.byte_range and is_text


def _heredoc_opener(source: Source, body: Node) -> bytes:
    """The nearest opener above that has this text's terminator for its name."""
    if body.type not in HEREDOC_OPENERS:
        return b""
    name = source.bytes_of(body).rstrip().splitlines()[-1:]
    for offset in _openers_above(source.text.data, body.start_byte):
        opener = source.holder(offset, (HEREDOC_OPENERS[body.type],))
        if opener and name and source.bytes_of(opener).strip(b"<~-'\"`") == name[0].strip():
            return source.bytes_of(opener)
    return b""


def _openers_above(data: bytes, offset: int) -> Iterator[int]:
    while (offset := data.rfind(b"<<", 0, offset)) >= 0:
        yield offset
