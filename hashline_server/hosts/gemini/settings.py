"""Gemini CLI's files of settings."""

import os
from collections.abc import Mapping
from typing import Any

from hashline_server.hosts.rules import Place
from hashline_server.hosts.settings_files import settings_in

SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")

Layers = Mapping[str, Mapping[str, Any]]  # Each file's settings. The last has the last word.


def own_folder(place: Place) -> str:
    return f"{place.variables.get('GEMINI_CLI_HOME') or place.home}/.gemini"


def layers_of(place: Place) -> Layers:
    system = [f"{folder}/settings.json" for folder in SYSTEM_FOLDERS]
    if chosen := place.variables.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"):
        system = [chosen]
    defaults = [f"{os.path.dirname(file)}/system-defaults.json" for file in system]
    if chosen := place.variables.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"):
        defaults = [chosen]
    files = [*defaults, f"{own_folder(place)}/settings.json", f"{place.started_in}/.gemini/settings.json", *system]
    return {file: settings_in(file) for file in files}
