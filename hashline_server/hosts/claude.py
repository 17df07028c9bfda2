"""Claude Code."""

from collections.abc import Iterator, Mapping

from hashline_server.hosts.events import (
    Agent,
    Answer,
    Change,
    Editing,
    Event,
    Moment,
    OurCall,
    Prompt,
    Running,
    Shown,
    Start,
    Stop,
)
from hashline_server.hosts.host import Host, Json
from hashline_server.hosts.rules import Place, Rule, Rules, gitignore_rule, settings_in

MOMENTS = {"PreToolUse": Moment.BEFORE, "PostToolUse": Moment.AFTER, "PostToolUseFailure": Moment.AFTER}
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


class Claude(Host):
    label = "claude-code"
    client_names = ("claude-code",)
    page_bytes = 50_000

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        read_only = "plan mode" if payload.get("permission_mode") == "plan" else ""
        agent = Agent(payload["session_id"], payload.get("agent_id") or "", payload.get("cwd"), read_only=read_only)
        return (agent, event) if (event := _event_in(payload)) else None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        said = {"additionalContext": answer.context}
        if answer.denial:
            said = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **said}}

    def call_id_in(self, meta: Json) -> str | None:
        return meta.get("claudecode/toolUseId")

    def agent_in(self, meta: Json, variables: Mapping[str, str]) -> Agent | None:
        return Agent(variables["CLAUDE_CODE_SESSION_ID"]) if "CLAUDE_CODE_SESSION_ID" in variables else None

    def rules(self, place: Place) -> Rules:
        """A path that Claude Code would ask about is left to its own tools, which do ask."""
        found = list(_path_rules(place))
        unreadable = [rule for tool, rule in found if tool == "Read"]
        return Rules(unreadable, [rule for tool, rule in found if tool in EDIT_TOOLS])


def _event_in(payload: Json) -> Event | None:
    match payload["hook_event_name"]:
        case "SessionStart" | "SubagentStart":
            return None if payload.get("source") in ("resume", "fork") else Start()
        case "UserPromptSubmit":
            return Prompt()
        case "Stop" | "SubagentStop" | "SessionEnd":
            return Stop()
        case name if name in MOMENTS:
            return _tool_event(MOMENTS[name], payload["tool_name"], payload["tool_input"], payload)
    return None


def _tool_event(moment: Moment, tool: str, given: Json, payload: Json) -> Event | None:
    call_id = payload.get("tool_use_id", "")
    match tool, payload.get("tool_response"):
        case "Bash", _:
            return Running(moment, call_id, given["command"])
        case "Read", {"file": {"filePath": path, "content": str(content)} as file}:
            return Shown(path, max(file.get("startLine", 1) - 1, 0), content.split("\n"))
        case "Write", _:
            return Editing(moment, call_id, [Change(given["file_path"], given["content"])])
        case "Edit" | "MultiEdit", _:
            texts = [edit[side] for edit in given.get("edits", [given]) for side in ("old_string", "new_string")]
            return Editing(moment, call_id, [Change(given["file_path"], quoted="\n".join(texts))])
        case "NotebookEdit", _:
            change = Change(given["notebook_path"], quoted=given.get("new_source", ""), is_within_our_means=False)
            return Editing(moment, call_id, [change])
    return OurCall(call_id) if moment is Moment.BEFORE and tool.startswith("mcp__") and "hashline" in tool else None


def _path_rules(place: Place) -> Iterator[tuple[str, Rule]]:
    """Each with its tool. One that names no path only switches off that tool of Claude Code's."""
    projects = [*filter(None, [place.variables.get("CLAUDE_PROJECT_DIR")]), *place.projects()]
    own_folder = place.variables.get("CLAUDE_CONFIG_DIR") or f"{place.home}/.claude"
    files = {f"{folder}/managed-settings.json": [folder] for folder in MANAGED_FOLDERS}
    files[f"{own_folder}/settings.json"] = [own_folder]
    files |= {f"{top}/.claude/settings{kind}.json": projects for top in projects for kind in ("", ".local")}
    for file, tops in files.items():
        for entry in _limits_in(settings_in(file)):
            tool, _, pattern = entry.removesuffix(")").partition("(")
            starts = {"//": ["/"], "~/": [place.home], "/": tops}
            if start := next(filter(pattern.startswith, starts), None):
                yield tool, gitignore_rule(f"`{entry}` in {file}", f"/{pattern[len(start) :]}", starts[start])
            elif pattern:
                yield tool, gitignore_rule(f"`{entry}` in {file}", pattern.removeprefix("./"), projects)


def _limits_in(settings: Json) -> list[str]:
    permissions = settings.get("permissions")
    lists = [permissions.get("deny"), permissions.get("ask")] if isinstance(permissions, dict) else []
    return [entry for entries in lists if isinstance(entries, list) for entry in entries if isinstance(entry, str)]
