"""Finds where a followed file has gone, when a person or a program has given it a name that nobody is watching.

It is the file that git's index or last commit says it became, or a file with its very bytes that came as it went.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from hashline_server.core.authorship.snapshots import gaps_of
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.chronicle.chronicle import OpenEntry
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.chronicle.renames import MIN_SIMILARITY, similarity_of
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.looks.noticing import follow_from_now_on, snapshot_of, why_private
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import paced

MAX_CANDIDATES = 5000
SLACK_SECONDS = 2


async def follow_renames(
    workspace: Workspace, environment: Environment, folders: Sequence[str] = (EVERYWHERE,)
) -> None:
    """Adds each renamed file's arrival to the entry of its leaving. A command's are found by its survey."""
    for entry in list(workspace.chronicle.open_entries):
        top = entry.circumstances.top
        is_near = any(is_under(top, folder) or is_under(folder, top) for folder in folders)
        if is_near and entry.kind is Kind.OUTSIDE and not entry.circumstances.suspects and _unsought(entry):
            async with workspace.chronicle.sorting.holding([top]):
                await _follow(workspace, entry, environment.program("git"))


def _unsought(entry: OpenEntry) -> list[Observed]:
    return [
        each
        for each in entry.changes
        if each.before.raw and each.after.raw is None and not (each.not_kept or each.was_sought)
    ]


async def _follow(workspace: Workspace, entry: OpenEntry, git: str | None) -> None:
    top, gone, guard = entry.circumstances.top, _unsought(entry), workspace.new_guard()
    renames, new = dict[str, str](), list[str]()
    with suppress(*GIT_ERRORS):
        if gone and git and guard.worktree_of(top) == top:
            renames, new = await Git(git, top).recent_renames(), await Git(git, top).untracked()
        else:
            folders = {os.path.dirname(each.path) for each in gone}
            new = [f"{folder}/{name}" for folder in folders for name in workspace.disk.names_in(folder)]
    by_size: dict[int, list[str]] = {}
    async for path in paced(new[:MAX_CANDIDATES]):
        with suppress(OSError):
            by_size.setdefault(path_info.status(path).st_size, []).append(path)
    for each in gone:
        each.was_sought = True
        duplicates = [
            path for path in by_size.get(len(each.before.raw or b""), []) if _came_as_it_went(path, each.path)
        ]
        duplicates.sort(key=lambda path: os.path.basename(path) != os.path.basename(each.path))
        for path in [renames[each.path]] if each.path in renames else duplicates:
            min_similarity = MIN_SIMILARITY if each.path in renames else 1
            if path not in entry.latest and await _arrives_at(workspace, guard, entry, each, path, min_similarity):
                break


def _came_as_it_went(path: str, old_path: str) -> bool:
    """A rename renews the timestamp of the folder that it leaves, and that of the file or of a folder above it."""
    left = os.path.dirname(old_path)
    while not path_info.is_folder(left):
        left = os.path.dirname(left)
    moved = path
    while not is_under(left, os.path.dirname(moved)) and left != os.path.dirname(old_path):
        moved = os.path.dirname(moved)
    with suppress(OSError):
        return (
            max(path_info.status(each).st_ctime for each in (path, moved))
            >= path_info.status(left).st_mtime - SLACK_SECONDS
        )
    return False


async def _arrives_at(
    workspace: Workspace, guard: Guard, entry: OpenEntry, gone: Observed, path: str, min_similarity: float
) -> bool:
    if why_private(guard, path) or any(workspace.store.history.ids_touching(path)):
        return False
    async with workspace.locked([path]):
        with suppress(Refusal):
            file, cached = await look(workspace, path, guard), workspace.documents.peek(path)
            after = snapshot_of(cached.copy if cached else None)
            if (
                entry in workspace.chronicle.open_entries
                and similarity_of(gone.before.raw, after.raw) >= min_similarity
            ):
                follow_from_now_on(file.document)
                name = os.path.relpath(path, entry.circumstances.top)
                made = Observed(path, name, gone.after, after, gone.time, gone.order)
                made.describe(gaps_of(made.before, after))
                workspace.chronicle.exchange([gone], [gone, made])
                return True
    return False
