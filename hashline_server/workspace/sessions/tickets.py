"""How an MCP call finds out who made it: a hook has announced it, under an id that the call then carries."""

import secrets

from hashline_server.hosts.events import Agent

MAX_TICKETS = 2000


class Tickets:
    def __init__(self) -> None:
        self._agents: dict[tuple[str, str], Agent] = {}  # By host and id, oldest first.

    def issue(self, host: str, agent: Agent, call_id: str | None) -> str:
        ticket = call_id or secrets.token_urlsafe(6)
        self._agents.pop((host, ticket), None)
        self._agents[host, ticket] = agent
        if len(self._agents) > MAX_TICKETS:
            del self._agents[next(iter(self._agents))]
        return ticket

    def holder(self, host: str, ticket: object) -> Agent | None:
        return self._agents.get((host, ticket)) if isinstance(ticket, str) else None
