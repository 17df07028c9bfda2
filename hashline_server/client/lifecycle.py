"""Starting the daemon's process, waiting for it, and seeing it out.

A daemon that is starting or stopping has no socket. A client waits for as long as its lock shows that it is at work,
and gives up a few seconds after the last sign of that.
"""

import contextlib
import os
import subprocess
import sys
import threading
import time

from hashline_server.client import troubles
from hashline_server.client.handshake import Greeting, Release, greet
from hashline_server.client.wire import Channel, out_of_reach
from hashline_server.daemon import lock
from hashline_server.protocol.locations import Locations

# Since the last sign of work.
PATIENCE_SECONDS = 5
# For a new process to reach the lock, on a machine that is very busy.
LAUNCH_SECONDS = 15
# A daemon that is at work for this long is going round in circles.
MAX_WAIT_SECONDS = 600
POLL_SECONDS = 0.01
# A sound daemon also exits at once if it lost the lock to one that has since gone.
MAX_SPAWNS = 3


def start(locations: Locations, greeting: Greeting) -> tuple[Channel, Release]:
    """Starts a daemon, and greets whichever one wins the lock. Raises DaemonUnavailable."""
    if greeted := find(locations, greeting):
        return greeted
    for _ in range(MAX_SPAWNS):
        child = _spawn(locations)
        deadline = time.monotonic() + LAUNCH_SECONDS
        while child.returncode is None and not _lock_is_held(locations):
            if time.monotonic() > deadline:
                child.kill()
                raise troubles.failed_start(locations, None)
            time.sleep(POLL_SECONDS)
        if greeted := find(locations, greeting):
            _dismiss_if_beaten(child, greeted[0])
            return greeted
        holder = lock.last_holder(locations.lock)
        if holder and holder.pid == child.pid and child.wait():
            break  # It had the lock and failed, as the next one would.
    raise troubles.failed_start(locations, child.returncode)


def find(locations: Locations, greeting: Greeting) -> tuple[Channel, Release] | None:
    """Greets the daemon that holds the lock, or gives None once nobody does. Raises DaemonUnavailable."""
    wait = _Wait(locations)
    while not (greeted := greet(locations, greeting)) and _lock_is_held(locations):
        wait.a_moment()
    return greeted


def stop(locations: Locations, channel: Channel, if_alone: bool = False) -> bool:
    """Asks the daemon to exit and waits until it has. False if it declines. Raises DaemonUnavailable."""
    socket_identity = _identity(locations.socket)
    try:
        if not channel.request("hashline/stop", {"ifAlone": if_alone})["stopping"]:
            return False
    except TimeoutError as error:
        channel.close()
        raise troubles.no_answer(locations) from error
    except OSError:
        pass  # It may have gone already, which the lock will tell.
    channel.close()
    wait = _Wait(locations)
    # Another client may start a successor so soon that we never see the lock free.
    while _lock_is_held(locations) and _identity(locations.socket) in (None, socket_identity):
        wait.a_moment()
    return True


class _Wait:
    """One wait for the lock's holder."""

    def __init__(self, locations: Locations) -> None:
        self._locations, self._beat = locations, lock.last_beat(locations.lock)
        self._began_at = self._beat_seen_at = time.monotonic()

    def a_moment(self) -> None:
        """Sleeps briefly. Raises DaemonUnavailable if there is no point in waiting on."""
        now, beat = time.monotonic(), lock.last_beat(self._locations.lock)
        if beat != self._beat:
            self._beat, self._beat_seen_at = beat, now
        if now - self._beat_seen_at > PATIENCE_SECONDS or now - self._began_at > MAX_WAIT_SECONDS:
            raise troubles.no_socket(self._locations)
        time.sleep(POLL_SECONDS)


def _spawn(locations: Locations) -> subprocess.Popen[bytes]:
    """Starts a daemon's process, detached from ours, with its output going to the log."""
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
    """Ends the process that we started, if another daemon has won the lock.

    A loser that is still loading would take over if the winner were stopped meanwhile.
    """
    with contextlib.suppress(OSError):
        if channel.request("hashline/status", {})["pid"] != child.pid:
            child.terminate()


def _lock_is_held(locations: Locations) -> bool:
    try:
        return lock.is_held(locations.lock)
    except OSError as error:
        raise out_of_reach(locations, error) from error


def _identity(path: str) -> tuple[int, int] | None:
    """Returns what tells this socket from a later one at the same path, or None if there is none."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_ctime_ns
