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
    first: Reference
    last: Reference | None = None
    block: bool = False


class Between(NamedTuple):
    """The gap beside a line, or after the block that starts there. With no line, the end of the file."""

    line: Reference | None
    after: bool = True
    block: bool = False


class Paste(NamedTuple):
    register: str


@dataclass(slots=True)
class _Op:
    """`origin` is how a refusal names the operation, such as "edits[2]" or "Patch line 7"."""

    origin: str = field(repr=False)
    path: str


@dataclass(slots=True)
class Put(_Op):
    place: Span | Between
    content: list[str] | Paste


@dataclass(slots=True)
class Take(_Op):
    """Fills a register. One whose name starts with `@` lasts for the session, any other for the batch."""

    span: Span
    register: str
    manner: Literal["copy", "move", "cut"]
    levels: int = 0


@dataclass(slots=True)
class Substitute(_Op):
    """With no span, the whole file. A glob gives one for each of its files, all with the same origin."""

    span: Span | None
    pattern: Pattern
    all: bool
    glob: str | None = None


@dataclass(slots=True)
class RenameSymbol(Substitute):
    """Its span is one line that has the name. Before it is planned, a language server finds its real places."""


@dataclass(slots=True)
class Indent(_Op):
    span: Span
    levels: int


@dataclass(slots=True)
class Write(_Op):
    content: str
    if_exists: Literal["refuse", "if_seen", "overwrite"]


@dataclass(slots=True)
class Delete(_Op):
    overwrite: bool


@dataclass(slots=True)
class Rename(_Op):
    destination: str


Op = Put | Take | Substitute | Indent | Write | Delete | Rename


@dataclass(slots=True)
class Batch:
    """`tags` has the version that each file's line numbers mean."""

    ops: list[Op]
    verbatim: bool = False
    tags: dict[str, str] = field(default_factory=dict)

    def paths(self) -> list[str]:
        destinations = [op.destination for op in self.ops if isinstance(op, Rename)]
        return list(dict.fromkeys([*(op.path for op in self.ops), *destinations]))

    def ops_by_path(self) -> dict[str, list[Op]]:
        found: dict[str, list[Op]] = {}
        for op in self.ops:
            found.setdefault(op.path, []).append(op)
        return found

    def size(self) -> int:
        """Roughly how many bytes of text it is worth."""
        contents = [op.content for op in self.ops if isinstance(op, Put | Write)]
        text = sum(len(content) if isinstance(content, str) else sum(map(len, content)) for content in contents)
        return text + len(self.ops) * BYTES_PER_OP
