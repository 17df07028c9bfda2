"""What the daemon asks of each host. The defaults suit one that has no hooks and no rules."""

from collections.abc import Mapping
from typing import Any

from xxhash import xxh32_hexdigest

from hashline_server.core import messages
from hashline_server.hosts.events import Agent, Answer, Event
from hashline_server.hosts.rules import NO_RULES, CallSite, Rules

Json = Mapping[str, Any]


class Host:
    """One program that runs agents, such as Claude Code: how to read its events, and which rules it sets."""

    label = ""  # How its sessions' names start.
    client_names: tuple[str, ...] = ()  # As it calls itself in MCP.
    page_bytes: int | None = None  # The most that it passes on to its model whole.
    names_subagents = True  # If not, one session may be several agents.
    only_hooks_name_subagents = False  # If so, a call that no hook has announced passes for the main agent's.

    def event_in(self, payload: Json) -> tuple[Agent, Event] | None:
        """Returns the agent and the event that a hook's payload reports, or None if it does not concern us.

        It may raise LookupError or TypeError for a payload of another shape.
        """
        return None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        """Returns an answer that says something, as the JSON that this host expects from a hook."""
        return {}

    def started_in(self, agent: Agent, variables: Mapping[str, str]) -> str:
        """Returns the folder in which the host that runs a hook has started its bridge."""
        return agent.folder or "/"

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        """Returns the id under which a hook has announced this MCP call. `folder` is the bridge's own."""
        return None

    def agent_in(self, meta: Json, place: CallSite) -> Agent | None:
        """Returns the agent that makes an MCP call, as far as that is known without a hook."""
        return None

    def rules(self, place: CallSite) -> Rules:
        """Gives what the host's files and settings say of its own tools."""
        return NO_RULES

    def binding_rules(self, place: CallSite, may_skip_hooks: bool) -> Rules:
        """Gives all that binds a call of our tools: the host's rules, the agent's mode, and the person's guards."""
        rules = self.rules(place)
        if place.agent and place.agent.read_only:
            rules = rules._replace(no_changes=messages.read_only(place.agent.read_only))
        if place.agent and place.agent.is_in_unnamed_worktree:
            rules = rules._replace(no_reads=messages.unnamed_worktree())
        for hook in rules.skipped_hooks:
            if may_skip_hooks or not hook.is_guard:
                continue
            if hook.is_for_reads:
                rules = rules._replace(no_reads=rules.no_reads or messages.guarded_by_hook("read", hook.name))
            else:
                rules = rules._replace(no_changes=rules.no_changes or messages.guarded_by_hook("change", hook.name))
        return rules

    def session_of(self, agent: Agent) -> str:
        """Returns the name of an agent's session, which people see.

        It has hashes of the host's ids, which are long and often start alike.
        """
        name = f"{self.label}-{_short(agent.conversation)}"
        return f"{name}/{_short(agent.subagent)}" if agent.subagent else name


def _short(identifier: str) -> str:
    return xxh32_hexdigest(str(identifier).encode(errors="replace"))
