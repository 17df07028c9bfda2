"""The operations of `edit`, as they are sent. `core/requests/lowering.py` says what each comes down to."""

from __future__ import annotations

from hashline_server.protocol.records import Record, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hashline_server.protocol.records import OptionalPath, Path

LEVELS = range(-32, 33)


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


class SubstituteOp(Record):
    path: OptionalPath = field("the file", default=None)
    glob: str | None = field("in place of `path`, all such files", default=None)
    first: str | None = field("the anchor of the span's first line; without it, the whole file", default=None)
    last: str | None = field("that of its last line", default=None)
    block: bool = field("the span is the block that starts at `first`", default=False)
    old: str = field("the text to find", kw_only=True)
    new: str = field("what takes its place", kw_only=True)
    all: bool = field("every match, where one would be required", default=False)
    word: bool = field("only whole words", default=False)
    regex: bool = field("`old` is a pattern, and `new` may hold $1", default=False)

    def faults(self) -> Iterator[str]:
        yield from self._at_least_one("path", "glob")
        for one, other in (("path", "glob"), ("first", "glob"), ("last", "block")):
            yield from self._at_most_one(one, other)
        if self.first is None and (self.last or self.block):
            yield "`{}first` is missing"
        if not self.old:
            yield "`{}old` is empty"


class RenameSymbolOp(Record):
    path: Path = field("a file that defines or uses it")
    first: str = field("the anchor of a line that has its name")
    old: str = field("that name")
    new: str = field("its new name")

    def faults(self) -> Iterator[str]:
        for side, name in (("old", self.old), ("new", self.new)):
            if not name.removeprefix("#").replace("$", "_").isidentifier():
                yield f"`{{}}{side}` must be one name, without its class or module"


class IndentOp(_OnSpan):
    by: int = field("how many levels; negative to dedent", allowed=LEVELS, kw_only=True)


class _Transfer(_OnSpan):
    before: str | None = field("the anchor of the line below the gap", default=None)
    after: str | None = field("that of the line above it, or `$` for the end", default=None)
    dest_path: OptionalPath = field("the gap's file, if it is another", default=None)
    by: int = field("how many levels to indent the lines on their way", default=0, allowed=LEVELS)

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


EditOp = (
    ReplaceOp | InsertOp | SubstituteOp | IndentOp | MoveOp | CopyOp | CreateOp | DeleteOp | RenameOp | RenameSymbolOp
)
OPS: dict[str, type[EditOp]] = {
    op.__name__.removesuffix("Op").replace("Symbol", "_symbol").lower(): op for op in EditOp.__args__
}
