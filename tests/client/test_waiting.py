"""A client waits for a daemon that is at work, and says what is wrong with one that will not come."""

import fcntl
import json
import os
import signal
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest

from hashline_server import Client, DaemonUnavailable
from hashline_server.client import handshake, lifecycle
from hashline_server.daemon import lock, process, serving
from hashline_server.workspace.upkeep import Upkeep
from tests.client.rigs import Shell
from tests.reliability.launcher import FORKS, ForkedDaemon, linux_only
from tests.support.daemons import Daemon, wait_for
from tests.support.hosts import Host

SHORT_PATIENCE_SECONDS = 1.5


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(lifecycle, "PATIENCE_SECONDS", SHORT_PATIENCE_SECONDS)
    monkeypatch.setattr(handshake, "HANDSHAKE_SECONDS", SHORT_PATIENCE_SECONDS)


def complaint(daemon, root):
    with pytest.raises(DaemonUnavailable) as raised, Client(root, home=daemon.home, timeout=None) as client:
        client.status()
    return str(raised.value)


@contextmanager
def locked_home(home, text):
    daemon = Daemon(home)
    daemon.locations.create()
    with open(daemon.locations.lock, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(text, file=file, flush=True)
        yield daemon


def test_every_kind_of_client_says_what_is_wrong(tmp_path, root, own_daemon):
    """With the patience that is shipped, so all wait side by side."""

    def by_command(daemon, *words):
        finished = Shell(daemon, root)(*words)
        assert finished.code == 3
        return finished.stderr

    def by_mcp(daemon):
        with Host(daemon, root) as host:
            [text] = {host.answer(each).text for each in host.ask(*[("read", {"path": "a.txt"})] * 50)}
        return text

    commands = [("read", "a.txt"), ("start",), ("status",), ("stop",), ("lsp",)]
    clients = [by_mcp, partial(complaint, root=root), *(lambda d, words=w: by_command(d, *words) for w in commands)]
    elsewhere = json.dumps({"pid": 1, "machine": "other-machine", "stage": "serving"})
    with ExitStack() as stack:
        shared = stack.enter_context(locked_home(tmp_path / "shared", elsewhere))
        os.kill(own_daemon.process.pid, signal.SIGSTOP)
        stack.callback(os.kill, own_daemon.process.pid, signal.SIGCONT)
        threads = stack.enter_context(ThreadPoolExecutor(2 * len(clients)))
        on_shared, on_frozen = ([threads.submit(client, each) for client in clients] for each in (shared, own_daemon))
        for text in (future.result() for future in on_shared):
            assert "another machine, 'other-machine'" in text and "HASHLINE_HOME" in text
        for text in (future.result() for future in on_frozen):
            assert "does not answer" in text and f"kill -9 {own_daemon.process.pid}" in text


def test_a_lock_whose_holder_is_unknown_is_named(tmp_path, root, impatient):
    with locked_home(tmp_path / "home", "") as daemon:
        assert f"lsof {daemon.locations.lock}" in complaint(daemon, root)


def test_a_daemon_whose_socket_was_deleted_is_named(launch, root, impatient):
    daemon = launch()
    daemon.connect(root)
    os.unlink(daemon.socket)
    assert "has lost its socket" in complaint(daemon, root)


@linux_only
def test_a_frozen_daemon_that_takes_no_more_connections_is_named(launch, root, impatient):
    daemon = launch()
    os.kill(daemon.process.pid, signal.SIGSTOP)
    while True:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(daemon.socket):
                break
    assert "does not answer" in complaint(daemon, root)


def hang_while_stopping():
    serving.EXIT_SECONDS = 5
    Upkeep.close = lambda _: threading.Event().wait()


def test_a_daemon_that_hangs_while_stopping_is_named_and_then_ends_itself(launch, root, impatient):
    daemon = launch(hang_while_stopping)
    daemon.process.terminate()
    wait_for(lambda: not daemon.is_listening())

    assert "is stuck while stopping" in complaint(daemon, root)

    daemon.wait_for_exit()
    assert not lock.is_held(daemon.locations.lock)
    assert f'{Path(__file__).name}", line' in daemon.log


def open_the_store_slowly(is_working, may_go_on):
    def connect(*arguments, **options):
        while not may_go_on.wait(0.05 if is_working else None):
            sum(range(100_000))
        return sqlite3.connect(*arguments, **options)

    process.QUIET_START_SECONDS = 1
    return {"connect": connect}


@contextmanager
def slow_start(home, is_working):
    may_go_on = FORKS.Event()
    daemon = ForkedDaemon(home, partial(open_the_store_slowly, is_working, may_go_on))
    with ThreadPoolExecutor(1) as threads:
        started = threads.submit(daemon.start)
        try:
            wait_for(lambda: lock.last_holder(daemon.locations.lock))
            yield daemon, may_go_on
        finally:
            may_go_on.set()
            started.result().stop()


def test_a_daemon_that_is_at_work_on_its_store_is_waited_for(tmp_path, root, impatient):
    with (
        slow_start(tmp_path / "home", is_working=True) as (daemon, may_go_on),
        Client(root, home=daemon.home) as client,
    ):
        threading.Timer(2.5 * SHORT_PATIENCE_SECONDS, may_go_on.set).start()
        assert client.status()["pid"] == daemon.process.pid


def test_a_daemon_that_hangs_while_starting_is_named(tmp_path, root, impatient):
    with slow_start(tmp_path / "home", is_working=False) as (daemon, _):
        assert "is stuck while starting" in complaint(daemon, root)
