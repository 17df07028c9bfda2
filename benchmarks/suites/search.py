"""A search of the standard library's tree beside bare ripgrep with the same limit."""

import subprocess
from itertools import islice
from pathlib import Path

from benchmarks.errors import Failed
from benchmarks.features.tree import copy_standard_library
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.hashline import OverSocket

LIMIT, REPEATS = 100, 9
PATTERNS = {
    "no match": "no_such_name_anywhere",
    "few matches": r"^def (urlsplit|namedtuple)\(",
    "a match in each of many files": r"^__all__ = \[",
    "matches everywhere": r"return None$",
}
RIPGREP = "ripgrep"
SEARCH_TO_RIPGREP = 2


def measure(options: Options) -> Findings:
    repeats = options.repeats_or(REPEATS)
    table = Table(f"A search of the standard library for up to {LIMIT} lines, median ms of {repeats}")
    with OverSocket() as hashline:
        copy_standard_library(hashline.root)
        for row, pattern in PATTERNS.items():
            every_match = _ripgrep(pattern, hashline.root, limit=None)
            for _ in range(repeats + 1):
                with table.timing(row, hashline.name):
                    found = hashline.call("search", pattern=pattern, limit=LIMIT)
                with table.timing(row, RIPGREP):
                    expected = _ripgrep(pattern, hashline.root, LIMIT)
                _check(hashline.lines(found), len(expected), every_match)
    table.drop_first_samples()
    targets = [
        Target(f"search / {RIPGREP}, {row}", table.ratio(row, hashline.name, RIPGREP), SEARCH_TO_RIPGREP)
        for row in PATTERNS
    ]
    return Findings([table], targets)


def _ripgrep(pattern: str, folder: Path, limit: int | None) -> list[bytes]:
    """As `rg PATTERN | head -n LIMIT`."""
    command = ["rg", "--no-config", "--line-number", "--regexp", pattern, "."]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as ripgrep:
        rows = list(islice(ripgrep.stdout or [], limit))
        ripgrep.kill()
    return rows


def _check(found: list[str], count: int, every_match: list[bytes]) -> None:
    """Which matches come within the limit is up to ripgrep's threads."""
    texts = {row.split(b":", 2)[2].decode(errors="replace").rstrip("\r\n") for row in every_match}
    if len(found) != count or not texts.issuperset(found):
        raise Failed(f"a search gave {len(found)} lines, which are not {count} of ripgrep's")
