"""On native Windows, hashline says to use WSL. Python here is stripped of what only POSIX has, to stand in for it."""

import subprocess
import sys

import pytest

from hashline_server.cli.commands import COMMANDS
from hashline_server.protocol.windows import USE_WSL

AS_ON_WINDOWS = """
import os, signal, socket, sys
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
del os.geteuid, os.getsid, os.fork, os.O_NOFOLLOW, os.O_NONBLOCK, signal.SIGALRM, signal.SIGHUP, socket.AF_UNIX
"""


def on_windows(program, *words):
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS + program, *words], capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("command", [*COMMANDS, "--help", "--version"])
def test_every_command_says_to_use_wsl(command):
    code = 0 if command == "hook" else 3
    assert on_windows("import hashline_server.__main__", command, "claude") == (code, "", f"{USE_WSL}\n")


def test_importing_the_client_says_to_use_wsl():
    assert on_windows("from hashline_server import Client") == (1, "", f"{USE_WSL}\n")


def test_a_program_can_do_without_the_client_and_keeps_its_own_tracebacks():
    program = "try:\n    from hashline_server import Client\nexcept ImportError as error:\n    print(error)\n1 / 0"
    _, stdout, stderr = on_windows(program)
    assert stdout == f"{USE_WSL}\n"
    assert stderr.startswith("Traceback") and "ZeroDivisionError" in stderr
