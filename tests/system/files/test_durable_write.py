"""Another program ignores our lock, and writes at one instant of an edit after another. Its bytes are never lost."""

import itertools
import json
import os
import shutil
from functools import partial
from pathlib import Path

import pytest

from hashline_server.system.files.disk import Disk
from tests.reliability.forms import sized
from tests.reliability.launcher import linux_only
from tests.reliability.sabotage import is_upkeep
from tests.reliability.trees import plant
from tests.support.wire import Refused, refused

pytestmark = linux_only

ORIGINAL = "first\nsecond\nthird\n"
MINE = "mine, and longer than before"

# What the other program does. Each puts `line` in the file.


def append(file, line):
    with open(file, "a") as log:
        log.write(line)


def save_by_truncation(file, line):
    file.write_text(line + (file.read_text() if file.exists() else ""))


def save_by_rename(file, line):
    (draft := file.parent.parent / "draft").write_text(line + (file.read_text() if file.exists() else ""))
    draft.replace(file)


def die(file, line):
    os._exit(1)


DEEDS = {deed.__name__: deed for deed in (append, save_by_truncation, save_by_rename, die)}


class IntrudedDisk:
    """Carries out the deeds that the file `orders` lists, each just before the operation with its number."""

    def __init__(self, orders):
        self._orders, self._disk = orders, Disk()

    def __getattr__(self, operation):
        if self._orders.exists() and not is_upkeep():
            orders = json.loads(self._orders.read_text())
            orders["trace"].append(operation)
            self._orders.write_text(json.dumps(orders))
            for number, (at, deed) in enumerate(orders["deeds"]):
                if at == len(orders["trace"]):
                    DEEDS[deed](Path(orders["file"]), f"theirs {number}\n")
        return getattr(self._disk, operation)


def seams(orders):
    return {"disk": IntrudedDisk(orders)}


# What the agent does to a.txt


def replace(agent, lines=(MINE,)):
    return [{"op": "replace", "path": "a.txt", "first": agent.read("a.txt").anchors[1], "lines": lines}]


def batch(agent):
    return [*replace(agent), {"op": "insert", "path": "b.txt", "after": "$", "lines": [MINE]}]


def delete(agent):
    agent.read("a.txt")
    return [{"op": "delete", "path": "a.txt"}]


def rename(agent):
    return [*replace(agent), {"op": "rename", "path": "a.txt", "dest_path": "c.txt"}]


def create(agent):
    agent.edit(*delete(agent))
    return [{"op": "create", "path": "a.txt", "content": f"{MINE}\n"}]


class Trial:
    def __init__(self, daemon, orders, root, change, deeds):
        self.daemon, self.root, self.deeds = daemon, root, deeds
        plant(root, {"a.txt": ORIGINAL, "b.txt": ORIGINAL})
        shutil.rmtree(daemon.locations.recovered, ignore_errors=True)
        agent = daemon.connect(root)
        edits = change(agent)
        orders.write_text(json.dumps({"file": str(root / "a.txt"), "deeds": deeds, "trace": []}))
        try:
            self.outcome, self.told = "landed", agent.edit(*edits).text
        except Refused as refusal:
            self.outcome, self.told = refusal.code, refusal.text
        except ConnectionError:
            self.outcome, self.told = "died", ""
        self.trace = json.loads(orders.read_text())["trace"]
        orders.unlink()
        if self.outcome == "died":
            daemon.restart(kill=True)
        daemon.connect(root).read("b.txt")  # Any call settles an edit that could not be taken back at once.
        print(deeds, self.trace, self.told, self.files, self.kept, sep="\n")

    @property
    def theirs(self):
        done = (number for number, (at, deed) in enumerate(self.deeds) if at <= len(self.trace) and deed != "die")
        return [f"theirs {number}\n" for number in done]

    @property
    def files(self):
        return {file.name: file.read_text() for file in self.root.iterdir()}

    @property
    def kept(self):
        return "".join(file.read_text() for file in Path(self.daemon.locations.recovered).glob("*/*"))

    def assert_nothing_is_lost(self):
        files, kept = self.files, self.kept
        assert set(files) <= {"a.txt", "b.txt", "c.txt"}
        for line in self.theirs:
            assert line in "".join(files.values()) or line in kept
        assert all(text.count(line) <= 1 for text in files.values() for line in [MINE, *self.theirs])
        assert bool(kept) == bool(self.daemon.connect(self.root).request("hashline/status")["warnings"])
        if self.outcome not in ("landed", "died", "E_OUTCOME_UNKNOWN"):
            assert MINE not in "".join(files.values())


@pytest.fixture
def new_trial(launch, tmp_path, root):
    orders, numbers = tmp_path / "orders", itertools.count()
    daemon = launch(partial(seams, orders))

    def new_trial(change, *deeds):
        daemon.disconnect_all()
        return Trial(daemon, orders, root / str(next(numbers)), change, deeds)

    return new_trial


def instants(trial):
    """From just before the last look to the end."""
    return range(trial.trace.index("lock") + 1, len(trial.trace) + 1)


every_writer = pytest.mark.parametrize("deed", ["append", "save_by_truncation", "save_by_rename"])


@every_writer
@pytest.mark.parametrize("change", [replace, batch])
def test_one_write_at_any_instant_is_merged_with_the_edit(new_trial, change, deed):
    for at in range(1, len(new_trial(change).trace) + 1):
        trial = new_trial(change, (at, deed))
        trial.assert_nothing_is_lost()
        edited = ORIGINAL.replace("second", MINE)
        assert trial.outcome == "landed"
        assert trial.files["a.txt"] in (f"theirs 0\n{edited}", f"{edited}theirs 0\n")
        assert (MINE in trial.files["b.txt"]) == (change is batch)


@every_writer
@pytest.mark.parametrize("change", [delete, rename, create])
def test_a_write_to_a_file_that_is_coming_or_going_is_not_lost(new_trial, change, deed):
    for at in instants(new_trial(change)):
        new_trial(change, (at, deed)).assert_nothing_is_lost()


@every_writer
@pytest.mark.parametrize("second_deed", ["append", "save_by_rename", "die"])
@pytest.mark.parametrize("change", sized([replace], [replace, batch, delete, rename]))
def test_a_write_just_before_the_swap_outlasts_a_second_write_or_a_crash(new_trial, change, deed, second_deed):
    first = (new_trial(change).trace.index("rename") + 1, deed)
    for at in range(first[0] + 1, len(new_trial(change, first).trace) + 1)[: sized(25, None)]:
        trial = new_trial(change, first, (at, second_deed))
        trial.assert_nothing_is_lost()
        if trial.kept and trial.outcome == "landed":
            assert "W_RECOVERY" in trial.told


@pytest.mark.parametrize("lines", [[MINE], []], ids=["longer", "shorter"])
def test_a_program_that_holds_the_file_open_goes_on_writing_to_it(agent, root, lines):
    plant(root, {"a.txt": ORIGINAL})
    with open(root / "a.txt", "a", buffering=1) as log:
        log.write("before\n")
        agent.edit(*replace(agent, lines))
        log.write("between\n")
        agent.undo("a.txt")
        log.write("after\n")
    assert (root / "a.txt").read_text() == f"{ORIGINAL}before\nbetween\nafter\n"


@pytest.mark.parametrize("lines", [[MINE], []], ids=["longer", "shorter"])
def test_a_file_that_a_program_writes_from_start_to_end_is_left_until_that_is_done(agent, root, lines):
    with open(root / "a.txt", "w", buffering=1) as output:
        output.write(ORIGINAL)
        edits = replace(agent, lines)
        with refused("E_IO", showing="still writing"):
            agent.edit(*edits)
        output.write("last\n")
    agent.edit(*edits)
    assert (root / "a.txt").read_text().splitlines() == ["first", *lines, "third", "last"]
