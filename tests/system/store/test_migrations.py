"""A store that release 0.1.0 wrote opens whole, whatever happens during its upgrade."""

import errno
import json
import resource
import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from tests.reliability.forms import sized
from tests.reliability.launcher import ForkedDaemon, linux_only
from tests.reliability.sabotage import DEATH, Fault
from tests.support.old_stores import OldStore
from tests.support.stores import configure, files_holding
from tests.support.wire import refused

FIXTURE = Path(__file__).with_name("format-1")
FACTS = json.loads((FIXTURE / "facts.json").read_text())
EDITS, ANCHORS = FACTS["edits"], FACTS["anchors"]
EDIT_COUNT = 526


class FirstStore(OldStore):
    def assert_is_whole(self, daemon):
        agent = daemon.connect(self.root, session="alice")
        assert len(agent.call("history", limit=1000).details["edits"]) == EDIT_COUNT
        assert (self.text_of("first.txt"), self.text_of("second.txt")) == ("first\n", "second\n")
        anchor = ANCHORS["cart.py"]["import os"]
        agent.replace("cart.py", anchor, anchor, ["import sys"])
        agent.undo(id=EDITS["batch"])
        assert self.text_of("doomed.txt") == "deleted later\n"
        assert not list(self.home.glob("*.corrupt-*"))
        assert files_holding(daemon, b"made-up-ignored") == []


@pytest.fixture
def old(tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield FirstStore(FIXTURE, Path(folder).resolve(), tmp_path / "home")


@pytest.fixture
def daemon(old, launch):
    return launch()


@pytest.fixture
def alice(old, daemon):
    return daemon.connect(old.root, session="alice")


@pytest.mark.parametrize(
    ("name", "line"),
    [("cart.py", "    items.clear()"), ("busy.txt", "kept"), ("local.ini", "[db]"), ("first.txt", "first")],
)
def test_its_anchors_edit_with_no_new_read(old, alice, name, line):
    before = old.text_of(name)
    alice.replace(name, ANCHORS[name][line], ANCHORS[name][line], ["    new()"])
    assert old.text_of(name) == before.replace(line, "    new()")


def test_its_anchors_are_carried_over_a_change_since_and_are_no_other_sessions(old, daemon, alice):
    (old.root / "cart.py").write_text(f"# New.\n{old.text_of('cart.py')}")
    anchor = ANCHORS["cart.py"]["import os"]
    with refused("E_RANGE_STALE"):
        daemon.connect(old.root, session="bob").replace("cart.py", anchor, anchor, ["import sys"])
    alice.replace("cart.py", anchor, anchor, ["import sys"])
    assert old.text_of("cart.py").startswith("# New.\nimport sys\n")


def test_its_tag_and_register_patch(old, alice):
    alice.patch(f"[notes.txt#{FACTS['tag']}]\nPUT >$ @kept")
    assert old.text_of("notes.txt") == "one\nfour\ntwo\nthree\n"


def test_its_named_encoding_holds(alice):
    assert alice.call("search", pattern="café").lines == ["café"]
    assert alice.read("legacy.txt").lines == ["café"]


def test_its_edits_are_listed_shown_and_undone(old, alice):
    listed = {edit["id"]: edit for edit in alice.call("history", limit=1000).details["edits"]}
    assert (listed[EDITS["undone"]]["undone"], listed[EDITS["undo"]]["undoes"]) == (True, EDITS["undone"])
    assert "+    return sum(items)" in alice.call("show", id=EDITS["replace"]).text

    (old.root / "notes.txt").write_text("zero\none\nfour\n")
    for name in ("replace", "batch", "cut", "undo"):
        alice.undo(id=EDITS[name])
    alice.undo("busy.txt")

    assert "    return 0\n" in old.text_of("cart.py")
    assert [old.text_of(f"{name}.txt") for name in ("old", "doomed", "notes", "draft", "busy")] == [
        *("renamed later\n", "deleted later\n", "zero\none\ntwo\nthree\nfour\n", "draft\n", "count 519\nkept\n")
    ]


def test_its_half_landed_batch_is_taken_back(old, daemon):
    old.assert_is_whole(daemon)
    assert not list(old.root.glob(".hashline-*"))
    assert daemon.connect(old.root).request("hashline/status")["warnings"] == []


def test_its_copies_of_a_secret_and_of_an_ignored_file_are_dropped(old, launch):
    def cached():
        with closing(sqlite3.connect(old.file)) as store:
            return b"".join(data for (data,) in store.execute("SELECT data FROM texts"))

    assert b"made-up-secret" in cached()
    assert b"made-up-ignored" in cached()
    daemon = launch()
    assert files_holding(daemon, b"made-up-ignored") == []
    daemon.stop()
    assert b"made-up" not in cached()
    assert b"items.clear()" in cached()


def test_its_edit_of_a_secret_is_listed_and_none_of_its_text_is_left(old, daemon, alice):
    configure(daemon, allow=[".env"])
    with refused("E_UNDO_UNAVAILABLE", ".env (protected)"):
        alice.undo(id=EDITS["secret"])
    assert files_holding(daemon, b"made-up-secret") == files_holding(daemon, b"MODE=old") == []


@pytest.mark.parametrize("fault", [DEATH, Fault(errno.ENOSPC, lasts=True), Fault(errno.EIO)], ids=str)
def test_a_fault_at_any_step_of_the_upgrade_loses_nothing(old, launch, fault):
    for daemon in old.daemons_after(launch, fault, stride=sized(23, 1)):
        old.assert_is_whole(daemon)


def limit_file_size(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@linux_only
@pytest.mark.parametrize("kilobytes", [0, 40, 200, 340, 420, 700])
def test_a_disk_that_fills_during_the_upgrade_loses_nothing(old, launch, kilobytes):
    cramped = ForkedDaemon(old.home, partial(limit_file_size, kilobytes * 1024))
    cramped.try_to_start()
    cramped.stop(kill=True)
    old.assert_is_whole(launch())
