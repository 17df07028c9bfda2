"""Which language a file is in."""

import re
from functools import lru_cache

from hashline_server.syntax.languages.language import Language
from hashline_server.syntax.languages.table import LANGUAGES

# The program, less its folder and version, and past any `env` with its options and settings.
SHEBANG = re.compile(rb"#![ \t]*(?:\S*/)?(?:env[ \t]+(?:(?:-\S*|\w+=\S*)[ \t]+)*(?:\S*/)?)?([A-Za-z-]+)[\d.]*(?!\S)")
SHEBANG_BYTES = 256
# A shell script that starts another interpreter on itself goes on in that one's language.
HANDOVER = re.compile(rb"\bexec\b.{0,80}?\b(tclsh|wish|python|perl|ruby|node|guile|scala).{0,80}?\$\{?(?:argv)?0")
OBJECTIVE_C = re.compile(rb"\n(?:#import|@interface|@protocol) ")
HEAD_BYTES = 4096

BY_NAME = {language.name: language for language in LANGUAGES}
_BY_INTERPRETER = {program.encode(): language for language in LANGUAGES for program in language.interpreters.split()}
_PATTERNS = [(pattern, language) for language in LANGUAGES for pattern in language.files.lower().split()]


def language_of(path: str, data: bytes = b"") -> Language | None:
    """By its name or, failing that, by its `#!` line. One that names another shell overrules `.sh`."""
    by_path = _by_path(path)
    if by_path and by_path.grammar == "typescript" and data.startswith(b"<?xml"):
        # Qt keeps its translations in such files.
        return BY_NAME["XML"]
    if path.endswith(".h") and OBJECTIVE_C.search(data, 0, HEAD_BYTES):
        return BY_NAME["Objective-C"]
    if by_path and by_path.grammar != "bash":
        return by_path
    if not (found := SHEBANG.match(data, 0, SHEBANG_BYTES)):
        return by_path
    language = _BY_INTERPRETER.get(found[1], by_path)
    handover = HANDOVER.search(data, 0, HEAD_BYTES) if language and language.grammar == "bash" else None
    return _BY_INTERPRETER.get(handover[1]) if handover else language


@lru_cache(maxsize=1024)
def _by_path(path: str) -> Language | None:
    path = f"/{path.lower()}"
    return next((language for pattern, language in _PATTERNS if _ends_like(path, pattern)), None)


def _ends_like(path: str, pattern: str) -> bool:
    """Whether the path ends with the pattern, in which one `*` may stand for part of a file's name."""
    if "*" not in pattern:
        return path.endswith(pattern)
    head, _, tail = pattern.partition("*")
    return path.endswith(tail) and head in path and "/" not in path.rpartition(head)[2]
