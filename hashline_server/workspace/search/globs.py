"""A glob as a model writes it: relative to the folder searched, the working folder or a root, or absolute.

Web frameworks put brackets in names, as in `app/[slug]/page.tsx`. As a class of characters, that would match `app/u/`.
So brackets alone make no glob, and within a glob they are a class only if no file or folder is spelled that way.
"""

import math
import os
import re
from collections.abc import Collection

from wcmatch import glob as wildcards

from hashline_server.core import messages

FLAGS = wildcards.GLOBSTAR | wildcards.DOTGLOB | wildcards.BRACE | wildcards.CASE
MAX_ALTERNATIVES = 256
BRACED_RANGE = re.compile(r"\{-?\w+\.\.-?\w+")
WILDCARD = re.compile(r"[*?]|\{(?=[^{}]*,)")
BRACKETS = re.compile(r"(?<!\\)\[+[^\]/]*\]+")
# A part of a path that may be a pattern or a name: it has brackets, or it has braces and no other wildcard.
AMBIGUOUS_PART = re.compile(r".*\[.*|[^*?]*\{[^*?]*")
UNCLOSED = re.compile(r"(?<!\\)(?:\{[^}]*|\[[^\]]*)$")
# A last part such as `*.py` or `*.{ts,tsx}`, which is no folder's name. ripgrep can pick those itself.
FILE_NAMES = re.compile(r"[\w*?.-]*\.(?:[\w*]+|\{[\w,]+\})")


def is_glob(text: str) -> bool:
    return WILDCARD.search(text) is not None


def folder_of(glob: str) -> str:
    """Returns the folder that a glob spells out before its first wildcard, or ""."""
    return "" if glob.startswith("!") else os.path.dirname(WILDCARD.split(glob)[0])


def ambiguous_parts(glob: str) -> set[str]:
    """Returns the parts between slashes whose meaning depends on which names exist."""
    return set(filter(AMBIGUOUS_PART.fullmatch, glob.removeprefix("!").split("/")))


class Glob:
    """A compiled glob. `path in glob` takes an absolute path. Raises Refusal if the text is not valid.

    As in a .gitignore, one without a slash matches at any depth, and one that matches a folder takes in its files. One
    with a slash may start at any of the `other_bases` too. `names` are those of existing files and folders, as far as
    they bear on its `ambiguous_parts`.
    """

    def __init__(self, text: str, searched: list[str], other_bases: list[str], names: Collection[str]) -> None:
        self._is_negated = text.startswith("!")
        pattern = _with_names_escaped(text.removeprefix("!").rstrip("/"), names)
        alternatives = math.prod(group.count(",") + 1 for group in pattern.split("{"))
        if UNCLOSED.search(pattern) or alternatives > MAX_ALTERNATIVES or BRACED_RANGE.search(pattern):
            raise messages.bad_glob(text)
        bases = dict.fromkeys([*searched, *other_bases] if "/" in pattern else searched)
        starts = [""] if os.path.isabs(pattern) else [f"{wildcards.escape(base.rstrip('/'))}/" for base in bases]
        tail = pattern if "/" in pattern else f"**/{pattern}"
        whole = [os.path.normpath(start + tail) for start in starts]
        self._matcher = wildcards.compile([*whole, *(f"{each}/**" for each in whole)], flags=FLAGS, limit=0)
        last = pattern.rpartition("/")[2]
        self.file_names = [last] if not self._is_negated and is_glob(last) and FILE_NAMES.fullmatch(last) else []

    def __contains__(self, path: str) -> bool:
        return self._matcher.match(path) != self._is_negated


def _with_names_escaped(pattern: str, names: Collection[str]) -> str:
    """Returns the pattern with those brackets and braces escaped that belong to a name, such as `[slug]`."""
    has_wildcard = is_glob(pattern)

    def escaped_if_in_a_name(brackets: re.Match[str]) -> str:
        is_class = has_wildcard and not any(brackets[0] in name for name in names)
        return brackets[0] if is_class else wildcards.escape(brackets[0])

    return "/".join(
        wildcards.escape(part) if part in names else BRACKETS.sub(escaped_if_in_a_name, part)
        for part in pattern.split("/")
    )
