"""Seen means read: a reply's rows count only for calls that were sent after it had been delivered."""

import fcntl
import os
import signal
from contextlib import contextmanager

import pytest

from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.hosts import APPLIED, Host
from tests.support.wire import cancellation, refused, request

ORIGINAL = "def f():\n    one()\n    two()\n"
THEIRS = "def f():\n    one()\n    theirs()\n    two()\n"
MINE = "mine\n"
WRITE = {"path": "a.py", "content": MINE}
LOOKS = {
    "read": {"path": "a.py"},
    "search": {"pattern": "theirs", "context": 3},
}


@pytest.fixture
def file(put):
    return put("a.py", ORIGINAL)


@contextmanager
def frozen(daemon):
    """So that all that is sent meanwhile arrives before any of it is answered."""
    os.kill(daemon.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(daemon.process.pid, signal.SIGCONT)


def outcomes(agent, count):
    replies = agent.replies(count).items()
    return {name: reply["error"]["data"]["code"] if "error" in reply else APPLIED for name, reply in replies}


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("calls_between", [0, 20, 200])
def test_a_look_does_not_license_a_write_that_was_sent_with_it(agent, file, look, calls_between):
    agent.read("a.py")
    file.write_text(THEIRS)
    between = [request(number, "history", {}) for number in range(calls_between)]
    agent.send_together(request("look", look, LOOKS[look]), *between, request("write", "write", WRITE))

    assert outcomes(agent, 2 + calls_between)["write"] == "E_RANGE_STALE"
    assert file.read_text() == THEIRS
    agent.call("write", **WRITE)
    assert file.read_text() == MINE


def test_a_refusal_does_not_license_its_own_repeat_that_was_sent_with_it(agent, file):
    agent.send_together(request(1, "write", WRITE), request(2, "write", WRITE))
    assert outcomes(agent, 2) == {1: "E_RANGE_STALE", 2: "E_RANGE_STALE"}
    assert file.read_text() == ORIGINAL


def test_a_read_does_not_license_a_write_that_was_waiting_on_another_connection(daemon, root, put, file):
    put("lib/b.py", "b\n")
    reader, writer = (daemon.connect(root, session=root.parent.name) for _ in range(2))
    reader.read("a.py")
    edits = [{"op": "delete", "path": "a.py"}, {"op": "delete", "path": "lib/b.py", "overwrite": True}]
    folder = os.open(root / "lib", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    writer.send_together(request("edit", "edit", {"edits": edits}))
    writer.request("hashline/status")
    file.write_text(THEIRS)
    reader.send_together(request("read", "read", LOOKS["read"]))
    os.close(folder)

    assert outcomes(reader, 1) == {"read": APPLIED}
    assert outcomes(writer, 1) == {"edit": "E_RANGE_STALE"}
    assert (file.read_text(), (root / "lib/b.py").read_text()) == (THEIRS, "b\n")


@pytest.mark.parametrize("look", LOOKS)
def test_a_cancelled_look_serves_nothing(agent, file, look):
    agent.read("a.py")
    file.write_text(THEIRS)
    agent.send_together(request("look", look, LOOKS[look]), cancellation("look"))
    outcomes(agent, 1)
    with refused("E_RANGE_STALE"):
        agent.call("write", **WRITE)
    assert file.read_text() == THEIRS


def test_a_cancelled_refusal_does_not_license_its_repeat(agent, file):
    agent.send_together(request("first", "write", WRITE), cancellation("first"))
    outcomes(agent, 1)
    with refused("E_RANGE_STALE"):
        agent.call("write", **WRITE)
    agent.call("write", **WRITE)
    assert file.read_text() == MINE


def test_a_cancelled_edit_is_whole_and_says_what_became_of_it(agent, root):
    edits = [{"op": "create", "path": f"{number}.txt", "content": "x\n"} for number in range(20)]
    agent.send_together(request("edit", "edit", {"edits": edits}), cancellation("edit"))
    assert (outcomes(agent, 1)["edit"], len(list(root.iterdir()))) in [(APPLIED, 20), ("E_CANCELLED", 0)]


def test_a_cancel_after_the_reply_takes_nothing_back(agent, file):
    agent.send_together(request("read", "read", LOOKS["read"]))
    outcomes(agent, 1)
    agent.send_together(cancellation("read"))
    agent.call("write", **WRITE)
    assert file.read_text() == MINE


@pytest.mark.parametrize("restarts", [False, True], ids=["running on", "after a restart"])
def test_a_read_whose_client_had_gone_serves_nothing(own_daemon, root, file, restarts):
    leaver = own_daemon.connect(root, session="s")
    with frozen(own_daemon):
        leaver.send_together(request("read", "read", LOOKS["read"]))
        leaver.close()
    witness = own_daemon.connect(root)
    wait_for(lambda: witness.request("hashline/status")["clients"] == 1)
    if restarts:
        own_daemon.restart()
    with refused("E_RANGE_STALE"):
        own_daemon.connect(root, session="s").call("write", **WRITE)
    assert file.read_text() == ORIGINAL


@pytest.mark.parametrize("look", LOOKS)
def test_through_the_bridge_a_look_does_not_license_a_write_that_was_sent_with_it(daemon, root, file, look):
    with Host(daemon, root) as host:
        host.call("read", path="a.py")
        file.write_text(THEIRS)
        _, write = host.ask((look, LOOKS[look]), ("write", WRITE))
        assert host.answer(write).outcome == "E_RANGE_STALE"
        host.call("write", **WRITE)
        assert file.read_text() == MINE


@pytest.mark.parametrize("call", [*LOOKS.items(), ("write", WRITE)], ids=lambda call: call[0])
def test_through_the_bridge_a_cancelled_call_serves_nothing(own_daemon, root, file, call):
    with Host(own_daemon, root) as host:
        host.call("read", path="a.py")
        file.write_text(THEIRS)
        with frozen(own_daemon):
            host.cancel(*host.ask(call))
        host.call("diagnostics", path="a.py")
        assert host.outcome("write", **WRITE) == "E_RANGE_STALE"
        assert file.read_text() == THEIRS


def test_a_host_that_cancels_every_call_after_its_reply_loses_nothing(daemon, root, file):
    def call(tool, **arguments):
        [request_id] = host.ask((tool, arguments))
        outcome = host.answer(request_id).outcome
        host.cancel(request_id)
        return outcome

    with Host(daemon, root) as host:
        for _ in range(30):
            file.write_text(THEIRS.replace("theirs", f"theirs_{os.urandom(4).hex()}"))
            assert [call("read", path="a.py"), call("write", **WRITE)] == [APPLIED, APPLIED]
            file.write_text(f"{os.urandom(4).hex()}\n")
            assert [call("write", **WRITE), call("write", **WRITE)] == ["E_RANGE_STALE", APPLIED]
            assert file.read_text() == MINE


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill -9"])
def test_what_a_host_has_read_outlasts_the_daemon(own_daemon, root, file, kill):
    with Host(own_daemon, root) as host:
        first, _, last = host.call("read", path="a.py").anchors
        own_daemon.stop(kill)
        wait_for(lambda: not own_daemon.is_listening())  # A child that it was just starting may still hold its sockets.
        own_daemon.start()
        host.call("replace_lines", path="a.py", remove_from=first, remove_to=last, replacement_lines=["mine"])
    assert file.read_text() == MINE


def test_a_read_that_waits_for_an_editor_does_not_license_a_substitute_that_was_sent_with_it(daemon, agent, root, file):
    with Editor(daemon, root) as editor:
        editor.open("a.py")
        editor.type("a.py", 0, "typed()\n")
        edit = {"op": "substitute", "path": "a.py", "old": "typed", "new": "mine"}
        agent.send_together(request("read", "read", LOOKS["read"]), request("edit", "edit", {"edits": [edit]}))
        assert outcomes(agent, 2)["edit"] == "E_RANGE_STALE"
