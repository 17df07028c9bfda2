"""A definition's name together with those of its owners, as in `Cart.total`."""

import re
from collections.abc import Iterator, Sequence

from hashline_server.core.text.structure import Symbol

SEPARATOR = re.compile(r"\.|::|#")
# These only gather members, and each member names its owner itself.
GROUP_KINDS = ("impl", "extension", "locals")


def own_name(name: str) -> str:
    """Returns the last part of a name as it was asked for. A title, which has spaces, has only one part."""
    return name if " " in name else SEPARATOR.split(name)[-1] or name


def with_owners(symbols: Sequence[Symbol]) -> Iterator[tuple[Symbol, list[str]]]:
    """Yields each entry of an outline with the names that lead to it, outermost first and its own last."""
    passed_on: list[list[str]] = []  # By depth.
    for symbol in symbols:
        del passed_on[symbol.depth :]
        owners = [name for names in passed_on for name in names]
        own = [symbol.owner, symbol.name] if symbol.owner else [symbol.name]
        passed_on.append(own[:-1] if symbol.kind in GROUP_KINDS else own)
        yield symbol, owners + own


def parts_of(names: Sequence[str]) -> list[str]:
    """Splits names such as `Cart::total` at their separators, and returns all the parts."""
    return [part for name in names for part in SEPARATOR.split(name)]


def is_called(names: Sequence[str], wanted: str) -> bool:
    """Tells whether `wanted` is the last of these names, with or without any number of the owners just before it."""
    parts = SEPARATOR.split(wanted)
    return names[-1] == wanted or parts_of(names)[-len(parts) :] == parts


def whole_name(symbol: Symbol, names: Sequence[str]) -> str:
    """Returns a name by which it can be read. A heading or a title cannot be a part of one, so it stands alone."""
    if symbol.kind == "heading" or " " in symbol.name:
        return symbol.name
    after_titles = max((at + 1 for at, name in enumerate(names) if " " in name), default=0)
    return ".".join(names[after_titles:])
