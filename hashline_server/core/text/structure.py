"""What planning asks of a parser, and the answers. Lines count from 0."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hashline_server.core.text.text import LineSplice, Text

FUNCTION_KINDS = frozenset({"function", "method", "constructor", "test"})
# To ask about more lines than this is to ask about the whole file.
MAX_LINES_AROUND = 200


class NoBlock(NamedTuple):
    """Why a line starts no block. `reason` completes "Line 7 starts no block: ..."."""

    reason: str
    enclosing: range | None = None


class Fault(NamedTuple):
    """A syntax error. `message` is one short line."""

    lines: range
    message: str


class Symbol(NamedTuple):
    """A definition, heading or notebook cell."""

    name: str
    kind: str
    # The block that starts on its row.
    lines: range
    # 0 at top level.
    depth: int
    # Its first line, with its decorators, attributes or annotations.
    top: int
    # The type or table that it is a member of, where nesting does not say so.
    owner: str = ""

    @property
    def is_function(self) -> bool:
        return self.kind in FUNCTION_KINDS


class FoundDefinition(NamedTuple):
    """A definition that was asked for by name. `name` is its whole name, and `lines` include its decorators."""

    name: str
    lines: range
    # It has a syntax error, so it may really end elsewhere.
    is_broken: bool = False


class DefinitionsFound(NamedTuple):
    """What a text has of one name. `suspects` are lines that look like a definition of it, but were not read as one."""

    definitions: list[FoundDefinition]
    suspects: list[int]


class Grammars(Protocol):
    """Parses texts, in the language that their path or `#!` line names. None means that nobody can tell."""

    def block(self, path: str, text: Text, line: int) -> range | NoBlock: ...

    def outline(self, path: str, text: Text) -> list[Symbol] | None: ...

    def faults(self, path: str, text: Text) -> list[Fault] | None:
        """Returns the syntax errors that are certain, so a text with none may still be invalid."""

    def new_faults(self, path: str, old: Text, new: Text, splices: Sequence[LineSplice] = ()) -> list[Fault] | None:
        """Returns the syntax errors of `new` that `old` did not have. The splices between them, if given, save time."""

    def reads_cleanly(self, path: str, text: Text, lines: range) -> bool:
        """Tells whether the parser finds no error, certain or not, in the top-level constructs at these lines."""

    def verbatim_lines(self, path: str, text: Text, lines: range) -> set[int] | None:
        """Returns those of the lines that start inside a literal whose value would change if they were indented.

        A text of no known language has no literals.
        """

    def same_runs(
        self, path: str, old: Text, new: Text, gaps: Sequence[tuple[range, range]]
    ) -> Sequence[tuple[range, range]] | None:
        """Returns the runs of old and new lines, at and between the `gaps`, that are the same code in another layout.

        In a text of no known language, only white space makes no difference.
        """
