"""Awkward inputs, each beside the same shape at a tenth of the size.

They are `.txt` files, so that both sizes get the same work: syntax is checked only up to 1 MB.
"""

import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from benchmarks.errors import Failed, Refused
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.source import AN_HOUR, content_of, save, verify
from benchmarks.systems.hashline import OverSocket, rows
from benchmarks.systems.system import Replacement

REPEATS = 3
TENTH, FULL = "a tenth of the size", "full size"
FULL_TO_TENTH = 15
PAGE_LINES = 20
EDITED_FILE_LINES = 2_000


class Subject:
    """A new file, and the lines that it should hold. Each step is timed under the name it is given."""

    def __init__(
        self,
        hashline: OverSocket,
        path: str,
        options: Options,
        timing: Callable[[str], AbstractContextManager[None]],
    ) -> None:
        self.hashline, self.path, self.options, self.timing = hashline, path, options, timing
        self.lines: list[str] = []

    def save(self, lines: list[str]) -> None:
        age = 0 if self.lines else AN_HOUR
        self.lines = lines
        save(self.hashline.root / self.path, content_of(lines), age)

    def read(self, step: str, index: int, count: int = PAGE_LINES) -> None:
        with self.timing(step):
            page = self.hashline.read(self.path, index + 1, count)
        if self.hashline.lines(page) != self.lines[index : index + count]:
            raise Failed(f"wrong lines in the {step} of {self.path}")

    def anchor(self, index: int) -> str:
        return rows(self.hashline.read(self.path, index + 1, 1))[0].anchor

    def edit(self, step: str, index: int, anchor: str | None = None) -> None:
        """An older `anchor` may be refused; the read and the retry then count."""
        anchor = anchor or self.anchor(index)
        self.lines[index] = new = f"after the {step}"
        with self.timing(step):
            try:
                self.hashline.replace(self.path, Replacement(anchor, [new]))
            except Refused:
                self.hashline.replace(self.path, Replacement(self.anchor(index), [new]))
        self.verify()

    def verify(self) -> None:
        verify(self.hashline.root / self.path, content_of(self.lines), "an edit")


def _identical_lines(subject: Subject, size: int) -> None:
    subject.save(["the same line"] * size)
    subject.read("first read", size // 2)
    with subject.timing("reading every page"):
        anchors = {row.anchor for row in subject.hashline.read_all(subject.path, size)}
    if len(anchors) != size:
        raise Failed(f"{size:,} identical lines got {len(anchors):,} anchors")
    subject.edit("edit", size // 2)
    anchor = subject.anchor(size // 4)
    subject.save(["a new first line", *subject.lines])
    subject.edit("edit after an outside change", size // 4 + 1, anchor)


def _long_line(subject: Subject, size: int) -> None:
    subject.save(["above", "word " * (size // 5), "below"])
    with subject.timing("first read"):
        subject.hashline.read(subject.path, 2, 1)
    subject.edit("edit beside it", 2)
    anchor = subject.anchor(2)
    subject.save([subject.lines[0], f"{subject.lines[1]}changed", subject.lines[2]])
    subject.edit("edit after an outside change", 2, anchor)


def _reformatted(subject: Subject, size: int) -> None:
    _change_from_outside(subject, size, lambda lines: [line.replace("    ", "  ") for line in lines])


def _shuffled(subject: Subject, size: int) -> None:
    _change_from_outside(subject, size, lambda lines: random.Random(subject.options.seed).sample(lines, size))


def _change_from_outside(subject: Subject, size: int, change: Callable[[list[str]], list[str]]) -> None:
    """Every line was shown, so that every line has an anchor to carry over."""
    subject.save(subject.options.source(size).lines())
    subject.hashline.read_all(subject.path, size)
    subject.save(change(subject.lines))
    subject.read("next read", size // 2)


def _edits_in_a_row(subject: Subject, count: int) -> None:
    """With no read between them: each new anchor comes from the diff."""
    hashline, lines = subject.hashline, [f"line {index}" for index in range(EDITED_FILE_LINES)]
    subject.save(lines)
    anchors = {text: anchor for anchor, text in hashline.read_all(subject.path, len(lines))}
    indexes = random.Random(subject.options.seed).choices(range(len(lines)), k=count)
    with subject.timing("all of them"):
        for number, index in enumerate(indexes):
            anchor, lines[index] = anchors[lines[index]], f"edit {number}"
            diff = hashline.replace(subject.path, Replacement(anchor, [lines[index]]))
            anchors |= {text: anchor for anchor, text in rows(diff)}
    subject.verify()


class Shape(NamedTuple):
    name: str
    size: int
    exercise: Callable[[Subject, int], None]
    repeats: int = REPEATS


SHAPES = [
    Shape("200,000 identical lines", 200_000, _identical_lines),
    Shape("one 50 MB line", 50_000_000, _long_line),
    Shape("200,000 lines reformatted", 200_000, _reformatted),
    Shape("200,000 lines shuffled", 200_000, _shuffled),
    Shape("5,000 edits in a row", 5_000, _edits_in_a_row, repeats=1),
]


def measure(options: Options) -> Findings:
    table = Table("Awkward shapes, median ms")
    for shape in SHAPES:
        with OverSocket() as hashline:
            for repeat in range(options.repeats_or(shape.repeats)):
                for column, size in {TENTH: shape.size // 10, FULL: shape.size}.items():
                    timing = partial(_timing, table, shape, column)
                    shape.exercise(Subject(hashline, f"shape_{size}_{repeat}.txt", options, timing), size)
    targets = [Target(f"{row} / {TENTH}", table.ratio(row, FULL, TENTH), FULL_TO_TENTH) for row in table.samples]
    return Findings([table], targets)


def _timing(table: Table, shape: Shape, column: str, step: str) -> AbstractContextManager[None]:
    return table.timing(f"{shape.name}: {step}", column)
