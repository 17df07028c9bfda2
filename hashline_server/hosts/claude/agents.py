"""The kinds of agent that Claude Code runs, and which tools each may use."""

from collections.abc import Iterator

from hashline_server.hosts.agent_definitions import AgentDefinition, first_definition
from hashline_server.hosts.claude.settings import ClaudeSettings
from hashline_server.hosts.settings_files import files_below
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.spelling import real_path

BUILT_IN = dict.fromkeys(("Explore", "Plan"), AgentDefinition(disallowed=("Edit", "Write")))


def definition_of(role: str, settings: ClaudeSettings) -> AgentDefinition:
    """Finds the definition that counts. An agent that is defined on the command line has none that we can read."""
    plugin_name, _, name = role.rpartition(":")
    files = _files_of_plugin(plugin_name.partition(":")[0], settings) if plugin_name else _files(settings)
    return first_definition(name, files) or BUILT_IN.get(role, AgentDefinition())


def _files(settings: ClaudeSettings) -> Iterator[str]:
    """Yields the files that define agents. Of two with one name, the first counts."""
    place = settings.place
    start = real_path(place.started_in)
    tops = [*settings.managed_folders, *folders_above(f"{start}/", place.worktree or start), *settings.projects]
    holders = [*(f"{top}/.claude" for top in [*tops, *place.added_folders]), settings.own_folder]
    for holder in dict.fromkeys(holders):
        yield from files_below(f"{holder}/agents", ".md")


def _files_of_plugin(name: str, settings: ClaudeSettings) -> Iterator[str]:
    for plugin in settings.plugins:
        if plugin.name == name:
            for path in [*plugin.paths_at("agents"), f"{plugin.folder}/agents"]:
                yield from [path] if path.endswith(".md") else files_below(path, ".md")
