"""Starting the daemon's process, and seeing it out."""

import contextlib
import fcntl
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator

from hashline_server.client.handshake import Greeting, Release, greet
from hashline_server.client.wire import Channel, DaemonUnavailable, out_of_reach
from hashline_server.protocol.locations import Locations

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.01
# A sound daemon also exits at once if it lost the lock to one that has since gone.
MAX_SPAWNS = 3
LOG_TAIL_BYTES = 2_000


def start(locations: Locations, greeting: Greeting) -> tuple[Channel, Release]:
    """Starts a daemon, and greets whichever one wins the lock. Raises DaemonUnavailable."""
    children: list[subprocess.Popen[bytes]] = []
    for _ in _polls():
        if greeted := greet(locations, greeting):
            if children:
                _dismiss_if_beaten(children[-1], greeted[0])
            return greeted
        if (children and children[-1].returncode is None) or _lock_is_held(locations):
            continue
        if len(children) == MAX_SPAWNS:
            raise DaemonUnavailable(
                f"The daemon could not start: {_last_line(locations.log)}\n"
                f"See {locations.log}, or set HASHLINE_HOME to use a private daemon."
            )
        children.append(_spawn(locations))
    raise DaemonUnavailable(
        f"No daemon listened on {locations.socket} within {PATIENCE_SECONDS} seconds. "
        f"See {locations.log}, or set HASHLINE_HOME to use a private daemon."
    )


def stop(locations: Locations, channel: Channel, if_alone: bool = False) -> bool:
    """Asks the daemon to exit and waits until it has. False if it declines. Raises DaemonUnavailable."""
    socket_identity = _identity(locations.socket)
    try:
        if not channel.request("hashline/stop", {"ifAlone": if_alone})["stopping"]:
            return False
    except OSError:
        pass  # It may have gone already, which the lock will tell.
    channel.close()
    for _ in _polls():
        # Another client may start a successor so soon that we never see the lock free.
        if not _lock_is_held(locations) or _identity(locations.socket) not in (None, socket_identity):
            return True
    raise DaemonUnavailable(f"The daemon did not stop within {PATIENCE_SECONDS} seconds. See {locations.log}.")


def _spawn(locations: Locations) -> subprocess.Popen[bytes]:
    try:
        locations.create()
        with open(os.open(locations.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
            child = subprocess.Popen(
                # -P keeps the working folder off the module path.
                [sys.executable, "-P", "-X", "utf8", "-m", "hashline_server", "daemon", "--exit-when-idle"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={**os.environ, "HASHLINE_HOME": locations.home},
                start_new_session=True,
            )
    except OSError as error:
        raise out_of_reach(locations, error) from error
    # Sets `returncode`, and leaves no zombie behind in a client that outlives the daemon.
    threading.Thread(target=child.wait, daemon=True).start()
    return child


def _dismiss_if_beaten(child: subprocess.Popen[bytes], channel: Channel) -> None:
    """A loser that is still loading would take over if the winner were stopped meanwhile."""
    with contextlib.suppress(OSError):
        if channel.request("hashline/status", {})["pid"] != child.pid:
            child.terminate()


def _lock_is_held(locations: Locations) -> bool:
    try:
        with open(locations.lock, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    except OSError as error:
        raise out_of_reach(locations, error) from error
    return False


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_ctime_ns


def _last_line(path: str) -> str:
    with open(path, "rb") as log:
        log.seek(max(0, os.path.getsize(path) - LOG_TAIL_BYTES))
        return log.read().decode(errors="replace").strip().rpartition("\n")[2] or "its log is empty."


def _polls() -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(POLL_SECONDS)
