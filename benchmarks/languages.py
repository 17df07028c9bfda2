"""Real code to build files from, and the places in it where a variable can be renamed."""

import ast
import random
import re
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.systems.install import node_modules

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
LEFT_OUT = {"site-packages", "dist-packages", "test", "tests", "idle_test", "lib2to3"}
BLOCK_LINES = range(5, 62)
SCRIPT_FUNCTION = re.compile(r"^(?:export )?(?:async )?function \w.*\{\n(?:(?:[ \t].*)?\n)+?\}$", re.MULTILINE)
# Like Python's below, these names are too long to be mistaken for a string prefix or a format code.
SCRIPT_VARIABLE = re.compile(r"\b(?:const|let|var) ([A-Za-z]\w{2,}) =")


class Place(NamedTuple):
    """A variable, and the indexes of a definition's lines on which to rename it."""

    start: int
    stop: int
    variable: str


class Language(NamedTuple):
    suffix: str
    comment: str
    definitions: Callable[[random.Random], Iterator[list[str]]]
    line_places: Callable[[list[str]], list[Place]]
    block_places: Callable[[list[str]], list[Place]] | None


def _shuffled_texts(paths: list[Path], rng: random.Random) -> Iterator[str]:
    for path in rng.sample(sorted(paths), len(paths)):
        yield path.read_text("utf-8", errors="replace")


def _python_definitions(rng: random.Random) -> Iterator[list[str]]:
    """The standard library's top-level definitions that hold a function."""
    folders = [STANDARD_LIBRARY, *(path for path in STANDARD_LIBRARY.iterdir() if path.name not in LEFT_OUT)]
    for text in _shuffled_texts([path for folder in folders for path in folder.glob("*.py")], rng):
        lines = text.split("\n")
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and any(_python_functions(node, lines)):
                first = min(part.lineno for part in [node, *node.decorator_list])
                yield lines[first - 1 : node.end_lineno]


def _python_functions(definition: ast.stmt, lines: list[str]) -> Iterator[tuple[ast.AST, int, int]]:
    """Functions and methods of middling length whose extent every system agrees on.

    They disagree about a class's first statement, and about comments that trail a body.
    """
    for node in definition.body[1:] if isinstance(definition, ast.ClassDef) else [definition]:
        start, stop = node.lineno - 1, node.end_lineno or 0
        if isinstance(node, ast.FunctionDef) and stop - start in BLOCK_LINES:
            following = next(filter(None, map(str.strip, lines[stop:])), "")
            if not following.startswith("#"):
                yield node, start, stop


def _python_variables(scope: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(scope) if isinstance(node, ast.Name) and len(node.id) > 2]


def _python_line_places(lines: list[str]) -> list[Place]:
    names = _python_variables(ast.parse("\n".join(lines)))
    return [Place(name.lineno - 1, name.lineno, name.id) for name in names]


def _python_block_places(lines: list[str]) -> list[Place]:
    functions = _python_functions(ast.parse("\n".join(lines)).body[0], lines)
    return [Place(start, stop, name.id) for node, start, stop in functions for name in _python_variables(node)]


def _script_definitions(suffix: str, rng: random.Random) -> Iterator[list[str]]:
    """The top-level functions of the peers' own packages."""
    paths = [path for path in node_modules().rglob(f"*{suffix}") if path.is_file()]
    for text in _shuffled_texts(paths, rng):
        for function in SCRIPT_FUNCTION.findall(text):
            if SCRIPT_VARIABLE.search(function):
                yield function.split("\n")


def _script_line_places(lines: list[str]) -> list[Place]:
    return [Place(at, at + 1, name) for at, line in enumerate(lines) for name in SCRIPT_VARIABLE.findall(line)]


def _script_block_places(lines: list[str]) -> list[Place]:
    start = next(at for at, line in enumerate(lines) if not line.startswith("//"))
    stop = lines.index("}") + 1
    places = _script_line_places(lines) if stop - start in BLOCK_LINES else []
    return [Place(start, stop, place.variable) for place in places]


def _script(suffix: str) -> Language:
    definitions = partial(_script_definitions, suffix)
    return Language(suffix, "//", definitions, _script_line_places, _script_block_places)


PYTHON = Language(".py", "#", _python_definitions, _python_line_places, _python_block_places)
# The same lines under a name that no system parses.
TEXT = PYTHON._replace(suffix=".txt", block_places=None)
LANGUAGES = {"python": PYTHON, "javascript": _script(".js"), "typescript": _script(".ts"), "text": TEXT}
