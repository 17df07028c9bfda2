"""Changes a value in TOML, and keeps its comments and layout."""

import difflib
import re
import tomllib
from collections import Counter
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from hashline_server.hosts.setup.json_text import Keys


class TomlText:
    """The text of a TOML file, to be changed in place. Raises ValueError if it does not parse."""

    def __init__(self, text: str) -> None:
        self._ending = "\r\n" if "\r\n" in text else "\n"
        self.text = text
        tomllib.loads(text)

    @property
    def data(self) -> Any:
        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: object) -> None:
        """Sets the value at these keys, of which all but the last must exist."""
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
        self._become(tomlkit.dumps(document))

    def delete(self, keys: Keys) -> None:
        document: Any = tomlkit.parse(self.text)
        del reduce(getitem, keys[:-1], document)[keys[-1]]
        self._become(tomlkit.dumps(document))

    def _become(self, text: str) -> None:
        """Takes tomlkit's new text, with the comments that it dropped put back.

        In tomlkit a comment that follows a table goes with that table, but it is mostly about the next.
        """
        old, new = self.text.splitlines(keepends=True), text.splitlines(keepends=True)
        comments = Counter(line for line in old if line.lstrip().startswith("#"))
        lost, lines = comments - Counter(new), []
        for kind, start, stop, new_start, new_stop in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
            if kind == "equal":
                lines += old[start:stop]
            else:
                lines += [re.sub(r"\r?\n", self._ending, line) for line in new[new_start:new_stop]]
                lines += [line for line in old[start:stop] if line in lost]
        self.text = "".join(lines)
