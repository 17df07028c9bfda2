"""The operations of `edit`, as they are sent. `core/planning/lowering.py` says what each comes down to."""

from __future__ import annotations

from hashline_server.protocol.records import Record, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hashline_server.protocol.records import OptionalPath, Path


class _OnSpan(Record):
    path: Path = field("the file")
    first: str = field("the anchor of the span's first line")
    last: str | None = field("that of its last line", default=None)
    block: bool = field("the span is the block that starts at `first`", default=False)

    def faults(self) -> Iterator[str]:
        yield from self._at_most_one("last", "block")


class ReplaceOp(_OnSpan):
    lines: list[str] = field("the new lines", kw_only=True)


class InsertOp(Record):
    path: Path = field("the file")
    before: str | None = field("the anchor of the line below the gap", default=None)
    after: str | None = field("that of the line above it, or `$` for the end", default=None)
    block: bool = field("after the block that starts at `after`", default=False)
    lines: list[str] = field("the new lines", kw_only=True)

    def faults(self) -> Iterator[str]:
        yield from self._at_least_one("before", "after")
        yield from self._at_most_one("before", "after")
        yield from self._at_most_one("before", "block")


class SubstituteOp(_OnSpan):
    old: str = field("the text to find", kw_only=True)
    new: str = field("what takes its place", kw_only=True)
    all: bool = field("every match, where one would be required", default=False)

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        if not self.old:
            yield "`{}old` is empty"
        for name, text in (("old", self.old), ("new", self.new)):
            if "\n" in text or "\r" in text:
                yield f"`{{}}{name}` must lie within one line (use the op `replace` for whole lines)"


class _Transfer(_OnSpan):
    before: str | None = field("the anchor of the line below the gap", default=None)
    after: str | None = field("that of the line above it, or `$` for the end", default=None)
    dest_path: OptionalPath = field("the gap's file, if it is another", default=None)

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        yield from self._at_least_one("before", "after")
        yield from self._at_most_one("before", "after")


class MoveOp(_Transfer):
    pass


class CopyOp(_Transfer):
    pass


class CreateOp(Record):
    path: Path = field("the new file")
    content: str = field("its text")


class DeleteOp(Record):
    path: Path = field("the file")
    overwrite: bool = field("though the session has not seen all of it", default=False)


class RenameOp(Record):
    path: Path = field("the file")
    dest_path: Path = field("its new path")


EditOp = ReplaceOp | InsertOp | SubstituteOp | MoveOp | CopyOp | CreateOp | DeleteOp | RenameOp
OPS: dict[str, type[EditOp]] = {op.__name__.removesuffix("Op").lower(): op for op in EditOp.__args__}
