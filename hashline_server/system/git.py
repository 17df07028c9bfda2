"""Asks git about a worktree, without taking its locks or running what its settings name."""

import os
import time

from hashline_server.system.files.repositories import git_folder_of
from hashline_server.system.programs import Command, Failed, output_of

QUIET = ["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
REMEMBERED_SECONDS = 10
MAX_REMEMBERED = 64

_tracked_though_ignored: dict[str, tuple[object, float, list[str]]] = {}


class Git:
    def __init__(self, program: str, worktree: str) -> None:
        self._program, self.worktree = program, worktree

    async def tracked_though_ignored(self) -> list[str]:
        """Their absolute paths. The answer is kept for a moment, while the index and the top .gitignore stay."""
        stamps = [_stamp(f"{git_folder_of(self.worktree)}/index"), _stamp(f"{self.worktree}/.gitignore")]
        known_for, since, paths = _tracked_though_ignored.get(self.worktree, (None, 0, []))
        if known_for != stamps or time.monotonic() - since > REMEMBERED_SECONDS:
            try:
                paths = self._paths(await self.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
            except (Failed, OSError):
                paths = []
            if len(_tracked_though_ignored) >= MAX_REMEMBERED:
                _tracked_though_ignored.clear()
            _tracked_though_ignored[self.worktree] = stamps, time.monotonic(), paths
        return paths

    async def run(self, *words: str, stdin: bytes | None = None) -> bytes:
        """Raises Failed or OSError."""
        # Whoever started the daemon may have had these set, as in one of git's own hooks.
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("GIT_DIR", "GIT_INDEX", "GIT_WORK"))
        }
        return await output_of(Command([self._program, *QUIET, *words], self.worktree, stdin, env))

    def _paths(self, listing: bytes) -> list[str]:
        return [f"{self.worktree}/{name}" for name in os.fsdecode(listing).split("\0")[:-1]]


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
