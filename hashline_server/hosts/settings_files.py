"""Reads a host's files of settings. A file that is missing, does not parse or has another shape says nothing."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import pyjson5
import yaml

from hashline_server.system.files.patterns import start_of

FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
# A key at the start of a line, with the lines below it that are indented, blank, comments or items of a list.
FRONT_MATTER_ENTRY = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?!\w).*)*)", re.MULTILINE)

Layers = Mapping[str, Mapping[str, Any]]  # The settings in each file. The last has the last word.
Value = TypeVar("Value")


def settings_in(path: str) -> Mapping[str, Any]:
    """Gives the settings in a file of TOML, or of JSON with or without comments."""
    return parsed_settings(content, path.endswith(".toml")) if (content := start_of(path)) else {}


def layers_with_system(files: list[str], folders: Sequence[str], variables: Mapping[str, str], prefix: str) -> Layers:
    """Reads the files between the system's defaults and the system's settings, as Gemini CLI and its forks do.

    The system's files lie in the `folders`, unless a variable that starts with `prefix` names others.
    """
    system = [f"{folder}/settings.json" for folder in folders]
    if chosen := variables.get(f"{prefix}_SYSTEM_SETTINGS_PATH"):
        system = [chosen]
    defaults = [f"{os.path.dirname(file)}/system-defaults.json" for file in system]
    if chosen := variables.get(f"{prefix}_SYSTEM_DEFAULTS_PATH"):
        defaults = [chosen]
    return {file: settings_in(file) for file in [*defaults, *files, *system]}


@lru_cache(64)
def parsed_settings(content: bytes, is_toml: bool = False) -> Mapping[str, Any]:
    """Returns the table in a file's content, or an empty one if it does not parse."""
    text = content.decode("utf-8-sig", "replace")
    try:
        settings = tomllib.loads(text) if is_toml else json_in(text)
    except (pyjson5.Json5Exception, tomllib.TOMLDecodeError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def json_in(text: str) -> Any:
    """Parses JSON that may have comments. Raises Json5Exception.

    The strict parser goes first, since only it takes half an emoji, which JavaScript writes for a cut one.
    """
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return pyjson5.decode(text)


class FrontMatter:
    """The YAML at the top of a Markdown file. Hosts forgive mistakes in it, so each entry is parsed by itself."""

    def __init__(self, path: str) -> None:
        found = FRONT_MATTER.match(start_of(path).decode("utf-8-sig", "replace").replace("\r\n", "\n"))
        self._entries = dict(FRONT_MATTER_ENTRY.findall(found[1])) if found else {}

    def get(self, key: str) -> object:
        """Gives a string, list or table, or None if there is no such entry."""
        return _yaml_value(self._entries[key]) if key in self._entries else None

    def strings(self, key: str) -> list[str]:
        """Returns an entry as a list, whether it is one string or several."""
        value = self.get(key)
        return [value] if isinstance(value, str) else strings_at(value)


@lru_cache(256)
def _yaml_value(written: str) -> object:
    try:
        return value_at(yaml.load(f"key:{written}", yaml.BaseLoader), "key", like=object())
    except (yaml.YAMLError, RecursionError):
        # People leave the quotes off a glob such as `*.ts`.
        return [line.strip().removeprefix("- ").strip("[]'\"") for line in written.strip().split("\n")]


def value_at(settings: object, *keys: str, like: Value) -> Value:
    """Returns the value under these nested keys, or `like` if it is missing or of another type than `like`."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, type(like)) else like


def list_at(settings: object, *keys: str) -> list[object]:
    return value_at(settings, *keys, like=list[object]())


def strings_at(settings: object, *keys: str) -> list[str]:
    return [each for each in list_at(settings, *keys) if isinstance(each, str)]


def table_at(settings: object, *keys: str) -> dict[str, Any]:
    return value_at(settings, *keys, like=dict[str, Any]())


def listed_patterns(entries: list[str], tool: str) -> list[str]:
    """Gives the patterns that a list of permissions has for this tool: `src/**` for the entry `Edit(src/**)`."""
    return [entry[len(tool) + 1 :].removesuffix(")") for entry in entries if entry.startswith(f"{tool}(")]


def paths_in(folder: str, ending: str = "") -> list[str]:
    """Lists what a folder holds, sorted, or only the names with this ending."""
    try:
        return [f"{folder}/{name}" for name in sorted(os.listdir(folder)) if name.endswith(ending)]
    except (OSError, ValueError):
        return []


def files_below(folder: str, ending: str, depth: int = 4) -> list[str]:
    """Lists the files with this ending in a folder and its subfolders. People link those in, so links are followed."""
    found = []
    for path in paths_in(folder):
        if path.endswith(ending):
            found.append(path)
        elif depth:
            found += files_below(path, ending, depth - 1)
    return found
