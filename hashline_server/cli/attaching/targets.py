"""Where a host is attached, and to which hashline."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from hashline_server.client.project import is_too_wide, project_root
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.recipe import Target
from hashline_server.protocol.hosts import host_variables
from hashline_server.protocol.locations import Locations

PATIENCE_SECONDS = 20


def this_project() -> str | None:
    """Returns the root of the project around the working folder, or None in a folder too wide to be one."""
    return None if is_too_wide(folder := os.getcwd()) else project_root(folder)


def target_for(host: str, project: str | None, is_exclusive: bool) -> Target:
    """Returns how a host is to start hashline, for one project or for all.

    A project's files are for other machines too, so they leave hashline's path and its home to the environment.
    """
    place = CallSite(os.path.abspath(os.path.expanduser("~")), os.getcwd(), host_variables())
    if project:
        return Target(host, place, project, ["hashline"], {}, is_exclusive)
    env = {"HASHLINE_HOME": Locations().home} if os.environ.get("HASHLINE_HOME") else {}
    return Target(host, place, None, _this_program(), env, is_exclusive)


def path_faults(target: Target) -> Iterator[str]:
    """Yields a fault if a project's files would not find a `hashline` on the PATH that can answer hooks."""
    if not target.project:
        return
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(["hashline", "hook", "--help"], capture_output=True, check=True, timeout=PATIENCE_SECONDS)
        return
    yield "The project's files run `hashline` from the PATH, which has none that knows hooks. Put this one there."


def shortened(text: str) -> str:
    """Returns the text with `~` for the home folder in its paths."""
    home = os.path.expanduser("~").rstrip("/")
    return text.replace(f" {home}/", " ~/") if home else text


def _this_program() -> list[str]:
    """Returns the command that runs this hashline, by its full path, since a desktop's hosts have a short PATH."""
    if os.path.basename(started_as := sys.argv[0]) != "hashline":
        return [sys.executable, "-P", "-m", "hashline_server"]
    # An installer's link outlasts the environment that it leads to.
    on_path = shutil.which("hashline")
    return [os.path.abspath(on_path if on_path and os.path.samefile(on_path, started_as) else started_as)]
