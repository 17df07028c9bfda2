"""The Markdown files that define a host's kinds of subagent, and say which tools each may use."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.hosts.events import Agent
from hashline_server.hosts.recent import Recent
from hashline_server.hosts.rules import Rules, Spell
from hashline_server.hosts.settings_files import FrontMatter
from hashline_server.protocol.relay import CHANGING_TOOLS, READING_TOOLS

OUR_SERVER = "mcp__hashline"
TOOL = re.compile(r"([\w*-]+)(?:\([^)]*\))?")  # Hosts pass over the brackets, as in `Edit(src/**)`.


class AgentDefinition(NamedTuple):
    """One kind of subagent, as its `file` defines it: the tools that it may and may not use, and its hooks."""

    file: str = ""
    tools: Sequence[str] = ()  # If there are none, it has all.
    disallowed: Sequence[str] = ()
    hooks: object = None

    def limits(self, role: str) -> Rules:
        """Bars our tools from each job for which the agent lacks the host's. Tools go by Claude Code's names."""
        may_edit, may_read = self._may_use(["Edit", "Write"], CHANGING_TOOLS), self._may_use(["Read"], READING_TOOLS)
        return Rules(
            no_changes=None if may_edit else messages.agent_may_not("change", role),
            no_reads=None if may_read else messages.agent_may_not("read", role),
        )

    def _may_use(self, own_tools: Sequence[str], our_tools: Sequence[str]) -> bool:
        """Tells whether it has all of these tools of the host's, or the person has listed ours for that job."""
        if any(fnmatchcase(tool, pattern) for tool in own_tools for pattern in self.disallowed):
            return False
        ours = {OUR_SERVER, f"{OUR_SERVER}__*", *(f"{OUR_SERVER}__{tool}" for tool in our_tools)}
        has_own = not self.tools or "*" in self.tools or set(own_tools) <= set(self.tools)
        return has_own or not ours.isdisjoint(self.tools)


def first_definition(name: str, files: Iterable[str], spell: Spell = str) -> AgentDefinition | None:
    """Gives the first definition of an agent with this name. Names are compared as `spell` gives them."""
    for file in files:
        matter = FrontMatter(file)
        if spell(str(matter.get("name") or os.path.basename(file).removesuffix(".md"))) == spell(name):
            tools, disallowed = (TOOL.findall(",".join(matter.strings(key))) for key in ("tools", "disallowedTools"))
            return AgentDefinition(file, tools, disallowed, matter.get("hooks"))
    return None


class RunningDefinitions:
    """Each agent's definition. Finding one reads many files, and an agent keeps the one that it started with."""

    def __init__(self) -> None:
        self._known = Recent[tuple[str, str, str], AgentDefinition]()

    def of(self, agent: Agent, find: Callable[[str], AgentDefinition]) -> AgentDefinition:
        """Returns an agent's definition. `find` looks one up by its role, the first time."""
        if not agent.role:
            return AgentDefinition()
        if (key := (agent.conversation, agent.subagent, agent.role)) not in self._known:
            self._known[key] = find(agent.role)
        return self._known[key]
