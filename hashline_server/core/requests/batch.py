"""What a caller asks for. `replace`, `write`, `edit` and `patch` all come down to these operations."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hashline_server.core.requests.patterns import Pattern

BYTES_PER_OP = 4096


class Numbered(NamedTuple):
    """A line by its number, from 1, in the version that its section's tag names."""

    number: int


Reference = str | Numbered


class Span(NamedTuple):
    """The lines from `first` to `last`. With `block`, they are those of the syntactic block that starts at `first`."""

    first: Reference
    last: Reference | None = None
    block: bool = False


class Between(NamedTuple):
    """The gap beside a line, or after the block that starts there. With no line, the end of the file."""

    line: Reference | None
    after: bool = True
    block: bool = False


class Paste(NamedTuple):
    """Content that comes from a register, which a `Take` has filled."""

    register: str


@dataclass(slots=True)
class _Op:
    """One operation on one file. `origin` is how a refusal names it, such as "edits[2]" or "Patch line 7"."""

    origin: str = field(repr=False)
    path: str


@dataclass(slots=True)
class Put(_Op):
    """Replaces a span with new lines, or inserts them between two lines."""

    place: Span | Between
    content: list[str] | Paste


@dataclass(slots=True)
class Take(_Op):
    """Copies, moves or cuts lines into a register, shifted by some `levels` of indentation.

    A register whose name starts with `@` lasts for the session, and any other for the batch.
    """

    span: Span
    register: str
    manner: Literal["copy", "move", "cut"]
    levels: int = 0


@dataclass(slots=True)
class Substitute(_Op):
    """Replaces a pattern's matches within a span, or in the whole file if there is no span.

    A glob becomes one of these for each of its files, all with the same origin.
    """

    span: Span | None
    pattern: Pattern
    all: bool
    glob: str | None = None


@dataclass(slots=True)
class RenameSymbol(Substitute):
    """Renames a symbol, whose name is on the span's one line. A language server finds the places before planning."""


@dataclass(slots=True)
class Indent(_Op):
    """Shifts lines by some levels of indentation, to the left if `levels` is negative."""

    span: Span
    levels: int


@dataclass(slots=True)
class Write(_Op):
    """Gives a file its whole content."""

    content: str
    if_exists: Literal["refuse", "if_seen", "overwrite"]


@dataclass(slots=True)
class Delete(_Op):
    """Removes a file. With `overwrite`, the session need not have seen it."""

    overwrite: bool


@dataclass(slots=True)
class Rename(_Op):
    """Moves a file to another path."""

    destination: str


Op = Put | Take | Substitute | Indent | Write | Delete | Rename


@dataclass(slots=True)
class Batch:
    """The operations of one call, which all land or none. `tags` has the version that each file's line numbers mean."""

    ops: list[Op]
    verbatim: bool = False
    tags: dict[str, str] = field(default_factory=dict)

    def paths(self) -> list[str]:
        """Returns each path that the batch touches, once, with the destinations of its renames."""
        destinations = [op.destination for op in self.ops if isinstance(op, Rename)]
        return list(dict.fromkeys([*(op.path for op in self.ops), *destinations]))

    def ops_by_path(self) -> dict[str, list[Op]]:
        found: dict[str, list[Op]] = {}
        for op in self.ops:
            found.setdefault(op.path, []).append(op)
        return found

    def size(self) -> int:
        """Estimates the work of the batch, in bytes of text."""
        contents = [op.content for op in self.ops if isinstance(op, Put | Write)]
        text = sum(len(content) if isinstance(content, str) else sum(map(len, content)) for content in contents)
        return text + len(self.ops) * BYTES_PER_OP
