"""What a server and its descendants take from the machine."""

import os
import subprocess
from pathlib import Path


def memory_mb(pid: int) -> float:
    """Resident memory."""
    return sum(map(own_memory_mb, _family(pid)))


def own_memory_mb(pid: int) -> float:
    return int(_ps("rss", pid)) / 1024


def cpu_seconds(pid: int) -> float:
    return sum(map(_own_cpu_seconds, _family(pid)))


def _own_cpu_seconds(pid: int) -> float:
    # Linux's `ps` rounds to whole seconds, and macOS has no /proc.
    if (stat := Path(f"/proc/{pid}/stat")).exists():
        user_ticks, system_ticks = stat.read_text().rpartition(")")[2].split()[11:13]
        return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")
    minutes, seconds = _ps("time", pid).split(":")
    return int(minutes) * 60 + float(seconds)


def _family(pid: int) -> list[int]:
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    parents = {int(child): int(parent) for child, parent in map(str.split, listing.splitlines())}
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family


def _ps(field: str, pid: int) -> str:
    return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(pid)], text=True)
