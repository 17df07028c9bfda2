"""A small edit while another client, in another process, gives the daemon heavy work."""

import multiprocessing
import statistics
from collections import defaultdict
from concurrent.futures import Executor, ProcessPoolExecutor

from benchmarks.contention.bystander import Bystander
from benchmarks.contention.loads import Load, loads
from benchmarks.contention.other_client import keep_busy
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.hashline import OverSocket

SMALL = 200
WARM_UPS, EDITS_ALONE = 10, 20
ALONE = "alone"
MEDIAN, WORST = "median", "worst"
BUSY_TO_USUAL = {MEDIAN: 5, WORST: 10}

Samples = defaultdict[str, list[float]]


def measure(options: Options) -> Findings:
    samples = Samples(list)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other_process:
        for load in loads(options):
            for _ in range(load.daemons):
                _sample(load, other_process, options, samples)
    return _findings(samples) if samples else Findings([], [])


def _sample(load: Load, other_process: Executor, options: Options, samples: Samples) -> None:
    """Only the edits that overlap a heavy call count: not those during its preparation, or its check."""
    with OverSocket.started(checks=options.checks) as hashline:
        bystander = Bystander(hashline, options.source(SMALL))
        samples[ALONE] += [bystander.edit().ms for _ in range(WARM_UPS + EDITS_ALONE)][WARM_UPS:]
        root = load.root or hashline.root
        work = other_process.submit(keep_busy, load.work, root, hashline.daemon, options.seed)
        edits = []
        while not work.done():
            edits.append(bystander.edit())
    for row, calls in work.result().items():
        samples[f"while another client {row}"] += [edit.ms for edit in edits if any(map(edit.overlaps, calls))]


def _findings(samples: Samples) -> Findings:
    table = Table(f"An edit of {SMALL} lines, ms")
    for row, taken in samples.items():
        table.add(row, "edits", len(taken))
        if not taken:
            continue  # The calls were so short that they fell between two edits.
        table.add(row, MEDIAN, statistics.median(taken))
        table.add(row, "90th percentile", sorted(taken)[len(taken) * 9 // 10])
        table.add(row, WORST, max(taken))
    usual = table.figure(ALONE, MEDIAN)
    targets = [
        Target(f"{column} small edit {row} / {MEDIAN} {ALONE}", table.figure(row, column) / usual, at_most)
        for row in table.samples
        for column, at_most in BUSY_TO_USUAL.items()
        if row != ALONE and samples[row]
    ]
    return Findings([table], targets)
