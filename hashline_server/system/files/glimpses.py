"""The names alone in a folder that is too large to list in full. They tell a removal there from an addition.

They cost no `lstat` each, and are read again only when the folder's own status has changed.
"""

import os
import time
from itertools import islice
from typing import NamedTuple

from hashline_server.system.files.tree import is_fresh_at

MAX_NAMES = 50_000


class Glimpse(NamedTuple):
    """Holds one folder's names, joined by slashes to save memory. They are None if there were too many."""

    stamp: tuple[int, int]  # The folder's inode, and its time of change.
    is_fresh: bool  # It could change again and keep that stamp.
    names: str | None
    size: int = 0
    folders: tuple[str, ...] = ()

    def has_lost_a_name(self, now: "Glimpse | None") -> bool:
        """Tells whether a name has gone since. Where the names are too many to tell, any change counts."""
        if now is None:
            return True
        if self.names is None or now.names is None:
            return self.stamp != now.stamp
        return self.names != now.names and not set(self.names.split("/")) <= {"", *now.names.split("/")}


def glimpse_of(folder: str, known: Glimpse | None = None) -> Glimpse | None:
    """Reads a folder's names, or gives the `known` ones if they still hold. Gives None if there is no such folder."""
    try:
        status = os.lstat(folder)
        stamp = status.st_ino, status.st_ctime_ns
        if known and known.stamp == stamp and not known.is_fresh:
            return known
        is_fresh = is_fresh_at(status.st_ctime_ns, time.time_ns())
        with os.scandir(folder) as found:
            entries = list(islice(found, MAX_NAMES + 1))
            if len(entries) > MAX_NAMES:
                return Glimpse(stamp, is_fresh, None)
            folders = tuple(sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False)))
    except OSError:
        return None
    return Glimpse(stamp, is_fresh, "/".join(entry.name for entry in entries), len(entries), folders)
