"""What the user chose for a run."""

from typing import NamedTuple

from benchmarks.languages import Language
from benchmarks.source import Source


class Options(NamedTuple):
    language: Language
    sizes: list[int]
    seed: int
    repeats: int | None
    files: int
    only: str
    baseline: list[str]  # Another release's command, or nothing.
    checks: bool

    def wants(self, name: str) -> bool:
        return any(text in name for text in self.only.split(","))

    def extreme_sizes(self, at_most: int) -> list[int]:
        """The smallest and the largest."""
        return sorted({min(size, at_most) for size in (min(self.sizes), max(self.sizes))})

    def source(self, size: int) -> Source:
        return Source(self.language, size, self.seed)

    def repeats_or(self, default: int) -> int:
        return self.repeats or default

    def repeats_at(self, size: int) -> int:
        return self.repeats_or(30 if size <= 2_000 else 9 if size <= 20_000 else 5)
