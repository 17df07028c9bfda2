"""Copilot CLI: an entry in its list of servers, and a file of hooks. It lets tools that only read run unasked."""

import os
from collections.abc import Iterator

from hashline_server.hosts.copilot.settings import MANAGED_FILES, own_folder, settings_files
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import settings_in, table_at
from hashline_server.hosts.setup.pieces import OUR_FOLDER, Piece, ServerEntry, signed_json
from hashline_server.hosts.setup.recipe import HOOK_SECONDS, Recipe, Target, any_of, hooks_table, matching

GUARDED = ("Bash", "Edit", "Write", "apply_patch")
MATCHERS = {
    "PreToolUse": any_of(*GUARDED, "hashline-.*"),
    "PostToolUse": any_of(*GUARDED, "Read"),
    "PostToolUseFailure": any_of(*GUARDED),
    **dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")),
}


class Copilot(Recipe):
    title = "Copilot CLI"
    commands = ("copilot",)
    runs_hooks_twice = True
    our_matcher = "hashline-.*"
    unreadable_rules = (
        "your organisation's content exclusions; managed settings from its server or a macOS profile; "
        "rules given on its command line; the hooks of its plugins, extensions and custom agents"
    )

    def own_folder(self, place: CallSite) -> str:
        return own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.github" if target.project else self.own_folder(target.place)
        servers = f"{folder}/mcp.json" if target.project else f"{folder}/mcp-config.json"
        hook = {"type": "command", "command": target.hook_command(), "timeoutSec": HOOK_SECONDS}
        hooks = hooks_table({event: hook | matching(tools) for event, tools in MATCHERS.items()})
        return [
            ServerEntry(servers, ["mcpServers", "hashline"], {"type": "local", **target.server(), "tools": ["*"]}),
            signed_json(f"{folder}/hooks/{OUR_FOLDER}.json", {"version": 1, **hooks}),
        ]

    def obstacles(self, target: Target) -> Iterator[str]:
        shared = f"{target.project}/.mcp.json"
        if target.project and os.path.exists(shared) and not table_at(settings_in(shared), "mcpServers", "hashline"):
            cause = f"Copilot CLI takes the project's servers from {shared}, and so not from .github/mcp.json."
            yield f"{cause} Run `hashline setup claude --project`, which adds hashline's there."
        for file in settings_files(target.place):
            if settings_in(file).get("disableAllHooks") is True:
                yield f"`disableAllHooks` in {file} keeps hashline's hooks from running. Take it out."
        for file in MANAGED_FILES:
            if settings_in(file).get("allowManagedHooksOnly") is True:
                cause = f"`allowManagedHooksOnly` in {file} keeps hashline's hooks from running."
                yield f"{cause} Ask your administrator to take it out."
