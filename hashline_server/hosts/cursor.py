"""Cursor, as its documentation and public reports have it. None of this has been run in Cursor."""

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
from hashline_server.hosts.hooked import HookedHost, Meaning, ToolUse, id_by_content
from hashline_server.hosts.host import Json
from hashline_server.hosts.instructions import RuleFiles, existing, folders_between
from hashline_server.hosts.rules import CallSite, Rule, Rules, gitignore_rule, ignore_file_rule
from hashline_server.hosts.settings_files import settings_in, strings_at
from hashline_server.hosts.skipped_hooks import HookDialect
from hashline_server.system.files.repositories import folders_above

SYSTEM_FOLDERS = ("/etc/cursor", "/Library/Application Support/Cursor")
HOOKS = HookDialect(
    before=["preToolUse", "beforeReadFile"],
    after=["postToolUse", "afterFileEdit"],
    edit_tools=["Write", "Delete"],
    read_tools=["Read"],
    our_prefix="MCP:",
    only_tools={"beforeReadFile": "Read", "afterFileEdit": "Write"},
)
MEANINGS: dict[str, Meaning] = {
    "sessionStart": Start,
    "beforeSubmitPrompt": Prompt,
    "preToolUse": Moment.BEFORE,
    "postToolUse": Moment.AFTER,
    "postToolUseFailure": Moment.AFTER,
    "stop": Stop,
    "sessionEnd": End,
}


class Cursor(HookedHost):
    label = "cursor"
    client_names = ("cursor-vscode", "Cursor")
    names_subagents = False
    meanings = MEANINGS

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        if payload["hook_event_name"] == "beforeReadFile":
            return self.agent_of(payload), LinesShown(payload["file_path"], 0, payload["content"].split("\n"))
        return super().event_in(payload)

    def agent_of(self, payload: Json) -> Agent:
        return Agent(payload["conversation_id"], folder=next(iter(payload["workspace_roots"]), None))

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        if use.tool == "Shell":
            return use.running()
        if use.tool in ("Write", "Delete"):
            path = given.get("file_path") or given["path"]
            return use.editing(ToolEdit(path, given.get("content"), is_within_our_means=not path.endswith(".ipynb")))
        # The name has no server's in it. A call that is not ours is never claimed.
        is_mcp = use.tool.startswith("MCP:") and use.moment is Moment.BEFORE
        return OurCall(id_by_content(given, agent.folder)) if is_mcp else None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        if answer.denial:
            return {"permission": "deny", "agent_message": answer.denial, "user_message": answer.denial}
        return {"additional_context": answer.context}

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return id_by_content(arguments, folder)

    def rules(self, place: CallSite) -> Rules:
        # The editor starts the bridge elsewhere, and names its workspace as a root.
        above_start = folders_above(f"{place.working_folder}/", place.worktree or place.working_folder)
        tops = list(dict.fromkeys([*above_start, *place.projects, *place.added_folders]))
        holders = dict.fromkeys([*SYSTEM_FOLDERS, *(f"{top}/.cursor" for top in [place.home, *tops])])
        files = [f"{holder}/hooks.json" for holder in holders]
        return Rules(
            [ignore_file_rule(".cursorignore"), *_denials("Read", tops, place)],
            list(_denials("Write", tops, place)),
            skipped_hooks=[hook for file in files for hook in HOOKS.skipped_in(file, settings_in(file).get("hooks"))],
            instructions_for=partial(_instructions_for, RuleFiles(".mdc", "globs"), place),
        )


def _denials(tool: str, tops: list[str], place: CallSite) -> Iterator[Rule]:
    """Yields the rules under `permissions.deny` in the settings of Cursor's command line."""
    folders = [f"{place.home}/.cursor", place.variables.get("CURSOR_CONFIG_DIR")]
    if config := place.variables.get("XDG_CONFIG_HOME"):
        folders.append(f"{config}/cursor")
    files = [
        *(f"{folder}/cli-config.json" for folder in folders if folder),
        *(f"{top}/.cursor/cli.json" for top in tops),
    ]
    for file in files:
        for entry in strings_at(settings_in(file), "permissions", "deny"):
            named_tool, _, pattern = entry.removesuffix(")").partition("(")
            if named_tool != tool or not pattern:
                continue
            name = f"`{entry}` in {file}"
            if pattern.startswith("~/"):
                yield gitignore_rule(name, pattern[1:], [place.home])
            else:
                yield gitignore_rule(name, pattern.removeprefix("./"), ["/"] if pattern.startswith("/") else tops)


def _instructions_for(rule_files: RuleFiles, place: CallSite, path: str) -> Iterator[str]:
    for top in dict.fromkeys(place.added_folders or [place.working_folder]):
        yield from rule_files.for_path(f"{top}/.cursor/rules", top, path)
        for folder in folders_between(top, path):
            yield from existing(folder, ["AGENTS.md"])
            yield from rule_files.for_path(f"{folder}/.cursor/rules", folder, path)
