"""How other programs hold a file open, as far as the system tells."""

import ctypes
import errno
import fcntl
import os
import re
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from glob import iglob

FLAGS = re.compile(rb"flags:\s*([0-7]+)")

# From macOS's <sys/proc_info.h>.
PROC_UID_ONLY, PROC_PIDLISTFDS, PROC_PIDFDVNODEINFO, PROX_FDTYPE_VNODE, FWRITE = 4, 1, 1, 1, 2
PROC_FDINFO = struct.Struct("=iI")  # A descriptor and its type.
VNODE_FDINFO = struct.Struct("=I20xI4xQ136x")  # Its flags, and its file's device and inode.
LIST_BYTES = 2**18
WRITTEN_AT_ONCE_SECONDS = 0.05

_libc = ctypes.CDLL(None)


def has_writer(path: str) -> bool:
    """False where nobody can tell."""
    if sys.platform == "darwin":
        return _has_writer_on_mac(path)
    try:
        # Linux tells by refusing a lease.
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The default signal would end the daemon.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    return False


def has_writer_at_an_offset(path: str) -> bool:
    """Such as a shell's `>`, which goes on where it left off, whatever has been put there or cut since."""
    writers = _writers_on_mac(os.lstat(path)) if sys.platform == "darwin" else _writers_on_linux(path)
    return any(not flags & os.O_APPEND for flags in writers)


def _writers_on_linux(path: str) -> Iterator[int]:
    """The flags with which each has opened it."""
    for link in iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.readlink(link) != path:
                continue
            with open(link.replace("/fd/", "/fdinfo/"), "rb") as info:
                flags = int(found[1], 8) if (found := FLAGS.search(info.read())) else os.O_RDONLY
            if flags & (os.O_WRONLY | os.O_RDWR):
                yield flags


def _has_writer_on_mac(path: str) -> bool:
    """Asking every process is slow. So it is not done for a file that was written at once, as by git or by us."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    is_as_made = 0 <= status.st_mtime - getattr(status, "st_birthtime", 0) < WRITTEN_AT_ONCE_SECONDS
    return not is_as_made and any(_writers_on_mac(status))


def _writers_on_mac(status: os.stat_result) -> Iterator[int]:
    """The flags with which each of this user's processes has opened it. A call that fails gives a size of 0."""
    listed, info = ctypes.create_string_buffer(LIST_BYTES), ctypes.create_string_buffer(VNODE_FDINFO.size)
    size = _libc.proc_listpids(PROC_UID_ONLY, os.geteuid(), listed, LIST_BYTES)
    for (pid,) in struct.iter_unpack("=i", ctypes.string_at(listed, max(size, 0))):
        size = _libc.proc_pidinfo(pid, PROC_PIDLISTFDS, ctypes.c_uint64(0), listed, LIST_BYTES)
        for descriptor, kind in PROC_FDINFO.iter_unpack(ctypes.string_at(listed, max(size, 0))):
            if kind != PROX_FDTYPE_VNODE:
                continue
            if _libc.proc_pidfdinfo(pid, descriptor, PROC_PIDFDVNODEINFO, info, len(info)) == len(info):
                flags, device, inode = VNODE_FDINFO.unpack(info)
                if flags & FWRITE and (device, inode) == (status.st_dev & 0xFFFF_FFFF, status.st_ino):
                    yield flags
