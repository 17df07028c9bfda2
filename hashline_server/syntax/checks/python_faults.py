"""Python's syntax errors, from CPython's own parser, since tree-sitter misses most of those in indentation.

CPython is slow and stops at its first error. So the tree cuts the text into statements,
and CPython is given a few at a time.
"""

import ast
import re
import symtable
import warnings
from bisect import bisect_left, bisect_right
from itertools import pairwise

from tree_sitter import Node

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import with_lf
from hashline_server.syntax.checks.exact import CannotTell
from hashline_server.syntax.checks.newer_python import in_older_syntax
from hashline_server.syntax.trees.nodes import Source

FILE_NAME = "<edited text>"
INDENT_OF_CODE = re.compile(rb"(?<![^\r\n])([ \t]*+)[^#\r\n]")
# These name a line of the snippet, which is not that line of the file.
LINE_REFERENCE = re.compile(r" on line \d+| \(detected at line \d+\)")
# A longer block is not worth CPython's time, which is 7 ms for each 1,000 lines.
CHECKED_BLOCK_LINES = 1000

warnings.filterwarnings("ignore", module=FILE_NAME)


def faults_near(source: Source, lines: range) -> list[Fault]:
    """The first error of each top-level statement that holds or adjoins any of these lines."""
    faults = (_first_fault(source, piece) for piece in _pieces_near(source, lines))
    return [fault for fault in faults if fault]


def is_valid_near(source: Source, lines: range) -> bool:
    """Whether CPython takes those statements just as they are written."""
    return not any(_error_in(source.text.span(piece.start, piece.stop)) for piece in _pieces_near(source, lines))


def is_module(code: bytes) -> bool:
    """False means only "not sure". A symbol table takes a parse but no tree of objects, which saves a third."""
    try:
        symtable.symtable(_decoded(code), FILE_NAME, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def are_statements(code: bytes) -> bool:
    """Whether this is valid code that is nowhere indented less than at its start."""
    is_indented = bool(_indent_of(code))
    try:
        module = ast.parse(_decoded(b"with _:\n" + code if is_indented else code), FILE_NAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return not is_indented or len(module.body) == 1


def is_broken(source: Source, parent: Node, node: Node, lines: range) -> bool:
    """Whether a block has an error that its tree does not show."""
    if not _is_statement(parent, node) and not parent.is_error:
        return node.has_error
    data, start, stop = source.text.data, source.text.offset(lines.start), source.text.offset(lines.stop)
    if len(_indent_of(data, stop) or b"") > len(_indent_of(data, start) or b""):
        return True
    if len(lines) > CHECKED_BLOCK_LINES and not node.has_error:
        return False
    code = data[start:stop]
    return not are_statements(code) and not are_statements(in_older_syntax(source, lines))


def is_definition(node: Node) -> bool:
    return node.type.endswith("_definition")


def _pieces_near(source: Source, lines: range) -> list[range]:
    cuts = _top_level_cuts(source)
    first, last = max(bisect_left(cuts, lines.start) - 1, 0), bisect_right(cuts, lines.stop)
    return [range(*pair) for pair in pairwise(cuts[first : last + 1])]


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


def _indent_of(code: bytes, offset: int = 0) -> bytes | None:
    """The indentation of the first line that is neither blank nor a comment."""
    found = INDENT_OF_CODE.search(code, offset)
    return found[1] if found else None


def _is_statement(parent: Node, node: Node) -> bool:
    """The type does not tell, since the grammar has no node for an expression statement."""
    is_item = node.is_named and not node.is_extra and not node.is_error
    return is_item and parent.type in ("block", "module") and node.type != "case_clause"


def _error_in(code: bytes) -> SyntaxError | None:
    try:
        ast.parse(_decoded(code), FILE_NAME)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        # Nested too deeply for CPython to say.
        raise CannotTell from error
    return None


def _decoded(code: bytes) -> str:
    return with_lf(code).decode(errors="replace").removeprefix("\ufeff")
