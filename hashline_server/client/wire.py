"""JSON-RPC with LSP framing, over one connection to the daemon's socket."""

from __future__ import annotations

import itertools
import json
import os
import socket

from hashline_server.protocol.codes import Code
from hashline_server.protocol.framing import MAX_BODY_BYTES, framed
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal, completed

# Importing `typing` would slow every command's start. Type checkers take this name to be true.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SOCKET_BUFFER_BYTES = 8_000  # macOS has the smallest.


class DaemonUnavailable(ConnectionError):
    """No daemon could be reached or started, and nothing was changed. The message names the remedy."""


class NotSent(ConnectionError):
    """The daemon never had the whole request, so it cannot have acted on it."""


class Channel:
    """Requests and their replies, one at a time."""

    def __init__(self, connection: socket.socket, timeout: float | None) -> None:
        connection.settimeout(timeout)
        self._socket = connection
        self._reader = connection.makefile("rb")
        self._ids = itertools.count(1)

    def request(self, method: str, params: object) -> Any:
        """Sends a request, and returns its result. Raises Refusal, NotSent, or another OSError if no reply came."""
        frame = _frame({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params})
        try:
            if len(frame) > SOCKET_BUFFER_BYTES:
                # The daemon stops reading while its notifications lie unread, and then both sides would
                # wait. A small request always gets through, and its reply comes after all of them.
                self.request("hashline/status", {})
            self._socket.sendall(frame)
        except OSError as error:
            raise NotSent(error) from error
        # Notifications are skipped: the daemon repeats what matters in the next result's text.
        while "method" in (reply := self._receive()):
            pass
        if error_reply := reply.get("error"):
            code = error_reply.get("data", {}).get("code", Code.E_IO)
            # A newer daemon may have a code that we do not know.
            raise Refusal(Code.__members__.get(code, code), error_reply["message"])
        return reply["result"]

    def set_timeout(self, seconds: float | None) -> None:
        self._socket.settimeout(seconds)

    def detach(self) -> socket.socket:
        """Gives up the socket, set not to block, to a caller that goes on in another protocol."""
        self._reader.close()
        self._socket.setblocking(False)
        return self._socket

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def _receive(self) -> Any:
        length = 0
        while header := self._reader.readline().strip():
            name, _, value = header.partition(b":")
            if name.lower() == b"content-length":
                length = int(value)
        body = self._reader.read(length)
        if not body or len(body) < length:
            raise ConnectionResetError("the daemon closed the connection")
        return json.loads(body)


def dial(locations: Locations) -> socket.socket | None:
    """Connects to the daemon, or returns None if none listens. Raises DaemonUnavailable or TimeoutError."""
    try:
        if os.stat(locations.socket).st_uid != os.geteuid():
            raise PermissionError(f"{locations.socket} belongs to another user")
        with socket.socket(socket.AF_UNIX) as connection:
            connection.setblocking(False)  # Or it would wait for ever if a frozen daemon's backlog is full.
            connection.connect(locations.socket)
            connection.setblocking(True)
            return connection.dup()
    except (FileNotFoundError, ConnectionRefusedError):
        return None
    except BlockingIOError:
        raise TimeoutError("the daemon takes no more connections") from None
    except OSError as error:
        raise out_of_reach(locations, error) from error


def out_of_reach(locations: Locations, error: OSError) -> DaemonUnavailable:
    """Returns the error for a daemon's folder or socket that this process may not use."""
    return DaemonUnavailable(
        f"Cannot use the daemon's folder {locations.home}: {error}. In a sandbox, allow that folder and its "
        "socket, or set HASHLINE_HOME to a folder that you can write, which selects a private daemon."
    )


def _frame(message: dict[str, object]) -> bytes:
    """Encodes a message as one frame. Raises Refusal if it is too large."""
    # A lone surrogate goes as its JSON escape, so that the daemon can name the field that holds it.
    body = json.dumps(message, ensure_ascii=False, default=os.fspath).encode(errors="backslashreplace")
    if len(body) > MAX_BODY_BYTES:
        too_large = f"A call holds at most {MAX_BODY_BYTES >> 20} MB. Send it in parts."
        raise Refusal(Code.E_FILE_TOO_LARGE, completed(Code.E_FILE_TOO_LARGE, too_large, changes_files=True))
    return framed(body)
