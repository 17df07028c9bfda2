"""Python's syntax errors, from CPython's own parser, since tree-sitter misses most of those in indentation.

CPython is slow, holds the GIL and stops at its first error. So the tree cuts the text into statements,
and CPython is given a few at a time.
"""

import ast
import re
import warnings
from bisect import bisect_left, bisect_right
from itertools import pairwise

from tree_sitter import Node

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text, with_lf
from hashline_server.system.syntax.change import Change
from hashline_server.system.syntax.newer_python import in_older_syntax
from hashline_server.system.syntax.nodes import Source

FILE_NAME = "<edited text>"
INDENT_OF_CODE = re.compile(rb"(?<![^\r\n])([ \t]*+)[^#\r\n]")
# These name a line of the snippet, which is not that line of the file.
LINE_REFERENCE = re.compile(r" on line \d+| \(detected at line \d+\)")
# How far to look for the nearest line of code.
NEARBY_LINES = 20
# A longer block is not worth CPython's time, which is 7 ms for each 1,000 lines.
CHECKED_BLOCK_LINES = 1000

# A filter for good, because `catch_warnings` is not thread-safe.
warnings.filterwarnings("ignore", module=FILE_NAME)


def faults_near(source: Source, lines: range) -> list[Fault]:
    """The first error of each top-level statement that holds or adjoins any of these lines."""
    cuts = _top_level_cuts(source)
    first = max(bisect_left(cuts, lines.start) - 1, 0)
    last = bisect_right(cuts, lines.stop)
    faults = (_first_fault(source, range(*pair)) for pair in pairwise(cuts[first : last + 1]))
    return [fault for fault in faults if fault]


def is_harmless(old: Source, change: Change, new: Text) -> bool:
    """Whether a change only puts valid statements in the place of others, which cannot break the rest.

    This needs no tree of `new`, and a draft of the old one will do. False means only "not sure".
    """
    # Each run of statements, with the changed lines within it and the growth of the text above it.
    runs: list[tuple[range, range, int]] = []
    growth = 0
    for part in change.parts:
        changed, above = part.old_lines, growth
        growth += len(part.new_lines) - len(changed)
        while (lines := _statements_around(old, changed)) and runs and lines.start < runs[-1][0].stop:
            _, earlier, above = runs.pop()
            changed = range(earlier.start, changed.stop)
        if not lines:
            return False
        runs.append((lines, changed, above))
    for (lines, _, above), below in zip(runs, [*(run[2] for run in runs[1:]), growth], strict=True):
        code = b"".join(new.lines(lines.start + above, lines.stop + below))
        if _indent_of(code) != _indent_of(old.text.line(lines.start)) or not _are_statements(code):
            return False
    return True


def is_broken(source: Source, parent: Node, node: Node, lines: range) -> bool:
    """Whether a block has an error that its tree does not show."""
    if not _is_statement(parent, node):
        return False
    data, start, stop = source.text.data, source.text.offset(lines.start), source.text.offset(lines.stop)
    if len(_indent_of(data, stop) or b"") > len(_indent_of(data, start) or b""):
        return True
    if len(lines) > CHECKED_BLOCK_LINES:
        return False
    code = data[start:stop]
    return not _are_statements(code) and not _are_statements(in_older_syntax(source, lines))


def is_definition(node: Node) -> bool:
    return node.type.endswith("_definition")


def _top_level_cuts(source: Source) -> list[int]:
    """The lines between which the text can be judged piece by piece, with its start and its end."""
    cuts = {0, source.text.line_count}
    root = source.root
    nodes = [node for node in root.children if node.type != "comment"]
    for previous, node in pairwise(nodes):
        line, column = node.start_point
        # After an error the tree may be wrong about statements, but rarely about a definition.
        follows_a_statement = _is_statement(root, previous) and not previous.has_error
        starts_a_line = column == 0 and previous.type != "line_continuation"
        if starts_a_line and (is_definition(node) or (follows_a_statement and _is_statement(root, node))):
            cuts.add(line)
    return sorted(cuts)


def _first_fault(source: Source, lines: range) -> Fault | None:
    code = b"".join(source.text.lines(lines.start, lines.stop))
    error = _error_in(code) and _error_in(in_older_syntax(source, lines))
    if error is None:
        return None
    line = lines[min(max(error.lineno or 1, 1), len(lines)) - 1]
    return Fault(range(line, line + 1), LINE_REFERENCE.sub("", error.msg))


def _statements_around(source: Source, lines: range) -> range | None:
    """The lines of the fewest neighbouring statements that cover these, if the tree is sure of them."""
    first, last = _code_up_to(source.text, lines.start), _code_up_to(source.text, lines.stop - 1)
    if first is None or last is None or source.root.has_error:
        return None
    first, last = sorted((first, last))
    top_path = source.path_to(first)
    bottom_path = top_path if last == first else source.path_to(last)
    for depth in reversed(range(1, min(len(top_path), len(bottom_path)))):
        parent, top, bottom = top_path[depth - 1], top_path[depth], bottom_path[depth]
        if parent == bottom_path[depth - 1] and _is_statement(parent, top):
            if top.has_changes or bottom.has_changes or not _is_statement(parent, bottom):
                return None
            line, column = top.start_point
            if not source.text.data[top.start_byte - column : top.start_byte].strip():
                return range(line, max(bottom.end_point[0] + 1, lines.stop))
    return None


def _code_up_to(text: Text, line: int) -> int | None:
    """Where the code starts on this line or, if it has none, on the nearest above."""
    offset = text.offset(line + 1)
    for content in reversed(text.lines(max(line - NEARBY_LINES, 0), line + 1)):
        offset -= len(content)
        if (indent := _indent_of(content)) is not None:
            return offset + len(indent)
    return None


def _indent_of(code: bytes, offset: int = 0) -> bytes | None:
    """The indentation of the first line that is neither blank nor a comment."""
    found = INDENT_OF_CODE.search(code, offset)
    return found[1] if found else None


def _is_statement(parent: Node, node: Node) -> bool:
    """The type does not tell, since the grammar has no node for an expression statement."""
    is_item = node.is_named and not node.is_extra and not node.is_error
    return is_item and parent.type in ("block", "module") and node.type != "case_clause"


def _are_statements(code: bytes) -> bool:
    """Whether this is valid code that is nowhere indented less than at its start."""
    is_indented = bool(_indent_of(code))
    try:
        module = _parse(b"with _:\n" + code if is_indented else code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return not is_indented or len(module.body) == 1


def _error_in(code: bytes) -> SyntaxError | None:
    try:
        _parse(code)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        # Nested too deeply for CPython to say.
        return None
    return None


def _parse(code: bytes) -> ast.Module:
    return ast.parse(with_lf(code).decode(errors="replace"), FILE_NAME)
