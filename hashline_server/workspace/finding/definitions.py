"""Finds a definition or heading by its name, such as `total` or `Cart.total`."""

import re
from collections.abc import AsyncIterator, Iterator
from itertools import islice

from rapidfuzz import fuzz, process

from hashline_server.core.text.structure import MAX_LINES_AROUND, Symbol
from hashline_server.core.text.text import Text
from hashline_server.system.ripgrep import Query, escaped
from hashline_server.system.syntax.grammars import TreeSitterGrammars
from hashline_server.workspace.finding.scope import Scope

MAX_PARSED_FILES = 200
NEAR_NAMES = 3
SEPARATOR = re.compile(r"\.|::|#")
KEYWORDS = "def|class|function|func|fn|fun|struct|enum|trait|interface|type|const|let|var|val|module|record|message"
# How a definition's line may lead up to its name: after a keyword, a Go receiver or an owner; as a heading;
# as a method, an assignment or a key, with only modifiers and types before it;
# or with typed parameters, and its brace on the next line.
LIKELY = (
    rf"\b(?:{KEYWORDS})\b[\s*]*(?:\([^)]*\)\s*)?(?:\w+[.:])?NAME(?:\W|$)"
    r"|^\s*#+\s+NAME"
    r"|^\s*(?:[\w<>\[\]*&:,?]+\s+[*&]*)*(?:\w+::)?NAME\s*(?:[:=]|(?:<.*>)?\((?:.*[{(,:]|.*\)[^;]*\{.*)?\s*$)"
    r"|^(?:\s*(?:[\w<>\[\]*&:,?]+\s+[*&]*)+)?(?:\w+::)?NAME(?:<.*>)?\s*\((?:void|.*[\w>\]?][ *&]+\w.*)?\)[^;{]*$"
)


async def candidate_files(scope: Scope, name: str) -> AsyncIterator[list[str]]:
    """First the files with a line that looks like its definition, since parsing costs. Then all that have the word."""
    word, tried = escaped(_own_name(name)), set[str]()
    for pattern in (LIKELY.replace("NAME", word), word):
        on_disk = await scope.files_with(Query(pattern))
        paths = sorted({*on_disk, *await scope.not_as_on_disk()} - tried)[:MAX_PARSED_FILES]
        tried.update(paths)
        yield paths


async def named_in(grammars: TreeSitterGrammars, path: str, text: Text, name: str) -> list[Symbol]:
    """First it asks only about the lines that have the word."""
    mentions = list(islice(re.finditer(re.escape(_own_name(name).encode()), text.data), MAX_LINES_AROUND))
    if 0 < len(mentions) < MAX_LINES_AROUND:
        lines = {text.line_at(each.start()) for each in mentions}
        symbols = await grammars.in_thread(grammars.outline, path, text, lines)
        # An outer owner may show only in the whole outline.
        if (found := _named(symbols or [], name)) or name == _own_name(name):
            return found
    symbols = await grammars.in_thread(grammars.outline, path, text)
    return _named(symbols or [], name)


def _own_name(name: str) -> str:
    return name if " " in name else SEPARATOR.split(name)[-1] or name


def _named(symbols: list[Symbol], name: str) -> list[Symbol]:
    """Those whose own name is the last part, and whose owners end with the others."""
    wanted = SEPARATOR.split(name)
    exact = [symbol for symbol, parts in _qualified(symbols) if symbol.name == name or parts[-len(wanted) :] == wanted]
    return exact or [symbol for symbol in symbols if symbol.kind == "heading" and symbol.name.lower() == name.lower()]


def near_names(symbols: list[Symbol], name: str) -> list[str]:
    depth = len(SEPARATOR.split(name))
    names = {".".join(parts[-depth:]) for _, parts in _qualified(symbols)}
    near = process.extract(
        name, sorted(names), scorer=fuzz.ratio, processor=str.lower, limit=NEAR_NAMES, score_cutoff=60
    )
    return [each for each, _, _ in near]


def _qualified(symbols: list[Symbol]) -> Iterator[tuple[Symbol, list[str]]]:
    owners: list[list[str]] = []
    for symbol in symbols:
        own = [part for name in (symbol.owner, symbol.name) if name for part in SEPARATOR.split(name)]
        owners[symbol.depth :] = [own]
        yield symbol, [part for parts in owners for part in parts]
