"""Claude Code: the entry that `claude mcp add` writes, and a plugin that it loads from its folder of skills.

The server is not in the plugin, whose tools would have longer names, beside those of a server added by hand.
"""

from collections.abc import Iterator

from hashline_server.hosts import claude
from hashline_server.hosts.rules import Place, settings_in, strings_at
from hashline_server.hosts.setup.pieces import OUR_FOLDER, Names, Piece, Server, signed_json
from hashline_server.hosts.setup.recipe import (
    READING_TOOLS,
    Recipe,
    Target,
    any_of,
    approves_all,
    hooks_table,
    switched_off,
)

GUARDED = ("Bash", "Monitor", *claude.EDIT_TOOLS)
MATCHERS = {
    "SessionStart": "startup|clear|compact",
    "PreToolUse": any_of(*GUARDED, "mcp__hashline__.*"),
    "PostToolUse": any_of(*GUARDED, "Read"),
    "PostToolUseFailure": any_of(*GUARDED),
    **dict.fromkeys(("SubagentStart", "UserPromptSubmit", "Stop", "StopFailure", "SubagentStop")),
}


class Claude(Recipe):
    title = "Claude Code"
    commands = ("claude",)

    def own_folder(self, place: Place) -> str:
        return claude.own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.claude" if target.project else self.own_folder(target.place)
        state = f"{target.place.variables.get('CLAUDE_CONFIG_DIR') or target.place.home}/.claude.json"
        plugin = {"name": OUR_FOLDER, **hooks_table(target.hook_groups(MATCHERS))}
        servers = f"{target.project}/.mcp.json" if target.project else state
        return [
            Server(servers, ["mcpServers", "hashline"], {"type": "stdio", **target.server()}),
            signed_json(f"{folder}/skills/{OUR_FOLDER}/.claude-plugin/plugin.json", plugin),
            Names(f"{folder}/settings.json", ["permissions", "allow"], [f"mcp__hashline__{t}" for t in READING_TOOLS]),
        ]

    def faults(self, target: Target) -> Iterator[str]:
        for file in claude.settings_files(target.place):
            settings = settings_in(file)
            for key in filter(settings.get, ("disableAllHooks", "allowManagedHooksOnly")):
                yield f"`{key}` in {file} keeps hashline's hooks from running. Take it out."

    def remarks(self, place: Place) -> Iterator[str]:
        for file in claude.settings_files(place):
            if "Edit" in strings_at(settings_in(file), "permissions", "deny"):
                yield switched_off("Denying `Edit` and `Write`", file)
            if "mcp__hashline" in strings_at(settings_in(file), "permissions", "allow"):
                yield approves_all("`mcp__hashline`", file)
