"""`config.json` and its defaults."""

import json
import os

from hashline_server.protocol.refusal import Refusal

DEFAULTS: dict[str, int] = {"autoRead": True, "maxOutputBytes": 11_000, "idleExitSeconds": 600}
RANGES = {"maxOutputBytes": range(1_000, 1_000_001), "idleExitSeconds": range(1, 86_401)}


class Settings:
    """The settings in one file, read again whenever it has changed."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._stamp: tuple[int, int, int] | None = None
        self._values = DEFAULTS

    def current(self) -> dict[str, int]:
        """Every setting. Raises Refusal if the file is not valid."""
        if not os.access(self._path, os.F_OK):
            return DEFAULTS
        status = os.stat(self._path)
        stamp = (status.st_ino, status.st_ctime_ns, status.st_size)
        if stamp != self._stamp:
            self._values, self._stamp = DEFAULTS | self._stored(), stamp
        return self._values

    def set(self, key: str, value: object) -> None:
        """Stores one setting. Raises Refusal if the key or the value is not valid."""
        stored = self._stored() if os.path.exists(self._path) else {}
        stored[key] = checked(key, value)
        draft = f"{self._path}.{os.getpid()}"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(json.dumps(stored, indent=2) + "\n")
        os.replace(draft, self._path)

    def _stored(self) -> dict[str, int]:
        try:
            with open(self._path, "rb") as file:
                return {key: checked(key, value) for key, value in json.load(file).items()}
        except (OSError, ValueError, AttributeError, Refusal) as error:
            raise Refusal("E_BAD_SHAPE", f"Mend or delete {self._path}, which is not valid: {error}") from None


def checked(key: str, value: object) -> int:
    """The value, if it suits the setting. Raises Refusal if not."""
    if key not in DEFAULTS:
        raise Refusal("E_BAD_SHAPE", f"There is no setting `{key}`. Use one of: {', '.join(DEFAULTS)}.")
    if allowed := RANGES.get(key):
        if type(value) is int and value in allowed:
            return value
        raise Refusal("E_BAD_SHAPE", f"`{key}` takes a whole number from {allowed[0]} to {allowed[-1]}.")
    if isinstance(value, bool):
        return value
    raise Refusal("E_BAD_SHAPE", f"`{key}` takes true or false.")
