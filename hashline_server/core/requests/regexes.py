"""Reads the spelling of a regular expression, and respells it for ripgrep."""

import re

ESCAPE = re.compile(r"\\.", re.DOTALL)
# An escape, a dot, a newline, or the start of a named group.
_OUTSIDE_CLASSES = r"\\[xpP]\{[^}]*\}|\\(?:x..|[pP].|[0-7]+|.)|[.\n]|\(\?<(?![=!])"
_CLASS = r"\[\^?\]?(?:%s|\\.|[^\]\\])*+\]"
# Those, or a class. In RE2 a class can hold only a named one, such as `[:alpha:]`. In ripgrep it can hold any other.
RE2_ATOM = re.compile(_CLASS % r"\[:\^?\w+:\]" + "|" + _OUTSIDE_CLASSES, re.DOTALL)
RIPGREP_ATOM = re.compile(_CLASS % (_CLASS % "(?!)") + "|" + _OUTSIDE_CLASSES, re.DOTALL)
NAMED_GROUP = "(?<"
NEWLINES = {"\n", r"\n"}
# ripgrep 13 refuses a backslash before these, where later versions take the character itself.
NEEDLESSLY_ESCAPED = frozenset(" !\"%',/:;=@_`")
ASSERTIONS = {r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)", r"\A": "^", r"\z": "$"}
SET_SIGNS = re.compile(r"&&|--|~~|\[(?!:)")  # In a class, ripgrep takes these for more than characters.
IN_ASCII = {
    r"\<": "<",
    r"\>": ">",
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[0-9A-Za-z_]",
    r"\W": "[^0-9A-Za-z_]",
    r"\s": r"[\t\n\f\r ]",
    r"\S": r"[^\t\n\f\r ]",
}


def spells_newline(regex: str) -> bool:
    """Tells whether a pattern has a newline or its escape outside any class."""
    return not NEWLINES.isdisjoint(RE2_ATOM.findall(regex))


def as_ripgrep_takes_it(regex: str, is_multiline: bool) -> str:
    """Returns the same pattern as every version of ripgrep takes it. Over several lines, a newline matches CRLF too."""

    def respelled(atom: re.Match[str]) -> str:
        if atom[0] in NEWLINES and is_multiline:
            return r"(?:\r?\n)"
        return "(?P<" if atom[0] == NAMED_GROUP else ESCAPE.sub(_portable_escape, atom[0])

    return RIPGREP_ATOM.sub(respelled, regex)


def widened_for_ripgrep(regex: str) -> str:
    """Returns a ripgrep pattern that matches at least where this RE2 pattern does.

    The two differ because ripgrep's classes are Unicode's, and because it sees each CR.
    """
    return RE2_ATOM.sub(_widened, regex)


def _portable_escape(escape: re.Match[str]) -> str:
    """Respells an escape that some versions of ripgrep refuse as the character's code."""
    character = escape[0][1]
    return rf"\x{ord(character):02X}" if character in NEEDLESSLY_ESCAPED else escape[0]


def _widened(atom: re.Match[str]) -> str:
    """Returns a ripgrep pattern that matches at least what one escape, dot or class of RE2 does."""
    if atom[0] == NAMED_GROUP:
        return atom[0]
    if atom[0] in NEWLINES:
        return r"(?:\n|\z)"  # The last line may have no ending.
    if atom[0] in ASSERTIONS:
        return ASSERTIONS[atom[0]]
    if SET_SIGNS.search(atom[0], 1):
        return r"(?:\r?(?s:.))"
    in_ascii = ESCAPE.sub(lambda escape: IN_ASCII.get(escape[0], escape[0]), atom[0])
    return rf"(?:\r?{in_ascii})"
