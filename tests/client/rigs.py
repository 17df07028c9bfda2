"""What the tests of the client, the command line and the bridges share."""

import contextlib
import select
import signal
import socket
import subprocess
import sys
import threading

from hashline_server.protocol.locations import Locations
from tests.support.daemons import HASHLINE, Daemon, wait_for
from tests.support.wire import TIMEOUT_SECONDS, Shown


class Text(Shown):
    def __init__(self, text):
        self.text = text


class Finished(Shown):
    """A command that has run. `text` is its stdout."""

    def __init__(self, process):
        self.code, self.stdout = process.returncode, process.stdout
        self.text, self.stderr = process.stdout.decode(), process.stderr.decode()
        assert "Traceback" not in self.stderr


class Shell:
    """Runs `hashline` commands in a folder, against one daemon's home."""

    def __init__(self, daemon, cwd):
        self.env, self.cwd = daemon.env, cwd

    def __call__(self, *args, stdin=b"", env=None, **options):
        options = {"cwd": self.cwd, "timeout": TIMEOUT_SECONDS, **options}
        body = stdin.encode() if isinstance(stdin, str) else stdin
        return Finished(
            subprocess.run([*HASHLINE, *args], input=body, env=self.env | (env or {}), capture_output=True, **options)
        )

    def start(self, *args, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"cwd": self.cwd, "env": self.env, **pipes, **options}
        return subprocess.Popen([*HASHLINE, *args], preexec_fn=_heed_ctrl_c, **options)


def _heed_ctrl_c():
    """Tests that a shell has started in the background ignore SIGINT, and so would their commands."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextlib.contextmanager
def unstarted_daemon(home):
    """A home in which a client will start the daemon."""
    daemon = Daemon(home)
    try:
        yield daemon
    finally:
        Shell(daemon, "/")("stop")


def start_release(daemon, version, protocol):
    """Runs the real daemon as if it were another release."""
    program = f"""
from hashline_server.protocol import version
version.VERSION, version.PROTOCOL = {version!r}, {protocol}
import hashline_server.__main__
"""
    daemon.process = subprocess.Popen([sys.executable, "-c", program, "daemon"], env=daemon.env)
    wait_for(daemon.is_listening)


class LossyLine:
    """Stands at another home's socket, and passes all on to a real daemon but for one reply."""

    def __init__(self, daemon, home):
        self.home, self.sent = home, b""
        self._daemon_address, self._doomed_method = daemon.socket, None
        locations = Locations(str(home))
        locations.create()
        self._listener = socket.create_server(locations.socket, family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_reply_to(self, method):
        self._doomed_method = f'{method}"'.encode()

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self._listener.accept()[:1], daemon=True).start()

    def _relay(self, client):
        with client, socket.socket(socket.AF_UNIX) as daemon, contextlib.suppress(OSError):
            daemon.connect(self._daemon_address)
            while True:
                source = select.select([client, daemon], [], [])[0][0]
                if not (chunk := source.recv(2**16)):
                    return
                (daemon if source is client else client).sendall(chunk)
                if source is client:
                    self.sent += chunk
                    if self._doomed_method and self._doomed_method in chunk:
                        self._doomed_method = None
                        daemon.recv(2**16)
                        return
