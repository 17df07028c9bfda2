"""Brings the real index up to a new commit, and keeps all else that is staged."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from hashline_server.cli import terminal
from hashline_server.cli.committing.git_process import NO_HOOKS, Entry, GitProcess, TreeChange
from hashline_server.cli.committing.scratch import is_file
from hashline_server.core.git_commands.index_marks import marks_among
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

PATHS_PER_COMMAND = 500


class IndexUpdate(NamedTuple):
    """What a new commit changes in the real index.

    `staged` has each file of the work as the index had it, and with the work on top of that.
    """

    staged: Mapping[str, TreeChange]
    by_hooks: Mapping[str, TreeChange]  # From what was to be committed to what was.
    no_object: str
    folder: str  # For files of its own.

    def apply(self, git: GitProcess) -> None:
        """Puts the work, and what hooks made of it, in the index.

        Raises Refusal if a file has been staged meanwhile.
        """
        entries, tags = _entries_of(git, list({*self.staged, *self.by_hooks}))
        for path, change in self.staged.items():
            if entries[path] not in change:
                raise Refusal(Code.E_RANGE_STALE, f"{path} has been staged meanwhile. Run the command again.")
            entries[path] = change.new
        for path, change in self.by_hooks.items():
            entries[path] = change.new if entries[path] in change else self._merged(git, path, entries[path], change)
        git.set_entries(entries, self.no_object)
        for option, paths in marks_among({path: tag for path, tag in tags.items() if entries[path]}):
            git.run(*NO_HOOKS, "update-index", option, "-z", "--stdin", stdin=os.fsencode(paths))

    def _merged(self, git: GitProcess, path: str, staged: Entry, change: TreeChange) -> Entry:
        """Returns a staged file's entry with a hook's change merged in. If the two conflict, the staged one stays."""
        versions = [entry.split() for entry in (staged, *change) if entry and is_file(entry)]
        if len(versions) == 3:
            files = [f"{self.folder}/.{side}" for side in ("staged", "old", "new")]
            for file, (_, name) in zip(files, versions, strict=True):
                with open(file, "wb") as output:
                    output.write(git.run("cat-file", "blob", name))
            if not (merge := git.attempt("merge-file", "--stdout", *files)).returncode:
                name = git.run("hash-object", "-w", "--stdin", stdin=merge.stdout).decode().strip()
                return f"{versions[0][0]} {name}"
        terminal.note(f"What you had staged of {path} is as it was, and lacks what a hook changed there.")
        return staged


def _entries_of(git: GitProcess, paths: list[str]) -> tuple[dict[str, Entry], dict[str, str]]:
    """Returns each path's entry in the index, or None if it has none, and the letter that shows each entry's marks."""
    entries: dict[str, Entry] = dict.fromkeys(paths)
    tags = {}
    for start in range(0, len(paths), PATHS_PER_COMMAND):
        some = paths[start : start + PATHS_PER_COMMAND]
        for item in git.items("--literal-pathspecs", "ls-files", "-z", "-v", "--stage", "--", *some):
            fields, _, path = item.partition("\t")
            if path in entries:
                tags[path], _, entries[path] = fields.rpartition(" ")[0].partition(" ")
    return entries, tags
