"""Real Python definitions, under names that occur nowhere else."""

import random
import re
from functools import cache
from typing import NamedTuple

from benchmarks.languages import BLOCK_LINES, PYTHON

HEAD = re.compile(r"(def|class) (\w+)")
# An indent leaves the inside of a string alone, so what it does to these lines is not plain.
MAY_CONTINUE_A_STRING = re.compile(r"\\$|'''|^(?!.*\"\"\".*\"\"\").*\"\"\"")


class Definition(NamedTuple):
    name: str
    lines: list[str]

    def renamed(self, suffix: str) -> "Definition":
        name = f"{self.name}_{suffix}"
        return Definition(name, [HEAD.sub(rf"\1 {name}", self.lines[0], count=1), *self.lines[1:]])


@cache
def definitions() -> list[Definition]:
    """The standard library's functions and classes of middling length."""
    found = [(HEAD.match(lines[0]), lines) for lines in PYTHON.definitions(random.Random(0))]
    return [Definition(head[2], lines) for head, lines in found if head and len(lines) in BLOCK_LINES]


@cache
def plain_functions() -> list[Definition]:
    functions = [each for each in definitions() if each.lines[0].startswith("def")]
    return [each for each in functions if not any(map(MAY_CONTINUE_A_STRING.search, each.lines))]
