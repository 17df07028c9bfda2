"""The kinds of agent that Claude Code runs, and which tools each may use."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from hashline_server.hosts.claude.settings import ClaudeSettings
from hashline_server.hosts.settings_files import FrontMatter, files_below
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.spelling import real_path

OUR_SERVER = "mcp__hashline"
TOOL = re.compile(r"([\w*-]+)(?:\([^)]*\))?")  # Claude Code passes over the brackets, as in `Edit(src/**)`.


class Definition(NamedTuple):
    file: str = ""
    tools: Sequence[str] = ()  # If there are none, it has all.
    disallowed: Sequence[str] = ()
    hooks: object = None

    def may_use(self, own_tools: Sequence[str], our_tools: Sequence[str]) -> bool:
        """Tells whether it has all of these tools of the host's, or the person has listed ours for that job."""
        if any(fnmatchcase(tool, pattern) for tool in own_tools for pattern in self.disallowed):
            return False
        ours = {OUR_SERVER, f"{OUR_SERVER}__*", *(f"{OUR_SERVER}__{tool}" for tool in our_tools)}
        has_own = not self.tools or "*" in self.tools or set(own_tools) <= set(self.tools)
        return has_own or not ours.isdisjoint(self.tools)


BUILT_IN = dict.fromkeys(("Explore", "Plan"), Definition(disallowed=("Edit", "Write")))


def definition_of(role: str, settings: ClaudeSettings) -> Definition:
    """Finds the definition that counts. An agent that is defined on the command line has none that we can read."""
    plugin_name, _, name = role.rpartition(":")
    for file in _files_of_plugin(plugin_name.partition(":")[0], settings) if plugin_name else _files(settings):
        matter = FrontMatter(file)
        if (matter.get("name") or os.path.basename(file).removesuffix(".md")) == name:
            tools, disallowed = (TOOL.findall(",".join(matter.strings(key))) for key in ("tools", "disallowedTools"))
            return Definition(file, tools, disallowed, matter.get("hooks"))
    return BUILT_IN.get(role, Definition())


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
