"""Follows files to their new names when the repository around them has moved.

No survey and no git lists the files of a repository that has just arrived, so at first they only seem to be removed.
Each such removal becomes a rename, which is marked so that no undo takes the file out of its repository.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from hashline_server.core.history.names import FileId
from hashline_server.core.planning.file import Form
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.uris import UNDECODABLE
from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.symlinks import is_real_folder
from hashline_server.system.files.tree import Tree
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.chronicle import OpenEntry
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.chronicle.renames import MIN_SIMILARITY, similarity_of
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.looks.noticing import follow_from_now_on, snapshot_of, why_private
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import paced

MAX_FOLLOWED_FILES = 500  # Of one move. Those with a history come first.


def has_moved_to(tree: Tree, top: str) -> bool:
    """Tells whether the repository that `tree` lists is now at `top`. A copy has none of the very same files."""
    for path, was in tree.files_in(tree.listings):
        with suppress(OSError):
            now = path_info.status(top + path[len(tree.top) :])
            if (now.st_ino, now.st_size, now.st_mtime) == (was.inode, was.size, was.modified_at):
                return True
    return False


def places_in(repositories: Iterable[str], old_path: str) -> Iterator[str]:
    """Yields where a file would be if one of the folders that have gone from above it were one of these now."""
    folders = [folder for folder in folders_above(old_path) if not is_real_folder(folder)]
    return (top + old_path[len(folder) :] for top in repositories for folder in folders)


async def follow_move(workspace: Workspace, old_top: str, top: str) -> None:
    """Turns the removals below `old_top` that have no author yet into renames to the same places below `top`."""
    chronicle, guard = workspace.chronicle, workspace.new_guard()
    chronicle.flush()
    removals = [
        (entry, each)
        for entry in chronicle.open_entries
        for each in entry.latest.values()
        if entry.kind is Kind.OUTSIDE and is_under(each.path, old_top) and _removes_a_file(each)
    ]
    removals.sort(key=lambda removal: not any(workspace.store.changes.before(removal[1].path, removal[1].order)))
    async for entry, gone in paced(removals[:MAX_FOLLOWED_FILES]):
        await follow_to(workspace, guard, entry, gone, top + gone.path[len(old_top) :], MIN_SIMILARITY)


def may_follow_to(guard: Guard, path: str) -> bool:
    """Tells whether the history can keep a file under a new name that git or the disk has given."""
    return not (UNDECODABLE.search(path) or why_private(guard, path))


async def follow_to(
    workspace: Workspace, guard: Guard, entry: OpenEntry, gone: Observed, path: str, min_similarity: float
) -> bool:
    """Records that a file's repository has taken it to `path`, if the file there is alike. Tells whether it did."""
    chronicle = workspace.chronicle
    if not may_follow_to(guard, path) or not path_info.is_file(path):
        return False
    async with workspace.locked([path]):
        with suppress(Refusal):
            file, cached = await look(workspace, path, guard), workspace.documents.peek(path)
            after = snapshot_of(cached.copy if cached else None)
            arrivals = _recorded_arrivals(workspace, path)
            is_alike = similarity_of(gone.before.raw, after.raw) >= min_similarity
            is_open = entry in chronicle.open_entries and entry.latest.get(gone.path) is gone
            is_new = bool(arrivals) or not (path in entry.latest or _has_a_history(workspace, path))
            if is_alike and is_open and is_new:
                follow_from_now_on(file.document)
                chronicle.first_snapshots.pop(path, None)
                name = os.path.relpath(path, entry.circumstances.top)
                made = Observed(path, name, gone.after, after, gone.time, gone.order, moved_from=gone.path)
                made.describe(made.gaps())
                gone.was_sought = True
                chronicle.exchange(arrivals, [])
                chronicle.exchange([gone], [gone, made])
                return True
    return False


def _removes_a_file(change: Observed) -> bool:
    had_a_file = change.before.raw is not None and change.before.form is Form.FILE
    return had_a_file and change.after.raw is None and not change.not_kept


def _recorded_arrivals(workspace: Workspace, path: str) -> list[Observed]:
    """Gives the making of this file, if that is its one open change. A look finds it at a name that it knew before."""
    entries = (entry for entry in workspace.chronicle.open_entries if entry.kind is Kind.OUTSIDE)
    found = [entry.latest[path] for entry in entries if path in entry.latest and path not in entry.edited_since]
    return [each for each in found[-1:] if each.before.raw is None and not each.moved_from]


def _has_a_history(workspace: Workspace, path: str) -> bool:
    """Tells whether the history already has a file under this name."""
    changes = workspace.store.changes
    if not any(workspace.store.history.ids_touching(path)):
        return False
    last = changes.last_of(changes.names().spans_of(FileId(path)))
    return last is not None and bool(last.fingerprint)
