"""Under months of mixed calls, memory, open files and the store level off, with every bound as shipped."""

from contextlib import suppress
from functools import partial

from tests.reliability.forms import sized
from tests.reliability.hurry import DAY, Hurry, stored_after_pruning
from tests.reliability.launcher import linux_only
from tests.reliability.trees import plant
from tests.support.wire import Refused

CALLS, FILES = sized((2_000, 20), (20_000, 500))
BUSY_FILES = sized(2, 10)  # These get half of the calls, and so are never dropped for want of use.
DAYS = 320
LINES = 30
STAGES = 10
PAGES = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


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
        agent = self.chance.choice(self.agents)
        path = self.chance.choice(self.paths[: self.chance.choice([BUSY_FILES, FILES])])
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


@linux_only
def test_memory_open_files_and_the_store_level_off(launch, root, chance, record_property):
    hurry = Hurry()
    daemon = launch(hurry.prepare)
    load, memory, open_files, stored = Load(daemon, root, chance), [], [], []

    for stage in range(1, STAGES + 1):
        while load.calls < CALLS * stage // STAGES:
            load.step()
            hurry.skip(max(DAYS * load.calls // CALLS * DAY - hurry.seconds, 0))
        memory.append(round(daemon.megabytes(), 1))
        open_files.append(daemon.open_files())
        stored.append(
            round(stored_after_pruning(daemon, hurry, partial(load.agents[0].read, load.paths[0]), PAGES) / 2**20, 2)
        )
        load.reconnect()

    for name, series in {"memory": memory, "open files": open_files, "store": stored}.items():
        record_property(name, series)
        print(name, series)
    middle = STAGES // 2
    assert memory[-1] < memory[middle] * 1.1
    assert open_files[-1] <= max(open_files[:middle]) + 2
    assert stored[-1] < max(stored[: middle + 1]) * 1.15
