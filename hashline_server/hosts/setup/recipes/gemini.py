"""Gemini CLI: an extension for the user. A project can have none, so there it is entries in the settings."""

import json
from collections.abc import Iterator

from hashline_server.hosts import gemini
from hashline_server.hosts.rules import Place, settings_in, strings_at, table_at, value_at
from hashline_server.hosts.setup.pieces import OUR_FOLDER, SIGNATURE, OwnFile, Piece, Server, signed_json
from hashline_server.hosts.setup.recipe import (
    CHANGING_TOOLS,
    HOOK_SECONDS,
    READING_TOOLS,
    Recipe,
    Target,
    any_of,
    approves_all,
    hooks_in,
    hooks_table,
    switched_off,
)
from hashline_server.protocol.version import VERSION

GUARDED = ("run_shell_command", *gemini.EDIT_TOOLS)
MATCHERS = {
    "BeforeTool": any_of(*GUARDED, "mcp_hashline_.*"),
    "AfterTool": any_of(*GUARDED, "read_file"),
    **dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent")),
}
POLICY = f"""# {SIGNATURE}.

# These only read, as Gemini CLI's own tools do unasked.
[[rule]]
mcpName = "hashline"
toolName = {json.dumps(READING_TOOLS)}
decision = "allow"
priority = 0

# An approval of these, such as `trust`, would hold in plan mode too.
[[rule]]
mcpName = "hashline"
toolName = {json.dumps(CHANGING_TOOLS)}
modes = ["plan"]
decision = "deny"
priority = 999
"""


class Gemini(Recipe):
    title = "Gemini CLI"
    commands = ("gemini",)
    runs_hooks_twice = True

    def own_folder(self, place: Place) -> str:
        return gemini.own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        hooks = target.hook_groups(MATCHERS, name="hashline", timeout=HOOK_SECONDS * 1000)
        if target.project:
            file = f"{target.project}/.gemini/settings.json"
            return [Server(file, ["mcpServers", "hashline"], target.server()), *hooks_in(file, hooks)]
        folder = self.own_folder(target.place)
        manifest = {"name": OUR_FOLDER, "version": VERSION, "mcpServers": {"hashline": target.server()}}
        return [
            signed_json(f"{folder}/extensions/{OUR_FOLDER}/gemini-extension.json", manifest),
            signed_json(f"{folder}/extensions/{OUR_FOLDER}/hooks/hooks.json", hooks_table(hooks)),
            OwnFile(f"{folder}/policies/{OUR_FOLDER}.toml", POLICY),  # An extension may allow nothing.
        ]

    def faults(self, target: Target) -> Iterator[str]:
        for file in gemini.settings_files(target.place):
            config = table_at(settings_in(file), "hooksConfig")
            if config.get("enabled") is False or "hashline" in strings_at(config, "disabled"):
                yield f"`hooksConfig` in {file} keeps hashline's hooks from running. Take that out."

    def remarks(self, place: Place) -> Iterator[str]:
        file = f"{self.own_folder(place)}/policies/hashline.toml"
        if any("replace" in strings_at(rule, "toolName") for rule in value_at(settings_in(file), "rule", like=[None])):
            yield switched_off("The rule", file)
        for file in gemini.settings_files(place):
            if table_at(settings_in(file), "mcpServers", "hashline").get("trust"):
                yield approves_all("`trust`", file)
