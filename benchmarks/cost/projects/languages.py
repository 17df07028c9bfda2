"""How a project in each language is fetched and run."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.cost.cache import PIP, fetched


class Language(NamedTuple):
    suffix: str
    download: Callable[[str], list[str]]
    interpreter: Callable[[str, list[str]], list[str]]


def _download_sdist(release: str) -> list[str]:
    return [*PIP, "download", "--no-deps", f"--no-binary={release.partition('==')[0]}", release]


def _python(source: str, libraries: list[str]) -> list[str]:
    """Sees the source's folder and the libraries, but nothing that happens to be installed."""
    folders = [str(fetched([*PIP, "install", "--target=.", library])) for library in libraries]
    return ["env", f"PYTHONPATH={os.pathsep.join([source, *folders])}", sys.executable, "-B", "-P", "-S"]


LANGUAGES = {
    "python": Language(".py", _download_sdist, _python),
    "javascript": Language(".mjs", lambda release: ["npm", "pack", "--silent", release], lambda *_: ["node"]),
}
