"""The Unix socket."""

import os
import socket
from contextlib import suppress

BACKLOG = 512


def listen(path: str) -> socket.socket:
    """Opens the daemon's socket in place of any that is there, so only the lock's holder may call this."""
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(BACKLOG)
    return listener
