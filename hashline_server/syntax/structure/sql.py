"""Finds where a statement of SQL ends. No one grammar reads all the dialects, so this goes by words.

| In | A statement ends | A routine ends |
|---|---|---|
| Standard SQL, PostgreSQL, SQLite | At `;` | At the `;` after its quoted body, or after its `END` |
| MySQL | At `;` | At what `DELIMITER` has set |
| SQL Server | At `;`, or else before the next statement | Before `GO` |
| Oracle | At `;` | At a line with only `/` |
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from hashline_server.core.text.indentation import indent_of
from hashline_server.syntax.languages.language import compiled
from hashline_server.syntax.structure.layout import Stretch, UnpairedBracket, stretches_by_brackets
from hashline_server.syntax.trees.nodes import Source


def _words(words: bytes) -> frozenset[bytes]:
    return frozenset(words.split())


LINE = rb"(?<![^\r\n])[ \t]*(?i:%b)[ \t]*(?:--[^\r\n]*)?(?![^\r\n])"
GO, SLASH, DELIMITER = LINE % rb"go(?: +\d+)?;?", LINE % rb"/", LINE % rb"delimiter[ \t]+(?P<delimiter>\S+)"
PSQL_COMMAND = rb"(?<![^\r\n])\\[a-fh-z]"
CONTINUES = re.compile(rb"(?i)[)\]]|(?:end|else|elsif|elseif|when|then|exception|until|go|delimiter)\b")
ROUTINE = re.compile(
    rb"(?i)(?:create|alter)\s+(?:(?:or\s+\w+|definer\s*=\s*\S+|\w*editionable|temp\w*|constraint)\s+)*"
    rb"(?P<kind>procedure|proc|function|trigger|package|event|type\s+body)\b"
)
CONTROL = re.compile(rb"(?i)(?:\w+:\s*)?(?:if|while|for|loop|repeat|case)\b")
CONTROL_GOES_ON = re.compile(rb"(?i)(?:begin|then|loop|do|when|else|elsif|elseif|until|end)\b")
OPENS_BODY = re.compile(rb"(?i)\b(?:begin|then|loop|do|repeat)\b")

STATEMENTS = _words(
    b"alter begin call comment commit create declare delete deny do drop exec execute explain grant insert merge print "
    b"raiserror return revoke rollback select set throw truncate update use with"
)
# Where semicolons may be left out, these start the next statement. `WITH` must have one before it.
NEXT_STATEMENT = STATEMENTS - _words(b"call comment do with") | _words(b"if while open fetch close deallocate")
# Even where they may not, none of these can be a part of a CREATE.
AFTER_CREATE = _words(b"alter create drop grant print use")
# A statement cannot end with one of these.
UNFINISHED = _words(b", = all also as delete do except for instead intersect of on or then union update")
# What a statement still needs, though it starts like another one.
NEEDS = {
    b"alter": _words(b"alter drop set"),
    b"insert": _words(b"exec execute select values"),
    b"update": _words(b"set"),
    b"with": _words(b"delete insert merge select update"),
}
STARTS_TRANSACTION = _words(b"; deferred distributed exclusive immediate isolation tran transaction work")
# `END IF` and the like close something that was never counted.
UNCOUNTED = _words(b"for if loop repeat while")


class DialectSigns(NamedTuple):
    """What a whole text shows of its dialect."""

    has_go: bool
    has_slash: bool
    needs_semicolons: bool
    delimiters: list[tuple[int, bytes]]  # Each with the offset from which it holds.


class Token(NamedTuple):
    """`word` is in lower case. `kind` is `word`, `opaque`, `sign`, `boundary`, `terminator` or `unpaired`."""

    kind: str
    word: bytes
    start: int
    end: int


def end_of_construct(source: Source, start: int) -> int | None:
    """Returns the offset at which what starts here ends, or None if that is not certain."""
    first = next(_tokens(source, start))
    if first.word not in STATEMENTS:
        return _end_by_indentation(source, start)
    script, routine = _script_of(source.text.data), ROUTINE.match(source.text.data, start)
    is_at_margin = source.text.data[start - 1 : start] in (b"", b"\n", b"\r")
    is_anonymous_block = script.has_slash and is_at_margin and first.word == b"declare"
    if routine and (script.has_go or _delimiter_at(script, start)):
        return _end_of_batch(source, start)
    if is_anonymous_block or (routine and _has_declarations(source, start, routine["kind"].lower())):
        return _end_of_declaring_routine(source, start)
    return _end_of_statement(source, start, is_routine=bool(routine))


def starts_more(source: Source, end: int, line_end: int) -> bool:
    """Tells whether anything else starts in the rest of a line."""
    following = next((token for token in _tokens(source, end) if token.word not in (b")", b",", b";")), None)
    return following is not None and following.start < line_end and following.kind == "word"


def _end_of_batch(source: Source, start: int) -> int:
    end = start
    for token in _tokens(source, start):
        if token.kind == "boundary":
            break
        end = token.end
        if token.kind == "terminator":
            break
    return end


def _has_declarations(source: Source, start: int, kind: bytes) -> bool:
    """Tells whether a routine may have semicolons outside any BEGIN and END, as in `IS total NUMBER; BEGIN`."""
    may_declare = kind not in (b"function", b"trigger", b"event")
    for token, following in pairwise(_outside_parentheses(_tokens(source, start))):
        if token.word in (b";", b"begin") or token.kind in ("boundary", "terminator"):
            break
        may_declare = may_declare or token.word == b"return"
        opens_body = may_declare and token.word in (b"as", b"is") and following.kind == "word"
        if token.word == b"declare" or (opens_body and following.word != b"begin"):
            return True
    return False


def _end_of_declaring_routine(source: Source, start: int) -> int | None:
    """It runs to its terminator. Without one, an END must stand just before the next definition or the text's end."""
    tokens: list[Token] = []
    for token in _tokens(source, start):
        if token.kind == "terminator":
            return token.end
        if token.kind == "boundary" or (tokens and token.word == b"create" and _indent_at(source, token) == 0):
            break
        tokens.append(token)
    words = [token.word for token in tokens]
    return tokens[-1].end if b"end" in words[-3:] or b"begin" not in words else None


def _end_of_statement(source: Source, start: int, is_routine: bool) -> int | None:
    script, tokens = _script_of(source.text.data), _outside_parentheses(_tokens(source, start))
    level = indent_of(source.text.line(source.text.line_at(start)))
    end_of_text = Token("boundary", b"", 0, 0)
    depth, last, verb, needs = 0, end_of_text, b"", frozenset[bytes]()
    for token, following in pairwise(chain(tokens, [end_of_text] * 2)):
        if token.kind == "unpaired":
            return None
        if token.kind == "boundary" or token.word == b")":
            return None if depth else last.end
        if token.kind == "terminator" or (token.word == b";" and not depth):
            return following.end if following.word == b"/" and following.kind == "terminator" else token.end
        if not verb or (token.word in needs and not _names_an_object(following)):
            verb = token.word if verb in (b"", b"with") else verb
            needs = NEEDS.get(token.word, frozenset()) if verb == token.word != last.word else frozenset()
        elif not depth and last.word not in UNFINISHED and _is_next_statement(script, verb, token):
            indent = _indent_at(source, token)
            if indent is not None and indent <= level:
                return last.end
        counts_begin = is_routine or verb == b"begin"
        if (token.word == b"case" and last.word != b"end") or (
            token.word == b"begin" and counts_begin and following.word not in STARTS_TRANSACTION
        ):
            depth += 1
        elif token.word in (b"end", b"else") and not depth and _indent_at(source, token) is not None:
            return last.end  # It belongs to what is around the statement.
        elif token.word == b"end" and depth:
            depth -= not (following.word in UNCOUNTED and _indent_at(source, following) is None)
        last = token
    return None


def _is_next_statement(script: DialectSigns, verb: bytes, token: Token) -> bool:
    if script.needs_semicolons:
        return verb == b"create" and token.word in AFTER_CREATE
    return token.word in NEXT_STATEMENT and verb != b"merge"


def _names_an_object(token: Token) -> bool:
    """Tells `DROP TABLE`, which is a statement, from the `DROP COLUMN` in an ALTER."""
    return token.word in (b"table", b"view", b"procedure", b"proc", b"function", b"trigger")


def _end_by_indentation(source: Source, start: int) -> int | None:
    """For a clause, a column, or an IF or a loop, whose keywords differ too much between dialects to be counted."""
    is_control = CONTROL.match(source.text.data, start) is not None
    taken: list[Stretch] = []
    try:
        for stretch in stretches_by_brackets(source, start):
            if taken and not _goes_on(taken, stretch, is_control):
                break
            taken.append(stretch)
    except UnpairedBracket:
        return None
    if not taken:
        return None
    if is_control and not _is_end(taken[-1]):
        own_lines = [each for each in taken if each.indent == taken[0].indent]
        since_end = takewhile(lambda each: not _is_end(each), reversed(own_lines))
        has_open_body = any(OPENS_BODY.search(each.code) for each in since_end)
        if has_open_body or (len(taken) == 1 and not taken[0].code.endswith(b";")):
            return None
    return source.text.offset(taken[-1].lines.stop) - 1


def _goes_on(taken: list[Stretch], following: Stretch, is_control: bool) -> bool:
    first, last = taken[0], taken[-1]
    if last.indent == first.indent and (_is_end(last) or last.code.endswith(b";")):
        return is_control and following.indent == first.indent and following.code[:4].lower() == b"else"
    is_own_keyword = is_control and following.indent == first.indent and CONTROL_GOES_ON.match(following.code)
    return following.indent > first.indent or bool(is_own_keyword)


def _is_end(stretch: Stretch) -> bool:
    return re.match(rb"(?i)end\b", stretch.code) is not None


def _indent_at(source: Source, token: Token) -> int | None:
    """Returns the indentation of a token's line, or None if the token is not the first in it."""
    before = source.text.data[source.text.offset(source.text.line_at(token.start)) : token.start]
    return None if before.strip() else len(before)


def _outside_parentheses(tokens: Iterator[Token]) -> Iterator[Token]:
    """Yields one token, `()`, for each pair of parentheses, or one of the kind `unpaired` for one that stays open."""
    depth = 0
    for token in tokens:
        if depth and token.kind in ("boundary", "terminator"):
            break
        if token.word == b"(":
            depth += 1
        elif token.word == b")" and depth:
            depth -= 1
            if not depth:
                yield token._replace(word=b"()")
        elif not depth:
            yield token
    if depth:
        yield Token("unpaired", b"", 0, 0)


def _tokens(source: Source, start: int) -> Iterator[Token]:
    """Yields all but comments. A `boundary` stands between two statements, and a `terminator` is the end of one."""
    assert source.lexicon
    script = _script_of(source.text.data)
    terminators = [rb"\\g(?:set|exec)?\b", re.escape(_delimiter_at(script, start)), SLASH if script.has_slash else b""]
    kinds = {
        b"boundary": b"|".join([GO, DELIMITER, PSQL_COMMAND]),
        b"terminator": b"|".join(filter(None, terminators)),
        b"opaque": source.lexicon.opaque,
        b"word": rb"[\w@#.]+",
        b"sign": rb"\S",
    }
    pattern = b"|".join(b"(?P<%b>%b)" % kind for kind in kinds.items())
    for found in compiled(pattern).finditer(source.text.data, start):
        kind = found.lastgroup or ""
        if kind != "opaque":
            yield Token(kind, found[0].strip().lower(), *found.span())
        elif not found[0].startswith((b"--", b"/*", b"#")):
            yield Token(kind, b"", *found.span())


def _delimiter_at(script: DialectSigns, offset: int) -> bytes:
    """Returns what ends a statement here in place of a semicolon, or nothing."""
    earlier = script.delimiters[: bisect(script.delimiters, offset, key=lambda each: each[0])]
    return earlier[-1][1] if earlier and earlier[-1][1] != b";" else b""


@lru_cache(maxsize=2)
def _script_of(data: bytes) -> DialectSigns:
    has_go = compiled(GO).search(data) is not None
    has_slash = compiled(rb"(?:;|\b(?i:end))\s*" + SLASH).search(data) is not None
    delimiters = [(found.end(), found["delimiter"]) for found in compiled(DELIMITER).finditer(data)]
    return DialectSigns(has_go, has_slash, not has_go and b";" in data, delimiters)
