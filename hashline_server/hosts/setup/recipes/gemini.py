"""Gemini CLI: an extension for the user. A project can have none, so there it is entries in the settings."""

import json
from collections.abc import Iterator

from hashline_server.hosts.gemini.paths import EDIT_TOOLS
from hashline_server.hosts.gemini.policies import paths_named
from hashline_server.hosts.gemini.settings import layers_of, own_folder
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import strings_at, table_at
from hashline_server.hosts.setup.pieces import OUR_FOLDER, SIGNATURE, OwnFile, Piece, ServerEntry, signed_json
from hashline_server.hosts.setup.recipe import (
    HOOK_SECONDS,
    Recipe,
    Target,
    any_of,
    hooks_in,
    hooks_table,
)
from hashline_server.protocol.relay import CHANGING_TOOLS, READING_TOOLS
from hashline_server.protocol.version import VERSION

GUARDED = ("run_shell_command", *EDIT_TOOLS)
MATCHERS = {
    "BeforeTool": any_of(*GUARDED, "mcp_hashline_.*"),
    "AfterTool": any_of(*GUARDED, "read_file"),
    **dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd")),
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
    our_matcher = "mcp_hashline_.*"
    unreadable_rules = (
        "policies given on its command line; the tools that a subagent lacks; "
        "plan mode, if you approve hashline's tools and have set up only with `--project`"
    )

    def own_folder(self, place: CallSite) -> str:
        return own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        hooks = target.hook_groups(MATCHERS, name="hashline", timeout=HOOK_SECONDS * 1000)
        if target.project:
            file = f"{target.project}/.gemini/settings.json"
            return [ServerEntry(file, ["mcpServers", "hashline"], target.server()), *hooks_in(file, hooks)]
        folder = self.own_folder(target.place)
        manifest = {"name": OUR_FOLDER, "version": VERSION, "mcpServers": {"hashline": target.server()}}
        return [
            signed_json(f"{folder}/extensions/{OUR_FOLDER}/gemini-extension.json", manifest),
            signed_json(f"{folder}/extensions/{OUR_FOLDER}/hooks/hooks.json", hooks_table(hooks)),
            OwnFile(f"{folder}/policies/{OUR_FOLDER}.toml", POLICY),  # An extension may allow nothing.
        ]

    def obstacles(self, target: Target) -> Iterator[str]:
        place, layers = target.place, layers_of(target.place)
        for file, settings in layers.items():
            config = table_at(settings, "hooksConfig")
            if config.get("enabled") is False or "hashline" in strings_at(config, "disabled"):
                yield f"`hooksConfig` in {file} keeps hashline's hooks from running. Take that out."
        loaded, folder = paths_named(layers, "policyPaths", place), place.path_of(f"{own_folder(place)}/policies")
        if loaded and not target.project and {folder, f"{folder}/{OUR_FOLDER}.toml"}.isdisjoint(loaded):
            cause = "The setting `policyPaths` leaves out the policy that keeps hashline from writing in plan mode."
            yield f"{cause} Add {folder}/{OUR_FOLDER}.toml to it."
