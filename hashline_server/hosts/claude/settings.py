"""Claude Code's files of settings, and the plugins that they turn on."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import list_at, paths_in, settings_in, table_at, value_at
from hashline_server.system.files.repositories import main_checkout_of

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
MANIFEST = ".claude-plugin/plugin.json"
SKILLS_SOURCE = "skills-dir"  # What stands for the marketplace of a plugin in a folder of skills.


class Layer(NamedTuple):
    """One file of settings. It `is_managed` if it is an administrator's."""

    file: str
    settings: Mapping[str, Any]
    tops: list[str]  # The folders at which its patterns that begin with one slash start.
    is_managed: bool


class Plugin(NamedTuple):
    """A plugin that is turned on, which may bring hooks and kinds of agent."""

    name: str
    folder: str
    manifest: Mapping[str, Any]

    def paths_at(self, key: str) -> list[str]:
        """Gives the files or folders that the manifest names under this key."""
        named = [self.manifest.get(key), *list_at(self.manifest, key)]
        return [os.path.normpath(os.path.join(self.folder, each)) for each in named if isinstance(each, str)]


def own_folder(place: CallSite) -> str:
    return place.variables.get("CLAUDE_CONFIG_DIR") or f"{place.home}/.claude"


class ClaudeSettings:
    """The settings as they are now. It remembers them, so it serves one call."""

    def __init__(self, place: CallSite) -> None:
        self.place, self.own_folder = place, own_folder(place)
        self.projects = list(dict.fromkeys(filter(None, [place.variables.get("CLAUDE_PROJECT_DIR"), *place.projects])))
        self.managed_folders = [folder for folder in MANAGED_FOLDERS if os.access(folder, os.F_OK)]
        self.layers = [layer for layer in self._all_layers() if layer.settings]  # The last has the last word.

    def deciding(self, *keys: str) -> tuple[object, str]:
        """Gives a setting's value, and the file that has the last word on it. Without one, the value is None."""
        for layer in reversed(self.layers):
            if keys[-1] in (table := table_at(layer.settings, *keys[:-1])):
                return table[keys[-1]], layer.file
        return None, ""

    @cached_property
    def plugins(self) -> list[Plugin]:
        return [*self._installed_plugins(), *self._plugins_among_skills()]

    def _all_layers(self) -> Iterator[Layer]:
        """Yields every file of settings that could count, with the one that has the last word last."""
        files = {f"{self.own_folder}/settings.json": [self.own_folder]}
        files |= {f"{top}/.claude/settings.json": self.projects for top in reversed(self.projects)}
        # All of a repository's worktrees share the local settings of its main checkout.
        main = main_checkout_of(self.place.worktree) if self.place.worktree else None
        sharing = [*self.projects, main] if main else self.projects
        files |= {f"{top}/.claude/settings.local.json": sharing for top in reversed(sharing)}
        for file, tops in files.items():
            yield Layer(file, settings_in(file), tops, is_managed=False)
        for folder in self.managed_folders:
            for file in [f"{folder}/managed-settings.json", *paths_in(f"{folder}/managed-settings.d", ".json")]:
                yield Layer(file, settings_in(file), [folder, *self.projects], is_managed=True)

    @cached_property
    def _switches(self) -> dict[str, object]:
        """Whether each plugin is on, by its name and marketplace."""
        return {key: value for each in self.layers for key, value in table_at(each.settings, "enabledPlugins").items()}

    def _installed_plugins(self) -> Iterator[Plugin]:
        if not (enabled := [key for key, value in self._switches.items() if value is True]):
            return
        installed = settings_in(f"{self.own_folder}/plugins/installed_plugins.json")
        for key in enabled:
            folders = {value_at(each, "installPath", like="") for each in list_at(installed, "plugins", key)}
            for folder in sorted(folders - {""}):
                yield Plugin(key.partition("@")[0], folder, settings_in(f"{folder}/{MANIFEST}"))

    def _plugins_among_skills(self) -> Iterator[Plugin]:
        for holder in dict.fromkeys([self.own_folder, *(f"{top}/.claude" for top in self.projects)]):
            for folder in paths_in(f"{holder}/skills"):
                if manifest := settings_in(f"{folder}/{MANIFEST}"):
                    name = value_at(manifest, "name", like=os.path.basename(folder))
                    if self._switches.get(f"{name}@{SKILLS_SOURCE}") is not False:
                        yield Plugin(name, folder, manifest)
