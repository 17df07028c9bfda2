"""A small edit while another client, in another process, gives the daemon heavy work."""

import multiprocessing
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from multiprocessing.synchronize import Event
from pathlib import Path

from benchmarks.agent import Agent
from benchmarks.errors import Failed
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.source import save
from benchmarks.suites.search import copy_standard_library
from benchmarks.systems.hashline import OverSocket, connect, rows
from benchmarks.systems.wire import TIMEOUT_SECONDS, LspClient

SMALL, LARGE, REPEATS = 200, 200_000, 60
MEAN_PAUSE_SECONDS = 0.03
ALONE = "alone"
BUSY_TO_USUAL = 5

# One round of the other client's work on a large file. The number is different each time.
Work = Callable[[LspClient, Path, int], None]


def _edit(client: LspClient, file: Path, round_number: int) -> None:
    page = client.request("hashline/read", path=str(file), offset=1 + round_number * 997 % LARGE, limit=1)
    [(anchor, text)] = rows(page["text"])
    edit = {"op": "replace", "path": str(file), "first": anchor, "lines": [f"{text} {round_number}"]}
    client.request("hashline/edit", edits=[edit], verbatim=True)


def _read_after_change(client: LspClient, file: Path, round_number: int) -> None:
    """Every indentation changes, as when a formatter runs."""
    old, new = (b"\t", b"    ") if round_number % 2 else (b"    ", b"\t")
    save(file, file.read_bytes().replace(old, new))
    client.request("hashline/read", path=str(file))


def _outline(client: LspClient, file: Path, round_number: int) -> None:
    """The same code, in a file that the daemon has not parsed."""
    copy = file.with_stem(f"copy_{round_number}")
    save(copy, b"\n" * (round_number + 1) + file.read_bytes())
    client.request("hashline/outline", path=str(copy))


def _search(client: LspClient, _file: Path, round_number: int) -> None:
    pattern = [r"\w+\s+\w+_nowhere\b", r"^import \w+$"][round_number % 2]
    client.request("hashline/search", pattern=pattern, path="stdlib", limit=2_000)


LOADS: dict[str, Work] = {
    "searches the standard library": _search,
    f"outlines {LARGE:,} lines": _outline,
    f"reads {LARGE:,} reformatted lines": _read_after_change,
    f"edits {LARGE:,} lines": _edit,
}


def measure(options: Options) -> Findings:
    repeats, large = options.repeats_or(REPEATS), options.source(LARGE)
    timings = Table("a small edit")
    with OverSocket() as hashline:
        copy_standard_library(hashline.root)
        agent, pauses = Agent(hashline, options.source(SMALL)), random.Random(options.seed)

        def sample(row: str) -> None:
            for _ in range(repeats):
                agent.edit(_after_pause(pauses.uniform(0, 2 * MEAN_PAUSE_SECONDS), timings, row))

        sample(ALONE)
        for name, work in LOADS.items():
            if work is _outline and not options.language.block_places:
                continue
            save(hashline.root / large.path, large.content())
            with _other_client(work, hashline.daemon.socket, hashline.root / large.path):
                sample(f"while another client {name}")
    return _findings(timings, repeats)


@contextmanager
def _after_pause(seconds: float, timings: Table, row: str) -> Iterator[None]:
    """Straight after its read, an edit would always find the daemon between two heavy calls."""
    time.sleep(seconds)
    with timings.timing(row, "ms"):
        yield


def _findings(timings: Table, repeats: int) -> Findings:
    table = Table(f"An edit of {SMALL} lines, ms of {repeats} samples")
    for row, cells in timings.samples.items():
        ordered = sorted(cells["ms"])
        table.add(row, "median", statistics.median(ordered))
        table.add(row, "90th percentile", ordered[len(ordered) * 9 // 10])
        table.add(row, "slowest", ordered[-1])
    usual = table.figure(ALONE, "median")
    targets = [
        Target(f"small edit {row} / {ALONE}", table.figure(row, "median") / usual, BUSY_TO_USUAL)
        for row in table.samples
        if row != ALONE
    ]
    return Findings([table], targets)


@contextmanager
def _other_client(work: Work, address: str, file: Path) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    started, done = context.Event(), context.Event()
    process = context.Process(target=_keep_busy, args=(work, address, file, started, done))
    process.start()
    try:
        started.wait(TIMEOUT_SECONDS)
        yield
    finally:
        done.set()
        process.join(TIMEOUT_SECONDS)
        process.kill()
    if process.exitcode != 0:
        raise Failed("the other client failed")


def _keep_busy(work: Work, address: str, file: Path, started: Event, done: Event) -> None:
    with closing(connect(address, file.parent, session="other")) as client:
        started.set()
        for round_number in count():
            work(client, file, round_number)
            if done.is_set():
                return
