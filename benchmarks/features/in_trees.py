"""The features that walk a tree. Each sample asks for another name."""

import re
from collections.abc import Callable
from functools import partial

from benchmarks.errors import expect
from benchmarks.features.plain_tools import find_and_write, find_word, ripgrep
from benchmarks.features.take import Take
from benchmarks.features.tree import FEW, MANY, Tree
from benchmarks.source import verify
from benchmarks.systems.hashline import Hashline, Row, rows

READ_BY_NAME, READ_BY_COMMON_NAME = "read by name anywhere", "read by a name that many files define"
SUBSTITUTE_IN_FEW, SUBSTITUTE_IN_MANY = (f"substitute by glob in {count} files" for count in (FEW, MANY))
COMMON_NAMES = ["__init__", "__repr__", "__enter__", "__exit__", "__call__", "__str__"]
ITEMS_PER_READ = 100


def _find_definition(take: Take, tree: Tree, method: str, params_for: Callable[[str], dict[str, object]]) -> None:
    name, lines = tree.definition(take.rng.randrange(tree.size))
    take.beside(lambda: find_word(tree.root, name))
    page = take.timed(method, **params_for(name))
    expect(take.hashline.lines(page) == lines, page)


def read_by_name(take: Take, tree: Tree) -> None:
    _find_definition(take, tree, "read", lambda name: {"path": f"#{name}"})


def _read_by_common_name(take: Take, tree: Tree) -> None:
    name = COMMON_NAMES[take.number % len(COMMON_NAMES)]
    take.beside(lambda: find_word(tree.root, name))
    page = take.timed("read", path=f"#{name}")
    expect(any(f"def {name}(" in line for line in take.hashline.lines(page)), page)


def list_folder(take: Take, tree: Tree) -> None:
    take.beside(lambda: ripgrep(tree.root, "--files"))
    listing = take.timed("read", path=".")
    counted = sum(int(count.replace(",", "")) for count in re.findall(r"/\(([\d,]+) files\)", listing))
    expect(counted + listing.count(".py") == tree.size, listing)


def _read_matches(take: Take, tree: Tree) -> None:
    _find_definition(take, tree, "read", lambda name: {"path": f"=~ {name}"})


def _search_with_block(take: Take, tree: Tree) -> None:
    _find_definition(take, tree, "search", lambda name: {"pattern": name, "block": True})


def _search_for_files(take: Take, tree: Tree) -> None:
    word = tree.shared_word(take.number, FEW)
    take.beside(lambda: find_word(tree.root, word))
    found = take.timed("search", pattern=word, files_only=True)
    expect(sorted(found.split("\n")[:FEW]) == sorted(f"{path} (1)" for path in tree.group(take.number, FEW)), found)


def _substitute_shared_word(members: int, take: Take, tree: Tree) -> None:
    word = tree.shared_word(take.number, members)
    substitute(take, tree, tree.group(take.number, members), word, f"{word}_new")


def substitute(take: Take, tree: Tree, paths: list[str], old: str, new: str) -> None:
    """`old` is in the first lines of `paths`, and nowhere else."""
    contents = {path: (tree.root / path).read_bytes() for path in paths}
    take.beside(lambda: find_and_write(tree.root, old, contents))
    first_rows(take.hashline, paths)
    take.timed("edit", edits=[{"op": "substitute", "glob": "**/*.py", "old": old, "new": new, "all": True}])
    for path, content in contents.items():
        verify(tree.root / path, content.replace(old.encode(), new.encode()), "a substitute by glob")


def first_rows(hashline: Hashline, paths: list[str]) -> list[Row]:
    """Shows the session the first line of each file."""
    items = [f"{path}:1-1" for path in paths]
    starts = range(0, len(items), ITEMS_PER_READ)
    return [row for start in starts for row in rows(hashline.call("read", paths=items[start : start + ITEMS_PER_READ]))]


FEATURES: dict[str, Callable[[Take, Tree], None]] = {
    READ_BY_NAME: read_by_name,
    READ_BY_COMMON_NAME: _read_by_common_name,
    "listing of the whole tree": list_folder,
    "read with `=~`": _read_matches,
    "search with `block`": _search_with_block,
    "search with `files_only`": _search_for_files,
    SUBSTITUTE_IN_FEW: partial(_substitute_shared_word, FEW),
    SUBSTITUTE_IN_MANY: partial(_substitute_shared_word, MANY),
}
