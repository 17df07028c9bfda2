"""What suites find, and its JSON form."""

import json
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from benchmarks.errors import Failed, Refused


@dataclass
class Table:
    """Samples, by row and column. A cell's figure is their median."""

    title: str
    # Set if every row is of one file with this many lines.
    size: int | None = None
    columns: list[str] = field(default_factory=list)
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)

    def add(self, row: str, column: str, sample: float) -> None:
        if column not in self.columns:
            self.columns.append(column)
        self.samples.setdefault(row, {}).setdefault(column, []).append(sample)

    @contextmanager
    def timing(self, row: str, column: str) -> Iterator[None]:
        """Adds the milliseconds that the block takes."""
        start = time.perf_counter()
        try:
            yield
        except Refused as refusal:
            raise Failed(f"refused in {self.title}, {row}, {column}: {refusal}") from None
        self.add(row, column, (time.perf_counter() - start) * 1000)

    def drop_first_samples(self) -> None:
        for cells in self.samples.values():
            for samples in cells.values():
                del samples[0]

    def figure(self, row: str, column: str) -> float:
        return statistics.median(self.samples[row][column])

    def ratio(self, row: str, column: str, other: str) -> float:
        return self.figure(row, column) / self.figure(row, other)


@dataclass
class Target:
    name: str
    figure: float
    at_most: float

    @property
    def is_met(self) -> bool:
        return self.figure <= self.at_most


@dataclass
class Findings:
    tables: list[Table]
    targets: list[Target]


@dataclass
class Run:
    """`conditions` says where and how it ran."""

    conditions: dict[str, str]
    suites: dict[str, Findings] = field(default_factory=dict)

    @property
    def targets(self) -> list[Target]:
        return [target for findings in self.suites.values() for target in findings.targets]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_text())
        suites = {
            name: Findings([Table(**each) for each in found["tables"]], [Target(**each) for each in found["targets"]])
            for name, found in saved["suites"].items()
        }
        return cls(saved["conditions"], suites)
