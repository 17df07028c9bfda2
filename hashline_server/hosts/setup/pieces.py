"""The kinds of thing that set-up adds to a host's files. Each knows itself again, with no record of the set-up."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hashline_server.hosts.settings_files import list_at, strings_at, table_at, value_at
from hashline_server.hosts.setup.json_text import JsonText, Keys
from hashline_server.hosts.setup.toml_text import TomlText
from hashline_server.hosts.skipped_hooks import OUR_CALL, OUR_ENDING

OUR_FOLDER = "hashline-server"  # Other people's plugins are called plain `hashline`.
SIGNATURE = "Written by `hashline setup`"
SIGNED_ENV = {"HASHLINE_ATTACHED_BY": "hashline setup"}

# As `Target.hook_command` writes it, for any install. A command that does more is the person's.
OUR_COMMAND = re.compile(OUR_CALL + OUR_ENDING)

Settings = JsonText | TomlText


@dataclass
class OwnFile:
    """A whole file. Its text has the SIGNATURE."""

    path: str
    text: str


@dataclass
class ServerEntry:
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
            old = table_at(settings.data, *self.keys)
            for key, value in self._merged_with(old).items():
                if old.get(key) != value:
                    settings.put([*self.keys, key], value)

    def _merged_with(self, old: dict[str, Any]) -> dict[str, Any]:
        """Returns our entry brought up to date. The options of `mcp`, and all else that the person added, stay."""
        args, old_args = self.entry["args"], strings_at(old, "args")
        if "mcp" in old_args:
            args = args[: args.index("mcp")] + old_args[old_args.index("mcp") :]
        env = {name: value for name, value in old["env"].items() if name != "HASHLINE_HOME"} | self.entry["env"]
        return self.entry | old | {"command": self.entry["command"], "args": args, "env": env}

    def take_from(self, settings: Settings) -> None:
        if self.is_in(settings):
            settings.delete(self.keys)
            _prune(settings, self.keys[:-1])


@dataclass
class HookEntry:
    """Our item in one event's list. It keeps its place there, by which Codex remembers approvals."""

    path: str
    keys: Sequence[str]
    item: dict[str, Any]

    def is_in(self, settings: Settings) -> bool:
        return bool(self._places_in(settings))

    def add_to(self, settings: Settings) -> None:
        if not (places := self._places_in(settings)):
            _append(settings, self.keys, self.item)
            return
        keys, found = places[0]
        if found != (wanted := self.item if len(keys) == len(self.keys) + 1 else self.item["hooks"][0]):
            settings.put(keys, wanted)

    def take_from(self, settings: Settings) -> None:
        places = self._places_in(settings)
        for keys, _ in reversed(places):
            settings.delete(keys)
        if places:
            _prune(settings, self.keys)

    def _places_in(self, settings: Settings) -> list[tuple[Keys, object]]:
        """Returns where our hooks are: each item that is all ours, and each hook of ours in an item that is shared."""
        places: list[tuple[Keys, object]] = []
        for at, item in enumerate(_list_at(settings, self.keys)):
            hooks = value_at(item, "hooks", like=[item])
            ours = [index for index, hook in enumerate(hooks) if _calls_only_us(hook)]
            if ours and len(ours) == len(hooks):
                places.append(([*self.keys, at], item))
            else:
                places += [([*self.keys, at, "hooks", index], hooks[index]) for index in ours]
        return places


@dataclass
class ListedStrings:
    """Strings in a list, such as the tools that may run unasked."""

    path: str
    keys: Sequence[str]
    names: Sequence[str]

    def is_in(self, settings: Settings) -> bool:
        return False  # They have no mark, so the person may have put them there.

    def found_in(self, settings: Settings) -> list[str]:
        return [name for name in self.names if name in _list_at(settings, self.keys)]

    def without(self, names: Sequence[str]) -> "ListedStrings":
        return ListedStrings(self.path, self.keys, [name for name in self.names if name not in names])

    def add_to(self, settings: Settings) -> None:
        for name in self.names:
            if name not in _list_at(settings, self.keys):
                _append(settings, self.keys, name)

    def take_from(self, settings: Settings) -> None:
        _remove(
            settings, self.keys, [at for at, name in enumerate(_list_at(settings, self.keys)) if name in self.names]
        )


Entry = ServerEntry | HookEntry | ListedStrings
Piece = OwnFile | Entry


def signed_json(path: str, content: dict[str, Any]) -> OwnFile:
    """Returns a JSON file of our own, with the signature by which it is known again."""
    return OwnFile(path, json.dumps({"description": f"{SIGNATURE}.", **content}, indent=2, ensure_ascii=False) + "\n")


def _calls_only_us(hook: object) -> bool:
    return OUR_COMMAND.fullmatch(value_at(hook, "command", like="")) is not None


def _list_at(settings: Settings, keys: Sequence[str]) -> list[object]:
    return list_at(settings.data, *keys)


def _create(settings: Settings, keys: Sequence[str], value: object) -> None:
    """Puts a value at these keys, with the tables that lead there. Raises ValueError if something is in the way."""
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
