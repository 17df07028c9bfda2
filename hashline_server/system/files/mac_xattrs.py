"""The calls for extended attributes that `os` has only on Linux, for macOS. As on Linux, the ACL is one of them."""

import ctypes
import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_void_p

import xattr

ACL = "com.apple.system.Security"  # The kernel's own name for it, which no program can use.
# The kernel gives these to each file itself, and lets nobody set them.
KERNELS_OWN = ("com.apple.provenance", "com.apple.macl")

_libc = ctypes.CDLL(None, use_errno=True)
for _function in (_libc.acl_get_fd, _libc.acl_init, _libc.acl_from_text, _libc.acl_to_text):
    _function.restype = c_void_p


def listxattr(file: str | int) -> list[str]:
    names = [name for name in xattr.listxattr(file) if name not in KERNELS_OWN]
    return [*names, ACL] if _acl_text(file) else names


def getxattr(path: str, name: str) -> bytes:
    return _acl_text(path) if name == ACL else bytes(xattr.getxattr(path, name))


def setxattr(descriptor: int, name: bytes, value: bytes) -> None:
    if os.fsdecode(name) != ACL:
        xattr.setxattr(descriptor, name, value)
    elif b":deny" in value:
        # It may forbid to rename or remove the temp file.
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
    else:
        _set_acl(descriptor, _libc.acl_from_text(value))


def removexattr(descriptor: int, name: str) -> None:
    if name == ACL:
        _set_acl(descriptor, _libc.acl_init(0))
    else:
        xattr.removexattr(descriptor, name)


def _acl_text(file: str | int) -> bytes:
    """Empty if it has no ACL."""
    if isinstance(file, str):
        with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as opened:
            return _acl_text(opened.fileno())
    address = _libc.acl_get_fd(file)
    if not address and ctypes.get_errno() in (errno.ENOENT, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL):
        return b""
    with _owned(address) as acl, _owned(_libc.acl_to_text(acl, None)) as text:
        return ctypes.string_at(text)


def _set_acl(descriptor: int, address: int | None) -> None:
    with _owned(address) as acl:
        if _libc.acl_set_fd(descriptor, acl):
            raise _last_error()


@contextmanager
def _owned(address: int | None) -> Iterator[c_void_p]:
    if not address:
        raise _last_error()
    try:
        yield c_void_p(address)
    finally:
        _libc.acl_free(c_void_p(address))


def _last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
