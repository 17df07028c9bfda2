"""The Unix socket."""

import os
import socket
from contextlib import suppress

BACKLOG = 512


def listen(path: str) -> socket.socket:
    """Only the lock's holder may call this, as it removes the socket that is there."""
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(BACKLOG)
    return listener
