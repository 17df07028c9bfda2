"""Gemini CLI."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple, cast
from unicodedata import normalize

import re2

from hashline_server.hosts.events import Agent, Answer, Change, Event, Moment, OurCall, Prompt, Shown, Start, Stop
from hashline_server.hosts.hooked import HookedHost, Meaning, ToolUse, id_by_content, replacing
from hashline_server.hosts.host import Json
from hashline_server.hosts.rules import (
    Place,
    Rule,
    Rules,
    gitignore_rule,
    ignore_file_rule,
    settings_in,
    strings_at,
    table_at,
    value_at,
)
from hashline_server.system.files.repositories import Repositories
from hashline_server.system.files.spelling import real_path

EDIT_TOOLS = ("write_file", "replace")
SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
PART_OF_A_FILE = re.compile(r"\nIMPORTANT: .*\nStatus: Showing lines (\d+)-(?s:.*?)\n--- FILE CONTENT .*---\n")
MEANINGS: dict[str, Meaning] = {
    "SessionStart": Start,
    "BeforeAgent": Prompt,
    "BeforeTool": Moment.BEFORE,
    "AfterTool": Moment.AFTER,
    "AfterAgent": Stop,
}


class Gemini(HookedHost):
    """Our calls get no ticket, since Gemini CLI would tell the model of it with every result."""

    label = "gemini"
    client_names = ("gemini-cli-mcp-client",)
    page_bytes = 40_000
    names_subagents = False
    meanings = MEANINGS

    def has_failed(self, payload: Json) -> bool:
        return bool(table_at(payload.get("tool_response")).get("error"))

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        # Not the whole input: the person may change an edit's text before it lands.
        use = use._replace(call_id=id_by_content(given.get("command") or given.get("file_path"), agent.folder))
        match use.tool, use.response:
            case "run_shell_command", _:
                return use.running()
            case "read_file", {"llmContent": str(content)} if not use.has_failed:
                part = PART_OF_A_FILE.match(content)
                start, text = (int(part[1]) - 1, content[part.end() :]) if part else (0, content)
                return Shown(given["file_path"], start, text.split("\n"))
            case "write_file", _:
                return use.editing(Change(given["file_path"], given["content"]))
            case "replace", _:
                return use.editing(replacing(given["file_path"], [given], "old_string", "new_string"))
        is_ours = use.tool.startswith("mcp_hashline_") and use.moment is Moment.BEFORE
        return OurCall(id_by_content(given, agent.folder)) if is_ours else None

    def output_for(self, payload: Json, answer: Answer) -> Json:
        return {"decision": "deny", "reason": answer.denial} if answer.denial else super().output_for(payload, answer)

    def call_id_in(self, meta: Json, arguments: Json, folder: str) -> str | None:
        return id_by_content(arguments, folder)

    def rules(self, place: Place) -> Rules:
        policies = sorted(_policies(place), key=lambda policy: policy.rank, reverse=True)
        unreadable = [*_ignore_rules(place), *_policy_rules(policies, ["read_file"], place)]
        unchangeable = list(_policy_rules(policies, list(EDIT_TOOLS), place))
        if plans := place.variables.get("GEMINI_PLANS_DIR"):
            unchangeable.append(gitignore_rule("plan mode, in which only Gemini CLI writes there", "*", [plans]))
        return Rules(unreadable, unchangeable)


def own_folder(place: Place) -> str:
    return f"{place.variables.get('GEMINI_CLI_HOME') or place.home}/.gemini"


def settings_files(place: Place) -> list[str]:
    """The last has the last word."""
    return [f"{folder}/settings.json" for folder in (own_folder(place), f"{place.started_in}/.gemini", *SYSTEM_FOLDERS)]


def _ignore_rules(place: Place) -> Iterator[Rule]:
    layers = [table_at(settings_in(file), "context", "fileFiltering") for file in settings_files(place)]
    filtering = {key: value for layer in layers for key, value in layer.items()}
    yield from map(ignore_file_rule, strings_at(filtering, "customIgnoreFilePaths"))
    if filtering.get("respectGeminiIgnore", True):
        yield ignore_file_rule(".geminiignore")
    repositories = Repositories()
    if filtering.get("respectGitIgnore", True) and repositories.worktree_of(real_path(place.started_in)):
        yield lambda path: "Gemini CLI's setting `respectGitIgnore`" if repositories.is_ignored(path) else None


class _Policy(NamedTuple):
    rank: tuple[int, int]
    tools: list[str]
    pattern: str
    allows: bool
    file: str


def _policies(place: Place) -> Iterator[_Policy]:
    """Gemini CLI does not say what mode it is in. So a denial for any mode but `plan` holds, and no such grant."""
    folders = [f"{glob.escape(own_folder(place))}/extensions/*", glob.escape(own_folder(place)), *SYSTEM_FOLDERS]
    for tier, folder in enumerate(folders):
        for file in sorted(glob.glob(f"{folder}/policies/*.toml")):
            for rule in value_at(settings_in(file), "rule", like=list[object]()):
                allows, modes = value_at(rule, "decision", like="") == "allow", strings_at(rule, "modes")
                if modes == ["plan"] or (allows and (modes or not tier)) or value_at(rule, "mcpName", like=""):
                    continue
                tools = strings_at(rule, "toolName") or [value_at(rule, "toolName", like="")]
                rank = tier, value_at(rule, "priority", like=0)
                yield _Policy(rank, tools, value_at(rule, "argsPattern", like=""), allows, file)


def _policy_rules(policies: list[_Policy], tools: list[str], place: Place) -> Iterator[Rule]:
    for tool in tools:
        own = [policy for policy in policies if not {tool, "*"}.isdisjoint(policy.tools)]
        # A denial with no pattern only switches the tool off, unless some paths are excepted from it.
        if not any(policy.allows and policy.pattern for policy in own):
            own = [policy for policy in own if policy.allows or policy.pattern]
        if not all(policy.allows for policy in own):
            yield partial(_denial, own, real_path(place.started_in))


def _denial(policies: list[_Policy], folder: str, path: str) -> str | None:
    """A denial holds in any spelling, and a grant only as it is written."""
    names = [json.dumps(each, ensure_ascii=False) for each in (path, os.path.relpath(path, folder))]
    in_any_form = {normalize(form, name) for name in names for form in ("NFC", "NFD")}.union(names)
    for policy in policies:
        pattern, spellings = (policy.pattern, set(names)) if policy.allows else (f"(?i){policy.pattern}", in_any_form)
        compiled = _compiled(pattern)
        if compiled and any(compiled.search(f'{{\0"file_path":{each}\0}}') for each in spellings):
            return None if policy.allows else f"a policy in {policy.file}"
    return None


@lru_cache(256)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    """RE2 cannot take long, but it lacks JavaScript's lookarounds. Gemini CLI too passes over what is not valid."""
    for engine in (re2, re):
        with suppress(engine.error):
            return cast(re.Pattern[str], engine.compile(pattern))
    return None
