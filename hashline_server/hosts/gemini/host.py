"""Gemini CLI's events, and all that binds its own tools."""

import re
from collections.abc import Iterator
from functools import partial

from hashline_server.hosts.events import (
    Agent,
    Answer,
    End,
    Event,
    LinesShown,
    Moment,
    OurCall,
    Prompt,
    Start,
    Stop,
    ToolEdit,
)
from hashline_server.hosts.gemini import paths
from hashline_server.hosts.gemini.settings import layers_of, own_folder
from hashline_server.hosts.hooked import HookedHost, Meaning, ToolUse, id_by_content, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.instructions import existing, folders_between
from hashline_server.hosts.rules import CallSite, Rules
from hashline_server.hosts.settings_files import Layers, paths_in, settings_in, strings_at, table_at, value_at
from hashline_server.hosts.skipped_hooks import HookDialect, SkippedHook

HOOKS = HookDialect(["BeforeTool"], ["AfterTool"], paths.EDIT_TOOLS, ["read_file"], "mcp_hashline_")
PART_OF_A_FILE = re.compile(r"\nIMPORTANT: .*\nStatus: Showing lines (\d+)-(?s:.*?)\n--- FILE CONTENT .*---\n")
MEANINGS: dict[str, Meaning] = {
    "SessionStart": Start,
    "BeforeAgent": Prompt,
    "BeforeTool": Moment.BEFORE,
    "AfterTool": Moment.AFTER,
    "AfterAgent": Stop,
    "SessionEnd": End,
}


class Gemini(HookedHost):
    """Gemini CLI. A hook announces our calls by their content, since the model would be told of each ticket."""

    label = "gemini"
    client_names = ("gemini-cli-mcp-client",)
    page_bytes = 40_000
    names_subagents = False
    meanings = MEANINGS

    def has_failed(self, payload: Json) -> bool:
        return bool(table_at(payload.get("tool_response")).get("error"))

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        # Not the whole input: the person may change an edit's text before it lands.
        use = use._replace(call_id=id_by_content(given.get("command") or given.get("file_path"), agent.folder))
        match use.tool, use.response:
            case "run_shell_command", _:
                return use.running()
            case "read_file", {"llmContent": str(content)} if not use.has_failed:
                part = PART_OF_A_FILE.match(content)
                start, text = (int(part[1]) - 1, content[part.end() :]) if part else (0, content)
                return LinesShown(given["file_path"], start, text.split("\n"))
            case "write_file", _:
                return use.editing(ToolEdit(given["file_path"], given["content"]))
            case "replace", _:
                return use.editing(replacing(given["file_path"], [given], "old_string", "new_string"))
        is_ours = use.tool.startswith(HOOKS.our_prefix) and use.moment is Moment.BEFORE
        return OurCall(id_by_content(given, agent.folder)) if is_ours else None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        return {"decision": "deny", "reason": answer.denial} if answer.denial else super().output_for(payload, answer)

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return id_by_content(arguments, folder)

    def rules(self, place: CallSite) -> Rules:
        layers = layers_of(place)
        return paths.path_rules(layers, place)._replace(
            skipped_hooks=list(_skipped_hooks(layers, place)),
            instructions_for=partial(_instructions_for, layers, place),
        )


def _skipped_hooks(layers: Layers, place: CallSite) -> Iterator[SkippedHook]:
    extensions = [f"{folder}/hooks/hooks.json" for folder in paths_in(f"{own_folder(place)}/extensions")]
    for file, settings in {**layers, **{file: settings_in(file) for file in extensions}}.items():
        yield from HOOKS.skipped_in(file, settings.get("hooks"))


def _instructions_for(layers: Layers, place: CallSite, path: str) -> Iterator[str]:
    names = ["GEMINI.md"]
    for settings in layers.values():
        names += [value_at(settings, "context", "fileName", like=""), *strings_at(settings, "context", "fileName")]
    for top in dict.fromkeys([place.working_folder, *place.added_folders]):
        for folder in folders_between(top, path):
            yield from existing(folder, filter(None, names))
