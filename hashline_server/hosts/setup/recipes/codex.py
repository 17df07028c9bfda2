"""Codex: a table in `config.toml`, and `hooks.json`. The hooks of a plugin did not run, even once approved."""

import json
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hashline_server.hosts.codex.host import own_folder
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import settings_in, table_at
from hashline_server.hosts.setup.pieces import Piece, ServerEntry
from hashline_server.hosts.setup.recipe import Recipe, Target, any_of, hooks_in

MATCHERS = {
    "SessionStart": "startup|clear|compact",
    "PreToolUse": any_of("Bash", "apply_patch", "mcp__hashline__.*"),
    "PostToolUse": any_of("Bash", "apply_patch"),
    **dict.fromkeys(("SubagentStart", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd")),
}
# Not `required`, with which Codex would not start once hashline is gone.
OPTIONS = {"env_vars": ["HASHLINE_HOME", "CODEX_HOME"], "omit_tools_from": ["deferred", "code_mode"]}
APPROVE = "Start Codex, type /hooks, and approve hashline's."
PATIENCE_SECONDS = 20


class Codex(Recipe):
    title = "Codex"
    commands = ("codex",)
    runs_hooks_twice = True
    our_matcher = "mcp__hashline__.*"
    unreadable_rules = "the hooks of its plugins"

    def own_folder(self, place: CallSite) -> str:
        return own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        folder = self._folder(target)
        server = ServerEntry(f"{folder}/config.toml", ["mcp_servers", "hashline"], target.server() | OPTIONS)
        return [server, *hooks_in(f"{folder}/hooks.json", target.hook_groups(MATCHERS))]

    def next_step(self, target: Target) -> str:
        trust = " It reads a project's files only once you trust the folder." if target.project else ""
        return f"{APPROVE} Until then, Codex's own edits are not guarded.{trust}"

    def faults(self, target: Target) -> Iterator[str]:
        """Yields why our hooks do not run: Codex does not load them, or the person has not approved them."""
        if (listed := listed_hooks(target.place.started_in)) is None:
            # Without Codex, an approval can be found, but not whether it is of today's hooks.
            approvals = table_at(settings_in(f"{self.own_folder(target.place)}/config.toml"), "hooks", "state")
            is_approved = any(key.startswith(f"{self._folder(target)}/hooks.json:") for key in approvals)
        elif ours := [hook for hook in listed if hook.get("command") == target.hook_command()]:
            is_approved = all(hook.get("enabled") and hook.get("trustStatus") == "trusted" for hook in ours)
        else:
            yield "Codex does not load hashline's hooks. Trust this folder in it, and leave `features.hooks` on."
            return
        if not is_approved:
            yield f"hashline's hooks await your approval. {APPROVE}"

    def _folder(self, target: Target) -> str:
        return f"{target.project}/.codex" if target.project else self.own_folder(target.place)


def listed_hooks(folder: str, env: dict[str, str] | None = None) -> list[dict[str, Any]] | None:
    """Asks Codex for its hooks, or returns None if it does not say. Only Codex knows whether an approval holds."""
    if not (program := shutil.which("codex")):
        return None
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "hashline", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    words = [program, "app-server"]
    with suppress(OSError, ValueError, LookupError), subprocess.Popen(words, env=env, **pipes) as server:
        assert server.stdin and server.stdout
        timer = threading.Timer(PATIENCE_SECONDS, server.terminate)
        timer.daemon = True
        timer.start()
        server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
        server.stdin.flush()
        for reply in map(json.loads, server.stdout):
            if reply.get("id") == 2:
                return list(reply["result"]["data"][0]["hooks"])
    return None
