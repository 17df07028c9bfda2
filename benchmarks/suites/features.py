"""Each feature beyond plain reads and edits, on a small and a large input, through each interface that has it."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from benchmarks.errors import Failed
from benchmarks.features import in_files, in_history, in_trees
from benchmarks.features.past import LONG, SHORT, past_in
from benchmarks.features.take import Take
from benchmarks.features.tree import SMALLEST_TREE, tree_of
from benchmarks.languages import PYTHON
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.source import Source
from benchmarks.systems.hashline import Hashline, OverCommandLine, OverLsp, OverMcp, OverSocket

LARGEST_SIZE = 20_000
FILE_REPEATS, TREE_REPEATS, HISTORY_REPEATS = 5, 3, 3
INTERFACES: list[type[Hashline]] = [OverSocket, OverMcp, OverCommandLine]
PLAIN_TOOLS = "ripgrep and plain writes"
TO_PLAIN_TOOLS = 3
WITH_TARGETS = [
    in_files.READ_BY_NAME,
    in_trees.READ_BY_NAME,
    in_trees.READ_BY_COMMON_NAME,
    in_trees.SUBSTITUTE_IN_FEW,
    in_trees.SUBSTITUTE_IN_MANY,
]

Input = TypeVar("Input")
Features = dict[str, Callable[[Take, Input], None]]


class Series:
    """The table of one input."""

    def __init__(self, subject: str, options: Options, default_repeats: int) -> None:
        self._subject, self._options, self._repeats = subject, options, options.repeats_or(default_repeats)
        self.table = Table(f"{subject}, median ms of {self._repeats}")

    def run(self, hashline: Hashline, features: Features[Input], given: Input) -> None:
        for name in filter(self._options.wants, features):
            for number in range(self._repeats + 1):
                row = name if number else f"{name}: first call"
                rng = random.Random(f"{self._options.seed}/{name}/{number}")
                timing = partial(self.table.timing, row, hashline.name)
                try:
                    features[name](Take(hashline, number, rng, timing, partial(self._time_plain_tools, row)), given)
                except Failed as failure:
                    raise Failed(f"{name} through {hashline.name}, {self._subject}: {failure}") from None

    def targets(self) -> Iterator[Target]:
        for row in filter(self.table.samples.__contains__, WITH_TARGETS):
            for kind in INTERFACES:
                name = f"{row} / {PLAIN_TOOLS}, {self._subject}, {kind.name}"
                yield Target(name, self.table.ratio(row, kind.name, PLAIN_TOOLS), TO_PLAIN_TOOLS)

    def _time_plain_tools(self, row: str, job: Callable[[], object]) -> None:
        with self.table.timing(row, PLAIN_TOOLS):
            job()


def measure(options: Options) -> Findings:
    found: list[Series] = []
    for features, part in [(in_files, _in_files), (in_trees, _in_trees), (in_history, _in_history)]:
        if any(map(options.wants, features.FEATURES)):
            found += part(options)
    return Findings([series.table for series in found], [target for series in found for target in series.targets()])


def _in_files(options: Options) -> Iterator[Series]:
    for size in options.extreme_sizes(LARGEST_SIZE):
        series = Series(f"{size:,} lines", options, FILE_REPEATS)
        for kind in INTERFACES:
            with kind() as hashline:
                series.run(hashline, in_files.FEATURES, Source(PYTHON, size, options.seed))
        yield series


def _in_trees(options: Options) -> Iterator[Series]:
    for size in sorted({SMALLEST_TREE, options.files}):
        series, tree = Series(f"a tree of {size:,} files", options, TREE_REPEATS), tree_of(size, options.seed)
        for kind in INTERFACES:
            with kind(tree.root) as hashline:
                series.run(hashline, in_trees.FEATURES, tree)
        yield series


def _in_history(options: Options) -> Iterator[Series]:
    """These are a person's commands, which MCP does not offer."""
    for extent in (SHORT, LONG):
        series = Series(str(extent), options, HISTORY_REPEATS)
        for kind in (OverSocket, OverLsp, OverCommandLine):
            with kind() as hashline, past_in(hashline, extent, options.seed) as past:
                series.run(hashline, in_history.FEATURES, past)
        yield series
