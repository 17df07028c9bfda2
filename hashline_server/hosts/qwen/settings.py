"""Qwen Code's files of settings, and the paths that those keep its own tools from."""

from collections.abc import Iterator
from contextlib import suppress

import bracex

from hashline_server.hosts.rules import CallSite, Rule, Rules, gitignore_rule, ignore_file_rule, outside_rule
from hashline_server.hosts.settings_files import Layers, layers_with_system, listed_patterns, strings_at, table_at

SYSTEM_FOLDERS = ("/etc/qwen-code", "/Library/Application Support/QwenCode")
DEFAULT_IGNORE_FILES = (".agentignore", ".aiignore")
# The names by which settings may call each tool, under Claude Code's name for it.
TOOL_NAMES = {
    "Read": ("read_file", "Read", "ReadFile", "ReadFileTool"),
    "Edit": ("edit", "Edit", "EditFile", "EditTool", "replace"),
    "Write": ("write_file", "Write", "WriteFile", "WriteFileTool"),
    "NotebookEdit": ("notebook_edit", "NotebookEdit", "NotebookEditTool"),
}
READ_NAMES = TOOL_NAMES["Read"]
EDIT_NAMES = (*TOOL_NAMES["Edit"], *TOOL_NAMES["Write"], *TOOL_NAMES["NotebookEdit"])


def own_folder(place: CallSite) -> str:
    return place.variables.get("QWEN_HOME") or f"{place.home}/.qwen"


def layers_of(place: CallSite) -> Layers:
    files = [f"{own_folder(place)}/settings.json", *(f"{top}/.qwen/settings.json" for top in project_folders(place))]
    return layers_with_system(files, SYSTEM_FOLDERS, place.variables, "QWEN_CODE")


def project_folders(place: CallSite) -> list[str]:
    """Lists the folders whose `.qwen` counts. `qwen --worktree` reads that of the checkout which holds the worktree."""
    return list(dict.fromkeys([place.started_in.partition("/.qwen/worktrees/")[0], place.started_in]))


def path_rules(layers: Layers, place: CallSite) -> Rules:
    """Returns the rules for the paths that Qwen Code may not read or change, or would ask about."""
    included = [path for settings in layers.values() for path in strings_at(settings, "context", "includeDirectories")]
    workspace = [place.path_of("."), place.working_folder, *place.added_folders, *map(place.path_of, included)]
    outside = outside_rule("the bounds of Qwen Code's workspace", workspace)
    unreadable = [outside, *_ignore_rules(layers), *_listed(layers, READ_NAMES, place)]
    return Rules(unreadable, list(_listed(layers, EDIT_NAMES, place)))


def _ignore_rules(layers: Layers) -> Iterator[Rule]:
    """Yields a rule for each kind of ignore file. Its read tool obeys those even if the settings say not to."""
    tables = [table_at(settings, "context", "fileFiltering") for settings in layers.values()]
    chosen = [strings_at(table, "customIgnoreFiles") for table in tables if "customIgnoreFiles" in table]
    yield from map(ignore_file_rule, [".qwenignore", *(chosen[-1] if chosen else DEFAULT_IGNORE_FILES)])


def _listed(layers: Layers, tools: tuple[str, ...], place: CallSite) -> Iterator[Rule]:
    """Yields the rules under `deny` and `ask` that name a path. Unlike Claude Code's, none holds at any depth."""
    tops = [*project_folders(place), place.working_folder]
    starts = {"//": ["/"], "~/": [place.home], "/": tops, "./": tops, "": tops}
    for file, settings in layers.items():
        entries = [*strings_at(settings, "permissions", "deny"), *strings_at(settings, "permissions", "ask")]
        entries += strings_at(settings, "tools", "exclude")
        for tool in tools:
            for pattern in listed_patterns(entries, tool):
                start = next(filter(pattern.startswith, starts))
                for each in _alternatives(pattern[len(start) :]):
                    yield gitignore_rule(f"`{tool}({pattern})` in {file}", f"/{each}", starts[start])


def _alternatives(pattern: str) -> list[str]:
    """Spells out braces. A pattern with too many of them takes in everything, rather than too little."""
    with suppress(bracex.ExpansionLimitException):
        return bracex.expand(pattern, keep_escapes=True)
    return ["**"]
