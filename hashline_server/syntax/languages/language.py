"""The columns of the table of languages. Node types are those of the pinned grammars."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

# The level of a heading that ranks by when its style of underline first appears.
BY_STYLE = -1


class SyntaxAuthority(Enum):
    """Who is believed about syntax errors."""

    NOBODY = auto()
    # The grammar rejects much that is valid, so it is believed only where brackets or quotes do not pair up.
    PAIRS = auto()
    # The same, with keywords that pair up too.
    SHELL = auto()
    GRAMMAR = auto()
    # The standard library's exact parsers.
    PYTHON = auto()
    JSON = auto()
    JSON_WITH_COMMAS = auto()
    JSON_LINES = auto()
    TOML = auto()
    XML = auto()

    @property
    def is_exact(self) -> bool:
        return self not in (
            SyntaxAuthority.NOBODY,
            SyntaxAuthority.PAIRS,
            SyntaxAuthority.SHELL,
            SyntaxAuthority.GRAMMAR,
        )


class Definition(NamedTuple):
    """When a node is listed in an outline, and as what."""

    kind: str
    # Node types, with spaces between. With none, `pattern` is tried at the start of every line instead.
    types: str
    # If given, its text must start with a match. The groups `name`, `owner` and `kind` say those things.
    pattern: bytes = b""
    # If given, it needs a child of one of these types.
    having: tuple[str, ...] = ()
    # Not listed within a function or another of the language's `scopes`.
    is_global: bool = False
    # A heading's rank. Its section runs to the next heading of that rank or a smaller one.
    level: int = 0
    # If given, the kind of definition that it must stand directly in.
    inside: str = ""
    # What the language puts before its owner and name to refer to it, as Terraform does in `var.region`.
    prefix: bytes = b""


class Literal(NamedTuple):
    """A kind of string whose value its lines' indentation is part of."""

    types: str
    # Unless its text starts with a match, or is followed by one.
    unless: bytes | None = None
    unless_followed_by: bytes | None = None
    # It has no opening quote, so that its first line is within it too.
    has_own_lines: bool = False


class Embedding(NamedTuple):
    """Code in another language: the child of type `content` of a node of type `holder`."""

    holder: str
    content: str
    # A file of that language. A `lang` attribute overrides its ending.
    like: str


class Respelling(NamedTuple):
    """Valid syntax that the grammar rejects. It accepts it with each of the pattern's groups filled in."""

    pattern: bytes
    # One byte is repeated, and more are padded with spaces.
    filler: bytes = b" "


class Lexicon(NamedTuple):
    """Enough of a language to find its brackets without its grammar."""

    # Comments, strings and whatever else may hold a bracket that is none.
    opaque: bytes
    # What is left of a string or comment that is never closed.
    unclosed: bytes = rb'"|/\*'
    # If given, a statement ends only with one of these.
    terminators: bytes = b""
    # Quotes of strings that may span lines.
    long_quotes: tuple[bytes, ...] = ()
    # Whether a bracket at the start of a line goes on with an expression above, as in JavaScript.
    calls_across_lines: bool = False


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    grammar: str
    # Patterns, for the end of a path, with spaces between.
    files: str
    definitions: tuple[Definition, ...] = ()
    # Definitions by line, for those that the tree loses where the grammar errs.
    rescues: tuple[Definition, ...] = field(default=(), kw_only=True)
    # Programs that a `#!` line may name.
    interpreters: str = ""

    # Runs of siblings with no opener of their own, which are never blocks.
    bodies: tuple[str, ...] = ()
    comments: tuple[str, ...] = ("comment",)
    decorators: tuple[str, ...] = ()
    # Decorators that only their text tells from other statements.
    annotations: bytes | None = None
    # Parents that add lines above a definition.
    wrappers: tuple[str, ...] = ()
    # Parts of a construct that the grammar puts before it, and after it.
    leaders: tuple[str, ...] = ()
    trailers: tuple[str, ...] = ()
    # Siblings that make one definition if they start with the same word.
    clauses: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    # What a function must contain to have definitions of its own.
    sign_of_nesting: bytes = b""
    # Where its grammar fails, indentation alone tells the end of a construct.
    ends_by_indentation: bool = False
    # Data nests without end, so its outline stops this many levels down.
    outline_depth: int | None = None
    embeddings: tuple[Embedding, ...] = ()
    literals: tuple[Literal, ...] = ()
    # Whether a word goes on in the next line, if a backslash follows it at once.
    joins_words: bool = False
    has_docstrings: bool = False
    # Whether a definition may be named with its owner, as in `Cart::total`.
    has_qualified_names: bool = False
    # Whether every definition has a line that `defining_lines.may_define`. Files with no such line need no parse.
    has_plain_definitions: bool = False
    # What starts a part that has no closer, and runs to the next such line.
    table_header: bytes | None = None

    check: SyntaxAuthority = SyntaxAuthority.NOBODY
    checks_embedded: bool = False
    lexicon: Lexicon | None = None
    # A sign of a dialect that has other strings or comments, and its lexicon.
    other_lexicon: tuple[bytes, Lexicon] | None = None
    respellings: tuple[Respelling, ...] = ()
    # Respellings that would spoil blocks, and so serve only to withdraw a fault.
    excuses: tuple[Respelling, ...] = ()
    has_preprocessor: bool = False
    # A sign that the text is a template, or a dialect, whose grammar is another. `GRAMMAR` then falls to
    # `PAIRS`, and the rest to `NOBODY`.
    dialect: bytes | None = None
    # After this many CRs and LFs the grammar's row counter overflows, and it sees an error that is not there.
    countable_endings: int | None = None
    # False if its grammar reads a changed text otherwise than a fresh one.
    can_reuse_trees: bool = True
    # Whether an edit can be judged by the lines around it.
    has_excerpts: bool = False

    @cached_property
    def definitions_by_type(self) -> dict[str, list[Definition]]:
        by_type: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            for node_type in definition.types.split():
                by_type.setdefault(node_type, []).append(definition)
        return by_type

    @cached_property
    def line_definitions(self) -> tuple[Definition, ...]:
        return tuple(definition for definition in self.definitions if not definition.types)

    @cached_property
    def is_read_by_layout(self) -> bool:
        """Its grammar is so often wrong that the table names none of its nodes."""
        return bool(self.lexicon) and not self.definitions_by_type

    @cached_property
    def has_sections(self) -> bool:
        return any(definition.level for definition in self.definitions)


@cache
def compiled(pattern: bytes) -> re.Pattern[bytes]:
    """The table's patterns are compiled on first use, as a process needs few of them."""
    return re.compile(pattern)
