"""A file of real code, and edits of it: what every system's copy should hold."""

import os
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path

from benchmarks.errors import Failed
from benchmarks.languages import Language

RENAMED = "_v"
AN_HOUR = 3600


@dataclass
class Edit:
    definition: int
    start: int  # An index into that definition's lines.
    old: list[str]
    new: list[str]


class Source:
    """It has exactly `size` lines."""

    def __init__(self, language: Language, size: int, seed: int) -> None:
        self.language = language
        self.path = f"lines_{size}{language.suffix}"
        self.rng = random.Random(f"{seed}/{size}/edits")
        self.definitions = list(_definitions(language, size, seed))
        self._renames_made = 0

    def lines(self) -> list[str]:
        return list(chain.from_iterable(self.definitions))

    def content(self) -> bytes:
        return content_of(self.lines())

    def number(self, edit: Edit) -> int:
        return sum(map(len, self.definitions[: edit.definition])) + edit.start + 1

    def apply(self, edit: Edit) -> None:
        lines = self.definitions[edit.definition]
        self.definitions[edit.definition] = [
            *lines[: edit.start],
            *edit.new,
            *lines[edit.start + len(edit.old) :],
        ]

    def plan(self, count: int, block: bool = False) -> list[Edit]:
        """Up to `count` edits, each in another definition. None moves a line or breaks the syntax."""
        content = self.content()
        edits: list[Edit] = []
        for index in self.rng.sample(range(len(self.definitions)), len(self.definitions)):
            # The MCP filesystem server finds a line by its text, even at the end of a longer one.
            usable = (e for e in self._renames(index, block) if block or content.count(content_of(e.old)) == 1)
            edits += islice(usable, 1)
            if len(edits) == count:
                break
        if not edits:
            raise Failed(f"{self.path} has nothing to edit; try another size or seed")
        return edits

    def _renames(self, index: int, block: bool) -> Iterator[Edit]:
        """Ways to rename a variable on one line or throughout one function, least edited first."""
        lines = self.definitions[index]
        find_places = self.language.block_places if block else self.language.line_places
        places = find_places(lines) if find_places else []
        self.rng.shuffle(places)
        for start, stop, variable in sorted(places, key=lambda place: lines[place.start].count(RENAMED)):
            self._renames_made += 1
            old = lines[start:stop]
            new = [re.sub(rf"\b{variable}\b", f"{variable}{RENAMED}{self._renames_made}", line) for line in old]
            if new != old:
                yield Edit(index, start, old, new)


@cache
def _definitions(language: Language, size: int, seed: int) -> list[list[str]]:
    """Where the code runs out it comes round again, with other variable names, so that lines stay unique."""
    rng = random.Random(f"{seed}/{size}")
    found: list[list[str]] = []
    uses: Counter[str] = Counter()
    room = size
    for lines in cycle(language.definitions(rng)):
        if len(lines) + 2 <= min(room, max(size // 5, 20)):
            text = "\n".join(lines)
            uses[text] += 1
            if uses[text] > 1 and (places := language.line_places(lines)):
                variable = rng.choice(places).variable
                text = re.sub(rf"\b{variable}\b", f"{variable}_{uses[text]}", text)
            found.append([*text.split("\n"), "", ""])
            room -= len(found[-1])
        if room < 10:
            break
    found[-1] += [""] * room
    return found


def commentable(lines: list[str]) -> list[int]:
    """The indexes of lines that a comment can follow without breaking the syntax."""
    return [at for at, line in enumerate(lines) if line.endswith((":", ")", ";", "{"))]


def content_of(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()


def save(path: Path, content: bytes, age_seconds: float = 0) -> None:
    """Writes as an editor does. The file appears, already on disk, as this returns."""
    draft = path.with_suffix(".draft")
    with open(draft, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    os.utime(draft, (time.time() - age_seconds,) * 2)
    draft.replace(path)


def verify(path: Path, expected: bytes, cause: str) -> None:
    with open(path, "rb") as file:
        if file.read() != expected:
            raise Failed(f"{cause} left the wrong bytes in {path.name}")
        os.fsync(file.fileno())  # So that the next system's fsync does not pay for this write.
