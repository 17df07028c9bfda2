"""Import statements: where one begins and ends, and which of them a definition in Python or JavaScript uses.

They are found by their spelling and with no parser, so no edit rests on them.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.core.text.text import Text

MAX_BYTES = 2**20
PYTHON = re.compile(rb"^(?:from +\S+ +)?import +(\([^()]*\)|[^\r\n]+)", re.MULTILINE)
SCRIPT = re.compile(rb"""^import +([^"'();]+?)\sfrom *["']""", re.MULTILINE)
STATEMENTS = dict.fromkeys(("py", "pyi"), PYTHON) | dict.fromkeys(("js", "jsx", "mjs", "ts", "tsx", "mts"), SCRIPT)
# In any language whose imports a formatter sorts. The last is a line of Go's block.
IMPORT_START = re.compile(
    rb'\s*(?:import\b|from +\S+ +import\b|(?:pub +)?use |using |# *include\b)|\t(?:\S+ )?"[^" ]+"\s*$'
)
COMMENT = re.compile(rb"(?:#|//).*")
# The last word before a comma or a bracket, as `c` in `b as c`. Of `os.path` it is `os`.
BOUND_NAME = re.compile(rb"(?<![\w$.])([\w$]+)[\w.]*\s*(?=[,)}]|\Z)")
# A word that is not an attribute of something else.
FREE_NAME = re.compile(rb"(?<![\w$])(?<![^.]\.)[\w$]+")


class UsedImports(NamedTuple):
    """The lines of the imports that a definition uses, and the imported names that nothing else in the file uses."""

    statements: list[range]
    used_only_here: list[str]


def imports_used_by(path: str, text: Text, lines: range) -> UsedImports:
    """Finds the import statements above these lines that bind a name in them."""
    found = UsedImports([], [])
    if not (statement := STATEMENTS.get(path.rpartition(".")[2])) or len(text.data) > MAX_BYTES:
        return found
    above, below = text.span(0, lines.start), text.span(lines.stop, text.line_count)
    inside = set(FREE_NAME.findall(text.span(lines.start, lines.stop)))
    outside = set(FREE_NAME.findall(statement.sub(b"", above) + below))
    for match in statement.finditer(above):
        if names := [name for name in BOUND_NAME.findall(COMMENT.sub(b"", match[1])) if name in inside]:
            found.statements.append(range(text.line_at(match.start()), text.line_at(match.end() - 1) + 1))
            found.used_only_here.extend(name.decode() for name in names if name not in outside)
    return found


def end_of_statement(lines: Sequence[bytes], start: int) -> int | None:
    """Gives the index after the last line of the import that begins at `start`, or None if the lines end before it."""
    depth = 0
    for at in range(start, len(lines)):
        depth += sum(map(lines[at].count, (b"(", b"{"))) - sum(map(lines[at].count, (b")", b"}")))
        if not depth and not lines[at].rstrip().endswith(b"\\"):
            return at + 1
    return None
