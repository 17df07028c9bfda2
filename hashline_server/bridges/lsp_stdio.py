"""Copies bytes between an editor's stdio and the daemon's socket."""

import contextlib
import os
import re
import socket
import sys
import threading

from hashline_server.client.autostart import connect
from hashline_server.client.handshake import Greeting
from hashline_server.client.wire import DaemonUnavailable, dial
from hashline_server.protocol.locations import Locations

CHUNK_BYTES = 2**16
# Inside a JSON string the quotes would be escaped, so no document's text matches.
EXIT_NOTIFICATION = re.compile(rb'"method"\s*:\s*"exit"')
TAIL_BYTES = 128


def relay(locations: Locations) -> None:
    """Copies both ways until the editor is done. Raises DaemonUnavailable if the daemon goes first."""
    # The editor sends its own `initialize`, so the start and the version check take another connection.
    with contextlib.closing(connect(locations, Greeting())):
        daemon = dial(locations)
    editor_is_done = threading.Event()
    if daemon:
        threading.Thread(target=_copy_to_daemon, args=(daemon, editor_is_done), daemon=True).start()
        _copy_to_editor(daemon)
    if not editor_is_done.is_set():
        raise DaemonUnavailable(f"The daemon closed the connection. See {locations.log}.")


def _copy_to_daemon(daemon: socket.socket, editor_is_done: threading.Event) -> None:
    """Copies stdin to the daemon, and sets `editor_is_done` at an `exit` notification or the input's end."""
    tail = b""
    with contextlib.suppress(OSError):
        # Not `sys.stdin`: Python cannot exit while a thread holds that buffer's lock.
        while chunk := os.read(sys.stdin.fileno(), CHUNK_BYTES):
            tail = (tail + chunk)[-TAIL_BYTES:]
            if EXIT_NOTIFICATION.search(tail):
                editor_is_done.set()
            daemon.sendall(chunk)
        editor_is_done.set()
        daemon.shutdown(socket.SHUT_WR)


def _copy_to_editor(daemon: socket.socket) -> None:
    with contextlib.suppress(ConnectionResetError), open(sys.stdout.fileno(), "wb", closefd=False) as editor:
        while chunk := daemon.recv(CHUNK_BYTES):
            editor.write(chunk)
            editor.flush()
