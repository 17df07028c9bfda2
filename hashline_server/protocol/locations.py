"""Where the socket, lock, log, store and settings live.

Clients import this, so it uses `os.path`: `pathlib` would slow every command's start.
"""

import os
import stat

# macOS allows 104 bytes, Linux 108, each with the closing NUL.
MAX_SOCKET_PATH_BYTES = 100


class Locations:
    """The files of one daemon: under `home`, else `HASHLINE_HOME`, else the user's state folder."""

    def __init__(self, home: str | None = None) -> None:
        chosen = home or os.environ.get("HASHLINE_HOME") or "~/.local/state/hashline"
        self.home = os.path.realpath(os.path.expanduser(chosen))
        self.lock = os.path.join(self.home, "daemon.lock")
        self.log = os.path.join(self.home, "daemon.log")
        self.store = os.path.join(self.home, "store.sqlite3")
        self.settings = os.path.join(self.home, "config.json")
        self.consent = os.path.join(self.home, "servers.json")  # Where language servers may run.
        self.recovered = os.path.join(self.home, "recovered")
        self.hook_failure = os.path.join(self.home, "hook-failure.txt")  # The latest, for `doctor`.
        self.set_up = os.path.join(self.home, "setup.json")  # How to take back what `setup` did.
        self.announcing = os.path.join(self.home, "announcing.txt")  # The conversations whose hooks name each caller.
        self.secret_copies = os.path.join(self.home, "secret-copies.json")
        self.once_ignored = os.path.join(self.home, "once-ignored.json")
        self.socket = _socket_path(self.home)

    def create(self) -> None:
        """Makes the folders. Raises OSError if one cannot be made, or is not this user's alone."""
        for folder in (self.home, os.path.dirname(self.socket)):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            status = os.lstat(folder)
            # The sticky bit marks a folder such as /tmp, which root must not close to everyone else.
            if status.st_uid != os.geteuid() or status.st_mode & stat.S_ISVTX:
                raise PermissionError(f"{folder} is not this user's alone")
            os.chmod(folder, 0o700)


def _socket_path(home: str) -> str:
    path = os.path.join(home, "daemon.sock")
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH_BYTES:
        return path
    import hashlib

    # Not $TMPDIR: some hosts withhold it, and every client must arrive at the same path.
    return f"/tmp/hashline-{os.geteuid()}/{hashlib.sha256(os.fsencode(home)).hexdigest()[:32]}.sock"
