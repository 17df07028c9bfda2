"""What a caller asks for. `replace`, `write`, `edit` and `patch` all come down to these operations."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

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
class Op:
    """`origin` is how a refusal names the operation, such as "edits[2]" or "Patch line 7"."""

    origin: str = field(repr=False)
    path: str


@dataclass(slots=True)
class Put(Op):
    place: Span | Between
    content: list[str] | Paste


@dataclass(slots=True)
class Take(Op):
    """Fills a register. One whose name starts with `@` lasts for the session, any other for the batch."""

    span: Span
    register: str
    manner: Literal["copy", "move", "cut"]


@dataclass(slots=True)
class Substitute(Op):
    span: Span
    old: str
    new: str
    all: bool


@dataclass(slots=True)
class Write(Op):
    content: str
    if_exists: Literal["refuse", "if_seen", "overwrite"]


@dataclass(slots=True)
class Delete(Op):
    overwrite: bool


@dataclass(slots=True)
class Rename(Op):
    destination: str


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


def replace_batch(path: str, params: dict[str, Any]) -> Batch:
    span = Span(params["remove_from"], params["remove_to"])
    return Batch([Put("", path, span, params["replacement_lines"])], params.get("verbatim", False))


def write_batch(params: dict[str, Any]) -> Batch:
    write = Write("", params["path"], params["content"], "overwrite" if params.get("overwrite") else "if_seen")
    return Batch([write], params.get("verbatim", False))


def edit_batch(params: dict[str, Any]) -> Batch:
    ops = [op for index, edit in enumerate(params["edits"]) for op in _ops_of(f"edits[{index}]", edit)]
    return Batch(ops, params.get("verbatim", False))


def _ops_of(origin: str, edit: dict[str, Any]) -> list[Op]:
    path, block = edit["path"], edit.get("block", False)
    span = Span(edit.get("first", ""), edit.get("last"), block)
    match edit["op"]:
        case "replace":
            return [Put(origin, path, span, edit["lines"])]
        case "insert":
            return [Put(origin, path, _gap_of(edit, block), edit["lines"])]
        case "substitute":
            return [Substitute(origin, path, span, edit["old"], edit["new"], edit.get("all", False))]
        case "create":
            return [Write(origin, path, edit["content"], "refuse")]
        case "delete":
            return [Delete(origin, path, edit.get("overwrite", False))]
        case "rename":
            return [Rename(origin, path, edit["dest_path"])]
        case move_or_copy:
            paste = Put(origin, edit.get("dest_path", path), _gap_of(edit, False), Paste(origin))
            return [Take(origin, path, span, origin, move_or_copy), paste]


def _gap_of(edit: dict[str, Any], block: bool) -> Between:
    if "before" in edit:
        return Between(edit["before"], after=False)
    return Between(None) if edit["after"] == "$" else Between(edit["after"], block=block)
