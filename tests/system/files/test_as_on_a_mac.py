"""The Mac's code for attributes and open files, on Linux: over libacl, whose calls are the same, and over /proc."""

import ctypes
import ctypes.util
import errno
import importlib
import os
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from hashline_server.system.files import disk, holders
from tests.reliability.launcher import linux_only
from tests.reliability.test_attributes import with_an_acl, with_xattrs
from tests.reliability.trees import plant, tree_of

pytestmark = linux_only


def with_the_macs_xattrs():
    ctypes.CDLL(ctypes.util.find_library("acl"), ctypes.RTLD_GLOBAL)
    mac = importlib.import_module("hashline_server.system.files.mac_xattrs")
    mac.KERNELS_OWN = ("system.posix_acl_access",)  # So that only the calls for ACLs can copy it.
    for name in ("listxattr", "getxattr", "setxattr", "removexattr"):
        setattr(disk, name, getattr(mac, name))


@pytest.mark.skipif(not ctypes.util.find_library("acl"), reason="needs libacl")
@pytest.mark.parametrize("kind", [with_xattrs, with_an_acl])
def test_an_edit_is_a_swap_that_keeps_the_attributes(launch, root, kind):
    plant(root, {"a.txt": "one\n"})
    kind(root / "a.txt")
    before, agent = tree_of(root), launch(with_the_macs_xattrs).connect(root)

    with open(root / "a.txt") as old_file:
        agent.write("a.txt", "two\n", overwrite=True)
        assert old_file.read() == "one\n"

    assert tree_of(root) == {"a.txt": before["a.txt"]._replace(content=b"two\n")}
    agent.undo(id=agent.edit({"op": "delete", "path": "a.txt"}).details["editId"])
    assert tree_of(root) == {"a.txt": before["a.txt"]._replace(content=b"two\n")}


def fill(buffer, data):
    buffer[: len(data)] = data
    return len(data)


class Libproc:
    """Tells of this process alone, in the layouts of <sys/proc_info.h>."""

    def proc_listpids(self, kind, user, buffer, size):
        return fill(buffer, struct.pack("i", os.getpid()))

    def proc_pidinfo(self, pid, kind, argument, buffer, size):
        return fill(buffer, b"".join(struct.pack("iI", int(name), 1) for name in os.listdir(f"/proc/{pid}/fd")))

    def proc_pidfdinfo(self, pid, descriptor, kind, buffer, size):
        try:
            status, info = os.fstat(descriptor), Path(f"/proc/{pid}/fdinfo/{descriptor}").read_bytes()
        except OSError:
            return 0
        flags = int(holders.FLAGS.search(info)[1], 8) + 1  # The kernel's own flags are one higher.
        return fill(buffer, struct.pack("IIqiIIHHQ", flags, 0, 0, 0, 0, status.st_dev, 0, 1, status.st_ino).ljust(176))


@pytest.mark.parametrize(("mode", "expected"), [("r", (False, False)), ("a", (True, False)), ("w", (True, True))])
def test_a_program_that_holds_a_file_open_for_writing_is_found(root, monkeypatch, mode, expected):
    monkeypatch.setattr(holders, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(holders, "_libc", Libproc())
    plant(root, {"a.log": "one\n", "b.log": "one\n"})
    with open(root / "a.log", mode), open(root / "b.log", "w"):
        path = str(root / "a.log")
        assert (holders.has_writer(path), holders.has_writer_at_an_offset(path)) == expected


def test_a_sync_asks_the_drive_to_empty_its_cache_and_bears_a_refusal(tmp_path, monkeypatch):
    asked = []

    def refuse(descriptor, command):
        asked.append((descriptor, command))
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))

    monkeypatch.setattr(disk, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=refuse))
    with open(tmp_path / "a.txt", "wb") as file:
        disk.Disk().sync(file.fileno())
        assert asked == [(file.fileno(), 51)]
