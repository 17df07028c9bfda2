"""`recovered/`: bytes that could be put nowhere else, in a folder for each edit, until the person deletes it."""

import json
import os
import time

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.messages import Caution
from hashline_server.system.files import own_files, path_info

INDEX = "paths.json"
THEIRS = "theirs-"


class KeptCopies:
    """Writes the copies into `folder`, and has the warnings that tell of them."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._untold = {path: caution for paths, caution in self._all() for path in paths}

    def warnings(self) -> list[Caution]:
        """Returns a warning for each edit whose copies are still there."""
        return [caution for _, caution in self._all()]

    def take_warning(self, path: str) -> list[Caution]:
        """Returns the warning about a file's copies the first time that it is asked for, and then nothing."""
        caution = self._untold.pop(path, None)
        return [caution] if caution else []

    def keep_write(self, edit_id: int, path: str, content: bytes) -> None:
        """Keeps what another program wrote to a file in the instant of an edit."""
        self.keep(edit_id, [path], {f"{THEIRS}{os.urandom(2).hex()}-{os.path.basename(path)[-50:]}": content})

    def keep_beside(self, edit_id: int, path: str, content: bytes) -> None:
        """Keeps what may be a secret beside its file, under a backup's name. Only that name goes into `recovered/`."""
        backup = f"{path}.{time.time_ns()}.backup"
        own_files.make_folder(os.path.dirname(path))
        own_files.write(backup, content, is_durable=True)
        self.keep_write(edit_id, path, os.fsencode(f"The bytes are in {backup}\n"))

    def keep(self, edit_id: int, paths: list[str], copies: dict[str, bytes]) -> None:
        """Writes `copies`, by name, into the edit's folder. `paths` are the user's files that they concern."""
        folder = os.path.join(self._folder, public_id(edit_id))
        for level in (self._folder, folder):
            own_files.make_folder(level)
        paths = list(dict.fromkeys(_paths_in(folder) + paths))
        for name, content in (copies | {INDEX: json.dumps(paths).encode()}).items():
            own_files.write(os.path.join(folder, name), content, is_durable=True)
        self._untold |= dict.fromkeys(paths, _caution(paths, folder))

    def _all(self) -> list[tuple[list[str], Caution]]:
        """Returns the paths and the warning of each edit that has a folder."""
        folders = sorted(entry.path for entry in path_info.entries_in(self._folder))
        return [(paths, _caution(paths, folder)) for folder in folders if (paths := _paths_in(folder))]


def _paths_in(folder: str) -> list[str]:
    """Returns the user's files that one edit's folder concerns, or none if its index cannot be read."""
    try:
        return list(json.loads(own_files.read(os.path.join(folder, INDEX))))
    except (OSError, ValueError):
        return []


def _caution(paths: list[str], folder: str) -> Caution:
    """Returns the warning for a folder, which holds either only other programs' writes or an interrupted edit."""
    if all(entry.name == INDEX or entry.name.startswith(THEIRS) for entry in path_info.entries_in(folder)):
        return messages.write_set_aside(paths, folder)
    return messages.interrupted(paths, folder)
