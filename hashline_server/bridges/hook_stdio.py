"""Passes a host's event to the daemon, and the answer back. Whatever goes wrong, the host goes on.

So the exit code is always 0: hosts take a 2 for a denial. A failure is written down for `hashline doctor`.
"""

import os
import signal
import sys
import time
from contextlib import suppress

from hashline_server.client.wire import Channel, dial
from hashline_server.protocol.hosts import EXCLUSIVE, host_variables
from hashline_server.protocol.locations import Locations

PATIENCE_SECONDS = 8
# A daemon that has just been found hung must not hold up every tool call for that long.
SHORT_PATIENCE_SECONDS = 0.5
WARY_SECONDS = 120
TOO_SLOW = "the daemon did not answer in time"


class _TooSlow(BaseException):
    """Raised by the timer. It is no `Exception`, so that nothing on the way can swallow it."""

    pass


def relay(words: list[str]) -> int:
    """Answers the event on stdin, and returns the exit code. `words` are the host's name, and any flag."""
    locations = Locations()
    signal.signal(signal.SIGALRM, _give_up)
    try:
        event = sys.stdin.buffer.read().decode(errors="replace")
        signal.setitimer(signal.ITIMER_REAL, SHORT_PATIENCE_SECONDS if _was_slow(locations) else PATIENCE_SECONDS)
        output = _ask(locations, words, event)
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.stdout.buffer.write(output.encode())
    except (Exception, _TooSlow) as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        with suppress(OSError), open(locations.hook_failure, "w") as note:
            note.write(f"hashline hook {' '.join(words)}: {error}\n")
    return 0


def _ask(locations: Locations, words: list[str], event: str) -> str:
    """Sends the event to the daemon, which is started if need be, and returns what to print."""
    if connection := dial(locations):
        channel = Channel(connection, timeout=None)
    else:
        from hashline_server.client.autostart import connect
        from hashline_server.client.handshake import Greeting

        channel = connect(locations, Greeting())
    params = {
        "host": words[0],
        "exclusive": EXCLUSIVE in words,
        "event": event,
        "home": os.path.expanduser("~"),
        "searchPath": os.environ.get("PATH", os.defpath),
        "variables": host_variables(),
    }
    return str(channel.request("hashline/hook", params)["output"])


def _was_slow(locations: Locations) -> bool:
    """Tells whether a hook has given up on the daemon in the last two minutes."""
    with suppress(OSError), open(locations.hook_failure) as note:
        return time.time() - os.fstat(note.fileno()).st_mtime < WARY_SECONDS and TOO_SLOW in note.read()
    return False


def _give_up(*_: object) -> None:
    raise _TooSlow(TOO_SLOW)
