"""Copilot CLI's events, and all that binds its own tools."""

import re
from collections.abc import Iterator
from functools import partial

from hashline_server.core import messages
from hashline_server.hosts.copilot.plan_mode import PROMPT_MARK, Mode, last_mode_in
from hashline_server.hosts.copilot.settings import hook_files, own_folder, path_rules
from hashline_server.hosts.events import Agent, Answer, Event, LinesShown, Moment, OurCall, ToolEdit
from hashline_server.hosts.hooked import HookedHost, ToolUse, changes_in_patch, id_by_content, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.instructions import RuleFiles, existing, folders_between
from hashline_server.hosts.recent import Recent
from hashline_server.hosts.rules import CallSite, Rules
from hashline_server.hosts.settings_files import settings_in, value_at
from hashline_server.hosts.skipped_hooks import HookDialect

# An event in capitals calls the tools by Claude Code's names, and one in camel case by Copilot CLI's own.
HOOKS = HookDialect(
    before=["PreToolUse", "preToolUse"],
    after=["PostToolUse", "postToolUse", "PermissionRequest", "permissionRequest"],
    edit_tools=["Edit", "Write", "edit", "create", "apply_patch"],
    read_tools=["Read", "view"],
    our_prefix="hashline-",
)
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
GOES_ON = re.compile(r"<command (?:started in (?:detached )?background|with shellId: \S+ is still running)")


class Copilot(HookedHost):
    """Copilot CLI. A hook announces a call by its content: calls have no id, and a ticket would cost context."""

    label = "copilot"
    client_names = ("copilot-cli",)
    page_bytes = 20_000
    only_hooks_name_subagents = True

    def __init__(self) -> None:
        # A subagent's event names only its parent, which may be a subagent too.
        self._conversations = Recent[str, str]()
        self._last_prompts = Recent[str, Mode]()  # By conversation.

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        if (prompt := payload.get("prompt")) is not None:
            if prompt.removeprefix(PROMPT_MARK).startswith("<system_notification>"):
                return None  # The person has said nothing.
            mode = Mode(str(payload.get("timestamp", "")), prompt.startswith(PROMPT_MARK))
            self._last_prompts[payload["session_id"]] = mode
            return super().event_in({**payload, "prompt": prompt.removeprefix(PROMPT_MARK)})
        result = value_at(payload, "tool_result", "text_result_for_llm", like="")
        given = payload.get("tool_input")
        given = {"input": given} if isinstance(given, str) else given  # A patch comes as bare text.
        call_id = id_by_content(given, payload.get("cwd"))
        return super().event_in({**payload, "tool_input": given, "tool_response": result, "tool_use_id": call_id})

    def agent_of(self, payload: Json) -> Agent:
        agent = super().agent_of(payload)
        if not (parent := value_at(payload, "parent_agent_id", like="")):
            return agent
        self._conversations[agent.subagent] = conversation = self._conversations.get(parent, parent)
        return agent._replace(conversation=conversation)

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        match use.tool, use.given:
            case "Bash", _:
                return use.running(goes_on=bool(GOES_ON.search(use.response)))
            case "Read", {"path": path} if use.moment is Moment.AFTER and not use.has_failed:
                first_line = (use.given.get("view_range") or [1])[0]
                return LinesShown(path, max(first_line - 1, 0), use.response.split("\n"))
            case "Write", {"path": path, "file_text": content}:
                return use.editing(ToolEdit(path, content))
            case "Edit" | "apply_patch", {"input": patch}:
                return use.editing(*changes_in_patch(patch))
            case "Edit", {"path": path}:
                edit = {"old_str": "", "new_str": "", **use.given}
                return use.editing(replacing(path, [edit], "old_str", "new_str"))
        return OurCall(use.call_id) if use.tool.startswith(HOOKS.our_prefix) and use.moment is Moment.BEFORE else None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        if answer.denial:
            return {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        return {"additionalContext": answer.context}

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return id_by_content(arguments, folder)

    def agent_in(self, meta: Json, place: CallSite) -> Agent | None:
        return Agent(session) if (session := place.variables.get("COPILOT_AGENT_SESSION_ID")) else None

    def rules(self, place: CallSite) -> Rules:
        hooks = {file: settings_in(file).get("hooks") for file in hook_files(place)}
        return path_rules(place)._replace(
            no_changes=messages.read_only("plan mode") if self._is_planning(place) else None,
            skipped_hooks=[hook for file, table in hooks.items() for hook in HOOKS.skipped_in(file, table)],
            instructions_for=partial(_instructions_for, RuleFiles(".instructions.md", "applyTo"), place),
        )

    def _is_planning(self, place: CallSite) -> bool:
        """Tells whether the conversation is in plan mode, by its log or its last prompt, whichever is later."""
        if not place.agent:
            return False
        conversation = place.agent.conversation
        logged = last_mode_in(f"{own_folder(place)}/session-state/{conversation}/events.jsonl")
        return max(logged, self._last_prompts.get(conversation, Mode())).is_plan


def _instructions_for(rule_files: RuleFiles, place: CallSite, path: str) -> Iterator[str]:
    for top in place.projects:
        yield from rule_files.for_path(f"{own_folder(place)}/instructions", top, path)
        yield from rule_files.for_path(f"{top}/.github/instructions", top, path)
    for folder in folders_between(place.working_folder, path):
        yield from existing(folder, INSTRUCTION_FILES)
