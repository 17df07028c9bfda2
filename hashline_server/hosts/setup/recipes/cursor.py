"""Cursor: entries in `mcp.json` and `hooks.json`. None of this has been run in Cursor."""

from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.pieces import Piece, ServerEntry
from hashline_server.hosts.setup.recipe import (
    HOOK_SECONDS,
    Recipe,
    Target,
    any_of,
    hooks_in,
    matching,
)
from hashline_server.protocol.relay import CHANGING_TOOLS, READING_TOOLS

GUARDED = ("Shell", "Write", "Delete")
MATCHERS = {
    "preToolUse": any_of(*GUARDED, *(f"MCP:{tool}" for tool in READING_TOOLS + CHANGING_TOOLS)),
    **dict.fromkeys(("postToolUse", "postToolUseFailure"), any_of(*GUARDED)),
    **dict.fromkeys(("sessionStart", "beforeSubmitPrompt", "beforeReadFile", "stop", "sessionEnd")),
}
# Cursor is reported to take silence for a denial, and "allow" is not ours to say. It goes on after an exit code of 1.
FAILING_IF_SILENT = "| grep ."


class Cursor(Recipe):
    title = "Cursor"
    commands = ("cursor", "cursor-agent")
    runs_hooks_twice = True
    our_matcher = "MCP:.*"
    unreadable_rules = (
        "its modes; a team's settings; the hooks of its plugins, and those that it takes from Claude Code"
    )

    def own_folder(self, place: CallSite) -> str:
        return f"{place.home}/.cursor"

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.cursor" if target.project else self.own_folder(target.place)
        hook = {"command": target.hook_command(FAILING_IF_SILENT), "timeout": HOOK_SECONDS}
        return [
            ServerEntry(
                f"{folder}/mcp.json", ["mcpServers", "hashline"], target.server("--root", "${workspaceFolder}")
            ),
            *hooks_in(f"{folder}/hooks.json", {event: hook | matching(tools) for event, tools in MATCHERS.items()}),
        ]

    def next_step(self, target: Target) -> str:
        return "This follows Cursor's documentation, and has not been run in Cursor. Check it in Cursor's settings."
