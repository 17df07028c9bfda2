"""A private daemon, started by the command under test."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import NamedTuple

from benchmarks.errors import Failed, Refused
from benchmarks.systems.wire import TIMEOUT_SECONDS

_PROGRAM, *_ARGUMENTS = shlex.split(os.environ.get("HASHLINE") or "hashline")
# Absolute, because it is run in other folders.
COMMAND = [os.path.abspath(shutil.which(_PROGRAM) or _PROGRAM), *_ARGUMENTS]
EXIT_REFUSED = 1


class Daemon(NamedTuple):
    home: str
    socket: str
    pid: int
    command: list[str]


@contextmanager
def private_home(folder: Path, command: list[str] = COMMAND, checks: bool = True) -> Iterator[str]:
    """Gives a new `HASHLINE_HOME`, and at the end stops any daemon that was started there."""
    with TemporaryDirectory(prefix="hashline-home-") as home:
        if not checks:
            with suppress(Failed, Refused):  # A release without the setting asks no language server either.
                run_hashline(["config", "checks", "false"], home, folder, command=command)
        try:
            yield home
        finally:
            run_hashline(["stop"], home, folder, command=command)


@contextmanager
def private_daemon(folder: Path, command: list[str] = COMMAND, checks: bool = True) -> Iterator[Daemon]:
    with private_home(folder, command, checks) as home:
        state = json.loads(run_hashline(["start", "--json"], home, folder, command=command))
        yield Daemon(home, state["socket"], state["pid"], command)


def restart(daemon: Daemon, folder: Path) -> None:
    """Stops the daemon and starts another, which has the same socket but another `pid`."""
    for order in ("stop", "start"):
        run_hashline([order], daemon.home, folder, command=daemon.command)


def run_hashline(arguments: list[str], home: str, folder: Path, stdin: str = "", command: list[str] = COMMAND) -> str:
    done = run([*command, *arguments], folder, stdin, HASHLINE_HOME=home)
    if done.returncode == EXIT_REFUSED and done.stdout:
        raise Refused(done.stdout.decode())
    if done.returncode:
        raise Failed(f"`hashline {arguments[0]}` exited with {done.returncode}: {done.stderr.decode()}")
    return done.stdout.decode()


def run(command: list[str], folder: Path, stdin: str = "", **env: str) -> subprocess.CompletedProcess[bytes]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, env=os.environ | env, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        # Given a timeout, `communicate` polls for the exit, and its sleeps would be timed.
        deadline = Timer(TIMEOUT_SECONDS, child.kill)
        deadline.start()
        try:
            stdout, stderr = child.communicate(stdin.encode())
        finally:
            deadline.cancel()
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)
