"""What all hosts' hooks have in common. Most have copied the shape of Claude Code's, and so do our plugins."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from xxhash import xxh3_128_hexdigest

from hashline_server.hosts.events import (
    Agent,
    Answer,
    Editing,
    End,
    Event,
    Moment,
    Prompt,
    Running,
    Start,
    Stop,
    ToolEdit,
)
from hashline_server.hosts.host import Host, Json

PATCH_HEADER = re.compile(r"^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$", re.MULTILINE)
# What a host puts before the person's words, such as `<hook_context>` or `<ide_selection>`.
HOSTS_PREAMBLE = re.compile(r"\A(?:\s*<([a-z]+[_-][\w-]+)>.*?</\1>)+", re.DOTALL)
FOLDER_FIELDS = ("workdir", "dir_path", "working_directory", "directory")  # Shell tools' names for a command's folder.

Meaning = Moment | type[Start | Prompt | Stop | End]


class ToolUse(NamedTuple):
    """One call of a host's tool, before or after it runs. `given` has its arguments."""

    moment: Moment
    call_id: str
    tool: str
    given: Json
    response: Any
    has_failed: bool

    def editing(self, *changes: ToolEdit) -> Editing:
        """Returns this call as the event of an edit tool that makes these changes."""
        return Editing(self.moment, self.call_id, list(changes), self.has_failed)

    def running(self, goes_on: bool = False) -> Running:
        """Returns this call as the event of a shell tool."""
        folder = next(filter(None, map(self.given.get, FOLDER_FIELDS)), ".")
        return Running(self.moment, self.call_id, self.given["command"], goes_on, str(folder).replace("\0", ""))


class HookedHost(Host):
    """A host that has hooks. `meanings` says what each of its events is to us."""

    meanings: Mapping[str, Meaning] = {
        "SessionStart": Start,
        "SubagentStart": Start,
        "UserPromptSubmit": Prompt,
        "PreToolUse": Moment.BEFORE,
        "PostToolUse": Moment.AFTER,
        "PostToolUseFailure": Moment.AFTER,
        **dict.fromkeys(("Stop", "StopFailure", "SubagentStop", "Interrupt"), Stop),
        "SessionEnd": End,
    }

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        meaning = self.meanings.get(payload["hook_event_name"])
        # A conversation that goes on has been told of our tools.
        if meaning is None or payload.get("source") in ("resume", "fork"):
            return None
        agent = self.agent_of(payload)
        if meaning is Prompt:
            return agent, Prompt(HOSTS_PREAMBLE.sub("", str(payload.get("prompt") or "")))
        if not isinstance(meaning, Moment):
            return agent, meaning()
        call_id, response = payload.get("tool_use_id", ""), payload.get("tool_response")
        use = ToolUse(meaning, call_id, payload["tool_name"], payload["tool_input"], response, self.has_failed(payload))
        event = self.tool_event(use, agent)
        return (agent, event) if event else None

    def agent_of(self, payload: Json) -> Agent:
        """Returns the agent that an event is about."""
        return Agent(
            payload["session_id"],
            payload.get("agent_id") or "",
            payload.get("cwd"),
            role=payload.get("agent_type") or "",
            read_only="plan mode" if payload.get("permission_mode") == "plan" else "",
            response=payload.get("response_id") or "",
        )

    def has_failed(self, payload: Json) -> bool:
        """Tells whether this event reports the end of a call that failed."""
        return str(payload["hook_event_name"]).endswith("Failure")

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        """Returns what a call of one of the host's tools means to us, or None if nothing."""
        raise NotImplementedError

    def output_for(self, payload: Json, answer: Answer) -> Json:
        said = {"additionalContext": answer.context}
        if answer.denial:
            said = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **said}}


class PluginHost(HookedHost):
    """A host whose hooks are a plugin of ours, which takes our answer as it is."""

    def output_for(self, payload: Json, answer: Answer) -> Json:
        return answer._asdict()


def replacing(path: str, edits: list[Json], old: str, new: str) -> ToolEdit:
    """Returns the edit of a tool that replaces strings. `old` and `new` are the tool's names for those."""
    return ToolEdit(path, replacements=tuple((edit[old], edit[new]) for edit in edits))


def changes_in_patch(patch: str) -> list[ToolEdit]:
    """Returns each file's edit in a patch for `apply_patch`. A file may exist where one is added or moved."""
    changes: list[ToolEdit] = []
    _, *parts = PATCH_HEADER.split(patch.replace("\r\n", "\n"))
    for action, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        rows = body.split("\n")
        if action == "Add File":
            changes.append(ToolEdit(path, "".join(f"{row[1:]}\n" for row in rows if row.startswith("+"))))
        else:
            chunks = (chunk.split("\n") for chunk in re.split(r"(?m)^@@.*", body) if chunk.strip())
            pairs = tuple((_side_of(chunk, "-"), _side_of(chunk, "+")) for chunk in chunks)
            source = changes[-1].path if action == "Move to" and changes else ""
            changes.append(ToolEdit(path, replacements=pairs, moved_from="" if source == path else source))
    return changes


def _side_of(rows: list[str], sign: str) -> str:
    """Returns a chunk's text before the patch if `sign` is "-", and after it if that is "+"."""
    return "".join(f"{row[1:]}\n" for row in rows if row.startswith((sign, " ")))


def id_by_content(given: object, folder: str | None) -> str:
    """Returns an id for a call from its arguments and its folder, for a host whose calls have none.

    To be mixed up, two agents in one folder would have to make the very same call at once.
    """
    return xxh3_128_hexdigest(json.dumps([given, os.path.realpath(folder or "/")], sort_keys=True).encode())
