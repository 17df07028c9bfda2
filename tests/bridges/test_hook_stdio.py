"""Whatever is wrong, a hook lets its host go on."""

import json
import os
import signal
from pathlib import Path

import pytest

from hashline_server.bridges.hook_stdio import TOO_SLOW
from tests.client.rigs import Shell, unstarted_daemon
from tests.support.claude import Claude
from tests.support.daemons import Daemon

START = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})


@pytest.mark.parametrize(("host", "event"), [("claude", "{"), ("claude", "[]"), ("claude", "{}"), ("ed", START)])
def test_an_event_that_makes_no_sense_is_noted_and_denies_nothing(own_daemon, root, host, event):
    done = Shell(own_daemon, root)("hook", host, stdin=event)
    assert (done.code, done.text) == (0, "")
    assert "not an event" in Path(own_daemon.locations.hook_failure).read_text()


def test_a_dead_daemon_is_started(tmp_path, root):
    with unstarted_daemon(tmp_path / "home") as daemon:
        assert Claude(daemon, root).hook("SessionStart")


def test_a_daemon_that_cannot_start_denies_nothing(root):
    (root / "file").touch()
    assert Claude(Daemon(root / "file/home"), root).write("a.txt", "x\n") is None


def test_a_hung_daemon_denies_nothing(own_daemon, root):
    note = Path(own_daemon.locations.hook_failure)
    note.write_text(TOO_SLOW)  # So that the hook gives up soon.
    os.kill(own_daemon.process.pid, signal.SIGSTOP)
    try:
        assert Claude(own_daemon, root).write("a.txt", "x\n") is None
    finally:
        os.kill(own_daemon.process.pid, signal.SIGCONT)
    assert note.read_text() == f"hashline hook claude: {TOO_SLOW}\n"
