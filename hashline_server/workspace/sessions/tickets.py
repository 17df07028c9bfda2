"""How an MCP call finds out who made it: a hook has announced it, under an id that the call then carries.

Announcements are lost when the daemon stops, as it may while a host waits for an approval. A subagent's call would
then pass for its parent's, with the parent's rights and folder. So the conversations whose calls are announced are
kept in a file, and a call of theirs that comes unannounced is refused.
"""

import secrets
from collections import deque
from contextlib import suppress

from hashline_server.hosts.events import Agent
from hashline_server.system.files import own_files

MAX_TICKETS = 2000
MAX_AGENTS_OF_ONE_TICKET = 32
MAX_CONVERSATIONS = 1000


class Tickets:
    """The agent behind each announced call. `file` lists the conversations whose calls must be announced."""

    def __init__(self, file: str) -> None:
        self._agents: dict[tuple[str, str], list[Agent]] = {}  # By host and id, oldest first.
        self._file = file
        self._announcing: deque[str] = deque(maxlen=MAX_CONVERSATIONS)
        with suppress(OSError):
            self._announcing += own_files.read(file).decode(errors="replace").split()

    def issue(self, host: str, agent: Agent, call_id: str | None) -> str:
        """Notes that an agent is about to make a call, and returns the call's ticket: the host's id, or a new one."""
        ticket = call_id or secrets.token_urlsafe(6)
        earlier = self._agents.pop((host, ticket), [])[-MAX_AGENTS_OF_ONE_TICKET:]
        others = [
            each for each in earlier if (each.conversation, each.subagent) != (agent.conversation, agent.subagent)
        ]
        self._agents[host, ticket] = [*others, agent]
        if len(self._agents) > MAX_TICKETS:
            del self._agents[next(iter(self._agents))]
        return ticket

    def holder(self, host: str, ticket: object) -> Agent | None:
        """Gives the agent that announced this id last.

        Where an id stands for a call's content, several agents may announce it at once. Then each gets one call.
        """
        if not (isinstance(ticket, str) and (agents := self._agents.get((host, ticket)))):
            return None
        return agents.pop() if len(agents) > 1 else agents[0]

    def require_from_now_on(self, conversation: str) -> None:
        """Notes that a hook announces the calls of this conversation, which is named by its main session."""
        if not self.are_required_of(conversation):
            self._announcing.appendleft(conversation)
            with suppress(OSError):  # On a full disk, reads go on.
                own_files.replace(self._file, "\n".join(self._announcing).encode())

    def are_required_of(self, conversation: str) -> bool:
        return conversation in self._announcing
