"""Every primitive operation on users' files. Tests wrap this one seam to inject faults."""

import errno
import fcntl
import os
import stat

from hashline_server.core.planning.file import Attributes

# Python has no calls for extended attributes on macOS.
CAN_COPY_XATTRS = hasattr(os, "listxattr")


class Disk:
    """Paths are real: a symlink in the last place was put there since, and is not followed."""

    def status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def read(self, path: str) -> bytes | None:
        try:
            # Without O_NONBLOCK, a FIFO that took the file's place would hang the daemon.
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            return None
        with open(descriptor, "rb", buffering=0) as file:
            return file.readall() or b""

    def names_in(self, folder: str) -> list[str]:
        return os.listdir(folder)

    def may_write(self, path: str) -> bool:
        return os.access(path, os.W_OK)

    def attributes(self, path: str, status: os.stat_result) -> Attributes:
        xattrs = {os.fsencode(name): os.getxattr(path, name) for name in _xattr_names(path)}
        return Attributes(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, xattrs)

    def create(self, path: str, mode: int) -> int:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)

    def open_in_place(self, path: str) -> int:
        return os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)

    def open_folder(self, path: str) -> int:
        return os.open(path, os.O_RDONLY | os.O_DIRECTORY)

    def write(self, descriptor: int, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]

    def truncate(self, descriptor: int, size: int) -> None:
        os.ftruncate(descriptor, size)

    def set_attributes(self, descriptor: int, attributes: Attributes) -> None:
        status = os.fstat(descriptor)
        if (status.st_uid, status.st_gid) != (attributes.owner, attributes.group):
            os.fchown(descriptor, attributes.owner, attributes.group)
        # A new file inherits its folder's default ACL, which the old one may not have had.
        for inherited in _xattr_names(descriptor):
            if os.fsencode(inherited) not in attributes.xattrs:
                os.removexattr(descriptor, inherited)
        for name, value in attributes.xattrs.items():
            os.setxattr(descriptor, name, value)
        os.fchmod(descriptor, attributes.mode)  # Last, as a change of owner clears the set-id bits.

    def sync(self, descriptor: int) -> None:
        os.fsync(descriptor)

    def lock(self, descriptor: int) -> None:
        """Holds until the descriptor is closed. Raises BlockingIOError if someone else has the lock."""
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def rename(self, source: str, destination: str) -> None:
        os.rename(source, destination)

    def remove(self, path: str) -> None:
        os.unlink(path)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def remove_folder(self, path: str) -> None:
        os.rmdir(path)


def _xattr_names(file: str | int) -> list[str]:
    try:
        return os.listxattr(file) if CAN_COPY_XATTRS else []
    except OSError as error:
        if error.errno == errno.ENOTSUP:
            return []
        raise
