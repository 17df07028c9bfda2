"""Every primitive operation on users' files. Tests wrap this one seam to inject faults."""

import errno
import fcntl
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hashline_server.core.planning.file import Attributes
from hashline_server.system.files.holders import has_writer
from hashline_server.system.files.renaming import Manner, rename

if sys.platform == "darwin":
    from hashline_server.system.files.mac_xattrs import getxattr, listxattr, removexattr, setxattr
else:
    from os import getxattr, listxattr, removexattr, setxattr

# How a file system says that it does not do this to a folder.
NOT_FOR_FOLDERS = (errno.EINVAL, errno.EBADF, errno.EISDIR, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOLCK)

_umask_lock = threading.Lock()


class Disk:
    """Reads and changes users' files, with about one system call for each method. Any of them may raise OSError.

    Paths are real. So a symlink in the last place was put there after the path was checked, and is not followed.
    """

    def status(self, path: str) -> os.stat_result | None:
        """Returns the status of what has this name, or None if nothing has."""
        try:
            return os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def read(self, path: str) -> bytes | None:
        """Returns a file's bytes, or None if it is missing."""
        try:
            # Without O_NONBLOCK, a FIFO that took the file's place would hang the daemon.
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall() or b""
        finally:
            os.close(descriptor)

    def read_link(self, path: str) -> bytes:
        return os.readlink(os.fsencode(path))

    def names_in(self, folder: str) -> list[str]:
        return os.listdir(folder)

    def may_write(self, path: str) -> bool:
        return os.access(path, os.W_OK)

    def attributes(self, path: str, status: os.stat_result) -> Attributes:
        """Returns the mode, owner and extended attributes that a replacement of this file must get."""
        xattrs = {os.fsencode(name): getxattr(path, name) for name in _xattr_names(path)}
        return Attributes(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, xattrs)

    def is_open_for_writing(self, path: str) -> bool:
        """Tells whether another program has the file open for writing, as far as the system says."""
        return has_writer(path)

    def create(self, path: str, mode: int, umask: int) -> int:
        """Makes a file that must not exist yet, and returns its descriptor."""
        with _masked(umask):
            return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)

    def open_in_place(self, path: str) -> int:
        return os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)

    def open_folder(self, path: str) -> int:
        return os.open(path, os.O_RDONLY | os.O_DIRECTORY)

    def write(self, descriptor: int, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]

    def append(self, descriptor: int, content: bytes) -> int:
        """Writes behind whatever anyone else has appended, and gives the offset where that ended."""
        flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_APPEND)
        self.write(descriptor, content)
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags)
        end = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, 0, os.SEEK_SET)
        return end

    def read_part(self, descriptor: int, start: int, size: int) -> bytes:
        return os.pread(descriptor, size, start)

    def truncate(self, descriptor: int, size: int) -> None:
        os.ftruncate(descriptor, size)

    def set_attributes(self, descriptor: int, attributes: Attributes) -> None:
        """Gives an open file exactly this owner, these extended attributes and this mode."""
        status = os.fstat(descriptor)
        if (status.st_uid, status.st_gid) != (attributes.owner, attributes.group):
            os.fchown(descriptor, attributes.owner, attributes.group)
        # A new file inherits its folder's default ACL, which the old one may not have had.
        for inherited in _xattr_names(descriptor):
            if os.fsencode(inherited) not in attributes.xattrs:
                removexattr(descriptor, inherited)
        for name, value in attributes.xattrs.items():
            setxattr(descriptor, name, value)
        os.fchmod(descriptor, attributes.mode)  # Last, as a change of owner clears the set-id bits.

    def set_mode(self, path: str, mode: int) -> None:
        if os.path.islink(path):  # Linux has no chmod that leaves a link's target alone.
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
        os.chmod(path, mode)

    def sync(self, descriptor: int) -> None:
        """Waits until a file or a folder is on the drive. A file system that cannot do that for folders is let off."""
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in NOT_FOR_FOLDERS or not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                raise
        if hasattr(fcntl, "F_FULLFSYNC"):  # On macOS, nothing less empties the drive's own cache.
            with suppress(OSError):  # A network's file system has no such call.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)

    def lock(self, descriptor: int) -> None:
        """Locks a folder until its descriptor is closed. Raises BlockingIOError if someone else has the lock."""
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno not in NOT_FOR_FOLDERS:
                raise

    def rename(self, source: str, destination: str, manner: Manner) -> None:
        rename(source, destination, manner)

    def remove(self, path: str) -> None:
        os.unlink(path)

    def make_link(self, path: str, target: bytes) -> None:
        os.symlink(target, os.fsencode(path))

    def make_folder(self, path: str, umask: int) -> None:
        with _masked(umask):
            os.makedirs(path, exist_ok=True)

    def remove_folder(self, path: str) -> None:
        os.rmdir(path)


@contextmanager
def _masked(umask: int) -> Iterator[None]:
    """Sets the process's umask for a moment. The kernel must apply it, since a folder's default ACL overrules it."""
    with _umask_lock:
        own = os.umask(umask)
        try:
            yield
        finally:
            os.umask(own)


def _xattr_names(file: str | int) -> list[str]:
    try:
        return listxattr(file)
    except OSError as error:
        if error.errno == errno.ENOTSUP:
            return []
        raise
