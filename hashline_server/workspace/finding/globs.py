"""A glob as a model writes it: relative to the folder searched, the working folder or a root, or absolute."""

import math
import os
import re

from wcmatch import glob as wildcards

from hashline_server.core import messages

FLAGS = wildcards.GLOBSTAR | wildcards.DOTGLOB | wildcards.BRACE | wildcards.CASE
MAX_ALTERNATIVES = 256
BRACED_RANGE = re.compile(r"\{-?\w+\.\.-?\w+")
MAGIC = re.compile(r"[*?\[{]")
UNCLOSED = re.compile(r"(?<!\\)(?:\{[^}]*|\[[^\]]*)$")
# A last part such as `*.py` or `*.{ts,tsx}`, which is no folder's name. ripgrep can pick those itself.
FILE_NAMES = re.compile(r"[\w*?.-]*\.(?:[\w*]+|\{[\w,]+\})")


def is_glob(text: str) -> bool:
    return MAGIC.search(text) is not None


def folder_of(glob: str) -> str:
    """The folder that it spells out at its start, if any."""
    return "" if glob.startswith("!") else os.path.dirname(MAGIC.split(glob)[0])


class Glob:
    """As in a .gitignore, one without a slash matches at any depth, and one that matches a folder takes in its files.

    One with a slash may start at any of the `other_bases` too. Raises Refusal if it is not valid.
    """

    def __init__(self, text: str, searched: list[str], other_bases: list[str]) -> None:
        self._is_negated, pattern = text.startswith("!"), text.removeprefix("!").rstrip("/")
        if UNCLOSED.search(pattern):
            raise messages.bad_glob(text)
        bases = dict.fromkeys([*searched, *other_bases] if "/" in pattern else searched)
        starts = [""] if os.path.isabs(pattern) else [f"{wildcards.escape(base.rstrip('/'))}/" for base in bases]
        tails = [pattern] if "/" in pattern else [f"**/{pattern}"]
        # A folder such as `[id]` is meant as it is written.
        tails += [tail.replace("[", r"\[") for tail in tails if "[" in tail]
        whole = [os.path.normpath(start + tail) for start in starts for tail in tails]
        if math.prod(group.count(",") + 1 for group in pattern.split("{")) > MAX_ALTERNATIVES or BRACED_RANGE.search(
            pattern
        ):
            raise messages.bad_glob(text)
        self._matcher = wildcards.compile([*whole, *(f"{each}/**" for each in whole)], flags=FLAGS, limit=0)
        last = pattern.rpartition("/")[2]
        self.file_names = [last] if not self._is_negated and is_glob(last) and FILE_NAMES.fullmatch(last) else []

    def __contains__(self, path: str) -> bool:
        return self._matcher.match(path) != self._is_negated
