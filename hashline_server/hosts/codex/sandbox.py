"""Where Codex's sandbox lets its own tools read and write.

Codex sends the sandbox with each MCP call, whatever flag, profile or administrator has chosen it. A hook is told
nothing of it. So until a thread's first call, the sandbox is worked out from Codex's files.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from hashline_server.core import messages
from hashline_server.hosts.rules import CallSite, Rule, Rules, Spell, gitignore_rule, in_any_spelling, outside_rule
from hashline_server.hosts.settings_files import list_at, settings_in, strings_at, table_at, value_at
from hashline_server.protocol.relay import CODEX_SANDBOX
from hashline_server.protocol.uris import path_of
from hashline_server.system.files.spelling import real_path

SYSTEM_FOLDER = "/etc/codex"
REQUIREMENTS = f"{SYSTEM_FOLDER}/requirements.toml"
SANDBOX = "Codex's sandbox"
WORKSPACE_ROOTS = (":workspace_roots", ":project_roots")
DENIALS = ("deny", "none")
READ_ONLY_NAMES = (".agents", ".codex", ".aws")  # At the top of each folder that it may write.
GLOB_SIGN = re.compile(r"[*?\[]")

Layers = Sequence[Mapping[str, Any]]


class Sandbox(NamedTuple):
    """What Codex has said of a thread's sandbox, if anything."""

    mode: str = ""
    profile: Mapping[str, Any] | None = None


class _Entry(NamedTuple):
    """The `access` that a profile gives to a path and all below it. `name` is for a refusal."""

    path: str
    access: str
    name: str
    glob: Rule | None = None


class _Limits(NamedTuple):
    """What a sandbox allows. Each profile binds by itself. A list of folders is None if every folder will do."""

    profiles: list[list[_Entry]]
    readable: list[str] | None = None
    writable: list[str] | None = None


def sandbox_in(meta: Mapping[str, Any]) -> Sandbox:
    """Returns the sandbox that Codex has sent with an MCP call."""
    mode = value_at(meta, "x-codex-turn-metadata", "sandbox_mode", like="")
    return Sandbox(mode, table_at(meta, CODEX_SANDBOX, "permissionProfile") or None)


def sandbox_rules(sandbox: Sandbox, layers: Layers, place: CallSite) -> Rules:
    """Returns the rules of a sandbox. `layers` are Codex's settings, of which the last has the last word."""
    modes = [sandbox.mode, *(value_at(layer, "sandbox_mode", like="") for layer in reversed(layers))]
    mode, required = next(filter(None, modes), ""), settings_in(REQUIREMENTS)
    limits = _as_sent(sandbox.profile, place) if sandbox.profile else _as_configured(mode, [*layers, required], place)
    profiles = list(limits.profiles)
    for path in strings_at(required, "permissions", "filesystem", "deny_read"):
        profiles.append([_entry(SYSTEM_FOLDER, path, "deny", f"`{path}` in {REQUIREMENTS}", place)])
    if limits.writable:
        locked = [_Entry(f"{top}/{name}", "read", SANDBOX) for top in limits.writable for name in READ_ONLY_NAMES]
        profiles.append([*locked, *(_Entry(top, "write", SANDBOX) for top in limits.writable)])

    unreadable = [entry.glob for entries in profiles for entry in entries if entry.glob and entry.access in DENIALS]
    unreadable += [in_any_spelling(partial(_limit, entries, DENIALS)) for entries in profiles]
    unchangeable = [in_any_spelling(partial(_limit, entries, ["read"])) for entries in profiles]
    if limits.readable is not None:
        unreadable.append(outside_rule(SANDBOX, limits.readable))
    if limits.writable is not None:
        unchangeable.append(outside_rule(SANDBOX, limits.writable))
    no_changes = messages.read_only("Codex's read-only sandbox") if mode == "read-only" else None
    return Rules(unreadable, unchangeable, no_changes)


def _as_sent(profile: Mapping[str, Any], place: CallSite) -> _Limits:
    """Returns the limits of the profile that came with a call."""
    if value_at(profile, "file_system", "type", like="") != "restricted":
        return _Limits([])
    entries = []
    for each in list_at(profile, "file_system", "entries"):
        if entry := _sent_entry(table_at(each, "path"), value_at(each, "access", like=""), place):
            entries.append(entry)
    readable = [entry.path for entry in entries if entry.access in ("read", "write")]
    writable = [entry.path for entry in entries if entry.access == "write"]
    # Without the whole disk, which would also take in a writable file that is named through a symlink.
    return _Limits([[entry for entry in entries if entry.path != "/"]], readable, writable)


def _sent_entry(target: Mapping[str, Any], access: str, place: CallSite) -> _Entry | None:
    """Returns one entry of a sent profile, or None for a place that only Codex can find, such as its `$TMPDIR`."""
    top = place.working_folder
    match target:
        case {"type": "path", "path": str(path)}:
            return _Entry(place.path_of(path_of(path) or path), access, SANDBOX)
        case {"type": "glob_pattern", "pattern": str(pattern)}:
            return _entry(top, pattern.removeprefix(f"{top}/"), access, SANDBOX, place)
        case {"value": {"kind": "root"}}:
            return _Entry("/", access, SANDBOX)
        case {"value": {"kind": "slash_tmp"}}:
            return _Entry(real_path("/tmp"), access, SANDBOX)
        case {"value": {"kind": "project_roots"} as value}:
            return _entry(top, value_at(value, "subpath", like="."), access, SANDBOX, place)
    return None


def _as_configured(mode: str, layers: Layers, place: CallSite) -> _Limits:
    """Returns the limits that Codex's files set.

    Each profile that any file chooses binds, since it is not known which one Codex has taken.
    """
    chosen = {value_at(layer, "default_permissions", like="") for layer in layers} - {""}
    profiles = [list(_entries(name, layers, place)) for name in sorted(chosen)]
    if mode == "danger-full-access":
        return _Limits(profiles)
    writable = [entry.path for entries in profiles for entry in entries if entry.access == "write"]
    for layer in layers:
        writable += map(place.path_of, strings_at(layer, "sandbox_workspace_write", "writable_roots"))
    return _Limits(profiles, writable=[place.working_folder, *place.added_folders, *writable])


def _entries(profile: str, layers: Layers, place: CallSite, heirs: Sequence[str] = ()) -> Iterator[_Entry]:
    """Yields a profile's entries. Its own come after those that it inherits."""
    if profile == ":workspace":
        yield _Entry(place.working_folder, "write", profile)
    for table in (table_at(layer, "permissions", profile) for layer in layers):
        if (parent := value_at(table, "extends", like="")) and parent not in heirs:
            yield from _entries(parent, layers, place, [*heirs, profile])
        for key, value in table_at(table, "filesystem").items():
            if key not in WORKSPACE_ROOTS and not key.startswith(("/", "~")):
                continue
            top, start = (place.working_folder, "") if key in WORKSPACE_ROOTS else ("/", key)
            for path, access in value.items() if isinstance(value, dict) else [(".", value)]:
                name = f"`{key if path == '.' else path}` in Codex's permissions profile `{profile}`"
                yield _entry(top, os.path.join(start, path), access, name, place)


def _entry(folder: str, written: str, access: str, name: str, place: CallSite) -> _Entry:
    """Returns the entry for a path or glob, written from `folder`. The folder's own name is never a pattern."""
    if written.startswith(("~", "/")):
        folder, written = place.home if written.startswith("~") else "/", written.removeprefix("~").lstrip("/")
    written = os.path.normpath(written)
    while written.startswith("../"):
        folder, written = os.path.dirname(folder), written.removeprefix("../")
    glob = gitignore_rule(name, f"/{written}", [folder]) if GLOB_SIGN.search(written) else None
    return _Entry(real_path(os.path.join(folder, written)), access, name, glob)


def _limit(entries: list[_Entry], accesses: Sequence[str], spell: Spell, path: str) -> str | None:
    """Returns the name of the entry that is nearest above the path, if that entry has one of these `accesses`."""
    inside = spell(f"{path}/")
    above = [entry for entry in entries if inside.startswith(spell(f"{entry.path.removesuffix('/**').rstrip('/')}/"))]
    nearest = max(reversed(above), key=lambda entry: len(entry.path), default=None)
    return nearest.name if nearest and nearest.access in accesses else None
