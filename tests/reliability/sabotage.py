"""Makes a daemon's Nth file or store operation fail, or makes the process die there."""

import ctypes
import errno
import os
import sqlite3
import traceback
from functools import partial
from typing import NamedTuple

from hashline_server.system.files.disk import Disk
from hashline_server.workspace import upkeep
from tests.reliability.launcher import FORKS

SQLITE_CODES = {
    errno.ENOSPC: sqlite3.SQLITE_FULL,
    errno.EIO: sqlite3.SQLITE_IOERR,
    errno.EACCES: sqlite3.SQLITE_READONLY,
}


class Fault(NamedTuple):
    """A lasting fault fails every later operation too."""

    errno: int
    lasts: bool = False

    def __str__(self):
        return f"{errno.errorcode[self.errno]}{' from then on' * self.lasts}" if self.errno else "death"


DEATH = Fault(0)
ERRORS = [Fault(number, lasts) for number in SQLITE_CODES for lasts in (False, True)]


class Orders(ctypes.Structure):
    _fields_ = (
        ("is_armed", ctypes.c_bool),
        ("countdown", ctypes.c_int),
        ("errno", ctypes.c_int),
        ("lasts", ctypes.c_bool),
        ("trace", ctypes.c_char * 2**16),
    )


class Saboteur:
    """The test and its daemon share the orders, in memory."""

    def __init__(self, counts_upkeep=False):
        self._orders, self._counts_upkeep = FORKS.RawValue(Orders), counts_upkeep

    def arm(self, fault, at):
        orders = self._orders
        orders.countdown, orders.errno, orders.lasts, orders.trace = at, *fault, b""
        orders.is_armed = True

    def disarm(self):
        self._orders.is_armed = False

    @property
    def has_struck(self):
        return self._orders.countdown < 0

    @property
    def trace(self):
        """The operations since it was armed, up to the one that it struck."""
        return self._orders.trace.decode().splitlines()

    def seams(self):
        connection = type("Connection", (SabotagedConnection,), {"saboteur": self})
        return {"disk": SabotagedDisk(self), "connect": partial(sqlite3.connect, factory=connection)}

    def before(self, operation):
        """Raises OSError, or ends the process, if this operation's turn has come."""
        orders = self._orders
        if not orders.is_armed or (not self._counts_upkeep and is_upkeep()):
            return
        if not self.has_struck:
            orders.trace += f"{operation}\n".encode()
        orders.countdown -= 1
        if orders.countdown == -1 or (self.has_struck and orders.lasts):
            if not orders.errno:
                os._exit(1)
            raise OSError(orders.errno, os.strerror(orders.errno))


class SabotagedDisk:
    def __init__(self, saboteur):
        self._saboteur, self._disk = saboteur, Disk()

    def __getattr__(self, operation):
        return partial(self._run, operation)

    def write(self, descriptor, content):
        """In two operations, so that a fault can cut it off."""
        middle = len(content) // 2
        for half in (content[:middle], content[middle:]):
            self._run("write", descriptor, half)

    def _run(self, operation, *arguments):
        # Like `os.access`, it answers with a bool and never raises.
        if operation != "may_write":
            self._saboteur.before(operation)
        return getattr(self._disk, operation)(*arguments)


class SabotagedConnection(sqlite3.Connection):
    def execute(self, sql, arguments=()):
        try:
            self.saboteur.before(" ".join(sql.split()[:4]))
        except OSError as cause:
            error = sqlite3.OperationalError(cause.strerror)
            error.sqlite_errorcode = SQLITE_CODES[cause.errno]
            raise error from None
        return super().execute(sql, arguments)


def is_upkeep():
    """Upkeep runs at any time, so counting its operations would make a sweep skip others."""
    return any(frame.f_code.co_filename == upkeep.__file__ for frame, _ in traceback.walk_stack(None))
