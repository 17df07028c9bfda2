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
    interfaces,
    keystrokes,
    peers,
    search,
    shapes,
    start_up,
)

SUITES: dict[str, Callable[[Options], Findings]] = {
    "host": host.measure,
    "peers": peers.measure,
    "text": peers.measure_text,
    "interfaces": interfaces.measure,
    "features": features.measure,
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
