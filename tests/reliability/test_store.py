"""The store is damaged, deleted, too new or out of space, and commands race to start the daemon."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from hashline_server.system.store.migrations import FORMAT
from tests.reliability.forms import sized
from tests.reliability.launcher import linux_only
from tests.reliability.trees import plant, tree_of
from tests.support.daemons import HASHLINE, Daemon, wait_for
from tests.support.wire import TIMEOUT_SECONDS, Refused, refused

PAGE_BYTES = 4096


@pytest.fixture
def daemon(launch, root):
    """Its store holds an edit of a.txt, by the session `s`."""
    plant(root, {"a.txt": "zero\ntwo\n"})
    daemon = launch()
    agent = daemon.connect(root, session="s")
    zero, _ = agent.read("a.txt").anchors
    agent.replace("a.txt", zero, zero, ["one"])
    return daemon


@pytest.fixture
def store(daemon):
    return Path(daemon.locations.store)


def assert_edits_and_undo_work(daemon, root):
    """Across a restart, so that they cannot work from memory alone."""
    before = (root / "a.txt").read_text()
    agent = daemon.connect(root, session="s")
    last = agent.read("a.txt").anchors[-1]
    agent.edit({"op": "insert", "path": "a.txt", "after": last, "lines": ["new"]})
    assert (root / "a.txt").read_text() == f"{before}new\n"
    daemon.restart(kill=True)
    agent = daemon.connect(root, session="s")
    agent.undo("a.txt")
    assert (root / "a.txt").read_text() == before
    assert agent.read("a.txt").anchors[-1] == last


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"not a database\n" * 1000, id="garbage"),
        pytest.param(lambda data: data[:50], id="cut in its header"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut in half"),
        pytest.param(lambda data: data[:PAGE_BYTES].ljust(len(data), b"\xff"), id="garbage in its tables"),
    ],
)
def test_a_damaged_store_is_set_aside_and_its_anchors_fit_nothing(daemon, root, store, damage):
    one, _ = daemon.connect(root, session="s").read("a.txt").anchors
    daemon.stop()
    store.write_bytes(damaged := damage(store.read_bytes()))

    daemon.start()

    with refused("E_STALE_ANCHOR"):
        daemon.connect(root, session="s").replace("a.txt", one, one, ["wrong"])
    assert damaged in [path.read_bytes() for path in store.parent.glob("*.corrupt-*")]
    assert_edits_and_undo_work(daemon, root)


def test_a_store_with_any_one_page_of_garbage_recovers(daemon, root, store, chance, record_property):
    daemon.stop()
    sound = store.read_bytes()
    starts = range(0, len(sound), PAGE_BYTES)
    for start in list(starts) * sized(1, 20):
        for path in store.parent.glob("store.*"):
            path.unlink()
        store.write_bytes(sound[:start] + chance.randbytes(PAGE_BYTES) + sound[start + PAGE_BYTES :])
        print(f"garbage at {start}")
        try:
            assert_edits_and_undo_work(daemon.start(), root)
        except Refused:
            # Background work may meet the damage only after the edit, whose entry then goes with the store.
            assert list(store.parent.glob("store.*.corrupt-*")) and (root / "a.txt").read_text().endswith("new\n")
            (root / "a.txt").write_text((root / "a.txt").read_text().removesuffix("new\n"))
            assert_edits_and_undo_work(daemon, root)
        daemon.stop()
    record_property("trials", len(starts) * sized(1, 20))


@pytest.mark.parametrize("table_and_column", ["journal events", "texts data", "changes whole", "changes shape"])
def test_a_damaged_value_costs_no_more_than_itself(daemon, root, store, table_and_column):
    daemon.stop()
    with closing(sqlite3.connect(store)) as database, database:
        assert database.execute("UPDATE {} SET {} = x'c1ff00'".format(*table_and_column.split())).rowcount
    plant(root, {"a.txt": "one\ntwo\nthree\n"})

    with suppress(Refused):
        daemon.start().connect(root, session="s").undo("a.txt")

    assert (root / "a.txt").read_text() in ("one\ntwo\nthree\n", "zero\ntwo\nthree\n")
    assert_edits_and_undo_work(daemon, root)


@pytest.mark.parametrize("pattern", ["store.sqlite3", "store.sqlite3*", "store.sqlite3-*"])
def test_a_store_deleted_under_the_daemon_is_begun_again(daemon, root, store, pattern):
    for path in store.parent.glob(pattern):
        path.unlink()

    assert_edits_and_undo_work(daemon, root)


def test_a_daemon_whose_folder_is_deleted_makes_way_for_the_next(daemon, launch, root):
    agent = daemon.connect(root, session="s")
    one, _ = agent.read("a.txt").anchors
    shutil.rmtree(daemon.home)
    successor = launch()

    with pytest.raises((Refused, ConnectionError)):
        agent.replace("a.txt", one, one, ["wrong"])
    daemon.wait_for_exit()

    assert (root / "a.txt").read_text() == "one\ntwo\n"
    assert_edits_and_undo_work(successor, root)


def test_a_store_from_a_newer_version_is_refused_and_left_alone(daemon, store):
    daemon.stop()
    with closing(sqlite3.connect(store)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = store.read_bytes()

    start = subprocess.run(
        [*HASHLINE, "daemon"], env=daemon.env, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )

    assert start.returncode == 3
    assert "newer hashline" in start.stderr
    assert store.read_bytes() == before
    assert not list(store.parent.glob("*.corrupt-*"))


def limit_file_size(daemon, size):
    """To this one process, the disk is then full."""
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@linux_only
def test_on_a_full_disk_reads_work_and_edits_wait_for_space(daemon, root, store):
    plant(root, {"b.txt": "one\n"})
    before, agent = tree_of(root), daemon.connect(root, session="s")
    limit_file_size(daemon, 0)

    [one] = agent.read("b.txt").anchors
    with refused("E_UNDO_UNAVAILABLE"):
        agent.replace("b.txt", one, one, ["ONE"])
    assert tree_of(root) == before

    limit_file_size(daemon, resource.RLIM_INFINITY)
    agent.replace("b.txt", one, one, ["ONE"])
    daemon.restart(kill=True)
    agent = daemon.connect(root, session="s")
    agent.undo("b.txt")
    agent.undo("a.txt")
    assert [(root / name).read_text() for name in ("a.txt", "b.txt")] == ["zero\ntwo\n", "one\n"]
    assert not list(store.parent.glob("*.corrupt-*"))


@linux_only
def test_a_file_that_does_not_fit_on_the_disk_stays_as_it_was(daemon, root):
    plant(root, {"large.txt": "first\n" + "a long line of filler\n" * 100_000})
    before, agent = tree_of(root), daemon.connect(root)
    [first] = agent.read("large.txt", limit=1).anchors
    limit_file_size(daemon, 2**20)

    # The store may have met the limit first, in saving the text.
    with pytest.raises(Refused, match=r"E_IO|E_UNDO_UNAVAILABLE"):
        agent.replace("large.txt", first, first, ["FIRST"])

    assert tree_of(root) == before


@pytest.mark.parametrize("round_number", range(sized(1, 5)))
def test_twenty_racing_commands_get_one_daemon(tmp_path, round_number):
    daemon = Daemon(tmp_path / "home")
    commands = [
        subprocess.Popen([*HASHLINE, "start", "--json"], env=daemon.env, stdout=subprocess.PIPE) for _ in range(20)
    ]
    outputs = [command.communicate(timeout=2 * TIMEOUT_SECONDS)[0] for command in commands]
    pids = {json.loads(output)["pid"] for output in outputs if output}
    log = Path(daemon.locations.log)
    try:
        assert [command.returncode for command in commands] == [0] * 20
        assert len(pids) == 1
        # A loser that is still loading would take over from the winner, and outlive the test.
        wait_for(lambda: processes_writing_to(log) <= pids)
        assert log.read_text().count(" serves ") == 1
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGTERM)


def processes_writing_to(log):
    pids = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "fd/2").readlink() == log:
                pids.add(int(process.name))
    return pids
