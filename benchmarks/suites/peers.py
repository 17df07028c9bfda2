"""hashline's socket beside oh-my-pi's engines and the MCP filesystem server."""

import sys
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.languages import TEXT
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.hashline import OverSocket
from benchmarks.systems.mcp_filesystem import McpFilesystem
from benchmarks.systems.omp import Omp, OmpRust
from benchmarks.trial import BLOCK_EDIT, EDIT, FIRST_READ, MEMORY, OUTSIDE_EDIT, REPEAT_READ, side_by_side


class Goal(NamedTuple):
    """hashline's figure over the best of some peers': the most it may be, in each band of sizes."""

    row: str
    peers: list[str]
    at_most: tuple[float, float, float]


BAND_STARTS = [2_000, 20_000]
ENGINES = [Omp.name, OmpRust.name]
GOALS = [
    *(Goal(EDIT, [engine], (0.6, 0.1, 0.05)) for engine in ENGINES),
    *(Goal(BLOCK_EDIT, [engine], (0.75, 0.2, 0.1)) for engine in ENGINES),
    *(Goal(OUTSIDE_EDIT, [engine], (0.75, 0.2, 0.1)) for engine in ENGINES),
    Goal(EDIT, [McpFilesystem.name], (1.25, 1, 0.5)),
    *(Goal(FIRST_READ, [engine], (3, 1.5, 0.5)) for engine in ENGINES),
    Goal(REPEAT_READ, [*ENGINES, McpFilesystem.name], (1, 0.5, 0.5)),
    *(Goal(MEMORY, [engine], (1, 1, 1)) for engine in ENGINES),
]


def measure(options: Options) -> Findings:
    kinds = [OverSocket, Omp, OmpRust, McpFilesystem]
    if not OmpRust.is_installed():
        print(f"Leaving out {OmpRust.name}, which npm did not install here", file=sys.stderr)
        kinds.remove(OmpRust)
    tables = [side_by_side(kinds, options, size, options.repeats_at(size)) for size in options.sizes]
    return Findings(tables, [target for goal in GOALS for target in _targets(goal, tables, options)])


def measure_text(options: Options) -> Findings:
    """Above 1 MB only oh-my-pi checks syntax. In a `.txt` file, neither does."""
    return measure(options._replace(language=TEXT, sizes=[max(options.sizes)]))


def _targets(goal: Goal, tables: list[Table], options: Options) -> Iterator[Target]:
    peer = goal.peers[0] if len(goal.peers) == 1 else "the fastest peer"
    for size, table in zip(options.sizes, tables, strict=True):
        if measured := [name for name in goal.peers if name in table.samples.get(goal.row, {})]:
            yield Target(
                f"{goal.row} / {peer}, {size:,} lines of `{options.language.suffix}`",
                max(table.ratio(goal.row, OverSocket.name, name) for name in measured),
                goal.at_most[bisect(BAND_STARTS, size)],
            )
