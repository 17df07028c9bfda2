"""Rewrites valid text that a grammar rejects, without moving a byte."""

import re
from itertools import pairwise

from hashline_server.syntax.languages.language import Language, Lexicon, Respelling, compiled
from hashline_server.syntax.trees.brackets import unpaired

CONDITIONAL = re.compile(rb"#[ \t]*(?:(?P<opens>if)|(?P<ends>endif)|el)")
NEVER = re.compile(rb"#[ \t]*if[ \t]+(?:0|false)[ \t]*(?:$|/)")
CONDITION = re.compile(rb"#[ \t]*if(?:def|(?P<no>ndef|[ \t]*!))?\W*(?:defined\W+)?(?P<name>\w*)")
NOT_ENDING = re.compile(rb"[^\r\n]")

# The name that an `#if` tests, whether it is negated, and the brackets that a branch leaves unpaired.
Cut = tuple[bytes, bool, bytes]


def respelled(language: Language, data: bytes, more: tuple[Respelling, ...] = ()) -> bytes:
    # Some grammars let a backslash continue a line only before an LF.
    result = bytearray(data.replace(b"\\\r\n", b" \\\n"))
    if language.has_preprocessor and language.lexicon:
        _settle_conditionals(language.lexicon, data, result)
    for pattern, filler in language.respellings + more:
        for found in compiled(pattern).finditer(bytes(result)):
            for group in range(1, found.re.groups + 1):
                _fill(result, *found.span(group), filler)
    return bytes(result)


def _settle_conditionals(lexicon: Lexicon, data: bytes, result: bytearray) -> None:
    """Removes each `#if` that cuts through brackets, and those of its branches that repeat another's."""
    open_groups: list[list[re.Match[bytes]]] = []
    cuts: set[Cut] = set()
    for token in compiled(lexicon.opaque).finditer(data):
        if not (directive := CONDITIONAL.match(token[0])):
            continue
        if directive["opens"]:
            open_groups.append([])
        if open_groups:
            open_groups[-1].append(token)
        if directive["ends"] and open_groups:
            _settle(lexicon, open_groups.pop(), cuts, result)


def _settle(lexicon: Lexicon, directives: list[re.Match[bytes]], cuts: set[Cut], result: bytearray) -> None:
    seen = set()
    condition = CONDITION.match(directives[0][0])
    name, is_negated = (condition["name"], bool(condition["no"])) if condition else (b"", False)
    for directive, following in pairwise(directives):
        start, stop = directive.end(), following.start()
        left = unpaired(lexicon, bytes(result[start:stop]))
        if NEVER.match(directive[0]) or left in seen or (name, not is_negated, left) in cuts:
            _fill(result, start, stop)
        elif left:
            seen.add(left)
    cuts.update((name, is_negated, left) for left in seen)
    if seen:
        for directive in directives:
            _fill(result, *directive.span())


def _fill(result: bytearray, start: int, stop: int, filler: bytes = b" ") -> None:
    if start >= 0 and len(filler) > 1:
        result[start:stop] = filler.ljust(stop - start)
    elif start >= 0:
        result[start:stop] = NOT_ENDING.sub(filler, result[start:stop])
