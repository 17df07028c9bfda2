"""The instruction files that Claude Code loads when its own tools touch a path."""

from collections.abc import Iterator
from functools import cached_property

from hashline_server.hosts.claude.settings import ClaudeSettings
from hashline_server.hosts.instructions import RuleFiles, existing, folders_between, matches_any
from hashline_server.hosts.settings_files import strings_at
from hashline_server.system.files.repositories import Repositories, folders_above

OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
SHARED_NAMES = ("AGENTS.md", ".claude/AGENTS.md")  # These count only where there are none of its own.


class Instructions:
    """Finds the instruction files for paths. It remembers what it finds, so it serves one call."""

    def __init__(self, settings: ClaudeSettings) -> None:
        self._settings, self._rule_files = settings, RuleFiles(".md", "paths")

    def for_path(self, path: str) -> list[str]:
        """Returns the files that Claude Code would load on touching a path, less those that its settings exclude."""
        layers = self._settings.layers
        excluded = [pattern for layer in layers for pattern in strings_at(layer.settings, "claudeMdExcludes")]
        return [file for file in self._files_for(path) if not matches_any(file, excluded)]

    def _files_for(self, path: str) -> Iterator[str]:
        """Yields the rules that name a path, and the instruction files of the folders on the way down to it."""
        top, rule_files = self._settings.place.working_folder, self._rule_files
        # Of these folders, it has loaded at its start all but the rules that name paths.
        yield from rule_files.for_path(f"{self._settings.own_folder}/rules", top, path)
        for folder in self._starting_folders:
            yield from rule_files.for_path(f"{folder}/.claude/rules", folder, path)
        for folder in folders_between(top, path):
            if own := existing(folder, OWN_NAMES):
                yield from own
            elif (shared := existing(folder, SHARED_NAMES)) and not self._has_own_at_start:
                yield from shared
            yield from rule_files.for_every_path(f"{folder}/.claude/rules")
            yield from rule_files.for_path(f"{folder}/.claude/rules", folder, path)

    @cached_property
    def _starting_folders(self) -> list[str]:
        """The working folder and those above it, as far as the top of its worktree."""
        folder = self._settings.place.working_folder
        return folders_above(f"{folder}/", Repositories().worktree_of(folder) or folder)

    @cached_property
    def _has_own_at_start(self) -> bool:
        return any(existing(folder, OWN_NAMES) for folder in self._starting_folders)
