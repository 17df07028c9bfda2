"""What the spelling of an RE2 pattern says."""

import re

ESCAPE = re.compile(rb"\\.|\n", re.DOTALL)
# A class, an escape, a dot or a newline.
ATOM = re.compile(
    rb"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[xpP]\{[^}]*\}|\\(?:x..|[pP].|[0-7]+|.)|[.\n]", re.DOTALL
)
NEWLINES = {b"\n", rb"\n"}
ASSERTIONS = {rb"\b": rb"(?-u:\b)", rb"\B": rb"(?-u:\B)", rb"\A": b"^", rb"\z": b"$"}
SET_SIGNS = re.compile(rb"&&|--|~~|\[(?!:)")  # In a class, ripgrep takes these for more than characters.
IN_ASCII = {
    rb"\<": b"<",
    rb"\>": b">",
    rb"\d": b"[0-9]",
    rb"\D": b"[^0-9]",
    rb"\w": b"[0-9A-Za-z_]",
    rb"\W": b"[^0-9A-Za-z_]",
    rb"\s": rb"[\t\x0A\f\r ]",
    rb"\S": rb"[^\t\x0A\f\r ]",
    rb"\n": rb"[\x0A]",
    b"\n": rb"[\x0A]",
}


def spells_newline(regex: bytes) -> bool:
    return not NEWLINES.isdisjoint(ATOM.findall(regex))


def for_ripgrep(regex: bytes) -> bytes:
    """One that matches at least as much there, though ripgrep's classes are Unicode's and it sees each CR."""
    return ATOM.sub(_widened, regex)


def _widened(atom: re.Match[bytes]) -> bytes:
    if atom[0] in NEWLINES:
        return rb"(?:\r?\x0A|\z)"
    if atom[0] in ASSERTIONS:
        return ASSERTIONS[atom[0]]
    if SET_SIGNS.search(atom[0], 1):
        return rb"(?:\r?(?s:.))"
    return rb"(?:\r?%b)" % ESCAPE.sub(lambda escape: IN_ASCII.get(escape[0], escape[0]), atom[0])
