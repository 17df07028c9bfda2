"""Typed records whose fields say what they take. The methods and the ops are declared with them.

    class Outline(Method["OutlineDetails"], name="outline"):
        path: Path = field("the file")
        format: Format = field("how rows are shown", default="anchors")

A field is required unless it has a default or may be None. Its annotation is read as text, and its `FieldKind` follows
from that. To a type checker a record is a dataclass. At run time it is not, since importing `dataclasses` or `typing`
would take a quarter of a command's time.
"""

from __future__ import annotations

from enum import Enum

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Iterator, Sequence
    from typing import Any, ClassVar, Generic, Literal, TypeVar, dataclass_transform

    Format = Literal["anchors", "numbered"]
    Given = TypeVar("Given")
    Taken = TypeVar("Taken")

    class Converted(Generic[Given, Taken]):
        """A field that a caller gives in one type, and that the daemon has in another."""

        def __get__(self, record: object, owner: object) -> Taken: ...
        def __set__(self, record: object, value: Given) -> None: ...

    Path = Converted[str | os.PathLike[str], str]
    OptionalPaths = Converted[Sequence[str | os.PathLike[str]] | None, list[str] | None]
    Names = Converted[str | Sequence[str], list[str]]
    OptionalNames = Converted[str | Sequence[str] | None, list[str] | None]
    OptionalPath = Converted[str | os.PathLike[str] | None, str | None]
else:

    def dataclass_transform(**_):
        return lambda record: record


NO_DEFAULT = object()


class FieldKind(Enum):
    """By the annotation that stands for each."""

    TEXT = "str"
    PATH = "Path"
    FORMAT = "Format"
    NUMBER = "int"
    FLAG = "bool"
    LINES = "list[str]"
    PATHS = "Paths"
    NAMES = "Names"
    EDITS = "Edits"


class Field:
    kind: FieldKind
    required: bool

    def __init__(self, help: str, default: object, allowed: range, placeholder: str) -> None:
        self.help, self.default, self.allowed, self.placeholder = help, default, allowed, placeholder

    @property
    def choices(self) -> tuple[str, ...]:
        return ("anchors", "numbered") if self.kind is FieldKind.FORMAT else ()


def field(
    help: str,
    *,
    default: object = NO_DEFAULT,
    allowed: range = range(1, 2**31 + 1),
    placeholder: str = "",
    kw_only: bool = False,
) -> Any:
    """`allowed` bounds a number. `placeholder` is for a command's help, and `kw_only` for a type checker."""
    return Field(help, default, allowed, placeholder)


@dataclass_transform(field_specifiers=(field,))
class Record:
    fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        for name, annotation in cls.__annotations__.items():
            if isinstance(declared := vars(cls).get(name), Field):
                plain = annotation.removesuffix(" | None").removeprefix("Optional")
                declared.kind, declared.required = (
                    FieldKind(plain),
                    declared.default is NO_DEFAULT and plain == annotation,
                )
                cls.fields[name] = declared
                setattr(cls, name, None if declared.default is NO_DEFAULT else declared.default)

    def __init__(self, *values: object, **named: object) -> None:
        """Only the fields that are given are in `vars`."""
        given = dict(zip(self.fields, values, strict=False), **named)
        if len(given) < len(values) + len(named) or not given.keys() <= self.fields.keys():
            raise TypeError(f"{type(self).__name__} takes each of these at most once: {', '.join(self.fields)}")
        vars(self).update(given)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def faults(self) -> Iterator[str]:
        """What is wrong with its fields together. `{}` stands before each field's name."""
        yield from ()

    def _at_most_one(self, one: str, other: str) -> Iterator[str]:
        if getattr(self, one) and getattr(self, other):
            yield f"`{{}}{one}` and `{{}}{other}` exclude each other"

    def _at_least_one(self, one: str, other: str) -> Iterator[str]:
        if getattr(self, one) is None and getattr(self, other) is None:
            yield f"`{{}}{one}` or `{{}}{other}` is missing"
