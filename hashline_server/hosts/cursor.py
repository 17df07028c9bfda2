"""Cursor, as its documentation and public reports have it. None of this has been run in Cursor."""

from hashline_server.hosts.events import Agent, Answer, Change, Event, Moment, OurCall, Prompt, Shown, Start, Stop
from hashline_server.hosts.hooked import HookedHost, Meaning, ToolUse, id_by_content
from hashline_server.hosts.host import Json
from hashline_server.hosts.rules import Place, Rules, ignore_file_rule

MEANINGS: dict[str, Meaning] = {
    "sessionStart": Start,
    "beforeSubmitPrompt": Prompt,
    "preToolUse": Moment.BEFORE,
    "postToolUse": Moment.AFTER,
    "postToolUseFailure": Moment.AFTER,
    "stop": Stop,
}


class Cursor(HookedHost):
    label = "cursor"
    client_names = ("cursor-vscode", "Cursor")
    names_subagents = False
    meanings = MEANINGS

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        if payload["hook_event_name"] == "beforeReadFile":
            return self.agent_of(payload), Shown(payload["file_path"], 0, payload["content"].split("\n"))
        return super().event_in(payload)

    def agent_of(self, payload: Json) -> Agent:
        return Agent(payload["conversation_id"], folder=next(iter(payload["workspace_roots"]), None))

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        if use.tool == "Shell":
            return use.running()
        if use.tool in ("Write", "Delete"):
            path = given.get("file_path") or given["path"]
            return use.editing(Change(path, given.get("content"), is_within_our_means=not path.endswith(".ipynb")))
        # The name has no server's in it. A call that is not ours is never claimed.
        is_mcp = use.tool.startswith("MCP:") and use.moment is Moment.BEFORE
        return OurCall(id_by_content(given, agent.folder)) if is_mcp else None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        if answer.denial:
            return {"permission": "deny", "agent_message": answer.denial, "user_message": answer.denial}
        return {"additional_context": answer.context}

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return id_by_content(arguments, folder)

    def rules(self, place: Place) -> Rules:
        return Rules([ignore_file_rule(".cursorignore")])
