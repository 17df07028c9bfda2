"""What planning asks of a parser, and the answers. Lines count from 0."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hashline_server.core.text.text import Splice, Text


class NoBlock(NamedTuple):
    """Why a line starts no block. `reason` completes "Line 7 starts no block: ..."."""

    reason: str
    enclosing: range | None = None


class Fault(NamedTuple):
    """A syntax error. `message` is one short line."""

    lines: range
    message: str


class Symbol(NamedTuple):
    """A definition or heading. `lines` is the block that starts on its row; `depth` is 0 at top level."""

    name: str
    kind: str
    lines: range
    depth: int


class Grammars(Protocol):
    """Parses texts, in the language that their path names. None means that nobody can tell."""

    def block(self, path: str, text: Text, line: int) -> range | NoBlock: ...

    def outline(self, path: str, text: Text) -> list[Symbol] | None: ...

    def faults(self, path: str, text: Text) -> list[Fault] | None: ...

    def reads_cleanly(self, path: str, text: Text, lines: range) -> bool:
        """Whether it is certain that there is no error of any kind at these lines."""

    def new_faults(self, path: str, old: Text, new: Text, splices: Sequence[Splice] = ()) -> list[Fault] | None:
        """The errors of `new` that `old` did not have. The splices between them, if given, save time."""
