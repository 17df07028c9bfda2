"""Lists of gitignore patterns, and the files that hold them."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache

from pathspec import GitIgnoreSpec

from hashline_server.system.files.spelling import folded

MAX_FILE_BYTES = 2**20


class Patterns:
    """As in git, a pattern that is not valid matches nothing."""

    def __init__(self, lines: Iterable[str], fold_case: bool = False) -> None:
        self._lines = [line for line in lines if is_valid(line)]
        self._fold: Callable[[str], str] = folded if fold_case else str
        self._spec = GitIgnoreSpec.from_lines(map(self._fold, self._lines))
        # Most paths match none, which one expression tells much sooner than each in turn.
        each = [re.sub(r"\(\?P<\w+>", "(?:", one.regex.pattern) for one in self._spec.patterns if one.regex]
        self._any = re.compile("|".join(each))
        self.verdict = lru_cache(4096)(self._verdict)

    def __bool__(self) -> bool:
        return bool(self._lines)

    def match(self, relative_path: str) -> str | None:
        """The pattern that takes in the path, if one does."""
        verdict = self.verdict(relative_path)
        return verdict if verdict and not verdict.startswith("!") else None

    def _verdict(self, relative_path: str) -> str | None:
        """The pattern that has the last word, which may be a negation."""
        folded = self._fold(relative_path)
        index = self._spec.check_file(folded).index if self._any.search(folded) else None
        return None if index is None else self._lines[index]


NO_PATTERNS = Patterns([])


def is_valid(pattern: str) -> bool:
    with suppress(ValueError, re.error):
        return any(each.include is not None for each in GitIgnoreSpec.from_lines([pattern]).patterns)
    return False


def patterns_in(path: str, fold_case: bool = False) -> Patterns:
    """A file's patterns, read again only when it has changed."""
    # By the bytes, since timestamps would miss a change within their tick.
    return _parsed(content, fold_case) if (content := start_of(path)) else NO_PATTERNS


def start_of(path: str) -> bytes:
    """As much as a file of settings may hold. It is empty if the file cannot be read."""
    if not os.access(path, os.R_OK):
        return b""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            return file.read(MAX_FILE_BYTES) or b""
    except OSError:
        return b""


@lru_cache(256)
def _parsed(content: bytes, fold_case: bool) -> Patterns:
    return Patterns(content.decode("utf-8-sig", "replace").splitlines(), fold_case)
