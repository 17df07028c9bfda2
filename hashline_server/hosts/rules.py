"""A host's own limits on paths, which bind our tools as they bind its own."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pyjson5

from hashline_server.hosts.events import Agent
from hashline_server.system.files.patterns import Patterns, start_of
from hashline_server.system.files.repositories import Repositories

# Takes an absolute path. If the rule takes that in, it gives the rule's name, for a person to find it by.
Rule = Callable[[str], str | None]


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
        tops = [repositories.worktree_of(os.path.realpath(each)) for each in (self.started_in, folder) if each]
        return list(dict.fromkeys([self.started_in, *filter(None, tops)]))


def gitignore_rule(name: str, pattern: str, folders: Sequence[str]) -> Rule:
    """The pattern applies below each of the folders."""
    return _gitignore_rule(name, pattern, tuple(folders))


def settings_in(path: str) -> Mapping[str, Any]:
    """JSON, with or without comments. Hosts pass over a file that does not parse."""
    return _parsed(start_of(path))


@lru_cache(64)
def _parsed(content: bytes) -> Mapping[str, Any]:
    try:
        settings = pyjson5.decode(content.decode("utf-8-sig", "replace"))
    except pyjson5.Json5Exception:
        return {}
    return settings if isinstance(settings, dict) else {}


@lru_cache(1024)
def _gitignore_rule(name: str, pattern: str, folders: tuple[str, ...]) -> Rule:
    patterns = Patterns([pattern], fold_case=True)
    starts = {f"{spelling.rstrip('/')}/" for folder in folders for spelling in (folder, os.path.realpath(folder))}

    def rule(path: str) -> str | None:
        return name if any(path.startswith(start) and patterns.match(path[len(start) :]) for start in starts) else None

    return rule
