"""Under a long run of mixed calls, memory, open files and the store level off."""

import sqlite3
from contextlib import closing, suppress
from unittest.mock import patch

from hashline_server.core.identity import lineage
from hashline_server.system.store import history
from hashline_server.workspace import upkeep
from hashline_server.workspace.files import documents
from tests.reliability.forms import sized
from tests.reliability.launcher import linux_only
from tests.reliability.trees import plant
from tests.support.daemons import wait_for
from tests.support.wire import Refused

CALLS, FILES = sized((2_000, 20), (50_000, 2_000))
HISTORY_BYTES = sized(2**16, 2**20)
LINES = 30
STAGES = 10


def lower_the_bounds():
    """The store's own bounds take hundreds of thousands of edits to reach."""
    patch.multiple(history, MAX_HISTORY_BYTES=HISTORY_BYTES, YOUNG_SECONDS=0).start()
    patch.multiple(documents, ROW_BYTES=documents.JOURNAL_BYTES // 4).start()
    patch.multiple(lineage, MAX_STEPS=5).start()
    patch.multiple(upkeep, PRUNE_SECONDS=0, SAVE_AT_THE_LATEST_SECONDS=sized(0.1, 2)).start()


class Load:
    """Calls that keep the workspace at one size. `calls` counts those that have been made."""

    def __init__(self, daemon, root, chance):
        self.daemon, self.root, self.chance, self.calls = daemon, root, chance, 0
        self.paths = [f"{number % 50}/{number}.{('py', 'txt')[number % 2]}" for number in range(FILES)]
        plant(root, {path: self._text() for path in self.paths})
        self.reconnect()

    def reconnect(self):
        self.daemon.disconnect_all()
        self.agents = [self.daemon.connect(self.root, session=f"agent-{number}") for number in range(2)]

    def step(self):
        agent, path = self.chance.choice(self.agents), self.chance.choice(self.paths)
        index = self.chance.randrange(LINES)
        anchor = agent.read(path).anchors[index]
        self.calls += 1
        if self.chance.random() < 0.1:
            lines = (self.root / path).read_text().splitlines()
            lines[self.chance.randrange(LINES)] = self._line()
            plant(self.root, {path: "\n".join([*lines, ""])})
        span = {"path": path, "remove_from": anchor, "remove_to": anchor}
        method, params = self.chance.choice(
            [
                *[("replace", span | {"replacement_lines": [self._line()]})] * 4,
                ("edit", {"edits": [{"op": "move", "path": path, "first": anchor, "after": "$"}]}),
                ("write", {"path": path, "content": self._text()}),
                ("undo", {"path": path}),
                ("history", {"path": path}),
                ("outline", {"path": path}),
                ("diagnostics", {"path": path}),
                ("search", {"path": path, "pattern": "value_1"}),
                ("patch", {}),
            ]
        )
        if method == "patch":
            tag = agent.read(path, format="numbered").details["tag"]
            params = {"patch": f"[{path}#{tag}]\nPUT {index + 1}:\n+{self._line()}"}
            self.calls += 1
        with suppress(Refused):
            agent.call(method, **params)
        self.calls += 1

    def _line(self):
        return f"value_{self.chance.randrange(10**9)} = None"

    def _text(self):
        return "".join(f"{self._line()}\n" for _ in range(LINES))


def store_megabytes(daemon):
    """The pages in use once upkeep has pruned. The file's size would depend on how late it came."""
    with closing(sqlite3.connect(daemon.locations.store)) as database:

        def value_of(sql):
            return database.execute(sql).fetchall()[0][0]

        wait_for(lambda: value_of("SELECT total(length(reversals)) FROM edits") <= HISTORY_BYTES)
        pages = value_of("PRAGMA page_count") - value_of("PRAGMA freelist_count")
        return pages * value_of("PRAGMA page_size") / 2**20


@linux_only
def test_memory_open_files_and_the_store_level_off(launch, root, chance, record_property):
    daemon = launch(lower_the_bounds)
    load, memory, open_files, stored = Load(daemon, root, chance), [], [], []

    for stage in range(1, STAGES + 1):
        while load.calls < CALLS * stage // STAGES:
            load.step()
        memory.append(round(daemon.megabytes(), 1))
        open_files.append(daemon.open_files())
        stored.append(round(store_megabytes(daemon), 2))
        load.reconnect()

    for name, series in {"memory": memory, "open files": open_files, "store": stored}.items():
        record_property(name, series)
        print(name, series)
    middle = STAGES // 2
    assert memory[-1] < memory[middle] * 1.1
    assert open_files[-1] <= max(open_files[:middle]) + 2
    assert stored[-1] < stored[middle] * 1.25
