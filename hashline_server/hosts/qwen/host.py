"""Qwen Code's events, and all that binds its own tools."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from hashline_server.hosts.agent_definitions import AgentDefinition, RunningDefinitions
from hashline_server.hosts.events import Agent, Event, LinesShown, Moment, OurCall, ToolEdit
from hashline_server.hosts.hooked import HookedHost, ToolUse, id_by_content, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.instructions import RuleFiles
from hashline_server.hosts.qwen.agents import Subagents, definition_of
from hashline_server.hosts.qwen.settings import EDIT_NAMES, READ_NAMES, layers_of, own_folder, path_rules
from hashline_server.hosts.rules import CallSite, Rules
from hashline_server.hosts.settings_files import Layers, paths_in, settings_in
from hashline_server.hosts.skipped_hooks import HookDialect, SkippedHook

HOOKS = HookDialect(["PreToolUse"], ["PostToolUse", "PermissionRequest"], EDIT_NAMES, READ_NAMES, "mcp__hashline__")
PART_OF_A_FILE = re.compile(r"Showing lines (\d+)-\d+ of .*\n\n---\n\n")


class Qwen(HookedHost):
    """Qwen Code. A hook announces a call by its content, since calls have no id, and hooks cannot add one."""

    label = "qwen"
    client_names = ("qwen-cli-mcp-client-hashline",)
    page_bytes = 25_000
    only_hooks_name_subagents = True

    def __init__(self) -> None:
        self._subagents, self._definitions = Subagents(), RunningDefinitions()

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        if payload["hook_event_name"] == "UserPromptSubmit":
            # It also reports each batch of results, and its own reminders, as a prompt.
            prompt = payload.get("submitted_prompt") or payload.get("prompt", "")
            if "submitted_prompt" not in payload and prompt.lstrip()[:1] in ("", "<"):
                return None
            payload = {**payload, "prompt": prompt}
        elif payload.get("tool_name") == "agent":
            self._subagents.note_start(self.agent_of(payload), payload.get("tool_call_id", ""), payload["tool_input"])
        elif (payload.get("tool_name") or "").startswith(HOOKS.our_prefix):
            payload = {**payload, "tool_use_id": id_by_content(payload["tool_input"], payload.get("cwd"))}
        return super().event_in(payload)

    def agent_of(self, payload: Json) -> Agent:
        return self._subagents.completed(super().agent_of(payload))

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        match use.tool, use.response:
            case "run_shell_command" | "monitor", _:
                goes_on = use.tool == "monitor" or given.get("is_background") is True
                return use.running(goes_on=goes_on and not use.has_failed)
            case "read_file", {"llmContent": str(content)}:
                part = PART_OF_A_FILE.match(content)
                start, text = (int(part[1]) - 1, content[part.end() :]) if part else (0, content)
                return LinesShown(given["file_path"], start, text.split("\n"))
            case "write_file", _:
                return use.editing(ToolEdit(given["file_path"], given["content"]))
            case "edit", _:
                return use.editing(replacing(given["file_path"], [given], "old_string", "new_string"))
            case "notebook_edit", _:
                source = given.get("new_source", "")
                return use.editing(ToolEdit(given["notebook_path"], None, (("", source),), is_within_our_means=False))
        return OurCall(use.call_id) if use.tool.startswith(HOOKS.our_prefix) and use.moment is Moment.BEFORE else None

    def started_in(self, agent: Agent, variables: Mapping[str, str]) -> str:
        return variables.get("QWEN_PROJECT_DIR") or super().started_in(agent, variables)

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return id_by_content(arguments, folder)

    def agent_in(self, meta: Json, place: CallSite) -> Agent | None:
        return Agent(session) if (session := place.variables.get("QWEN_CODE_SESSION_ID")) else None

    def rules(self, place: CallSite) -> Rules:
        layers, agent = layers_of(place), place.agent or Agent("")
        definition, paths = self._definitions.of(agent, partial(definition_of, place=place)), path_rules(layers, place)
        return definition.limits(agent.role)._replace(
            unreadable=paths.unreadable,
            unchangeable=paths.unchangeable,
            skipped_hooks=list(_skipped_hooks(layers, definition, place)),
            instructions_for=partial(_instructions_for, RuleFiles(".md", "paths"), place),
        )


def _extensions(place: CallSite) -> list[str]:
    return paths_in(f"{own_folder(place)}/extensions")


def _skipped_hooks(layers: Layers, definition: AgentDefinition, place: CallSite) -> Iterator[SkippedHook]:
    files = [f"{each}/{name}" for each in _extensions(place) for name in ("qwen-extension.json", "hooks/hooks.json")]
    for file, settings in {**layers, **{file: settings_in(file) for file in files}}.items():
        yield from HOOKS.skipped_in(file, settings.get("hooks"))
    yield from HOOKS.skipped_in(definition.file, definition.hooks)


def _instructions_for(rule_files: RuleFiles, place: CallSite, path: str) -> Iterator[str]:
    for holder in [own_folder(place), f"{place.started_in}/.qwen", *_extensions(place)]:
        yield from rule_files.for_path(f"{holder}/rules", place.working_folder, path)
