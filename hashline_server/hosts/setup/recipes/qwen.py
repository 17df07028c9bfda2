"""Qwen Code: the server, the hooks and the approval of our reads, all in its settings."""

from collections.abc import Iterator

from hashline_server.hosts.qwen.settings import layers_of, own_folder
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.pieces import ListedStrings, Piece, ServerEntry
from hashline_server.hosts.setup.recipe import NO_HOOKS, Recipe, Target, any_of, hooks_in
from hashline_server.protocol.relay import READING_TOOLS

GUARDED = ("run_shell_command", "monitor", "edit", "write_file", "notebook_edit")
MATCHERS = {
    "SessionStart": "startup|clear|compact",
    "PreToolUse": any_of(*GUARDED, "agent", "mcp__hashline__.*"),
    "PostToolUse": any_of(*GUARDED, "read_file"),
    "PostToolUseFailure": any_of(*GUARDED),
    **dict.fromkeys(("UserPromptSubmit", "Stop", "StopFailure", "SubagentStop", "SessionEnd")),
}


class Qwen(Recipe):
    title = "Qwen Code"
    commands = ("qwen",)
    runs_hooks_twice = True
    our_matcher = "mcp__hashline__.*"
    unreadable_rules = "rules and agents given on its command line; a skill's hooks"

    def own_folder(self, place: CallSite) -> str:
        return own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.qwen" if target.project else self.own_folder(target.place)
        file = f"{folder}/settings.json"
        return [
            ServerEntry(file, ["mcpServers", "hashline"], target.server() | {"alwaysLoadTools": True}),
            *hooks_in(file, target.hook_groups(MATCHERS)),
            ListedStrings(file, ["permissions", "allow"], [f"mcp__hashline__{tool}" for tool in READING_TOOLS]),
        ]

    def next_step(self, target: Target) -> str:
        return "Run `qwen mcp approve hashline` here, and start Qwen Code again." if target.project else ""

    def obstacles(self, target: Target) -> Iterator[str]:
        switches = [(file, each) for file, each in layers_of(target.place).items() if "disableAllHooks" in each]
        for file, settings in switches[-1:]:
            if settings["disableAllHooks"]:
                yield f"`disableAllHooks` in {file} {NO_HOOKS} Take it out."
