"""How long edits are kept, how much of them, and what a wrong clock does."""

import os
import time
from functools import partial

import pytest

from hashline_server.system.store import history
from hashline_server.system.store.store import Store
from tests.support.wire import refused

HOUR, DAY, MEGABYTE = 3600, 86_400, 2**20


def set_the_clocks(shift, runs_for, room):
    """The system's clock is `shift` off. Once it is up, the daemon lives through `runs_for`, and prunes."""
    real_ns, real_tick, close = time.time_ns, time.monotonic, Store.close
    time.time_ns = lambda: real_ns() + int(shift * 10**9)
    time.time = lambda: time.time_ns() / 10**9
    history.MAX_HISTORY_BYTES = room

    def prune_and_close(store):
        time.monotonic = lambda: real_tick() + runs_for
        store.prune([])
        close(store)

    Store.close = prune_and_close


@pytest.fixture
def run(launch, root):
    """Stops the last daemon, and gives a connection to a new one."""
    daemons = []

    def run(shift=0, runs_for=0, room=history.MAX_HISTORY_BYTES):
        while daemons:
            daemons.pop().stop()
        daemons.append(launch(partial(set_the_clocks, shift, runs_for, room)))
        return daemons[0].connect(root, session="s")

    return run


def listed(agent):
    return [edit["id"] for edit in agent.call("history").details["edits"]]


def delete(agent, root, size, name="a.bin"):
    (root / name).write_bytes(b"\0" + os.urandom(size))
    return agent.edit({"op": "delete", "path": name, "overwrite": True}).details["editId"]


@pytest.mark.parametrize(("age", "is_kept"), [(2 * HOUR, True), (29 * DAY, True), (31 * DAY, False)])
def test_an_edit_is_kept_for_thirty_days(run, age, is_kept):
    run(runs_for=age).write("a.txt", "x\n")
    assert len(listed(run())) == is_kept


@pytest.mark.parametrize("shifts", [[40], [4000], [-4000], [-4000, 0, 4000], [40, 0] * 4], ids=str)
def test_a_wrong_clock_costs_no_history_and_keeps_its_order(run, root, shifts):
    edit_ids = [delete(run(), root, MEGABYTE // 2, "first.bin")]
    edit_ids += [delete(run(days * DAY, room=1000), root, 100) for days in shifts]
    agent = run()
    edit_ids.append(delete(agent, root, 100))

    assert listed(agent) == edit_ids[::-1]
    assert agent.call("history").details["edits"][0]["time"][:4] == time.strftime("%Y", time.gmtime())
    agent.undo(id=edit_ids[0])


@pytest.mark.parametrize(("age", "kept"), [(23 * HOUR, 5), (2 * DAY, 2)])
def test_no_edit_under_a_day_old_is_dropped_to_make_room(run, root, age, kept):
    agent = run(runs_for=age, room=2 * MEGABYTE)
    edit_ids = [delete(agent, root, 900_000) for _ in range(5)]
    assert listed(run()) == edit_ids[::-1][:kept]


def test_a_change_too_large_to_keep_is_refused_beforehand_but_never_one_under_a_megabyte(run, root):
    agent = run(room=5 * MEGABYTE, runs_for=2 * DAY)
    delete(agent, root, 3 * MEGABYTE)
    with refused("E_UNDO_UNAVAILABLE", showing="forget"):
        delete(agent, root, 3 * MEGABYTE)
    assert (root / "a.bin").exists()
    for number in range(4):
        agent.write("a.txt", f"{number} is a line\n" * 80_000, overwrite=True)
    agent.undo("a.txt")

    delete(run(room=5 * MEGABYTE), root, 3 * MEGABYTE)


def test_an_undo_is_not_refused_for_want_of_room(run, root):
    agent = run(room=5 * MEGABYTE)
    (root / "a.txt").write_text(original := "a line of the original\n" * 130_000)
    agent.write("a.txt", "short\n", overwrite=True)
    agent.undo("a.txt")
    assert (root / "a.txt").read_text() == original
