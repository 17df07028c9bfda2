"""What the daemon takes while nobody calls it."""

import time
from pathlib import Path

from benchmarks.agent import Agent
from benchmarks.options import Options
from benchmarks.processes import cpu_seconds, memory_mb
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.hashline import OverSocket

SIZE = 2_000
FILES_PER_FOLDER = 50
SETTLING_SECONDS, WATCHED_SECONDS = 3, 10
# CPU time comes in ticks of 10 ms, so "none" is at most the one tick that rounding can add.
LIMITS = {"memory (MB)": 60, f"CPU (ms in {WATCHED_SECONDS} s)": 10}


def measure(options: Options) -> Findings:
    table = Table("The idle daemon, with a client connected, after a read, an edit and a search")
    with OverSocket() as small, OverSocket() as large:
        _fill(large.root, options.files)
        daemons = {
            "workspace of one file": small,
            f"workspace of {options.files:,} files": large,
        }
        for hashline in daemons.values():
            Agent(hashline, options.source(SIZE)).edit()
            hashline.call("search", pattern="needle")
        time.sleep(SETTLING_SECONDS)
        cpu_before = {hashline: cpu_seconds(hashline.pid) for hashline in daemons.values()}
        time.sleep(WATCHED_SECONDS)
        for row, hashline in daemons.items():
            cpu_ms = round((cpu_seconds(hashline.pid) - cpu_before[hashline]) * 1000)
            for column, figure in zip(LIMITS, [memory_mb(hashline.pid), cpu_ms], strict=True):
                table.add(row, column, figure)
    targets = [
        Target(f"idle {column}, {row}", table.figure(row, column), limit)
        for column, limit in LIMITS.items()
        for row in daemons
    ]
    return Findings([table], targets)


def _fill(root: Path, files: int) -> None:
    for number in range(files // FILES_PER_FOLDER):
        folder = root / f"package_{number // 50}" / f"part_{number}"
        folder.mkdir(parents=True)
        for index in range(FILES_PER_FOLDER):
            (folder / f"module_{index}.py").touch()
