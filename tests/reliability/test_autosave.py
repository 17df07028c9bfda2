"""A day of autosave fills the history, and costs no agent an edit."""

from functools import partial
from unittest.mock import patch

from hashline_server.system.store import history
from tests.reliability.forms import sized
from tests.reliability.hurry import HOUR, Hurry, stored_after_pruning
from tests.reliability.trees import plant
from tests.support.editors import Editor

HOURS = sized(0.5, 8)
HISTORY_BYTES = sized(2**18, history.MAX_HISTORY_BYTES)
BUILD_LINES = sized(10, 800)
FUNCTIONS = sized(20, 150)
ATTACHED, PLAIN, BUILT = "attached.py", "plain.py", "bundle.txt"


def prepare(set_clocks):
    set_clocks()
    patch.object(history, "MAX_HISTORY_BYTES", HISTORY_BYTES).start()


def source(words):
    """The person writes each function's docstring, and the agents its body."""
    return "".join(
        f'def task_{number}(items):\n    """{number}:{said}"""\n    total = sum(items) + {number}\n'
        f"    check({number})\n    return total\n\n\n"
        for number, said in enumerate(words)
    )


class Day:
    """One file is open in an attached editor, and one in another. Each burst of typing sets off a build."""

    def __init__(self, daemon, root, hurry, chance):
        self.root, self.hurry, self.chance = root, hurry, chance
        self.words = {name: [""] * FUNCTIONS for name in (ATTACHED, PLAIN)}
        self.untouched = [(name, number) for name in self.words for number in range(FUNCTIONS)]
        chance.shuffle(self.untouched)
        plant(root, {name: source(words) for name, words in self.words.items()} | {BUILT: "\n"})
        self.agents = {name: daemon.connect(root, session=name) for name in ("ann", "bob")}
        self.edits = {name: set() for name in self.agents}
        self.saves = self.built_bytes = 0
        self.person, self.editor = daemon.connect(root), Editor(daemon, root)
        self.agents["ann"].call("read", paths=[ATTACHED, PLAIN, BUILT])
        self.editor.open(ATTACHED)

    def type_a_burst(self):
        name, number = self.chance.choice(list(self.words)), self.chance.randrange(FUNCTIONS)
        for _ in range(self.chance.randint(5, 40)):
            old = f'"{number}:{self.words[name][number]}'
            word = self.chance.choice([" sums", " the", " items", " of", " a", " café"])
            self.words[name][number] += word
            self.hurry.skip(self.chance.uniform(1, 2))
            if name == ATTACHED:
                self.editor.retype(name, old, old + word)
                self.editor.save(name)
            else:
                plant(self.root, {name: (self.root / name).read_text().replace(old, old + word)})
            self._notice(name)
            self.saves += 1

    def build(self):
        text = "".join(f"{self.chance.randbytes(500).hex()}\n" for _ in range(BUILD_LINES))
        self.hurry.skip(self.chance.uniform(2, 180))
        plant(self.root, {BUILT: text})
        self._notice(BUILT)
        self.built_bytes += len(text)

    def have_an_agent_edit(self):
        (name, number), who = self.untouched.pop(), self.chance.choice(list(self.agents))
        [anchor] = self.agents[who].call("search", path=name, pattern=rf"check\({number}\)").anchors
        lines = self.chance.choice([[], [f"    verify({number})"], [f"    check({number})", f"    log({number})"]])
        self.edits[who].add(self.agents[who].replace(name, anchor, anchor, lines).details["editId"])
        if name == ATTACHED and self.editor.texts[name] != (self.root / name).read_text():
            self.editor.reload(name)

    def _notice(self, name):
        """At once, as the watcher would before the next save."""
        self.person.read(name, limit=1)


def test_a_day_of_autosave_leaves_the_store_in_its_bounds_and_every_edit_to_be_undone(
    launch, root, chance, record_property
):
    hurry = Hurry()
    daemon = launch(partial(prepare, hurry.prepare))
    day = Day(daemon, root, hurry, chance)
    with day.editor:
        while hurry.seconds < HOURS * HOUR:
            day.type_a_burst()
            day.build()
            day.have_an_agent_edit()

    value_of = partial(stored_after_pruning, daemon, hurry, partial(day.person.read, PLAIN, limit=1))
    kept = value_of("SELECT total(size) FROM changes")
    counts = {"saves": day.saves, "edits": sum(map(len, day.edits.values())), "built MiB": day.built_bytes >> 20}
    counts |= {"history MiB": int(kept) >> 20, "store MiB": (daemon.home / "store.sqlite3").stat().st_size >> 20}
    for name, count in counts.items():
        record_property(name, count)
    assert HISTORY_BYTES * 0.7 < kept <= HISTORY_BYTES

    for name, edits in day.edits.items():
        assert set(day.person.call("undo", by=name).details["undone"]) == edits
    for name, words in day.words.items():
        assert (root / name).read_text() == source(words)
