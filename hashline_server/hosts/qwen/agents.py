"""Qwen Code's subagents: which kind each is, where it works, and which tools it may use."""

import os

from hashline_server.hosts.agent_definitions import AgentDefinition, first_definition
from hashline_server.hosts.events import Agent
from hashline_server.hosts.host import Json
from hashline_server.hosts.qwen.settings import TOOL_NAMES, own_folder, project_folders
from hashline_server.hosts.recent import Recent
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import files_below, paths_in, value_at

USUAL_NAMES = {name: usual for usual, names in TOOL_NAMES.items() for name in names}


class Subagents:
    """Remembers how each subagent was started, since its own events have only its id and its parent's folder."""

    def __init__(self) -> None:
        self._started = Recent[tuple[str, str], Agent]()  # By conversation, and id in lower case.

    def note_start(self, parent: Agent, call_id: str, arguments: Json) -> None:
        """Notes the role and the folder that a call of the `agent` tool gives its subagent."""
        role = value_at(arguments, "subagent_type", like="") or "general-purpose"
        subagent = parent._replace(role=role)
        if folder := value_at(arguments, "working_dir", like=""):
            subagent = subagent._replace(folder=os.path.join(parent.folder or "/", folder))
        elif arguments.get("isolation"):
            subagent = subagent._replace(is_in_unnamed_worktree=True)
        self._started[parent.conversation, f"{role}-{call_id}".lower()] = subagent

    def completed(self, agent: Agent) -> Agent:
        """Adds what is known of a subagent. One whose start was not seen, as before a restart, may be anywhere."""
        if not agent.subagent:
            return agent
        if not (started := self._started.get((agent.conversation, agent.subagent.lower()))):
            return agent._replace(is_in_unnamed_worktree=True)
        return started._replace(subagent=agent.subagent, read_only=agent.read_only)


def definition_of(role: str, place: CallSite) -> AgentDefinition:
    """Finds the definition that counts, and gives its tools their usual names."""
    holders = [f"{top}/.qwen" for top in reversed(project_folders(place))]
    holders += [own_folder(place), *paths_in(f"{own_folder(place)}/extensions")]
    files = (file for holder in holders for file in files_below(f"{holder}/agents", ".md"))
    # Qwen Code itself withholds our tools from its built-in agents that only read.
    found = first_definition(role, files, str.lower) or AgentDefinition()
    tools, disallowed = ([USUAL_NAMES.get(name, name) for name in names] for names in (found.tools, found.disallowed))
    return found._replace(tools=tools, disallowed=disallowed)
