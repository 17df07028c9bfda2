"""The instruction files that a host loads only once its own tools touch a folder, such as `pkg/CLAUDE.md`."""

import os
import re
from collections.abc import Iterable, Iterator

from wcmatch import glob

from hashline_server.hosts.settings_files import FrontMatter, files_below
from hashline_server.system.files.repositories import folders_above

GLOB_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB
GLOB_IN_LIST = re.compile(r"(?:\{[^{}]*\}|[^,])+")  # A comma in braces separates no two globs.


def folders_between(top: str, path: str) -> list[str]:
    """Lists the folders that lie below `top` and above the path, outermost first. The host has loaded `top` already."""
    if not path.startswith(f"{top.rstrip('/')}/"):
        return []
    return [folder for folder in reversed(folders_above(path, top)) if folder != top]


def existing(folder: str, names: Iterable[str]) -> list[str]:
    """Returns the paths of those of the names that are files in the folder."""
    return [path for name in names if os.path.isfile(path := f"{folder}/{name}")]


def matches_any(path: str, globs: list[str]) -> bool:
    try:
        return bool(globs) and glob.globmatch(path, globs, flags=GLOB_FLAGS)
    except Exception:  # The library keeps private its exception for a glob with too many alternatives.
        return False


class RuleFiles:
    """Markdown files whose front matter says which paths they are for. It remembers them, so it serves one call."""

    def __init__(self, ending: str, key: str) -> None:
        self._ending, self._key = ending, key
        self._globs: dict[str, dict[str, list[str]]] = {}  # By folder and file.

    def for_every_path(self, folder: str) -> list[str]:
        """Returns the folder's files that name no paths, and so always hold."""
        return [file for file, globs in self._globs_in(folder).items() if not globs]

    def for_path(self, folder: str, top: str, path: str) -> Iterator[str]:
        """Yields the folder's files that name this path or a folder above it. Their globs start at `top`."""
        if not path.startswith(start := f"{top.rstrip('/')}/"):
            return
        for file, globs in self._globs_in(folder).items():
            # As in a `.gitignore`, one with no slash holds at any depth.
            anywhere = [each.lstrip("/") if "/" in each else f"**/{each}" for each in globs]
            if matches_any(path.removeprefix(start), [*anywhere, *(f"{each}/**" for each in anywhere)]):
                yield file

    def _globs_in(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._globs:
            self._globs[folder] = {file: self._globs_of(file) for file in files_below(folder, self._ending)}
        return self._globs[folder]

    def _globs_of(self, file: str) -> list[str]:
        """Returns the globs in one file's front matter."""
        written = [each for line in FrontMatter(file).strings(self._key) for each in GLOB_IN_LIST.findall(line)]
        return [each.strip().removesuffix("/**").rstrip("/") for each in written if each.strip()]
