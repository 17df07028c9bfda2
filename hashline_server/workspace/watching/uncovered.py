"""Finds the files that an agent has taken out from under an ignore rule, by moving them or by changing the rule."""

import asyncio
import math
import os
from contextlib import suppress
from itertools import chain, islice

from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.tree import StatDifference
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.renames import similarity_of
from hashline_server.workspace.chronicle.states import Regular, Unknown
from hashline_server.workspace.chronicle.survey import MAX_KEPT_FILES, Survey
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.moved_paths import MovedPaths

MAX_COMPARED_BYTES = 2**16
PRIVATE = (Unknown(states.IGNORED), Unknown(states.PROTECTED))


async def keep_ignored(
    workspace: Workspace, git: Git | None, earlier: Survey, latest: Survey, differences: list[StatDifference]
) -> None:
    """Lists those files as once ignored, and has the `latest` survey drop their bytes.

    A file that arrives where the history or HEAD has had an ordinary one is only coming back.
    """
    found, top = await asyncio.to_thread(_uncovered, earlier, latest, differences), latest.tree.top
    has_history = workspace.store.changes.has_text_of
    paths = [path for path in found if not has_history(path) or earlier.guard.is_ignored(path)]
    if paths and git and earlier.commit:
        with suppress(*GIT_ERRORS):
            committed = await git.blobs_in(earlier.commit, paths)
            paths = [path for path in paths if not committed.get(path)]
    if paths:
        await asyncio.to_thread(workspace.once_ignored.add, top, paths)
        listed = await asyncio.to_thread(latest.guard.pin_once_ignored, top)
        latest.held.update(dict.fromkeys(listed.intersection(paths), Unknown(states.IGNORED)))


def has_an_agents_rule(workspace: Workspace, earlier: Survey, latest: Survey) -> bool:
    """Tells whether an agent has changed a file of patterns between two surveys, as with an edit tool."""
    workspace.chronicle.flush()
    changed = (path for path, text in earlier.rules.items() if latest.rules.get(path) != text)
    changes = (each for path in changed for each in workspace.store.changes.before(path, math.inf))
    return any(session and change.order > earlier.order for session, change in changes)


def _uncovered(earlier: Survey, latest: Survey, differences: list[StatDifference]) -> list[str]:
    """Gives the uncommitted files that are not private now, and were ignored at the paths that they had before."""
    moves, has_same_rules = MovedPaths(latest.tree.top, differences), latest.has_rules_of(earlier)
    arrived = {each.path for each in differences}
    exposed = (
        path for path, state in latest.held.items() if (path in arrived or not has_same_rules) and state not in PRIVATE
    )
    old_paths = ((path, moves.old_path_of(path)) for path in islice(exposed, 2 * MAX_KEPT_FILES))
    copies = _copies_of_ignored(earlier, latest, differences)
    return [
        path
        for path, old in old_paths
        if (copies and not copies.isdisjoint([path, *folders_above(path, latest.tree.top)]))
        or ((old != path or not has_same_rules) and earlier.guard.is_ignored(old) and earlier.tree.may_have(old))
    ]


def _copies_of_ignored(earlier: Survey, latest: Survey, differences: list[StatDifference]) -> set[str]:
    """Gives the new files and folders that have the name of an ignored one, and seem to be copies of it.

    What lies in an ignored folder is build output, and a copy of that by itself was meant to be kept.
    """
    new: dict[str, list[str]] = {}
    for path in (path for path, was, now, _ in differences if now and not was):
        new.setdefault(os.path.basename(path), []).append(path)
    files = (path for path, state in earlier.held.items() if state == Unknown(states.IGNORED))
    namesakes = (path for path in chain(earlier.limits.ignored, files) if os.path.basename(path) in new) if new else ()
    return {
        path
        for original in namesakes
        if not earlier.guard.is_ignored(os.path.dirname(original), is_folder=True)
        for path in new[os.path.basename(original)]
        if _seems_a_copy(earlier, original, latest, path)
    }


def _seems_a_copy(earlier: Survey, original: str, latest: Survey, path: str) -> bool:
    """Tells whether a file has half its lines in common with the original, or most of its neighbours' names."""
    copy = latest.held.get(path)
    if isinstance(copy, Regular) and copy.raw and path_info.is_file(original):
        start = copy.raw[:MAX_COMPARED_BYTES]
        if similarity_of(path_info.first_bytes(original, MAX_COMPARED_BYTES), start) >= 0.5:
            return True
    listings = earlier.tree.listings.get(os.path.dirname(original)), latest.tree.listings.get(os.path.dirname(path))
    names, beside = (set(listing.names if listing else ()) for listing in listings)
    return 2 * len(names & beside) > len(names | beside)
