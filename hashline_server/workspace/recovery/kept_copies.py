"""`recovered/`: bytes that could be put nowhere else, in a folder for each edit, until the person deletes it."""

import json
import os

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.messages import Caution

INDEX = "paths.json"
THEIRS = "theirs-"


class KeptCopies:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._untold = {path: caution for paths, caution in self._all() for path in paths}

    def warnings(self) -> list[Caution]:
        return [caution for _, caution in self._all()]

    def take_warning(self, path: str) -> list[Caution]:
        """The warning for a file, once."""
        caution = self._untold.pop(path, None)
        return [caution] if caution else []

    def keep_write(self, edit_id: int, path: str, content: bytes) -> None:
        """What another program wrote in the instant of an edit."""
        self.keep(edit_id, [path], {f"{THEIRS}{os.urandom(2).hex()}-{os.path.basename(path)[-50:]}": content})

    def keep(self, edit_id: int, paths: list[str], copies: dict[str, bytes]) -> None:
        folder = os.path.join(self._folder, public_id(edit_id))
        for level in (self._folder, folder):
            os.makedirs(level, mode=0o700, exist_ok=True)
        paths = list(dict.fromkeys(_paths_in(folder) + paths))
        for name, content in (copies | {INDEX: json.dumps(paths).encode()}).items():
            with open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as copy:
                copy.write(content)
                copy.flush()
                os.fsync(copy.fileno())
        self._untold |= dict.fromkeys(paths, _caution(paths, folder))

    def _all(self) -> list[tuple[list[str], Caution]]:
        names = sorted(os.listdir(self._folder)) if os.path.isdir(self._folder) else []
        folders = [os.path.join(self._folder, name) for name in names]
        return [(paths, _caution(paths, folder)) for folder in folders if (paths := _paths_in(folder))]


def _paths_in(folder: str) -> list[str]:
    try:
        with open(os.path.join(folder, INDEX)) as index:
            return list(json.load(index))
    except (OSError, ValueError):
        return []


def _caution(paths: list[str], folder: str) -> Caution:
    if all(name == INDEX or name.startswith(THEIRS) for name in os.listdir(folder)):
        return messages.write_set_aside(paths, folder)
    return messages.interrupted(paths, folder)
