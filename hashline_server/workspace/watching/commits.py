"""Tells editors of a commit. It settles work, and yet changes no file that the daemon follows."""

import os
from collections.abc import Iterable

from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import git_folder_of
from hashline_server.system.watcher.watcher import Watcher
from hashline_server.workspace.state import Caller, Workspace


def follow_commits(caller: Caller, paths: Iterable[str]) -> dict[str, str | None]:
    """Has the repositories of these files and folders watched, and gives the worktree of each."""
    workspace = caller.workspace
    worktrees = {
        path: caller.guard.worktree_of(path if path_info.is_folder(path) else os.path.dirname(path)) for path in paths
    }
    for worktree in set(filter(None, worktrees.values())):
        workspace.head_logs.add(log := f"{git_folder_of(worktree)}/logs/HEAD")
        workspace.activity.note_use(log)
    return worktrees


def watch_for_commits(workspace: Workspace, watcher: Watcher, used: list[str], suspected: list[str]) -> None:
    """Watches the reflogs among the `used` paths, and tells editors if one is among the `suspected` ones."""
    for log in workspace.head_logs.intersection(used):
        watcher.watch(log)
    if not workspace.head_logs.isdisjoint(suspected):
        for editor in workspace.buffers.editors:
            editor.note_commit()
