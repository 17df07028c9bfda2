"""A host's own limits on paths, which bind our tools as they bind its own."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import pyjson5

from hashline_server.hosts.events import Agent
from hashline_server.system.files.patterns import Patterns, start_of
from hashline_server.system.files.repositories import Repositories, folders_above
from hashline_server.system.files.spelling import folded, real_path
from hashline_server.system.files.symlinks import names_through, symlinks_along

GLOB_SIGN = re.compile(r"[*?\[]")

# Takes an absolute path. If the rule takes that in, it gives the rule's name, for a person to find it by.
Rule = Callable[[str], str | None]
Spell = Callable[[str], str]
Value = TypeVar("Value")


class Rules(NamedTuple):
    unreadable: Sequence[Rule] = ()
    unchangeable: Sequence[Rule] = ()
    read_only: str = ""


NO_RULES = Rules()


class Place(NamedTuple):
    """Where a host runs. `variables` are those of `protocol/hosts.py`."""

    home: str
    started_in: str
    variables: Mapping[str, str]
    agent: Agent | None = None

    def projects(self) -> list[str]:
        """The folders whose settings may count: where the host started, its repository, and the agent's worktree."""
        repositories, folder = Repositories(), self.agent.folder if self.agent else None
        tops = [repositories.worktree_of(real_path(each)) for each in (self.started_in, folder) if each]
        return list(dict.fromkeys([self.started_in, *filter(None, tops)]))


def gitignore_rule(name: str, pattern: str, folders: Sequence[str]) -> Rule:
    """The pattern applies below each of the folders, and behind the symlinks that it names. It serves one call."""
    rule = _gitignore_rule(name, pattern, tuple(folders))
    parts = pattern.removeprefix("**/").strip("/").replace("\\", "").split("/")
    if not (links := {link: real_path(link) for folder in folders for link in symlinks_along(folder, parts)}):
        return rule
    return lambda path: next(filter(None, map(rule, names_through(links, path))), None)


def in_any_spelling(rule_for: Callable[[Spell, str], str | None]) -> Rule:
    """It takes in a path as both are written, or as both are folded. So an exception never reaches further."""
    return lambda path: rule_for(str, path) or rule_for(folded, path)


def ignore_file_rule(file_name: str) -> Rule:
    """For the files of this name in any folder above a path, as far as its worktree. It serves one call."""
    repositories = Repositories()

    def rule(path: str) -> str | None:
        for folder in folders_above(path, repositories.worktree_of(os.path.dirname(path)) or ""):
            file = os.path.join(folder, file_name)
            if pattern := repositories.patterns(file, fold_case=True).hides(path[len(folder) + 1 :]):
                return f"`{pattern}` in {file}"
        return None

    return rule


def settings_in(path: str) -> Mapping[str, Any]:
    """TOML, or JSON with or without comments. Hosts pass over a file that does not parse."""
    return parsed_settings(start_of(path), path.endswith(".toml"))


def json_in(text: str) -> Any:
    """Raises Json5Exception. Only the strict parser takes half an emoji, which JavaScript writes for a cut one."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return pyjson5.decode(text)


def value_at(settings: object, *keys: str, like: Value) -> Value:
    """`like` stands in for a value that is missing, or of another type."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, type(like)) else like


def strings_at(settings: object, *keys: str) -> list[str]:
    return [each for each in value_at(settings, *keys, like=list[object]()) if isinstance(each, str)]


def table_at(settings: object, *keys: str) -> dict[str, Any]:
    return value_at(settings, *keys, like=dict[str, Any]())


@lru_cache(64)
def parsed_settings(content: bytes, is_toml: bool = False) -> Mapping[str, Any]:
    text = content.decode("utf-8-sig", "replace")
    try:
        settings = tomllib.loads(text) if is_toml else json_in(text)
    except (pyjson5.Json5Exception, tomllib.TOMLDecodeError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


@lru_cache(1024)
def _gitignore_rule(name: str, pattern: str, folders: tuple[str, ...]) -> Rule:
    patterns = Patterns([pattern], fold_case=True)
    starts = {folded(f"{each.rstrip('/')}/") for folder in folders for each in (folder, real_path(folder))}

    def rule(path: str) -> str | None:
        path = folded(path)
        return name if any(path.startswith(start) and patterns.match(path[len(start) :]) for start in starts) else None

    return rule
