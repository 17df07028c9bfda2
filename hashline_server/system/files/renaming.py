"""The kinds of rename that Python does not offer."""

import ctypes
import errno
import os
import sys
from enum import Enum

AT_FDCWD = -100
UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)

_libc = ctypes.CDLL(None, use_errno=True)


class Manner(Enum):
    """With the flag for Linux's `renameat2`, and that for macOS's `renamex_np`."""

    REPLACE = 0, 0
    NO_REPLACE = 1, 4  # Raises FileExistsError if the destination is taken.
    SWAP = 2, 2  # The file that stood at the destination is then at the source.


def rename(source: str, destination: str, manner: Manner) -> None:
    """Where the system or the file system has no such manner, this is a plain rename."""
    old, new = os.fsencode(source), os.fsencode(destination)
    if manner is Manner.SWAP:
        # Watchers hear of two moves. Those that hear a file come and then go, as VS Code's, report nothing.
        old, new = new, old
    if sys.platform == "darwin":
        failed = _libc.renamex_np(old, new, manner.value[1])
    elif hasattr(_libc, "renameat2"):
        failed = _libc.renameat2(AT_FDCWD, old, AT_FDCWD, new, manner.value[0])
    else:
        return _rename_plainly(source, destination, manner)
    if failed:
        if (number := ctypes.get_errno()) not in UNSUPPORTED:
            raise OSError(number, os.strerror(number), source, None, destination)
        _rename_plainly(source, destination, manner)
    return None


def _rename_plainly(source: str, destination: str, manner: Manner) -> None:
    if manner is Manner.NO_REPLACE and os.path.lexists(destination):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), source, None, destination)
    os.rename(source, destination)
