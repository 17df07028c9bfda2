"""`hashline servers`: which language servers check this project, and the person's consent to them."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from hashline_server.cli import terminal
from hashline_server.cli.command import DONE, WrongCall
from hashline_server.client import lifecycle
from hashline_server.client.handshake import HANDSHAKE_SECONDS, Greeting, silent
from hashline_server.client.wire import out_of_reach
from hashline_server.protocol.codes import Code
from hashline_server.protocol.hosts import SHELL_MARKS
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.repositories import Repositories
from hashline_server.system.files.spelling import real_path
from hashline_server.system.servers.consent import Consent
from hashline_server.system.servers.kinds import RUFF, program_of, project_servers
from hashline_server.system.servers.projects import marked_folder
from hashline_server.system.settings import SettingsFile
from hashline_server.workspace.access.environment import Environment

WHY_CONSENT = "A language server may run this project's code, outside any agent's sandbox"


class Project:
    """The folder to which consent applies: the one that already has it, or the worktree, or the working folder."""

    def __init__(self, locations: Locations) -> None:
        self._locations, self._folder = locations, real_path(os.getcwd())
        worktree = Repositories().worktree_of(self._folder)
        self._allowed_top = Consent(locations.consent).top_for(self._folder, worktree)
        self.top = self._allowed_top or worktree or self._folder

    def servers(self) -> Iterator[dict[str, Any]]:
        """Yields each server's name, extensions, command and state here.

        Raises Refusal if the settings are not valid.
        """
        settings, environment = SettingsFile(self._locations.settings).current(), Environment()
        taken: set[str] = set()
        for kind in (RUFF, *project_servers(settings)):
            if taken.issuperset(kind.languages):
                continue  # One of the person's own has its place.
            taken.update(kind.languages if kind.reads_project else ())
            project = marked_folder(kind, f"{self._folder}/.", self.top) or self.top
            program = program_of(kind, project, environment.absolute_search_path(), environment.home)
            state = "allowed" if self._allowed_top or not kind.reads_project else "not allowed"
            yield {
                "name": kind.name,
                "extensions": list(kind.languages),
                "command": [program, *kind.command[1:]] if program else None,
                "state": "turned off" if not settings.checks else state if program else "not found",
            }


def advice() -> str | None:
    """Returns a sentence for `setup` and `doctor`, if consent would let a server run here."""
    with suppress(Refusal):  # They tell of settings that are not valid themselves.
        if names := [each["name"] for each in Project(Locations()).servers() if each["state"] == "not allowed"]:
            return f"In a repository, `hashline servers allow` lets {' and '.join(names)} tell agents what they break."
    return None


def run(action: str | None, as_json: bool) -> int:
    """Runs `hashline servers`: gives or takes back consent if asked to, and then lists the servers."""
    locations = Locations()
    if action:
        top = Project(locations).top
        if action == "allow":
            _require_the_person(locations, top)
        try:
            locations.create()
            Consent(locations.consent).set(top, is_allowed=action == "allow")
        except OSError as error:
            raise out_of_reach(locations, error) from error
    project = Project(locations)
    servers, running = list(project.servers()), _ask_daemon(locations)["running"]
    for server in servers:
        own = [each for each in running if each["name"] == server["name"]]
        server["pids"] = [
            each["pid"] for each in own if f"{each['project'] or project.top}/".startswith(f"{project.top}/")
        ]
    if as_json:
        terminal.show_json({"folder": project.top, "servers": servers})
        return DONE
    lines = [f"Language servers for {project.top}:", *map(_row, servers)]
    if action == "allow":
        lines.append(f"{WHY_CONSENT}. `hashline servers deny` takes that back.")
    elif sentence := advice():
        lines.append(f"{sentence} {WHY_CONSENT}.")
    terminal.show("\n".join(lines))
    return DONE


def _row(server: dict[str, Any]) -> str:
    state = f"running (pid {', '.join(map(str, server['pids']))})" if server["pids"] else server["state"]
    return f"  {server['name']:12}{state:23} {shlex.join(server['command'] or [])}".rstrip()


def _require_the_person(locations: Locations, top: str) -> None:
    """Refuses consent for a whole home or disk, and consent that an agent may be giving in the person's place."""
    if top in ("/", real_path(Environment().home)):
        raise WrongCall(f"That would allow servers in all of {top}. Run it in one project.")
    is_at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if not is_at_terminal or any(map(os.environ.get, SHELL_MARKS)):
        raise Refusal(Code.E_ACCESS, f"Nothing was allowed. {WHY_CONSENT}, so a person must ask in their own terminal.")
    if sessions := _ask_daemon(locations)["commandsOf"]:
        cause = f"A command of {', '.join(sessions)} is running, and this could be a part of it"
        raise Refusal(Code.E_ACCESS, f"Nothing was allowed. {cause}. Try again when it has ended.")


def _ask_daemon(locations: Locations) -> Any:
    """Asks the daemon, if one runs, for its running servers and the sessions that are in a shell command.

    The question also makes the daemon end the servers that are no longer allowed.
    """
    if not (greeted := lifecycle.find(locations, Greeting(timeout=HANDSHAKE_SECONDS))):
        return {"running": [], "commandsOf": []}
    try:
        with closing(greeted[0]) as channel:
            return channel.request("hashline/servers", {})
    except OSError as error:
        raise silent(locations) from error
