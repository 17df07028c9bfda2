"""What a host is attached to, and what set-up and `doctor` ask of each host."""

import json
import shlex
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any, NamedTuple

from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.pieces import OUR_FOLDER, SIGNATURE, SIGNED_ENV, HookEntry, OwnFile, Piece
from hashline_server.protocol.hosts import EXCLUSIVE
from hashline_server.protocol.relay import CHANGING_TOOLS

HOOK_SECONDS = 15  # Longer than a hook waits for the daemon.
NO_HOOKS = "keeps hashline's hooks from running, so a subagent's limits do not bind its tools."

Matchers = Mapping[str, str | None]  # By event. With None, the hook always runs.


class Target(NamedTuple):
    """What one set-up attaches: a host, for the user or for one project, and the command that runs hashline."""

    host: str
    place: CallSite
    project: str | None  # None for all of the user's projects.
    program: list[str]  # What runs hashline.
    env: dict[str, str]
    is_exclusive: bool

    def server(self, *options: str) -> dict[str, Any]:
        """Returns the settings' entry that starts `hashline mcp`."""
        command, *args = self.program
        return {"command": command, "args": [*args, "mcp", *options], "env": SIGNED_ENV | self.env}

    def hook_words(self) -> list[str]:
        return [*self.program, "hook", self.host, *([EXCLUSIVE] if self.is_exclusive else [])]

    def hook_command(self, ending: str = "|| true") -> str:
        """Returns the shell command of our hook.

        It succeeds though hashline is gone, or is an old one that exits 2, which hosts take for a denial.
        """
        variables = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*variables, shlex.join(self.hook_words()), "2>/dev/null", ending])

    def hook_groups(self, matchers: Matchers, **fields: object) -> dict[str, dict[str, Any]]:
        """Returns our hook for each event, in the form that Claude Code, Codex and Gemini CLI share."""
        hooks = [{"type": "command", "command": self.hook_command(), "timeout": HOOK_SECONDS, **fields}]
        return {event: matching(matcher) | {"hooks": hooks} for event, matcher in matchers.items()}

    def plugin(self, folder: str) -> OwnFile:
        """Returns our plugin for this host as one file, since the host loads each file that it finds in the folder."""
        facts = {"server": [*self.program, "mcp"], "hook": self.hook_words(), "env": self.env}
        head = f"// {SIGNATURE}.\nconst HASHLINE = {json.dumps(facts | {'changing': CHANGING_TOOLS})};\n"
        parts = [(files(__package__) / f"plugins/{name}.js").read_text("utf-8") for name in ("asking", self.host)]
        return OwnFile(f"{folder}/{OUR_FOLDER}.js", "\n".join([head, *parts]))


class Recipe:
    """How one host is attached, and what `doctor` checks of it."""

    title = ""
    commands: tuple[str, ...] = ()
    runs_hooks_twice = False  # If it is attached both for the user and for the project.
    our_matcher = ""  # What a hook's matcher needs, to take our tools too.
    unreadable_rules = ""  # Those of the host's rules that hashline cannot read.

    def own_folder(self, place: CallSite) -> str:
        """Returns the folder of the user's settings for this host."""
        raise NotImplementedError

    def pieces(self, target: Target) -> list[Piece]:
        """Returns all that set-up adds to the host's files."""
        raise NotImplementedError

    def next_step(self, target: Target) -> str:
        """Returns what the person must still do after the set-up, or ""."""
        return f"Start {self.title} again, and trust this folder if it asks." if target.project else ""

    def obstacles(self, target: Target) -> Iterator[str]:
        """Yields the settings that keep the pieces from working, each with its remedy."""
        yield from ()

    def faults(self, target: Target) -> Iterator[str]:
        """Yields what else keeps them from working, which only the host can say. It may run the host to ask."""
        yield from ()


def any_of(*tools: str) -> str:
    """Returns a hook's matcher for exactly these tools."""
    return f"^({'|'.join(tools)})$"


def matching(matcher: str | None) -> dict[str, Any]:
    return {"matcher": matcher} if matcher else {}


def hooks_in(path: str, items: Mapping[str, dict[str, Any]]) -> list[HookEntry]:
    return [HookEntry(path, ["hooks", event], item) for event, item in items.items()]


def hooks_table(items: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    return {"hooks": {event: [item] for event, item in items.items()}}
