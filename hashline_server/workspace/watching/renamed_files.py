"""Finds where a followed file has gone, when a person or a program has given it a name that nobody is watching.

It is the file that git's index or last commit says it became, or a file with its very bytes that came as it went,
by itself or with its repository.
Git may say so only later, after `git add`. Then the deleted file comes back under its new name, in an entry of its own.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import filterfalse

from hashline_server.core.authorship.snapshots import Snapshot, gaps_of
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.symlinks import is_real_folder
from hashline_server.system.git import GIT_ERRORS, Git, index_written_at
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.chronicle.chronicle import Circumstances, OpenEntry, Unfound
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.chronicle.renames import MIN_SIMILARITY, similarity_of
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.looks.noticing import follow_from_now_on, snapshot_of
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.moved_repositories import follow_to, may_follow_to, places_in
from hashline_server.workspace.workers import paced

MAX_CANDIDATES = 5000
MAX_UNFOUND = 1000
SLACK_SECONDS = 2


async def follow_renames(
    workspace: Workspace, environment: Environment, folders: Sequence[str] = (EVERYWHERE,)
) -> None:
    """Finds where the files that have gone from these folders are now, and records each as renamed.

    It leaves out what went during a shell command, since the command's survey finds that.
    """
    chronicle, git = workspace.chronicle, environment.program("git")

    def is_near(top: str) -> bool:
        return any(is_under(top, folder) or is_under(folder, top) for folder in folders)

    for entry in list(chronicle.open_entries):
        top = entry.circumstances.top
        if is_near(top) and entry.kind is Kind.OUTSIDE and not entry.circumstances.suspects and _unsought(entry):
            async with chronicle.sorting.holding([top]):
                await _follow(workspace, entry, git)
    for top in filter(is_near, {each.top for each in chronicle.unfound.values()}):
        async with chronicle.sorting.holding([top]):
            with suppress(*GIT_ERRORS):
                if git:
                    await _ask_git_again(workspace, Git(git, top))


def _unsought(entry: OpenEntry) -> list[Observed]:
    """Gives the entry's removed files that have not yet been looked for under other names."""
    return [
        each
        for each in entry.changes
        if each.before.raw and each.after.raw is None and not (each.not_kept or each.was_sought)
    ]


async def _follow(workspace: Workspace, entry: OpenEntry, git: str | None) -> None:
    """Looks for each of the entry's removed files among git's renames, and among the new files of its size."""
    top, gone, guard = entry.circumstances.top, _unsought(entry), workspace.new_guard()
    renames, new = dict[str, str](), list[str]()
    is_in_git = guard.worktree_of(top) == top
    asked_at = index_written_at(top) if is_in_git else 0
    with suppress(*GIT_ERRORS):
        if gone and git and is_in_git:
            renames, new = await Git(git, top).recent_renames(), await Git(git, top).untracked()
        else:
            folders = {os.path.dirname(each.path) for each in gone}
            new = [f"{folder}/{name}" for folder in folders for name in workspace.disk.names_in(folder)]
    by_size: dict[int, list[str]] = {}
    async for path in paced(new[:MAX_CANDIDATES]):
        with suppress(OSError):
            by_size.setdefault(path_info.status(path).st_size, []).append(path)
    repositories = await _repositories_in(top, [*renames.values(), *new[:MAX_CANDIDATES]], gone)
    for each in gone:
        each.was_sought = True
        if await _has_moved_with_one(workspace, guard, entry, each, repositories):
            continue
        duplicates = [
            path for path in by_size.get(len(each.before.raw or b""), []) if _came_as_it_went(path, each.path)
        ]
        duplicates.sort(key=lambda path: os.path.basename(path) != os.path.basename(each.path))
        for path in [renames[each.path]] if each.path in renames else duplicates:
            min_similarity = MIN_SIMILARITY if each.path in renames else 1
            if path not in entry.latest and await _arrives_at(workspace, guard, entry, each, path, min_similarity):
                break
        else:
            if is_in_git:
                workspace.chronicle.unfound[each.path] = Unfound(top, each.order, asked_at)
    workspace.chronicle.unfound = dict(list(workspace.chronicle.unfound.items())[-MAX_UNFOUND:])


async def _repositories_in(top: str, paths: list[str], gone: list[Observed]) -> list[str]:
    """Gives the repositories among these paths, and beside the folders that have gone with these files.

    It stays below `top`, since an entry must not span two projects.
    """
    above = {folder for each in gone for folder in folders_above(each.path, top)}
    folders = set(filterfalse(is_real_folder, above)) if is_real_folder(top) else set()
    for parent in {os.path.dirname(folder) for folder in folders} - folders:
        with suppress(OSError):
            paths = [*paths, *(f"{parent}/{name}" for name in path_info.names_in(parent)[:MAX_CANDIDATES])]
    candidates = dict.fromkeys(path.rstrip("/") for path in (paths if folders else []))
    return [path async for path in paced(candidates) if path_info.is_taken(f"{path}/.git") and is_real_folder(path)]


async def _has_moved_with_one(
    workspace: Workspace, guard: Guard, entry: OpenEntry, gone: Observed, repositories: list[str]
) -> bool:
    """Follows a file into one of these repositories, if that came as the file went and has its very bytes."""
    for path in places_in(repositories, gone.path):
        if _came_as_it_went(path, gone.path) and await follow_to(workspace, guard, entry, gone, path, 1):
            return True
    return False


async def _ask_git_again(workspace: Workspace, git: Git) -> None:
    """Follows the renames that git has come to see since its index was last looked at."""
    chronicle, written_at = workspace.chronicle, index_written_at(git.worktree)
    due = {
        path: each
        for path, each in chronicle.unfound.items()
        if each.top == git.worktree and each.index_written_at != written_at
    }
    chronicle.unfound |= {path: each._replace(index_written_at=written_at) for path, each in due.items()}
    renames = await git.recent_renames() if due else {}
    for path in due.keys() & renames.keys():
        chronicle.unfound.pop(path, None)
        await _comes_back_at(workspace, due[path], path, renames[path])


async def _comes_back_at(workspace: Workspace, unfound: Unfound, old_path: str, path: str) -> None:
    """Records that a file which went from `old_path` some time ago is now at `path`, if that has no history yet."""
    chronicle, store, guard = workspace.chronicle, workspace.store, workspace.new_guard()
    if not may_follow_to(guard, path):
        return
    async with workspace.locked([old_path, path]):
        with suppress(Refusal):
            file, cached = await look(workspace, path, guard), workspace.documents.peek(path)
            chronicle.flush()
            order = store.history.new_id()
            is_still_gone = next((each.order for _, each in store.changes.before(old_path, order)), 0) == unfound.order
            is_new = not any(store.history.ids_touching(path))
            if is_still_gone and is_new and cached and cached.copy:
                follow_from_now_on(file.document)
                name, after = os.path.relpath(path, unfound.top), snapshot_of(cached.copy)
                back = Observed(path, name, Snapshot(None), after, min(cached.copy.changed_at, time.time()), order)
                back.describe(None)
                if back.recorded:
                    back.recorded.renamed_from = old_path
                # Neither entry may change any more, as by a later save that joins it.
                chronicle.close(lambda entry: old_path in entry.latest)
                chronicle.add(Circumstances(unfound.top), back)
                chronicle.close(lambda entry: path in entry.latest)


def _came_as_it_went(path: str, old_path: str) -> bool:
    """Tells whether a file has appeared no earlier than the one at `old_path` went.

    A rename renews the timestamp of the folder that it leaves, and that of the file or of a folder above it.
    """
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
    """Adds the file at `path` to the entry of the file that has gone, if they are alike. Tells whether it did."""
    if not may_follow_to(guard, path) or any(workspace.store.history.ids_touching(path)):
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
