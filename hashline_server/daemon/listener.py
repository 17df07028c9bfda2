"""The Unix socket, and who may use it."""

import os
import socket
import struct
import sys
from contextlib import suppress

BACKLOG = 512
# macOS: SOL_LOCAL and LOCAL_PEERCRED, which Python does not name.
DARWIN_PEER_OPTION = (0, 1)


def listen(path: str) -> socket.socket:
    """Only the lock's holder may call this, as it removes the socket that is there."""
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(BACKLOG)
    return listener


def is_own_user(connection: socket.socket) -> bool:
    # Linux gives pid, uid and gid; macOS a version, then the uid.
    if sys.platform == "darwin":
        credentials = connection.getsockopt(*DARWIN_PEER_OPTION, 76)
    else:
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return bool(struct.unpack_from("II", credentials)[1] == os.geteuid())
