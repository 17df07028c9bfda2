"""Changes a value in TOML, and keeps its comments and layout."""

import difflib
import tomllib
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from hashline_server.hosts.setup.json_text import Keys


class TomlText:
    """Raises ValueError for a text that does not parse."""

    def __init__(self, text: str) -> None:
        self._ending = "\r\n" if "\r\n" in text else "\n"
        self.text = text
        tomllib.loads(text)

    @property
    def data(self) -> Any:
        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: object) -> None:
        """All but the last key exist."""
        if isinstance(value, dict) and keys[-1] not in reduce(getitem, keys[:-1], self.data):
            # A new table goes last, where it parts no comment from its own table. An inline table takes none there.
            nested: Any = reduce(lambda inner, key: {key: inner}, reversed(keys), value)
            gap = "\n" if self.text else ""
            text = self.text + (gap + tomlkit.dumps(nested)).replace("\n", self._ending)
            with suppress(tomllib.TOMLDecodeError):
                tomllib.loads(text)
                self.text = text
                return
        document: Any = tomlkit.parse(self.text)
        reduce(getitem, keys[:-1], document)[keys[-1]] = value
        self.text = tomlkit.dumps(document)

    def delete(self, keys: Keys) -> None:
        """The comments stay: one that follows a table is mostly about the next."""
        document: Any = tomlkit.parse(self.text)
        del reduce(getitem, keys[:-1], document)[keys[-1]]
        old, new = (text.splitlines(keepends=True) for text in (self.text, tomlkit.dumps(document)))
        kept = []
        for kind, start, stop, new_start, new_stop in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
            if kind == "delete":
                kept += [line for line in old[start:stop] if line.lstrip().startswith("#")]
            kept += new[new_start:new_stop]
        self.text = "".join(kept)
