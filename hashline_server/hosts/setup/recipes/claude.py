"""Claude Code: the entry that `claude mcp add` writes, and a plugin that it loads from its folder of skills.

The server is not in the plugin, whose tools would have longer names, beside those of a server added by hand.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from hashline_server.hosts.claude.paths import EDIT_TOOLS
from hashline_server.hosts.claude.settings import MANIFEST, SKILLS_SOURCE, ClaudeSettings, own_folder
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import list_at, strings_at, value_at
from hashline_server.hosts.setup.pieces import OUR_FOLDER, ListedStrings, Piece, ServerEntry, signed_json
from hashline_server.hosts.setup.recipe import (
    NO_HOOKS,
    Recipe,
    Target,
    any_of,
    hooks_table,
)
from hashline_server.protocol.relay import READING_TOOLS

GUARDED = ("Bash", "Monitor", *EDIT_TOOLS)
MATCHERS = {
    "SessionStart": "startup|clear|compact",
    "PreToolUse": any_of(*GUARDED, "mcp__hashline__.*"),
    "PostToolUse": any_of(*GUARDED, "Read"),
    "PostToolUseFailure": any_of(*GUARDED),
    "PostToolBatch": None,
    **dict.fromkeys(("SubagentStart", "UserPromptSubmit", "Stop", "StopFailure", "SubagentStop", "SessionEnd")),
}


class Claude(Recipe):
    title = "Claude Code"
    commands = ("claude",)
    our_matcher = "mcp__hashline__.*"
    unreadable_rules = (
        "settings from the admin console or a macOS profile; rules, agents and plugins given on its command line; "
        "a skill's hooks"
    )

    def own_folder(self, place: CallSite) -> str:
        return own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.claude" if target.project else self.own_folder(target.place)
        state = f"{target.place.variables.get('CLAUDE_CONFIG_DIR') or target.place.home}/.claude.json"
        plugin = {"name": OUR_FOLDER, **hooks_table(target.hook_groups(MATCHERS))}
        servers = f"{target.project}/.mcp.json" if target.project else state
        return [
            ServerEntry(servers, ["mcpServers", "hashline"], {"type": "stdio", **target.server()}),
            signed_json(f"{folder}/skills/{OUR_FOLDER}/{MANIFEST}", plugin),
            ListedStrings(
                f"{folder}/settings.json", ["permissions", "allow"], [f"mcp__hashline__{t}" for t in READING_TOOLS]
            ),
        ]

    def obstacles(self, target: Target) -> Iterator[str]:
        settings, plugin = ClaudeSettings(target.place), f"{OUR_FOLDER}@{SKILLS_SOURCE}"
        are_disabled, file = settings.deciding("disableAllHooks")
        if are_disabled:
            yield f"`disableAllHooks` in {file} {NO_HOOKS} Take it out."
        is_enabled, file = settings.deciding("enabledPlugins", plugin)
        if is_enabled is False:
            yield f"`{plugin}` under `enabledPlugins` in {file} {NO_HOOKS} Take it out."
        managed = [layer for layer in settings.layers if layer.is_managed]
        admits_skills = any(_lists_skills(layer.settings, "strictKnownMarketplaces") for layer in managed)
        for layer in managed:
            for key, remedy in _policies_against_us(layer.settings, admits_skills):
                yield f"`{key}` in {layer.file} {NO_HOOKS} Ask your administrator to {remedy}."


def _policies_against_us(settings: Mapping[str, Any], admits_skills: bool) -> Iterator[tuple[str, str]]:
    """Yields each managed setting under which Claude Code does not load our plugin, with its remedy."""
    source = f'`{{"source": "{SKILLS_SOURCE}"}}`'
    if isinstance(settings.get("strictKnownMarketplaces"), list) and not admits_skills:
        yield "strictKnownMarketplaces", f"add {source} to it"
    if _lists_skills(settings, "blockedMarketplaces"):
        yield "blockedMarketplaces", f"take {source} out of it"
    if settings.get("allowManagedHooksOnly"):
        yield "allowManagedHooksOnly", "take it out"
    locked = settings.get("strictPluginOnlyCustomization")
    if locked is True or not {"skills", "hooks", "mcp"}.isdisjoint(strings_at(locked)):
        yield "strictPluginOnlyCustomization", "leave `skills`, `hooks` and `mcp` out of it"


def _lists_skills(settings: Mapping[str, Any], key: str) -> bool:
    return any(value_at(entry, "source", like="") == SKILLS_SOURCE for entry in list_at(settings, key))
