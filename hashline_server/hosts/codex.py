"""Codex."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hashline_server.hosts.events import Agent, Event, Moment, OurCall
from hashline_server.hosts.hooked import HookedHost, ToolUse, changes_in_patch
from hashline_server.hosts.host import Json
from hashline_server.hosts.rules import (
    GLOB_SIGN,
    Place,
    Rule,
    Rules,
    Spell,
    gitignore_rule,
    in_any_spelling,
    settings_in,
    strings_at,
    table_at,
    value_at,
)
from hashline_server.system.files.spelling import real_path

READ_ONLY = "Codex's read-only sandbox"
SYSTEM_FOLDER = "/etc/codex"
WORKSPACE_ROOTS = (":workspace_roots", ":project_roots")
DENIALS = ("deny", "none")
MAX_THREADS = 1000


class Codex(HookedHost):
    label = "codex"
    client_names = ("codex-mcp-client",)

    def __init__(self) -> None:
        # Only MCP calls name the sandbox. A hook must know it too, or `--exclusive` would leave no way to edit.
        self._read_only_threads: deque[str] = deque(maxlen=MAX_THREADS)

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        if use.tool == "Bash":
            return use.running()
        if use.tool == "apply_patch":
            return use.editing(*changes_in_patch(use.given["command"]))
        return OurCall(use.call_id) if use.tool.startswith("mcp__hashline__") and use.moment is Moment.BEFORE else None

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        if payload.get("tool_target_is_remote") or not (found := super().event_in(payload)):
            return None
        agent, event = found
        if not isinstance(event, OurCall) and (agent.subagent or agent.conversation) in self._read_only_threads:
            agent = agent._replace(read_only=READ_ONLY)
        return agent, event

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return meta.get("callId")

    def agent_in(self, meta: Json, place: Place) -> Agent | None:
        if not (thread := value_at(meta, "threadId", like="")):
            return None
        conversation, turn = meta.get("sessionId") or thread, table_at(meta, "x-codex-turn-metadata")
        is_read_only = turn.get("sandbox_mode") == "read-only"
        if thread in self._read_only_threads:
            self._read_only_threads.remove(thread)
        if is_read_only:
            self._read_only_threads.append(thread)
        # These are worktrees, not working folders. So they count only for a thread that works in another one.
        worktrees = [real_path(folder) for folder in table_at(turn, "workspaces")]
        folder = worktrees[0] if worktrees and set(worktrees).isdisjoint(place.projects()) else None
        subagent = "" if thread == conversation else thread
        return Agent(conversation, subagent, folder, read_only=READ_ONLY if is_read_only else "")

    def rules(self, place: Place) -> Rules:
        """Each profile that a settings file chooses binds, since Codex does not say which it has taken."""
        folders = [SYSTEM_FOLDER, own_folder(place), *(f"{top}/.codex" for top in reversed(place.projects()))]
        layers = [settings_in(f"{folder}/config.toml") for folder in folders]
        chosen = {value_at(layer, "default_permissions", like="") for layer in layers} - {""}
        managed = settings_in(f"{SYSTEM_FOLDER}/requirements.toml")
        profiles = [list(_entries(name, [*layers, managed], place)) for name in sorted(chosen)]
        for path in strings_at(managed, "permissions", "filesystem", "deny_read"):
            name = f"`{path}` in {SYSTEM_FOLDER}/requirements.toml"
            profiles.append([_entry(SYSTEM_FOLDER, path, "deny", name, place)])
        denials = [entry for entries in profiles for entry in entries if entry.access in DENIALS]
        unreadable = [entry.glob for entry in denials if entry.glob]
        unreadable += [in_any_spelling(partial(_limit, entries, DENIALS)) for entries in profiles]
        return Rules(unreadable, [in_any_spelling(partial(_limit, entries, ["read"])) for entries in profiles])


def own_folder(place: Place) -> str:
    return place.variables.get("CODEX_HOME") or f"{place.home}/.codex"


class _Entry(NamedTuple):
    path: str
    access: str
    name: str
    glob: Rule | None = None


def _entries(profile: str, layers: list[Json], place: Place, heirs: Sequence[str] = ()) -> Iterator[_Entry]:
    """A profile's own come after those that it inherits."""
    if profile == ":workspace":
        yield from (_Entry(real_path(top), "write", profile) for top in place.projects())
    for table in (table_at(layer, "permissions", profile) for layer in layers):
        if (parent := value_at(table, "extends", like="")) and parent not in heirs:
            yield from _entries(parent, layers, place, [*heirs, profile])
        for key, value in table_at(table, "filesystem").items():
            if key not in WORKSPACE_ROOTS and not key.startswith(("/", "~")):
                continue
            tops, start = (place.projects(), "") if key in WORKSPACE_ROOTS else (["/"], key)
            for path, access in value.items() if isinstance(value, dict) else [(".", value)]:
                name = f"`{key if path == '.' else path}` in Codex's permissions profile `{profile}`"
                yield from (_entry(top, os.path.join(start, path), access, name, place) for top in tops)


def _entry(folder: str, written: str, access: str, name: str, place: Place) -> _Entry:
    """Only what was written can be a pattern, whatever the folder is called."""
    if written.startswith(("~", "/")):
        folder, written = place.home if written.startswith("~") else "/", written.removeprefix("~").lstrip("/")
    written = os.path.normpath(written)
    while written.startswith("../"):
        folder, written = os.path.dirname(folder), written.removeprefix("../")
    glob = gitignore_rule(name, f"/{written}", [folder]) if GLOB_SIGN.search(written) else None
    return _Entry(real_path(os.path.join(folder, written)), access, name, glob)


def _limit(entries: list[_Entry], accesses: Sequence[str], spell: Spell, path: str) -> str | None:
    """The entry that is nearest to the path decides."""
    inside = spell(f"{path}/")
    above = [entry for entry in entries if inside.startswith(spell(f"{entry.path.removesuffix('/**').rstrip('/')}/"))]
    nearest = max(reversed(above), key=lambda entry: len(entry.path), default=None)
    return nearest.name if nearest and nearest.access in accesses else None
