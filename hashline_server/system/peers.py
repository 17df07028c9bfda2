"""What the kernel tells of the process at the other end of a Unix socket."""

import os
import re
import socket
import struct
import sys

# macOS: SOL_LOCAL and LOCAL_PEERCRED, which Python does not name.
DARWIN_PEER_OPTION = (0, 1)
USUAL_UMASK = 0o022


def is_own_user(connection: socket.socket) -> bool:
    return _credentials(connection)[1] == os.geteuid()


def umask_of(connection: socket.socket) -> int:
    """Only Linux tells."""
    try:
        with open(f"/proc/{_credentials(connection)[0]}/status", "rb", buffering=0) as status:
            found = re.search(rb"Umask:\s*([0-7]+)", status.read(256))
    except OSError:
        found = None
    return int(found[1], 8) if found else USUAL_UMASK


def _credentials(connection: socket.socket) -> tuple[int, int]:
    """Linux gives the process and its user; macOS a version, then the user."""
    if sys.platform == "darwin":
        credentials = connection.getsockopt(*DARWIN_PEER_OPTION, 76)
    else:
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack_from("II", credentials)
