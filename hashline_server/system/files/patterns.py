"""Lists of gitignore patterns, and the files that hold them."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache

import re2
from pathspec import GitIgnoreSpec, RegexPattern

from hashline_server.system.files.path_info import first_bytes
from hashline_server.system.files.spelling import folded

MAX_FILE_BYTES = 2**20
BY_FOLDER_ABOVE = "ps_d"  # The group by which pathspec marks such a match.
LAST_SLASH = re.compile(r"((?<!\\) ?|)/ *$")
NAMED_CLASS = re.compile(r"\[:(\w+):\]")
NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": " \t",
    "cntrl": "\x01-\x1f",
    "digit": "0-9",
    "graph": "#-.0-~!",
    "lower": "a-z",
    "print": " -.0-~",
    "punct": "#-.:-@_`{-~!",
    "space": " \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


class Patterns:
    """As in git, a pattern that is not valid matches nothing."""

    def __init__(self, lines: Iterable[str], fold_case: bool = False) -> None:
        self._lines = [line for line in lines if is_valid(line)]
        self._fold: Callable[[str], str] = folded if fold_case else str
        self._spec = _spec_of(map(self._fold, self._lines))
        # Most paths match none, which one expression tells much sooner than each in turn.
        each = [re.sub(r"\(\?P<\w+>", "(?:", one.regex.pattern) for one in self._spec.patterns if one.regex]
        self._any = re.compile("|".join(each))
        self.match, self._last_word = lru_cache(4096)(self._match), lru_cache(4096)(self._find_last_word)

    def __bool__(self) -> bool:
        return bool(self._lines)

    def ignores(self, relative_path: str) -> bool | None:
        """What git makes of this file, or `folder/`, by itself. None if the patterns say nothing of it."""
        line = self._last_word(relative_path)
        return None if line is None else not line.startswith("!")

    def hides(self, relative_path: str) -> str | None:
        """As `match`, but as in git, no negation takes a file back out of a folder that is matched."""
        folders = [relative_path[: at + 1] for at, sign in enumerate(relative_path) if sign == "/"]
        return self.match(relative_path) or next(
            map(self._last_word, filter(self.ignores, [*folders, relative_path])), None
        )

    def _match(self, relative_path: str) -> str | None:
        """The pattern that takes in the path or a folder above it, unless a negation has the last word."""
        folded = self._fold(relative_path)
        if not self._any.search(folded):
            return None
        found = self._spec.check_file(folded)
        return self._lines[found.index] if found.include and found.index is not None else None

    def _find_last_word(self, relative_path: str) -> str | None:
        folded = self._fold(relative_path)
        if not self._any.search(folded):
            return None
        for line, pattern in reversed(self._for_folders if folded.endswith("/") else self._for_files):
            found = pattern.regex.search(folded.rstrip("/")) if pattern.regex else None
            if found and not found.groupdict().get(BY_FOLDER_ABOVE):
                return line
        return None

    @cached_property
    def _for_files(self) -> list[tuple[str, RegexPattern]]:
        return list(zip(self._lines, self._spec.patterns, strict=True))

    @cached_property
    def _for_folders(self) -> list[tuple[str, RegexPattern]]:
        """Each without its last slash, so that a folder can be matched as a file is."""
        bare = [
            (line, LAST_SLASH.sub(lambda end: end[1].replace(" ", "[ ]"), self._fold(line))) for line in self._lines
        ]
        bare = [(line, pattern) for line, pattern in bare if is_valid(pattern)]
        return list(zip((line for line, _ in bare), _spec_of(pattern for _, pattern in bare).patterns, strict=True))


def _spec_of(lines: Iterable[str]) -> GitIgnoreSpec:
    """pathspec knows no `[:digit:]`."""
    plain = (NAMED_CLASS.sub(lambda name: NAMED_CLASSES.get(name[1], name[0]), line) for line in lines)
    return GitIgnoreSpec.from_lines(plain, backend="re2")


NO_PATTERNS = Patterns([])


def is_valid(pattern: str) -> bool:
    with suppress(ValueError, re.error, re2.error):
        return any(each.include is not None for each in _spec_of([pattern]).patterns)
    return False


def patterns_of(content: bytes, fold_case: bool) -> Patterns:
    return _parsed(content, fold_case) if content else NO_PATTERNS


def start_of(path: str) -> bytes:
    """As much as a file of settings may hold. It is empty if the file cannot be read."""
    return first_bytes(path, MAX_FILE_BYTES) if os.access(path, os.R_OK) else b""


@lru_cache(256)
def _parsed(content: bytes, fold_case: bool) -> Patterns:
    return Patterns(content.decode("utf-8-sig", "replace").splitlines(), fold_case)
