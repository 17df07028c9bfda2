"""Gemini CLI's policies, as far as they are about the paths of its file tools."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple, cast
from unicodedata import normalize

import re2

from hashline_server.hosts.gemini.settings import SYSTEM_FOLDERS, own_folder
from hashline_server.hosts.rules import CallSite, Rule
from hashline_server.hosts.settings_files import Layers, list_at, paths_in, settings_in, strings_at, value_at
from hashline_server.system.files.spelling import real_path

EXTENSION_TIER, USER_TIER, ADMIN_TIER = range(3)


class _Source(NamedTuple):
    """A file of policies. One that Gemini CLI may have passed over grants nothing, but its denials hold."""

    file: str
    tier: int
    may_grant: bool


class Policy(NamedTuple):
    """One rule of a policy file. `pattern` is a regex for a call's arguments as JSON, and the higher `rank` wins."""

    rank: tuple[int, int]
    tools: list[str]
    pattern: str
    allows: bool
    file: str


def policies_of(layers: Layers, place: CallSite) -> list[Policy]:
    """Lists the policies, with the one that has the last word first."""
    policies = [policy for source in _sources(layers, place) for policy in _policies_in(source)]
    return sorted(policies, key=lambda policy: policy.rank, reverse=True)


def paths_named(layers: Layers, key: str, place: CallSite) -> list[str]:
    """Returns the real paths that the settings list under this key."""
    return [place.path_of(path) for settings in layers.values() for path in strings_at(settings, key)]


def _sources(layers: Layers, place: CallSite) -> Iterator[_Source]:
    """Yields the files of policies.

    `policyPaths` take the place of the user's folder, and the system's folder that of `adminPolicyPaths`.
    """
    extensions = _files_at([f"{folder}/policies" for folder in paths_in(f"{own_folder(place)}/extensions")])
    system = _files_at([f"{folder}/policies" for folder in SYSTEM_FOLDERS])
    users_paths, admins_paths = (paths_named(layers, key, place) for key in ("policyPaths", "adminPolicyPaths"))
    for files, tier, may_grant in (
        (extensions, EXTENSION_TIER, False),
        (_files_at([f"{own_folder(place)}/policies"]), USER_TIER, not users_paths),
        (_files_at(users_paths), USER_TIER, True),
        (_files_at(admins_paths), ADMIN_TIER, not system),
        (system, ADMIN_TIER, True),
    ):
        yield from (_Source(file, tier, may_grant) for file in files)


def _files_at(paths: list[str]) -> list[str]:
    return [file for path in paths for file in ([path] if path.endswith(".toml") else paths_in(path, ".toml"))]


def _policies_in(source: _Source) -> Iterator[Policy]:
    """Yields the policies of one file that are about built-in tools.

    Gemini CLI does not say what mode it is in. So a denial for any mode but `plan` holds, and no such grant.
    """
    for rule in list_at(settings_in(source.file), "rule"):
        allows, modes = value_at(rule, "decision", like="") == "allow", strings_at(rule, "modes")
        is_doubtful_grant = allows and (modes or not source.may_grant)
        if modes == ["plan"] or is_doubtful_grant or value_at(rule, "mcpName", like=""):
            continue
        tools = strings_at(rule, "toolName") or [value_at(rule, "toolName", like="")]
        rank = source.tier, value_at(rule, "priority", like=0)
        yield Policy(rank, tools, value_at(rule, "argsPattern", like=""), allows, source.file)


def policy_rules(policies: list[Policy], tools: Sequence[str], place: CallSite) -> Iterator[Rule]:
    """Yields a rule for each of these tools that the policies keep from some paths."""
    for tool in tools:
        own = [policy for policy in policies if not {tool, "*"}.isdisjoint(policy.tools)]
        # A denial with no pattern only switches the tool off, unless some paths are excepted from it.
        if not any(policy.allows and policy.pattern for policy in own):
            own = [policy for policy in own if policy.allows or policy.pattern]
        if not all(policy.allows for policy in own):
            yield partial(_denial, own, real_path(place.started_in))


def _denial(policies: list[Policy], folder: str, path: str) -> str | None:
    """Names the first policy that matches a path, if it denies.

    A denial holds in any spelling, and a grant only as it is written.
    """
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
    """Compiles a policy's pattern, or returns None if it is not valid, as Gemini CLI passes over such a one too.

    RE2 is tried first, since it cannot take long, but it lacks JavaScript's lookarounds.
    """
    for engine in (re2, re):
        with suppress(engine.error):
            return cast(re.Pattern[str], engine.compile(pattern))
    return None
