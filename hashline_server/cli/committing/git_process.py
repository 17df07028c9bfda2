"""Runs git, and reads what it says of files."""

import os
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

# These would lead git to another repository, as when this command is run by one of git's own hooks.
INHERITED = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
NO_MODE = "000000"

Entry = str | None  # A path's mode and object, as in `100644 e69de29…`, or None if it is absent.


class TreeChange(NamedTuple):
    """A path's entry before and after a change."""

    old: Entry
    new: Entry


class GitProcess(NamedTuple):
    """Runs git in one folder, with these further environment variables."""

    folder: str
    variables: Mapping[str, str] = {}

    def with_index(self, index: str) -> "GitProcess":
        """Returns the same git, working on another index file."""
        return GitProcess(self.folder, {**self.variables, "GIT_INDEX_FILE": index})

    def environment(self) -> dict[str, str]:
        return {**{name: value for name, value in os.environ.items() if name not in INHERITED}, **self.variables}

    def attempt(self, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Runs git, and returns the finished process whether it failed or not."""
        return subprocess.run(
            ["git", *words], input=stdin, cwd=self.folder, env=self.environment(), capture_output=True
        )

    def run(self, *words: str, stdin: bytes = b"") -> bytes:
        """Runs git, and returns its output. Raises Refusal if git fails."""
        done = self.attempt(*words, stdin=stdin)
        if done.returncode:
            raise Refusal(Code.E_IO, f"git failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def text(self, *words: str) -> str:
        return os.fsdecode(self.run(*words)).removesuffix("\n")

    def items(self, *words: str) -> list[str]:
        """Runs a command that is given `-z`, and returns the items of its output."""
        return os.fsdecode(self.run(*words)).split("\0")[:-1]

    def changes(self, command: str, *words: str) -> dict[str, TreeChange]:
        """Gives what `diff-index` or `diff-tree` finds, by path. Raises Refusal if a file has a conflict."""
        items, changes = self.items(command, "-r", "-z", "--no-renames", "--ignore-submodules=none", *words), {}
        for fields, path in zip(items[::2], items[1::2], strict=True):
            old_mode, new_mode, old_name, new_name, status = fields.removeprefix(":").split()
            if status == "U":
                raise Refusal(Code.E_ACCESS, f"{path} has a conflict in git. Resolve that first.")
            changes[path] = TreeChange(_entry(old_mode, old_name), _entry(new_mode, new_name))
        return changes

    def set_entries(self, entries: Mapping[str, Entry], no_object: str) -> None:
        """Puts entries in the index, and removes each path whose entry is None.

        Removals go first, since a file and a folder may change places.
        """
        removed = [f"0 {no_object}\t{path}\0" for path, entry in entries.items() if not entry]
        present = [f"{entry}\t{path}\0" for path, entry in entries.items() if entry]
        self.run(*NO_HOOKS, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(removed + present)))


def _entry(mode: str, name: str) -> Entry:
    return None if mode == NO_MODE else f"{mode} {name}"
