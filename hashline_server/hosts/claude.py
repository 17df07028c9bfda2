"""Claude Code."""

import re
from collections.abc import Iterator, Mapping

from hashline_server.hosts.events import Agent, BackgroundEnd, Change, Event, Moment, OurCall, Shown
from hashline_server.hosts.hooked import HookedHost, ToolUse, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.rules import Place, Rule, Rules, gitignore_rule, settings_in, strings_at, table_at

EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
TASK_ID_KEYS = {"taskId", "backgroundTaskId"}  # In the response for a command that goes on in the background.
ENDED_TASK = re.compile(r"<tool-use-id>(.+?)</tool-use-id>\n(?:<.*\n){0,5}?<status>")


class Claude(HookedHost):
    label = "claude-code"
    client_names = ("claude-code",)
    page_bytes = 50_000

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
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
                return Shown(path, max(file.get("startLine", 1) - 1, 0), content.split("\n"))
            case "Write", _:
                return use.editing(Change(given["file_path"], given["content"]))
            case "Edit" | "MultiEdit", _:
                edits = given.get("edits", [given])
                return use.editing(replacing(given["file_path"], edits, "old_string", "new_string"))
            case "NotebookEdit", _:
                source = given.get("new_source", "")
                return use.editing(Change(given["notebook_path"], quoted=source, is_within_our_means=False))
        is_ours = use.tool.startswith("mcp__") and "hashline" in use.tool
        return OurCall(use.call_id) if is_ours and use.moment is Moment.BEFORE else None

    def started_in(self, agent: Agent, variables: Mapping[str, str]) -> str:
        return variables.get("CLAUDE_PROJECT_DIR") or super().started_in(agent, variables)

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return meta.get("claudecode/toolUseId")

    def agent_in(self, meta: Json, place: Place) -> Agent | None:
        return Agent(session) if (session := place.variables.get("CLAUDE_CODE_SESSION_ID")) else None

    def rules(self, place: Place) -> Rules:
        """A path that Claude Code would ask about is left to its own tools, which do ask."""
        found = list(_path_rules(place))
        unreadable = [rule for tool, rule in found if tool == "Read"]
        return Rules(unreadable, [rule for tool, rule in found if tool in EDIT_TOOLS])


def own_folder(place: Place) -> str:
    return place.variables.get("CLAUDE_CONFIG_DIR") or f"{place.home}/.claude"


def settings_files(place: Place) -> dict[str, list[str]]:
    """Each with the folders at which its patterns that begin with a slash start."""
    projects = _projects(place)
    files = {f"{folder}/managed-settings.json": [folder] for folder in MANAGED_FOLDERS}
    files[f"{own_folder(place)}/settings.json"] = [own_folder(place)]
    return files | {f"{top}/.claude/settings{kind}.json": projects for top in projects for kind in ("", ".local")}


def _projects(place: Place) -> list[str]:
    return [*filter(None, [place.variables.get("CLAUDE_PROJECT_DIR")]), *place.projects()]


def _path_rules(place: Place) -> Iterator[tuple[str, Rule]]:
    """Each with its tool. One that names no path only switches off that tool of Claude Code's."""
    for file, tops in settings_files(place).items():
        permissions = settings_in(file).get("permissions")
        for entry in [*strings_at(permissions, "deny"), *strings_at(permissions, "ask")]:
            tool, _, pattern = entry.removesuffix(")").partition("(")
            if tool not in ("Read", *EDIT_TOOLS):
                continue
            starts = {"//": ["/"], "~/": [place.home], "/": tops}
            if start := next(filter(pattern.startswith, starts), None):
                yield tool, gitignore_rule(f"`{entry}` in {file}", f"/{pattern[len(start) :]}", starts[start])
            elif pattern:
                yield tool, gitignore_rule(f"`{entry}` in {file}", pattern.removeprefix("./"), _projects(place))
