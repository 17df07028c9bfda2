"""The `initialize` exchange that opens every connection."""

from __future__ import annotations

import os
import re

from hashline_server.client.wire import Channel, DaemonUnavailable, dial
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.version import PROTOCOL, VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

DEFAULT_TIMEOUT_SECONDS = 120.0
# A daemon answers `initialize` between any two steps of its other work, so it needs far less than this.
HANDSHAKE_SECONDS = 8.0


class Release:
    """A version of hashline, and the protocol that it speaks."""

    def __init__(self, version: str, protocol: int) -> None:
        self.version = version
        self.protocol = protocol

    def __lt__(self, other: Release) -> bool:
        return self._rank() < other._rank()

    def can_serve(self, client: Release) -> bool:
        """Tells whether a daemon of this release speaks the client's protocol, and is of no older minor version.

        An older one would go without what the client's manual promises.
        """
        return self.protocol == client.protocol and self._numbers()[:2] >= client._numbers()[:2]

    def __str__(self) -> str:
        return f"{self.version} (protocol {self.protocol})"

    def _rank(self) -> tuple[list[int], int]:
        return self._numbers(), self.protocol

    def _numbers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", self.version)[:3]]


THIS_RELEASE = Release(VERSION, PROTOCOL)


class Greeting:
    """What a client says of itself: its roots, its options, and how long it waits for a reply."""

    def __init__(
        self,
        roots: Sequence[str] = (),
        options: Mapping[str, object] | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        folders = [{"uri": _file_uri(root), "name": os.path.basename(root)} for root in roots]
        options = {**_own_environment(), **(options or {})}
        self.timeout = timeout
        self.params = {
            "processId": None,
            "rootUri": folders[0]["uri"] if folders else None,
            "workspaceFolders": folders,
            "capabilities": {},
            "initializationOptions": {name: value for name, value in options.items() if value is not None},
        }


def greet(locations: Locations, greeting: Greeting) -> tuple[Channel, Release] | None:
    """Returns a channel and the daemon's release, or None if no daemon runs. Raises DaemonUnavailable."""
    channel = None
    try:
        if (connection := dial(locations)) is None:
            return None
        channel = Channel(connection, min(greeting.timeout or HANDSHAKE_SECONDS, HANDSHAKE_SECONDS))
        reply = channel.request("initialize", greeting.params)
    except BaseException as error:
        if channel:
            channel.close()
        if isinstance(error, TimeoutError):
            raise silent(locations) from error
        if channel and isinstance(error, ConnectionError):
            return None  # It was on its way out.
        raise
    channel.set_timeout(greeting.timeout)
    protocol = reply["capabilities"]["experimental"]["hashline"]["protocol"]
    return channel, Release(reply["serverInfo"]["version"], protocol)


def silent(locations: Locations) -> DaemonUnavailable:
    """Returns the error for a daemon that does not answer."""
    from hashline_server.client import troubles  # Loaded late, because most calls get their answer.

    return troubles.no_answer(locations)


def _own_environment() -> dict[str, object]:
    umask = os.umask(0o077)  # It can be read only by setting it.
    os.umask(umask)
    home = os.path.expanduser("~")
    return {"umask": umask, "searchPath": os.environ.get("PATH"), "home": home if home.startswith("/") else None}


def _file_uri(path: str) -> str:
    # What `urllib.parse.quote` does, without the time that it takes to import.
    quoted = re.sub(rb"[^\w/.~-]", lambda match: b"%%%02X" % ord(match[0]), os.fsencode(path))
    return f"file://{quoted.decode()}"
