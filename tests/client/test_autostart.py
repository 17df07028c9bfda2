import json
import os
import sqlite3
import stat
from contextlib import closing

import pytest

from hashline_server import Client, DaemonUnavailable
from hashline_server.client.handshake import THIS_RELEASE
from hashline_server.protocol.version import PROTOCOL, VERSION
from tests.client.rigs import Shell, start_release, unstarted_daemon
from tests.support.daemons import wait_for
from tests.support.wire import TIMEOUT_SECONDS


@pytest.fixture
def unstarted(tmp_path):
    with unstarted_daemon(tmp_path / "home") as daemon:
        yield daemon
    if daemon.process:
        daemon.stop()


def status(daemon, root):
    with Client(root, home=daemon.home) as client:
        return client.status()


def test_clients_that_start_together_share_one_detached_daemon(unstarted, root):
    racers = [Shell(unstarted, root).start("start", "--json") for _ in range(3)]
    [pid] = {json.loads(racer.communicate(timeout=TIMEOUT_SECONDS)[0])["pid"] for racer in racers}
    assert os.getsid(pid) == pid
    assert stat.S_IMODE(os.stat(unstarted.locations.log).st_mode) == 0o600


def test_the_working_folder_shadows_none_of_the_daemons_modules(unstarted, root, monkeypatch):
    (root / "asyncio.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(root)
    assert status(unstarted, root)["version"] == VERSION


def test_a_home_too_long_for_a_socket_works(tmp_path, root):
    with unstarted_daemon(tmp_path / ("long" * 40)) as daemon:
        assert status(daemon, root)["socket"] == daemon.socket


def test_a_daemon_that_cannot_start_says_why(unstarted, root):
    unstarted.home.mkdir()
    with closing(sqlite3.connect(unstarted.locations.store)) as store:
        store.execute("PRAGMA user_version = 9999")
    with pytest.raises(DaemonUnavailable, match=r"could not start.*newer"):
        status(unstarted, root)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [("import gone", "No module named 'gone'"), ("import os; os.kill(os.getpid(), 9)", "ended by a signal")],
    ids=["broken library", "killed"],
)
def test_a_daemon_that_dies_as_it_starts_is_tried_once(unstarted, root, tmp_path, ending, reason):
    starts = tmp_path / "starts"
    (tmp_path / "pygls.py").write_text(f"open({str(starts)!r}, 'ab', 0).write(b'.')\n{ending}")
    finished = Shell(unstarted, root)("start", env={"PYTHONPATH": str(tmp_path)})
    assert (finished.code, starts.read_text()) == (3, ".")
    assert "could not start" in finished.stderr and reason in finished.stderr


def test_a_shared_folder_is_not_taken_for_a_home(unstarted, root):
    unstarted.home.mkdir()
    unstarted.home.chmod(0o1777)
    with pytest.raises(DaemonUnavailable, match="HASHLINE_HOME"):
        status(unstarted, root)
    assert stat.S_IMODE(unstarted.home.stat().st_mode) == 0o1777


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_socket_is_not_trusted(own_daemon, root):
    os.chown(own_daemon.socket, 12345, -1)
    with pytest.raises(DaemonUnavailable, match="another user"):
        status(own_daemon, root)


def test_an_older_daemon_is_replaced_once_it_has_no_other_client(unstarted, root):
    start_release(unstarted, "0.1.0", PROTOCOL)
    other = unstarted.connect(root)
    with pytest.raises(DaemonUnavailable, match=rf"0\.1\.0.*{VERSION}.*hashline stop"):
        status(unstarted, root)
    wait_for(lambda: other.request("hashline/status")["clients"] == 1)
    other.close()
    assert status(unstarted, root)["version"] == VERSION


def test_a_busy_daemon_that_is_older_only_by_its_patch_number_is_used(unstarted, root, monkeypatch):
    start_release(unstarted, VERSION, PROTOCOL)
    unstarted.connect(root)
    monkeypatch.setattr(THIS_RELEASE, "version", VERSION.rpartition(".")[0] + ".999")
    assert status(unstarted, root)["version"] == VERSION


def test_a_busy_older_daemon_with_another_protocol_is_named_with_the_remedy(unstarted, root):
    start_release(unstarted, "0.0.1", PROTOCOL - 1)
    unstarted.connect(root)
    with pytest.raises(DaemonUnavailable, match=rf"0\.0\.1.*{VERSION}.*hashline stop"):
        status(unstarted, root)


def test_a_newer_daemon_is_used(unstarted, root):
    start_release(unstarted, "99.0.0", PROTOCOL)
    assert status(unstarted, root)["version"] == "99.0.0"


def test_a_newer_daemon_with_another_protocol_is_left_running(unstarted, root):
    start_release(unstarted, "99.0.0", PROTOCOL + 1)
    with pytest.raises(DaemonUnavailable, match=rf"99\.0\.0.*{VERSION}.*Upgrade"):
        status(unstarted, root)
    assert Shell(unstarted, root)("status").code == 0
