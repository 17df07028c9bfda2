"""Keeps the list of repositories in which the person lets servers run, and so run the project's code.

Only `hashline servers` writes the list. The daemon has no method for it, since an agent's sandbox may reach the socket.
"""

import json
import os

from hashline_server.system.files.repositories import are_one_repository


class Consent:
    """The list of allowed places. Each is a worktree, which stands for its whole repository, or a folder in none."""

    def __init__(self, path: str) -> None:
        self._path = path

    def folders(self) -> list[str]:
        """Returns the allowed worktrees and folders, which are none if the list cannot be read."""
        try:
            with open(self._path, "rb") as file:
                return [folder for folder in json.load(file)["allowed"] if isinstance(folder, str)]
        except (OSError, ValueError, LookupError, TypeError):
            return []

    def top_for(self, path: str, worktree: str | None) -> str | None:
        """Returns the allowed worktree or folder that a file is in. A nested repository needs its own consent."""
        if worktree:
            return worktree if any(_is_same(worktree, folder) for folder in self.folders()) else None
        return next((folder for folder in self.folders() if f"{path}/".startswith(f"{folder}/")), None)

    def set(self, top: str, is_allowed: bool) -> None:
        """Adds a worktree or folder to the list, or takes it off. Raises OSError."""
        others = [folder for folder in self.folders() if not _is_same(top, folder)]
        draft = f"{self._path}.{os.getpid()}"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(json.dumps({"allowed": [*others, top] if is_allowed else others}, indent=2) + "\n")
        os.replace(draft, self._path)


def _is_same(top: str, other: str) -> bool:
    return top == other or (os.path.exists(f"{other}/.git") and are_one_repository(top, other))
