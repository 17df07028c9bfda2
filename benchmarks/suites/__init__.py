"""The suites, by name, in the order in which they run."""

from collections.abc import Callable

from benchmarks.options import Options
from benchmarks.results import Findings
from benchmarks.suites import (
    batches,
    commit,
    committed,
    contention,
    features,
    history,
    hooks,
    host,
    idle,
    keystrokes,
    peers,
    search,
    shapes,
    start_up,
    symbols,
)

SUITES: dict[str, Callable[[Options], Findings]] = {
    "host": host.measure,
    "peers": peers.measure,
    "text": peers.measure_text,
    "features": features.measure,
    "symbols": symbols.measure,
    "history": history.measure,
    "start-up": start_up.measure,
    "hooks": hooks.measure,
    "commit": commit.measure,
    "committed": committed.measure,
    "batches": batches.measure,
    "search": search.measure,
    "keystrokes": keystrokes.measure,
    "idle": idle.measure,
    "shapes": shapes.measure,
    "contention": contention.measure,
}
