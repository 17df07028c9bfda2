"""The session of a command that names none: one for each terminal or script."""

import os
import zlib

from hashline_server.protocol.hosts import UNNAMED_SHELL, is_in_agents_shell

# Counted from the field after the command's name in /proc/PID/stat.
START_TIME_FIELD = 19


def is_at_persons_terminal() -> bool:
    """Tells whether the command runs at a terminal, and no agent host has marked the shell as its own."""
    return any(map(os.isatty, range(3))) and not is_in_agents_shell()


def shell_session() -> str:
    """Returns a name for this process's POSIX session.

    The id alone would hand a dead agent's memory to whoever draws that number next, so the name also says when the
    session's leader started. If the leader cannot be found, the parent process stands in.
    """
    session_id = os.getsid(0)
    birth = _birth(session_id) or _birth(os.getppid()) or os.urandom(8)
    return f"{UNNAMED_SHELL}{session_id}-{zlib.crc32(birth):08x}"


def _birth(pid: int) -> bytes | None:
    """Returns bytes that tell a process from any other that had or will have its id, or None if it is not found."""
    if not os.path.exists("/proc/self/stat"):
        return _birth_without_procfs(pid)
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat, open("/proc/sys/kernel/random/boot_id", "rb") as boot:
            ticks_since_boot = stat.read().rpartition(b")")[2].split()[START_TIME_FIELD]
            # Sandboxes that start together each count their ids from 1.
            namespace = os.stat("/proc/self/ns/pid").st_ino
            return b"%d %d %s %s" % (pid, namespace, ticks_since_boot, boot.read())
    except OSError:
        return None


def _birth_without_procfs(pid: int) -> bytes | None:
    """Returns a process's id and start time as `ps` prints them, as on macOS."""
    import subprocess

    try:
        listing = subprocess.run(["/bin/ps", "-o", "pid=,lstart=", "-p", str(pid)], capture_output=True, env={})
    except OSError:
        return None
    return listing.stdout.strip() or None
