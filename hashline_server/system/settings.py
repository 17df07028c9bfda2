"""`config.json` and its defaults."""

import json
import os
from typing import Any, NamedTuple

from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import OUTPUT_BYTES
from hashline_server.protocol.refusal import Refusal

RANGES = {"maxOutputBytes": OUTPUT_BYTES, "idleExitSeconds": range(1, 86_401)}


class Settings(NamedTuple):
    """The fields are named as the file's keys are."""

    autoRead: bool = True
    maxOutputBytes: int = 11_000
    idleExitSeconds: int = 600
    protect: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    checks: bool = True
    servers: dict[str, dict[str, Any]] = {}  # noqa: RUF012 (never changed)
    skipHostHooks: bool = False
    prompts: bool = True


DEFAULTS = Settings()


class SettingsFile:
    """The settings in one file, read again whenever it has changed."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._stamp: tuple[int, int, int] | None = None
        self._chosen: dict[str, object] = {}
        self._values = DEFAULTS

    def current(self) -> Settings:
        """Raises Refusal if the file is not valid."""
        if not os.access(self._path, os.F_OK):
            self._stamp, self._chosen, self._values = None, {}, DEFAULTS
            return DEFAULTS
        status = os.stat(self._path)
        stamp = (status.st_ino, status.st_ctime_ns, status.st_size)
        if stamp != self._stamp:
            self._chosen = self._stored()
            self._values, self._stamp = Settings._make((DEFAULTS._asdict() | self._chosen).values()), stamp
        return self._values

    def is_chosen(self, key: str) -> bool:
        """Whether the file had this setting when it was last read."""
        return key in self._chosen

    def last_valid(self) -> Settings:
        """For work that no caller could be told of a fault."""
        try:
            return self.current()
        except Refusal:
            return self._values

    def set(self, key: str, value: object) -> None:
        """Stores one setting. Raises Refusal if the key or the value is not valid."""
        stored = self._stored() if os.path.exists(self._path) else {}
        stored[key] = checked(key, value)
        draft = f"{self._path}.{os.getpid()}"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(json.dumps(stored, indent=2) + "\n")
        os.replace(draft, self._path)

    def _stored(self) -> dict[str, object]:
        try:
            with open(self._path, "rb") as file:
                return {key: checked(key, value) for key, value in json.load(file).items()}
        except (OSError, ValueError, AttributeError, Refusal) as error:
            raise Refusal(Code.E_BAD_SHAPE, f"Mend or delete {self._path}, which is not valid: {error}") from None


def checked(key: str, value: object) -> object:
    """The value, if it suits the setting. Raises Refusal if not."""
    match DEFAULTS._asdict().get(key):
        case bool():
            if isinstance(value, bool):
                return value
            expected = "true or false"
        case int():
            if type(value) is int and value in RANGES[key]:
                return value
            expected = f"a whole number from {RANGES[key][0]} to {RANGES[key][-1]}"
        case tuple():
            from hashline_server.system.files.patterns import is_valid

            if isinstance(value, list) and all(isinstance(pattern, str) and is_valid(pattern) for pattern in value):
                return tuple(value)
            expected = 'a JSON list of gitignore patterns, such as ["*.sqlite", "private/"]'
        case dict():
            if isinstance(value, dict) and "ruff" not in value and all(map(_is_server, value.values())):
                return value
            expected = (
                'language servers other than ruff, such as {"clangd": {"command": ["clangd"], "extensions": [".c"]}}'
            )
        case _:
            raise Refusal(Code.E_BAD_SHAPE, f"There is no setting `{key}`. Use one of: {', '.join(Settings._fields)}.")
    raise Refusal(Code.E_BAD_SHAPE, f"`{key}` takes {expected}.")


def _is_server(given: object) -> bool:
    match given:
        case {"command": [_, *_] as command, "extensions": [_, *_] as extensions, **rest}:
            words = [*command, *extensions, rest.pop("language", "x")]
            are_words = all(isinstance(word, str) and word and "\0" not in word for word in words)
            return are_words and not rest and all(extension.startswith(".") for extension in extensions)
    return False
