"""Trees of real code: a git repository of many small files, and the standard library."""

import atexit
import os
import shutil
import time
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from benchmarks.features.definitions import Definition, definitions
from benchmarks.features.git import start_repository
from benchmarks.languages import STANDARD_LIBRARY
from benchmarks.source import content_of

FILES_PER_FOLDER = FOLDERS_PER_PACKAGE = 50
# Each file's first line names a module that it shares with `MANY` files, and a constant that it shares with `FEW`.
FEW, MANY = 20, 500
SMALLEST_TREE = 1_000
# The daemon checks a file twice while its timestamps are fresh, which a real tree's are not.
SETTLING_SECONDS = 3


class Tree(NamedTuple):
    """Its files are numbered from 0. Each has an import, and then one definition with a name of its own."""

    root: Path
    size: int
    seed: int

    def path(self, number: int) -> str:
        folder = number // FILES_PER_FOLDER
        return f"package_{folder // FOLDERS_PER_PACKAGE}/part_{folder}/module_{number}.py"

    def definition(self, number: int) -> Definition:
        pool = definitions()
        return pool[(self.seed + number) % len(pool)].renamed(f"{number}_own")

    def group(self, number: int, members: int) -> list[str]:
        """The paths of `members` files, spread evenly. Those of `FEW` or `MANY` share a word."""
        step = self.size // members
        return [self.path(each) for each in range(number % step, self.size, step)]

    def shared_word(self, number: int, members: int) -> str:
        """As it is now: a substitute may have changed it."""
        _, module, _, constant = (self.root / self.group(number, members)[0]).read_text("utf-8").split()[:4]
        return {MANY: module, FEW: constant}[members]


@cache
def tree_of(size: int, seed: int) -> Tree:
    """It is made once in a run, and its suites share it."""
    tree = Tree(Path(mkdtemp(prefix="hashline-tree-")).resolve(), size, seed)
    atexit.register(shutil.rmtree, tree.root)
    for number in range(size):
        file = tree.root / tree.path(number)
        if number % FILES_PER_FOLDER == 0:
            file.parent.mkdir(parents=True)
        first_line = f"from settings_{number % (size // MANY)}_module import LIMIT_{number % (size // FEW)}_VALUE"
        file.write_bytes(content_of([first_line, "", "", *tree.definition(number).lines]))
    (tree.root / ".gitignore").write_text("__pycache__/\n")
    start_repository(tree.root)
    os.sync()
    return tree


def copy_standard_library(folder: Path) -> None:
    """A copy, because a workspace is the daemon's to change."""
    left_out = shutil.ignore_patterns("site-packages", "dist-packages", "__pycache__")
    shutil.copytree(STANDARD_LIBRARY, folder / "stdlib", ignore=left_out, ignore_dangling_symlinks=True)
    os.sync()
    time.sleep(SETTLING_SECONDS)
