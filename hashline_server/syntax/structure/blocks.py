"""The block that starts on a line: an entry of the outline, or any construct of several lines."""

import re
from itertools import accumulate

from hashline_server.core.text.indentation import indent_of
from hashline_server.core.text.structure import NoBlock
from hashline_server.syntax.checks import python_faults
from hashline_server.syntax.excerpts import PYTHON_STATEMENT
from hashline_server.syntax.languages import lexicons
from hashline_server.syntax.languages.language import SyntaxAuthority, compiled
from hashline_server.syntax.structure.constructs import BROKEN, construct_on, largest_construct
from hashline_server.syntax.structure.outline import Outliner
from hashline_server.syntax.trees.brackets import unpaired
from hashline_server.syntax.trees.nodes import Source
from hashline_server.syntax.trees.versions import LazyTree

# The search for an enclosing block gives up after this many levels, as each costs a descent.
ENCLOSING_LEVELS = 50

CONDITIONAL = re.compile(rb"(?m)^[ \t]*#[ \t]*(if|endif)")
GUARDED_ELSE = re.compile(rb"\s*#[ \t]*if.*\n\s*else\b")

SINGLE_LINE = "what starts there ends on the same line, and is no definition"
SPLIT_BY_DIRECTIVE = "a directive such as #ifdef holds only a part of what starts there"


def block_at(version: LazyTree, outliner: Outliner, line: int) -> range | NoBlock:
    if (draft := version.draft) and (lines := _untouched_definition_at(draft, line)):
        return lines
    # Sections are blocks too, though they are not nodes.
    sections = outliner.outline(version) if version.language.has_sections else []
    section = next((symbol for symbol in reversed(sections) if symbol.top <= line < symbol.lines.stop), None)
    if section and line <= section.lines.start:
        return range(line, section.lines.stop)

    source = version.source_at(line)
    found = _sound_construct(source, line)
    if isinstance(found, range):
        if len(found) > 1 or outliner.lists(version, line):
            return found
        found = SINGLE_LINE
    around = _enclosing_block(source, line) or _enclosing_block(version.source, line)
    return NoBlock(found, around or (section and section.lines))


def _untouched_definition_at(draft: Source, line: int) -> range | None:
    """The block of a Python definition that no change has touched, which spares a parse.

    A draft cannot show that lines were added at the definition's end, but their indentation does.
    """
    if (
        draft.language.check is not SyntaxAuthority.PYTHON
        or draft.root.has_error
        or (start := draft.first_visible(line)) is None
    ):
        return None
    node = largest_construct(draft, draft.path_to(start), start)
    if node is None or node.has_changes or not python_faults.is_definition(node):
        return None
    found = _sound_construct(draft, line)
    return found if isinstance(found, range) else None


def _sound_construct(source: Source, line: int) -> range | str:
    found = construct_on(source, line)
    if isinstance(found, range) and source.language.has_preprocessor and _is_split_by_directive(source, found):
        return SPLIT_BY_DIRECTIVE
    if isinstance(found, str) or source.language.check is not SyntaxAuthority.PYTHON:
        return found
    start = source.first_visible(line) or 0
    path = source.path_to(start)
    node = largest_construct(source, path, start)
    if node is None or python_faults.is_broken(source, path[path.index(node) - 1], node, found):
        return BROKEN
    return BROKEN if python_faults.is_definition(node) and _goes_on_after_a_stray_line(source, found) else found


def _goes_on_after_a_stray_line(source: Source, lines: range) -> bool:
    """Tells whether the next line of Python opens no body, and yet is followed by lines that are indented as in one."""
    text = source.text
    if (start := source.next_code(text.offset(lines.stop))) is None:
        return False
    row = text.line_at(start)
    stray, below = text.line(row), text.line(source.code_line_from(row + 1))
    if not below.strip() or indent_of(below) <= max(indent_of(stray), indent_of(text.line(lines.start))):
        return False
    code = compiled(lexicons.PYTHON.opaque).sub(b"", stray).rstrip()
    is_unfinished = code.endswith((b":", b"\\")) or unpaired(lexicons.PYTHON, stray).strip(b")]}")
    return not (is_unfinished or PYTHON_STATEMENT.match(stray) or below.lstrip().startswith(b"#"))


def _is_split_by_directive(source: Source, lines: range) -> bool:
    text, first = source.text, source.text.line(lines.start).lstrip()
    if first.startswith(b"#"):
        return False
    start, stop = text.offset(lines.start), text.offset(lines.stop)
    words = [each[1] for each in CONDITIONAL.finditer(text.data, start, stop) if not source.is_opaque(each.start())]
    depths = [0, *accumulate(1 if word == b"if" else -1 for word in words)]
    has_else_below = first.startswith(b"if") and GUARDED_ELSE.match(text.data, stop) is not None
    return min(depths) < 0 or depths[-1] > 0 or has_else_below


def _enclosing_block(source: Source, line: int) -> range | None:
    offset = source.text.offset(line)
    path = source.path_to(source.next_visible(offset) or offset)
    above = [node for node in path[1:] if node.start_byte < offset and node.type not in source.language.bodies]
    starts = {source.text.line_at(source.start_of(node)) for node in above[-ENCLOSING_LEVELS:]}
    for start in sorted(starts, reverse=True):
        found = _sound_construct(source, start)
        if isinstance(found, range) and line in found:
            return found
    return None
