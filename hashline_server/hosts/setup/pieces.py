"""The kinds of thing that set-up adds to a host's files. Each knows itself again, with no record of the set-up."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hashline_server.hosts.rules import strings_at, table_at, value_at
from hashline_server.hosts.setup.json_text import JsonText
from hashline_server.hosts.setup.toml_text import TomlText

OUR_FOLDER = "hashline-server"  # Other people's plugins are called plain `hashline`.
SIGNATURE = "Written by `hashline setup`"
SIGNED_ENV = {"HASHLINE_ATTACHED_BY": "hashline setup"}

Settings = JsonText | TomlText


@dataclass
class OwnFile:
    """A whole file. Its text has the SIGNATURE."""

    path: str
    text: str


@dataclass
class Server:
    """The entry for `hashline mcp`. One that the person made stays as it is, and so does what they add to ours."""

    path: str
    keys: Sequence[str]
    entry: dict[str, Any]

    def is_in(self, settings: Settings) -> bool:
        return SIGNED_ENV.items() <= table_at(settings.data, *self.keys, "env").items()

    def add_to(self, settings: Settings) -> None:
        if self.keys[-1] not in table_at(settings.data, *self.keys[:-1]):
            _create(settings, self.keys, self.entry)
        elif self.is_in(settings):
            old, ours = table_at(settings.data, *self.keys), self.entry["args"]
            options = strings_at(old, "args")
            args = ours[: ours.index("mcp")] + options[options.index("mcp") :] if "mcp" in options else ours
            env = {name: value for name, value in old["env"].items() if name != "HASHLINE_HOME"} | self.entry["env"]
            for key, value in (self.entry | old | {"command": self.entry["command"], "args": args, "env": env}).items():
                if old.get(key) != value:
                    settings.put([*self.keys, key], value)

    def take_from(self, settings: Settings) -> None:
        if self.is_in(settings):
            settings.delete(self.keys)
            _prune(settings, self.keys[:-1])


@dataclass
class Hook:
    """Our item in one event's list. It keeps its place there, by which Codex remembers approvals."""

    path: str
    keys: Sequence[str]
    item: dict[str, Any]

    def is_in(self, settings: Settings) -> bool:
        return bool(self._places_in(settings))

    def add_to(self, settings: Settings) -> None:
        if not (places := self._places_in(settings)):
            _append(settings, self.keys, self.item)
        elif _list_at(settings, self.keys)[places[0]] != self.item:
            settings.put([*self.keys, places[0]], self.item)

    def take_from(self, settings: Settings) -> None:
        _remove(settings, self.keys, self._places_in(settings))

    def _places_in(self, settings: Settings) -> list[int]:
        return [at for at, item in enumerate(_list_at(settings, self.keys)) if _calls_only_us(item)]


@dataclass
class Names:
    """Strings in a list, such as the tools that may run unasked."""

    path: str
    keys: Sequence[str]
    names: Sequence[str]

    def is_in(self, settings: Settings) -> bool:
        return False  # They have no mark, so the person may have put them there.

    def add_to(self, settings: Settings) -> None:
        for name in self.names:
            if name not in _list_at(settings, self.keys):
                _append(settings, self.keys, name)

    def take_from(self, settings: Settings) -> None:
        _remove(
            settings, self.keys, [at for at, name in enumerate(_list_at(settings, self.keys)) if name in self.names]
        )


Entry = Server | Hook | Names
Piece = OwnFile | Entry


def signed_json(path: str, content: dict[str, Any]) -> OwnFile:
    return OwnFile(path, json.dumps({"description": f"{SIGNATURE}.", **content}, indent=2, ensure_ascii=False) + "\n")


def _calls_only_us(item: object) -> bool:
    hooks = value_at(item, "hooks", like=[item])
    commands = [value_at(hook, "command", like="") for hook in hooks]
    return bool(hooks) and all(re.search(r"\bhashline(_server)?'? hook \w+ ", command) for command in commands)


def _list_at(settings: Settings, keys: Sequence[str]) -> list[object]:
    return value_at(settings.data, *keys, like=list[object]())


def _create(settings: Settings, keys: Sequence[str], value: object) -> None:
    """With the tables that lead to it. Raises ValueError if something else is in the way."""
    holder = settings.data
    for depth, key in enumerate(keys, 1):
        if key not in holder:
            for inner in reversed(keys[depth:]):
                value = {inner: value}
            settings.put(keys[:depth], value)
            return
        if depth == len(keys) or not isinstance(holder := holder[key], dict):
            raise ValueError(f"its `{'.'.join(keys[:depth])}` is not of the kind that the host takes")


def _append(settings: Settings, keys: Sequence[str], item: object) -> None:
    if isinstance(items := table_at(settings.data, *keys[:-1]).get(keys[-1]), list):
        settings.put([*keys, len(items)], item)
    else:
        _create(settings, keys, [item])


def _remove(settings: Settings, keys: Sequence[str], places: list[int]) -> None:
    for place in reversed(places):
        settings.delete([*keys, place])
    if places:
        _prune(settings, keys)


def _prune(settings: Settings, keys: Sequence[str]) -> None:
    """Takes away the list or table that is now empty, unless it holds a comment."""
    for depth in range(len(keys), 0, -1):
        if table_at(settings.data, *keys[: depth - 1]).get(keys[depth - 1]) in ([], {}):
            if isinstance(settings, JsonText) and settings.has_comment_in(keys[:depth]):
                return
            settings.delete(keys[:depth])
