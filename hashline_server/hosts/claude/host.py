"""Claude Code's events, and all that binds its own tools."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from hashline_server.hosts.agent_definitions import AgentDefinition, RunningDefinitions
from hashline_server.hosts.claude import paths
from hashline_server.hosts.claude.agents import definition_of
from hashline_server.hosts.claude.instructions import Instructions
from hashline_server.hosts.claude.settings import ClaudeSettings
from hashline_server.hosts.events import Agent, BackgroundEnd, Event, LinesShown, Moment, OurCall, Printed, ToolEdit
from hashline_server.hosts.hooked import HookedHost, ToolUse, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.rules import CallSite, Rules
from hashline_server.hosts.settings_files import list_at, settings_in, table_at
from hashline_server.hosts.skipped_hooks import HookDialect, SkippedHook

HOOKS = HookDialect(["PreToolUse"], ["PostToolUse", "PermissionRequest"], paths.EDIT_TOOLS, ["Read"], "mcp__hashline__")
TASK_ID_KEYS = {"taskId", "backgroundTaskId"}  # In the response for a command that goes on in the background.
ENDED_TASK = re.compile(r"<tool-use-id>(.+?)</tool-use-id>\n(?:<.*\n){0,5}?<status>")


class Claude(HookedHost):
    label = "claude-code"
    client_names = ("claude-code",)
    page_bytes = 50_000
    only_hooks_name_subagents = True

    def __init__(self) -> None:
        self._definitions = RunningDefinitions()

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        if payload["hook_event_name"] == "PostToolBatch":
            outputs = list(_outputs_in(payload["tool_calls"]))
            return (self.agent_of(payload), Printed(outputs)) if outputs else None
        prompt = payload.get("prompt", "")
        if not prompt.startswith("<task-notification>"):
            return super().event_in(payload)
        # This is news of a subagent or of a command in the background. The person has said nothing.
        ended = ENDED_TASK.search(prompt)
        return (self.agent_of(payload), BackgroundEnd(ended[1])) if ended else None

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        match use.tool, use.response:
            case "Bash" | "Monitor", _ if "command" in given:
                return use.running(goes_on=not TASK_ID_KEYS.isdisjoint(table_at(use.response)))
            case "Read", {"file": {"filePath": path, "content": str(content)} as file}:
                return LinesShown(path, max(file.get("startLine", 1) - 1, 0), content.split("\n"))
            case "Write", _:
                return use.editing(ToolEdit(given["file_path"], given["content"]))
            case "Edit" | "MultiEdit", _:
                edits = given.get("edits", [given])
                return use.editing(replacing(given["file_path"], edits, "old_string", "new_string"))
            case "NotebookEdit", _:
                source = given.get("new_source", "")
                return use.editing(ToolEdit(given["notebook_path"], None, (("", source),), is_within_our_means=False))
        is_ours = use.tool.startswith("mcp__") and "hashline" in use.tool
        return OurCall(use.call_id) if is_ours and use.moment is Moment.BEFORE else None

    def started_in(self, agent: Agent, variables: Mapping[str, str]) -> str:
        return variables.get("CLAUDE_PROJECT_DIR") or super().started_in(agent, variables)

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return meta.get("claudecode/toolUseId")

    def agent_in(self, meta: Json, place: CallSite) -> Agent | None:
        return Agent(session) if (session := place.variables.get("CLAUDE_CODE_SESSION_ID")) else None

    def rules(self, place: CallSite) -> Rules:
        settings, agent = ClaudeSettings(place), place.agent or Agent("")
        definition = self._definitions.of(agent, partial(definition_of, settings=settings))
        return definition.limits(agent.role)._replace(
            unreadable=paths.unreadable(settings),
            unchangeable=paths.unchangeable(settings),
            skipped_hooks=list(_skipped_hooks(settings, definition)),
            instructions_for=Instructions(settings).for_path,
        )


def _outputs_in(calls: list[Json]) -> Iterator[tuple[str, str]]:
    """Yields each shell command of a batch of calls, with its output."""
    for call in calls:
        match call:
            case {"tool_name": "Bash", "tool_input": {"command": str(command)}, "tool_response": str(output)}:
                yield command, output


def _skipped_hooks(settings: ClaudeSettings, definition: AgentDefinition) -> Iterator[SkippedHook]:
    """Yields the hooks that our tools skip, from the settings, the plugins, and the agent's own definition."""
    are_off = settings.deciding("disableAllHooks")[0] is True  # That leaves those of an administrator on.
    for layer in settings.layers:
        if layer.is_managed or not are_off:
            yield from HOOKS.skipped_in(layer.file, layer.settings.get("hooks"))
    if are_off:
        return
    yield from HOOKS.skipped_in(definition.file, definition.hooks)
    for plugin in settings.plugins:
        for table in [plugin.manifest.get("hooks"), *list_at(plugin.manifest, "hooks")]:
            yield from HOOKS.skipped_in(plugin.folder, table_at(table, "hooks") or table_at(table))
        for file in dict.fromkeys([f"{plugin.folder}/hooks/hooks.json", *plugin.paths_at("hooks")]):
            yield from HOOKS.skipped_in(file, settings_in(file).get("hooks"))
