"""`hashline doctor`: checks the daemon, ripgrep and each attached host, and says how to mend what is wrong."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple

from hashline_server.cli import servers, terminal
from hashline_server.cli.attaching.skipped_hooks import remarks_on_hooks
from hashline_server.cli.attaching.targets import PATIENCE_SECONDS, path_faults, shortened, target_for, this_project
from hashline_server.cli.command import DONE, REFUSED
from hashline_server.client.autostart import connect
from hashline_server.client.handshake import Greeting
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.hosts.setup.attachment import Attachment, Obstacle
from hashline_server.hosts.setup.recipes import RECIPES
from hashline_server.protocol.hosts import EXCLUSIVE
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.settings import SettingsFile
from hashline_server.workspace.access.environment import Environment

FINE, REMARK, FAULT = "ok", "note", "FAULT"
DAEMON_PATIENCE_SECONDS = 5


class Finding(NamedTuple):
    """One line of the report. `level` is FINE, REMARK or FAULT."""

    level: str
    subject: str
    text: str


def run() -> int:
    """Prints a line for each check, and returns a failing exit code if any is a fault."""
    locations = Locations()
    hosts = [finding for name in RECIPES for finding in _host(name)]
    none = Finding(REMARK, "Hosts", "None is attached by `hashline setup`. Run that to attach those that you have.")
    findings = [*_daemon(locations), _ripgrep(), *(hosts or [none]), *_hook_failure(locations)]
    if advice := servers.advice():
        findings.append(Finding(REMARK, "Language servers", advice))
    terminal.show(shortened("\n".join(f"{level:5}  {subject}: {text}" for level, subject, text in findings)))
    return REFUSED if any(finding.level == FAULT for finding in findings) else DONE


def _daemon(locations: Locations) -> Iterator[Finding]:
    """Yields whether the daemon answers, its warnings, and any fault in the settings. It starts one if need be."""
    try:
        with closing(connect(locations, Greeting(timeout=DAEMON_PATIENCE_SECONDS))) as channel:
            state = channel.request("hashline/status", {})
        yield Finding(FINE, "Daemon", f"hashline {state['version']} runs in {locations.home} (pid {state['pid']}).")
        yield from (Finding(REMARK, "Daemon", warning["message"]) for warning in state["warnings"])
        SettingsFile(locations.settings).current()
    except Refusal as refusal:
        yield Finding(FAULT, "Daemon", refusal.message)
    except OSError as error:
        is_hung = isinstance(error.__cause__ if isinstance(error, DaemonUnavailable) else error, TimeoutError)
        hung = f"It does not answer. End the process that `lsof {locations.lock}` names: the next call starts another."
        yield Finding(FAULT, "Daemon", hung if is_hung else str(error))


def _ripgrep() -> Finding:
    if program := Environment().program("rg"):
        with suppress(OSError, subprocess.SubprocessError, IndexError):
            said = subprocess.check_output([program, "--version"], text=True, timeout=PATIENCE_SECONDS)
            return Finding(FINE, "ripgrep", f"{said.split()[1]}, at {program}.")
    command = "brew install ripgrep" if sys.platform == "darwin" else "apt install ripgrep"
    return Finding(FAULT, "ripgrep", f"Searches need `rg`, and the PATH has none that runs. Install it: `{command}`.")


def _host(name: str) -> Iterator[Finding]:
    """Yields the findings for one host, as attached for all projects and for this one."""
    recipe = RECIPES[name]
    scopes = [found for project in dict.fromkeys([None, this_project()]) if (found := list(_scope(name, project)))]
    yield from (finding for found in scopes for finding in found)
    if len(scopes) > 1 and recipe.runs_hooks_twice:
        yield Finding(REMARK, recipe.title, f"Each hook runs twice here. `hashline setup {name} --remove` ends that.")
    if scopes:
        place = target_for(name, None, False).place
        unreadable = f"hashline cannot read these rules, so they do not bind its tools: {recipe.unreadable_rules}."
        for text in [*remarks_on_hooks(name, place), unreadable]:
            yield Finding(REMARK, recipe.title, text)


def _scope(name: str, project: str | None) -> Iterator[Finding]:
    """Yields whether a host's files for a project, or for all projects, are as `setup` would write them.

    It yields nothing if the host is not attached there.
    """
    recipe, target = RECIPES[name], target_for(name, project, is_exclusive=False)
    subject = f"{recipe.title}, in this project" if project else recipe.title
    try:
        if not (attachment := Attachment(recipe.pieces(target), {}, project)).exists():
            return
        texts = b"".join(filter(None, attachment.contents.values()))
        target = target._replace(is_exclusive=bool(re.search(rf"hook\W+{name}\W+{EXCLUSIVE}".encode(), texts)))
        changes = Attachment(recipe.pieces(target), {}, project).additions()
    except Obstacle as obstacle:
        yield Finding(FAULT, subject, f"{obstacle}.")
        return
    faults = [*path_faults(target), *recipe.obstacles(target)]
    if changes:
        flags = [flag for flag, is_set in (("--project", project), (EXCLUSIVE, target.is_exclusive)) if is_set]
        cause = f"{changes[0].path} is not as this hashline, with this HASHLINE_HOME, would set it up."
        faults.append(f"{cause} Run `{' '.join(['hashline setup', name, *flags])}`.")
    else:
        faults += recipe.faults(target)
    yield from (Finding(FAULT, subject, fault) for fault in faults)
    if not faults:
        yield Finding(FINE, subject, "Attached, exclusively." if target.is_exclusive else "Attached.")


def _hook_failure(locations: Locations) -> Iterator[Finding]:
    """Yields the last failure of a hook, and deletes its record, so that the next check shows whether it goes on."""
    with suppress(OSError), open(locations.hook_failure, errors="replace") as note:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(os.fstat(note.fileno()).st_mtime))
        cause = note.read().strip().rstrip(".")
        remedy = f"Run `hashline stop`. If it is told here again, see {locations.log}."
        yield Finding(FAULT, "Hooks", f"At {when} one failed, and its host went on unguarded ({cause}). {remedy}")
        os.remove(locations.hook_failure)
