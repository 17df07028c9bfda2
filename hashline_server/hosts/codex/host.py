"""Codex's events, and all that binds its own tools."""

from hashline_server.hosts.codex.sandbox import SYSTEM_FOLDER, Sandbox, sandbox_in, sandbox_rules
from hashline_server.hosts.events import Agent, Event, Moment, OurCall
from hashline_server.hosts.hooked import HookedHost, ToolUse, changes_in_patch
from hashline_server.hosts.host import Json
from hashline_server.hosts.recent import Recent
from hashline_server.hosts.rules import CallSite, Rules
from hashline_server.hosts.settings_files import settings_in, table_at, value_at
from hashline_server.hosts.skipped_hooks import HookDialect
from hashline_server.system.files.spelling import real_path

# A matcher may call `apply_patch` by the names of Claude Code's tools.
HOOKS = HookDialect(["PreToolUse"], ["PostToolUse"], ["apply_patch", "Edit", "Write"], [], "mcp__hashline__")


class Codex(HookedHost):
    label = "codex"
    client_names = ("codex-mcp-client",)

    def __init__(self) -> None:
        # Only MCP calls name the sandbox. A hook must know it too, or `--exclusive` would leave no way to edit.
        self._sandboxes = Recent[str, Sandbox]()  # By thread.

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        if use.tool == "Bash":
            return use.running()
        if use.tool == "apply_patch":
            return use.editing(*changes_in_patch(use.given["command"]))
        return OurCall(use.call_id) if use.tool.startswith(HOOKS.our_prefix) and use.moment is Moment.BEFORE else None

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        return None if payload.get("tool_target_is_remote") else super().event_in(payload)

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return meta.get("callId")

    def agent_in(self, meta: Json, place: CallSite) -> Agent | None:
        if not (thread := value_at(meta, "threadId", like="")):
            return None
        conversation, turn = meta.get("sessionId") or thread, table_at(meta, "x-codex-turn-metadata")
        # These are worktrees, not working folders. So they count only for a thread that works in another one.
        worktrees = [real_path(folder) for folder in table_at(turn, "workspaces")]
        folder = worktrees[0] if worktrees and place.worktree not in worktrees else None
        subagent = "" if thread == conversation else thread
        return Agent(conversation, subagent, folder)

    def rules(self, place: CallSite) -> Rules:
        folders = [SYSTEM_FOLDER, own_folder(place), *(f"{top}/.codex" for top in reversed(place.projects))]
        files = [f"{folder}/config.toml" for folder in folders]
        files += [f"{folder}/managed_config.toml" for folder in (own_folder(place), SYSTEM_FOLDER)]
        layers = {file: settings_in(file) for file in files}
        with_hooks = layers | {f"{folder}/hooks.json": settings_in(f"{folder}/hooks.json") for folder in folders}
        hooks = [hook for file, each in with_hooks.items() for hook in HOOKS.skipped_in(file, each.get("hooks"))]
        return sandbox_rules(self._sandbox_of(place), list(layers.values()), place)._replace(skipped_hooks=hooks)

    def _sandbox_of(self, place: CallSite) -> Sandbox:
        """Gives the sandbox that came with this call and remembers it. For a hook, it gives the thread's last one."""
        thread = (place.agent.subagent or place.agent.conversation) if place.agent else ""
        if not thread:
            return sandbox_in(place.meta)
        if not place.meta:
            return self._sandboxes.get(thread, Sandbox())
        self._sandboxes[thread] = sandbox = sandbox_in(place.meta)
        return sandbox


def own_folder(place: CallSite) -> str:
    return place.variables.get("CODEX_HOME") or f"{place.home}/.codex"
