"""A real, private daemon."""

import os
import socket
import subprocess
import sys
import time

from hashline_server.protocol.hosts import SHELL_MARKS
from hashline_server.protocol.locations import Locations
from tests.support.wire import TIMEOUT_SECONDS, Agent

HASHLINE = [sys.executable, "-m", "hashline_server"]


def wait_for(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


class Daemon:
    """`env` makes a `hashline` command use this daemon."""

    def __init__(self, home):
        self.home = home
        self.locations = Locations(str(home))
        self.socket = self.locations.socket
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("HASHLINE_", *SHELL_MARKS))
        }
        self.env["HASHLINE_HOME"] = str(home)
        self.process = None
        self._connections = []

    def start(self, *launcher):
        self.process = subprocess.Popen([*launcher, *HASHLINE, "daemon"], env=self.env, stdin=subprocess.DEVNULL)
        wait_for(lambda: self.process.poll() is not None or self.is_listening())
        assert self.process.poll() is None, "the daemon did not start"
        return self

    def is_listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(self.socket) == 0

    def connect(self, root, **options):
        self._connections.append(Agent(self.socket, root, **options))
        return self._connections[-1]

    def disconnect_all(self):
        while self._connections:
            self._connections.pop().close()

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait(TIMEOUT_SECONDS)
        self.disconnect_all()

    def restart(self, kill=False):
        self.stop(kill)
        self.start()

    def assert_no_bug_was_logged(self):
        log = self.home / "daemon.log"
        text = log.read_text() if log.exists() else ""
        if " ERROR " in text:
            log.write_text("")  # So that the tests which follow are not blamed too.
        assert " ERROR " not in text, text
