"""Tells when a file or folder was made, which neither a move nor a change alters."""

import ctypes
import os
import struct
import sys

AT_FDCWD, AT_SYMLINK_NOFOLLOW, STATX_BTIME = -100, 0x100, 0x800
# Of Linux's `struct statx`: which fields were filled in, and the time of birth as seconds and nanoseconds.
STATX = struct.Struct("=I76xqI164x")

_statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None


def born_at_ns(path: str) -> int | None:
    """Gives the time at which what has this name was made, or None if the system does not say."""
    if not _statx:  # Python's own status has it on macOS, but not on Linux.
        try:
            seconds = getattr(os.lstat(path), "st_birthtime", 0)
        except OSError:
            return None
        return int(seconds * 1e9) or None
    answer = ctypes.create_string_buffer(STATX.size)
    if _statx(AT_FDCWD, os.fsencode(path), AT_SYMLINK_NOFOLLOW, STATX_BTIME, answer):
        return None
    filled_in, seconds, nanoseconds = STATX.unpack(answer.raw)
    return seconds * 10**9 + nanoseconds if filled_in & STATX_BTIME else None
