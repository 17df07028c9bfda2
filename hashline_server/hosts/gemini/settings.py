"""Gemini CLI's files of settings."""

from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.settings_files import Layers, layers_with_system

SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")


def own_folder(place: CallSite) -> str:
    return f"{place.variables.get('GEMINI_CLI_HOME') or place.home}/.gemini"


def layers_of(place: CallSite) -> Layers:
    files = [f"{own_folder(place)}/settings.json", f"{place.started_in}/.gemini/settings.json"]
    return layers_with_system(files, SYSTEM_FOLDERS, place.variables, "GEMINI_CLI")
