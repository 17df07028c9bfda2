"""A real file system, on FUSE, that ignores case and Unicode normalisation and keeps both, as APFS does.

Below a folder called `decomposing`, it stores names decomposed, as HFS+ does. Below one called `unsynced`, it cannot
sync a folder, as some network file systems cannot.
"""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from unicodedata import normalize

from hashline_server.system.files.renaming import Manner, rename
from tests.support.daemons import wait_for
from tests.support.wire import TIMEOUT_SECONDS

IS_FOR_ALL_TESTS = bool(os.environ.get("HASHLINE_TEST_IGNORE_CASE"))
MANNERS = {manner.value[0]: manner for manner in Manner}
STATUS_FIELDS = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")
TIMES = ("st_atime", "st_mtime", "st_ctime")


def can_mount():
    return bool(shutil.which("fusermount3")) and os.access("/dev/fuse", os.R_OK | os.W_OK)


@contextmanager
def mounted(backing, mount_point):
    top = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    server = subprocess.Popen([sys.executable, "-m", __name__, backing, mount_point], cwd=top)
    try:
        wait_for(lambda: server.poll() is not None or os.path.ismount(mount_point))
        assert server.poll() is None, "the file system could not be mounted"
        yield mount_point
    finally:
        server.terminate()
        server.wait(TIMEOUT_SECONDS)


def _key(name):
    return normalize("NFD", normalize("NFD", name).casefold())


def _through(call):
    return lambda self, path, *arguments: call(self._stored(path), *arguments)


class CaseBlind:
    """FUSE's operations, passed on to a folder."""

    use_ns = True

    def __init__(self, backing):
        self._backing = backing

    def _stored(self, path):
        if os.path.lexists(self._backing + path):
            return self._backing + path
        parent, _, name = path.rpartition("/")
        folder, key = self._stored(parent), _key(name)
        name = next((each for each in os.listdir(folder) if _key(each) == key), name)
        return f"{folder}/{normalize('NFD', name) if '/decomposing/' in path else name}"

    def init_with_config(self, connection, config):
        # The kernel takes each spelling for another file, so it may cache nothing.
        config.entry_timeout = config.attr_timeout = config.negative_timeout = 0
        config.use_ino = config.hard_remove = config.nullpath_ok = 1

    def getattr(self, path, file=None):
        status = os.fstat(file) if file else os.lstat(self._stored(path))
        times = {name: getattr(status, f"{name}_ns") for name in TIMES}
        return times | {name: getattr(status, name) for name in STATUS_FIELDS}

    def access(self, path, mode):
        if mode != os.F_OK and not os.access(self._stored(path), mode):
            raise OSError(errno.EACCES, "not allowed")

    def opendir(self, path):
        return os.open(self._stored(path), os.O_RDONLY)

    def readdir(self, path, folder):
        with os.scandir(folder) as entries:
            statuses = {entry.name: entry.stat(follow_symlinks=False) for entry in entries}
        return [".", "..", *((name, {"st_mode": s.st_mode, "st_ino": s.st_ino}, 0) for name, s in statuses.items())]

    def fsyncdir(self, path, only_data, folder):
        if "/unsynced/" in os.readlink(f"/proc/self/fd/{folder}") + "/":
            raise OSError(errno.EINVAL, "a folder cannot be synced")

    def create(self, path, mode, flags):
        return os.open(self._stored(path), flags, mode)

    def read(self, path, size, offset, file):
        return os.pread(file, size, offset)

    def write(self, path, data, offset, file):
        return os.pwrite(file, data, offset)

    def truncate(self, path, size, file=None):
        os.truncate(file or self._stored(path), size)

    def release(self, path, file):
        os.close(file)

    def rename(self, source, destination, flags):
        """Between two spellings of one name it does nothing, as Linux's own such file systems do."""
        rename(self._stored(source), self._stored(destination), MANNERS[flags])

    def link(self, path, target):
        os.link(self._stored(target), self._stored(path), follow_symlinks=False)

    def symlink(self, path, target):
        os.symlink(target, self._stored(path))

    def chown(self, path, owner, group):
        os.lchown(self._stored(path), owner, group)

    def utimens(self, path, times):
        os.utime(self._stored(path), ns=times, follow_symlinks=False)

    def getxattr(self, path, name):
        return os.getxattr(self._stored(path), name, follow_symlinks=False)

    releasedir = release
    open, mkdir, mknod, rmdir, unlink = map(_through, (os.open, os.mkdir, os.mknod, os.rmdir, os.unlink))
    chmod, readlink = map(_through, (os.chmod, os.readlink))
    listxattr, setxattr, removexattr = map(_through, (os.listxattr, os.setxattr, os.removexattr))


def serve(backing, mount_point):
    import mfusepy

    class Mount(mfusepy.FUSE):
        def rename_fuse_3(self, source, destination, flags):
            """The library would drop the flags."""
            return self.operations.rename(os.fsdecode(source), os.fsdecode(destination), flags)

        truncate_fuse_3 = mfusepy.FUSE.ftruncate  # And here the open file.

    os.umask(0)
    Mount(CaseBlind(backing), mount_point, foreground=True, nothreads=True, auto_unmount=True)


if __name__ == "__main__":
    os.environ["FUSE_LIBRARY_NAME"] = "fuse3"
    serve(*sys.argv[1:])
