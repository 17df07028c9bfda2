"""Codex."""

from collections.abc import Mapping

from hashline_server.hosts.events import Agent
from hashline_server.hosts.host import Host, Json


class Codex(Host):
    label = "codex"
    client_names = ("codex-mcp-client",)

    def agent_in(self, meta: Json, variables: Mapping[str, str]) -> Agent | None:
        if not (thread := meta.get("threadId")):
            return None
        conversation, turn = meta.get("sessionId") or thread, meta.get("x-codex-turn-metadata") or {}
        read_only = "Codex's read-only sandbox" if turn.get("sandbox_mode") == "read-only" else ""
        return Agent(conversation, "" if thread == conversation else thread, read_only=read_only)
