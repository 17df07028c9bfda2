import asyncio
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hashline_server
from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.syntax.workers.limits import Limits
from hashline_server.syntax.workers.messages import Failure
from hashline_server.syntax.workers.pool import MAX_WORKERS, WorkerPool
from tests.support.daemons import Daemon, wait_for
from tests.support.stores import configure

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

FUNCTION = Text(b"def f():\n    pass\n")
BROKEN = Text(FUNCTION.data + b"(\n")
CRASHING = {
    "a.md": "\ufeff\ufeff" + ">" * 255 + " a\n",
    "a.kt": "val x = " + '"$a ${' * 1100 + "1" + '}"' * 1100 + "\n",
    "a.rb": "x = <<" + "A" * 1019 + "\ntext\n" + "A" * 1019 + "\n",
    "a.yaml": "- " * 1000 + "a\n",
    "a.py": "".join(" " * depth + "if 'a':\n" for depth in range(700)),
}
# It takes seconds, and hundreds of megabytes.
HEAVY = Text(b"a = [" + b"b(1), " * 1_000_000 + b"]\n")


def processes():
    """The parent, the state and the command of each, by its id."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,state=,args="], text=True)
    return {
        int(pid): (int(parent), state, command)
        for pid, parent, state, command in (line.split(None, 3) for line in listing.splitlines())
    }


def workers_of(parent):
    return {pid for pid, (of, _, command) in processes().items() if of == parent and "syntax.workers" in command}


def are_gone(pids):
    return all(state.startswith("Z") for pid, (_, state, _) in processes().items() if pid in pids)


class Rig:
    """Grammars of a test's own, and the workers that they have started."""

    def __init__(self):
        self._others, self.all = workers_of(os.getpid()), []

    def grammars(self, is_shared=False, **limits):
        self.all.append(TreeSitterGrammars(Limits(**limits), lambda: is_shared))
        return self.all[-1]

    def workers(self):
        return workers_of(os.getpid()) - self._others


@pytest.fixture
def rig():
    rig = Rig()
    yield rig
    for grammars in rig.all:
        grammars.close()


@pytest.mark.parametrize(
    ("path", "text", "limits", "failure"),
    [
        ("a.md", Text(b">" * 1000 + b"a\n"), {}, Failure.CRASHED),
        ("a.py", HEAVY, {"most_seconds": 0.3}, Failure.TOO_SLOW),
        ("a.py", HEAVY, {"memory_bytes": 100 << 20}, Failure.TOO_HUNGRY),
    ],
    ids=["crash", "hang", "hunger"],
)
def test_a_parser_that_fails_costs_only_that_text_and_only_once(rig, path, text, limits, failure):
    grammars = rig.grammars(**limits)
    assert grammars.block(path, text, 0) == NoBlock(failure.value)
    assert grammars.block("b.py", FUNCTION, 0) == range(2)
    workers = rig.workers()
    assert grammars.outline(path, text) is None
    assert grammars.faults(path, text) is None
    assert grammars.verbatim_lines(path, text, range(1)) is None
    assert not grammars.reads_cleanly(path, text, range(1))
    assert grammars.outline(path, Text(b"\n")) == []
    assert rig.workers() == workers


def test_a_worker_that_hangs_holds_up_no_other_file(rig):
    grammars = rig.grammars()
    grammars.warm("a.py")
    (frozen,) = rig.workers()
    os.kill(frozen, signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        stuck = threads.submit(grammars.new_faults, "a.py", FUNCTION, BROKEN)
        wait_for(lambda: len(rig.workers()) == 2)
        assert grammars.block("b.py", FUNCTION, 0) == range(2)
        assert not stuck.done()
        os.kill(frozen, signal.SIGCONT)
        assert stuck.result()


@pytest.mark.parametrize("text", [FUNCTION, HEAVY], ids=["waiting for the reply", "sending the text"])
def test_a_frozen_worker_is_given_up_and_replaced(rig, monkeypatch, text):
    monkeypatch.setattr("hashline_server.syntax.workers.worker.STALL_SECONDS", 1)
    grammars = rig.grammars(most_seconds=0.2)
    wait_for(lambda: grammars.outline("a.py", FUNCTION))
    frozen = rig.workers()  # On a busy machine, a second one may have started.
    for worker in frozen:
        os.kill(worker, signal.SIGSTOP)
    assert grammars.block("b.py", text, 0) == NoBlock(Failure.BUSY.value)
    wait_for(lambda: grammars.outline("b.py", FUNCTION) and are_gone(frozen))


def test_closing_ends_every_worker_and_every_wait(rig):
    grammars = rig.grammars()

    async def scenario():
        outlines = [grammars.in_thread(grammars.outline, f"{number % 2}.py", HEAVY) for number in range(10)]
        wait_for(lambda: len(rig.workers()) >= 2)
        grammars.close()
        assert await asyncio.gather(*outlines) == [None] * 10

    asyncio.run(scenario())
    assert grammars.outline("a.py", FUNCTION) is None
    wait_for(lambda: not rig.workers())


def test_workers_that_are_killed_from_outside_are_replaced(rig):
    grammars = rig.grammars()

    async def start_two():
        await asyncio.gather(
            grammars.in_thread(grammars.outline, "b.py", FUNCTION),
            grammars.in_thread(grammars.outline, "c.py", FUNCTION),
        )

    for _ in range(5):
        assert grammars.block("a.py", FUNCTION, 0) == range(2)
        asyncio.run(start_two())
        for pid in rig.workers():
            os.kill(pid, signal.SIGKILL)


@linux_only
def test_a_started_check_goes_on_while_the_loop_is_blocked(rig):
    grammars = rig.grammars()
    grammars.warm("a.py")
    (worker,) = rig.workers()

    async def scenario():
        check = grammars.in_thread(grammars.new_faults, "a.py", Text(b""), BROKEN)
        wait_for(lambda: "wchar: 0\n" not in Path(f"/proc/{worker}/io").read_text())
        assert (await check)[0].lines == range(2, 3)

    asyncio.run(scenario())


def test_a_later_call_goes_ahead_of_a_waiting_batch():
    pool, order = WorkerPool(Limits(), lambda: False), []

    def take_turn(number):
        lease = pool.lease("a.py", wants_holder=False)
        order.append(number)
        pool.release(lease, None)

    first = pool.lease("a.py", wants_holder=False)
    with ThreadPoolExecutor(3) as threads:
        for number in range(3):
            threads.submit(take_turn, number)
            wait_for(lambda number=number: len(pool._waiting) > number)
        pool.release(first, None)
    pool.close()
    assert order == [2, 1, 0]


def test_a_batch_of_checks_shares_a_few_workers(rig):
    grammars = rig.grammars()

    async def scenario():
        checks = [grammars.in_thread(grammars.new_faults, f"{number}.py", FUNCTION, BROKEN) for number in range(300)]
        checks.pop(0).cancel()
        assert (await grammars.in_thread(grammars.outline, "a.py", FUNCTION))[0].name == "f"
        assert all(await asyncio.gather(*checks))

    asyncio.run(scenario())
    assert len(rig.workers()) <= MAX_WORKERS


def test_a_second_worker_stands_by_for_a_second_agent(rig):
    assert rig.grammars(is_shared=True).outline("a.py", FUNCTION)
    assert len(rig.workers()) == 2


def test_workers_go_when_cleared_and_finish_what_they_are_at(rig):
    grammars = rig.grammars()

    async def scenario():
        check = grammars.in_thread(grammars.new_faults, "a.py", Text(b""), BROKEN)
        wait_for(rig.workers)
        grammars.clear()
        assert await check

    asyncio.run(scenario())
    grammars.outline("a.py", FUNCTION)
    grammars.clear()
    wait_for(lambda: not rig.workers())


def test_no_file_kills_the_daemon(agent, root):
    for name, content in CRASHING.items():
        (root / name).write_text(content)
        agent.call("outline", path=name)
        assert agent.call("read", path=name).text


@linux_only
def test_an_idle_worker_sleeps_and_holds_nothing_of_the_daemon(own_daemon, root):
    (root / "a.py").write_bytes(FUNCTION.data)
    own_daemon.connect(root).call("outline", path="a.py")
    process = Path(f"/proc/{min(workers_of(own_daemon.process.pid))}")
    # Its watching thread waits on no clock, once it has seen that there is no work.
    wait_for(lambda: not any("sleep" in (task / "wchan").read_text() for task in (process / "task").iterdir()))
    assert {os.readlink(file).partition(":")[0] for file in (process / "fd").iterdir()} == {"socket", "/dev/null"}


def test_workers_die_with_a_killed_daemon_even_in_the_middle_of_a_parse(own_daemon, root):
    (root / "a.py").write_bytes(HEAVY.data)
    with ThreadPoolExecutor() as pool:
        pool.submit(own_daemon.connect(root).call, "outline", path="a.py")
        # A second one starts when the first has been busy for a while.
        workers = wait_for(lambda: len(found := workers_of(own_daemon.process.pid)) > 1 and found)
        own_daemon.stop(kill=True)
    wait_for(lambda: are_gone(workers))


@pytest.mark.parametrize("fate", ["removed", "replaced"])
def test_without_its_installation_the_daemon_says_that_it_cannot_tell(tmp_path, root, monkeypatch, fate):
    package = shutil.copytree(Path(hashline_server.__file__).parent, tmp_path / "lib/hashline_server")
    table = package / "syntax/languages/table.py"
    table.write_text(table.read_text() + "# One release.\n")
    monkeypatch.chdir(package.parent)
    daemon = Daemon(tmp_path / "home").start()
    try:
        shutil.rmtree(package) if fate == "removed" else table.write_text(table.read_text() + "# The next.\n")
        configure(daemon, checks=False)
        agent = daemon.connect(root)
        agent.call("write", path="a.py", content=BROKEN.data.decode())
        assert "cannot be checked" in agent.call("diagnostics", path="a.py").text
        assert agent.call("outline", path="a.py").details["symbols"] == []
        assert "hashline stop" in Path(daemon.locations.log).read_text()
    finally:
        daemon.stop()
    daemon.assert_no_bug_was_logged()
