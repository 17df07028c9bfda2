"""Says why there is no daemon to talk to, and what to do about it."""

import os
import signal

from hashline_server.client.wire import DaemonUnavailable
from hashline_server.daemon import lock
from hashline_server.protocol.locations import Locations

LOG_TAIL_BYTES = 2_000
LOCAL_HOME = "set HASHLINE_HOME to a folder on a local disk, which selects a private daemon"


def no_answer(locations: Locations) -> DaemonUnavailable:
    """Returns the error for a daemon that has a socket, but has not replied on it in time."""
    return DaemonUnavailable(f"The daemon does not answer. {_how_to_end_it(locations)} See {locations.log}.")


def no_socket(locations: Locations) -> DaemonUnavailable:
    """Returns the error for a lock whose holder has no socket, and shows no sign of work."""
    holder = lock.last_holder(locations.lock)
    if holder and not holder.is_on_this_machine:
        return DaemonUnavailable(
            f"A daemon on another machine, {holder.machine!a}, holds the lock of {locations.home}. Two machines cannot "
            f"share that folder. Run `hashline stop` there, or {LOCAL_HOME}."
        )
    if not holder or not _exists(holder.pid):
        return DaemonUnavailable(
            f"A process holds the lock {locations.lock}, but no daemon listens on {locations.socket}. "
            f"{_how_to_end_it(locations)} If another machine shares that folder, {LOCAL_HOME}."
        )
    trouble = f"has lost its socket, {locations.socket}"
    if holder.stage != "serving":
        trouble = f"is stuck while {holder.stage}"
    return DaemonUnavailable(
        f"The daemon holds its lock, but {trouble}. {_how_to_end_it(locations)} See {locations.log}."
    )


def failed_start(locations: Locations, exit_code: int | None) -> DaemonUnavailable:
    """Returns the error for a daemon that ended at once or, with no exit code, never reached its lock."""
    if exit_code is None:
        reason = "Python did not get as far as running it."
    elif exit_code < 0:
        reason = f"it was ended by a signal ({signal.strsignal(-exit_code)})."
    else:
        reason = _last_line(locations.log) or "its log is empty."
    return DaemonUnavailable(
        f"The daemon could not start: {reason}\nSee {locations.log}, or set HASHLINE_HOME to use a private daemon."
    )


def _how_to_end_it(locations: Locations) -> str:
    holder = lock.last_holder(locations.lock)
    if holder and holder.is_on_this_machine and _exists(holder.pid):
        return f"If that lasts, end it with `kill -9 {holder.pid}`: the next call starts another."
    return f"If that lasts, end the process that `lsof {locations.lock}` names: the next call starts a daemon."


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _last_line(path: str) -> str:
    with open(path, "rb") as log:
        log.seek(max(0, os.path.getsize(path) - LOG_TAIL_BYTES))
        return log.read().decode(errors="replace").strip().rpartition("\n")[2]
