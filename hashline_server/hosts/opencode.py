"""opencode. Its events come from `setup/plugins/opencode.js`."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial

from hashline_server.hosts.events import Agent, Event, LinesShown, OurCall, Permission, ToolEdit
from hashline_server.hosts.hooked import PluginHost, ToolUse, changes_in_patch, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.instructions import existing, folders_between
from hashline_server.hosts.rules import CallSite, Rules, Spell, in_any_spelling
from hashline_server.hosts.settings_files import parsed_settings, settings_in, table_at
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.spelling import real_path

MANAGED_FOLDERS = ("/etc/opencode", "/Library/Application Support/opencode")
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")  # It loads the first that a folder has.


class Opencode(PluginHost):
    label = "opencode"
    client_names = ("opencode",)
    page_bytes = 50_000

    def agent_of(self, payload: Json) -> Agent:
        agent = super().agent_of(payload)
        if "rules" not in payload:
            return agent
        rules = [Permission(each["permission"], each["pattern"], each["action"]) for each in payload["rules"]]
        return agent._replace(permissions=_binding(rules, list(_listed(payload.get("shared_rules")))))

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        match use.tool, use.response:
            case "bash", _:
                return use.running()
            case "read", {"type": "file", "path": path, "text": str(text), "lineStart": int(line)}:
                return LinesShown(path, line - 1, text.split("\n"))
            case "write", _:
                return use.editing(ToolEdit(given["filePath"], given["content"]))
            case "edit", _:
                return use.editing(replacing(given["filePath"], [given], "oldString", "newString"))
            case "apply_patch", _:
                return use.editing(*changes_in_patch(given["patchText"]))
        return OurCall(None) if use.tool.startswith("hashline_") else None

    def rules(self, place: CallSite) -> Rules:
        """Returns opencode's permissions as rules. A path that it would ask about is left to its own tools."""
        agent = place.agent or Agent("")
        if (permissions := agent.permissions) is None:
            sources = [settings_in(file).get("permission") for file in settings_files(place)]
            sources.append(parsed_settings(place.variables.get("OPENCODE_PERMISSION", "").encode(errors="replace")))
            shared = [rule for source in sources for rule in _listed(source)]
            permissions = _binding(shared, shared)
        top = place.agents_worktree or "/"
        whose = f"opencode's agent `{agent.role}`" if agent.role else "opencode"
        reading, editing = ([rule for rule in permissions if _matches(tool, rule.tool)] for tool in ("read", "edit"))
        unreadable, unchangeable = (in_any_spelling(partial(_limit, each, top, whose)) for each in (reading, editing))
        return Rules([unreadable], [unchangeable], instructions_for=partial(_instructions_for, place))


def _instructions_for(place: CallSite, path: str) -> Iterator[str]:
    for folder in folders_between(place.working_folder, path):
        yield from existing(folder, INSTRUCTION_FILES)[:1]


def own_folder(place: CallSite) -> str:
    return f"{place.variables.get('XDG_CONFIG_HOME') or f'{place.home}/.config'}/opencode"


def settings_files(place: CallSite) -> list[str]:
    """Lists the files that may hold opencode's settings. The last has the last word."""
    start = real_path(place.started_in)
    projects = folders_above(f"{start}/", place.worktree or "")[::-1]
    folders = [*projects, *(f"{folder}/.opencode" for folder in [*projects, place.home])]
    folders += [*filter(None, [place.variables.get("OPENCODE_CONFIG_DIR")]), *MANAGED_FOLDERS]
    own = [f"{own_folder(place)}/{name}" for name in ("config.json", "opencode.json", "opencode.jsonc")]
    own += filter(None, [place.variables.get("OPENCODE_CONFIG")])
    return own + [f"{folder}/opencode.{ending}" for folder in folders for ending in ("json", "jsonc")]


def _listed(setting: object) -> Iterator[Permission]:
    """Yields the permissions in a setting, which may be one action, a table by tool, or tables by pattern."""
    for tool, value in table_at({"*": setting} if isinstance(setting, str) else setting).items():
        for pattern, action in table_at({"*": value} if isinstance(value, str) else value).items():
            yield Permission(tool, pattern, str(action))


def _binding(rules: list[Permission], shared: list[Permission]) -> tuple[Permission, ...]:
    """Returns the permissions that bind our tools too.

    A limit for all agents (`shared`) that names no path is left out, since it only turns opencode's own tool off.
    """
    with_exceptions = {rule.tool for rule in shared if rule.pattern != "*" and rule.action == "allow"}
    kept = rules[::-1]
    for rule in shared:
        if rule.pattern == "*" and rule.action != "allow" and rule.tool not in with_exceptions and rule in kept:
            kept.remove(rule)
    return tuple(reversed(kept))


def _matches(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def _limit(rules: Sequence[Permission], top: str, whose: str, spell: Spell, path: str) -> str | None:
    """Names the last permission that matches a path, unless that one allows."""
    name = spell(os.path.relpath(path, top))
    rule = next((rule for rule in reversed(rules) if _matches(name, spell(rule.pattern))), None)
    if not rule or rule.action == "allow":
        return None
    return f"the permission `{rule.tool}: {rule.pattern}: {rule.action}` of {whose}"
