"""Finds the files that an agent has taken out from under an ignore rule, by moving them or by changing the rule."""

import asyncio
import math
import os
from contextlib import suppress
from itertools import chain, islice

from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.tree import StatDifference
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.states import Unknown
from hashline_server.workspace.chronicle.survey import MAX_KEPT_FILES, Survey
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.moved_paths import MovedPaths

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
    """Gives what was ignored in a folder, at its place in a copy: a new folder that has all of that one's names."""
    old, new = earlier.tree.listings, latest.tree.listings
    folders_with: dict[str, list[str]] = {}
    for folder in (path for path, was, _, _ in differences if not was and path in new):
        for name in new[folder].names:
            folders_with.setdefault(name, []).append(folder)
    files = (path for path, state in earlier.held.items() if state == Unknown(states.IGNORED))
    copies = set()
    for folder, name in map(os.path.split, chain(earlier.limits.ignored, files)) if folders_with else ():
        if name in folders_with and folder in old and not earlier.guard.is_ignored(folder, is_folder=True):
            names = set(old[folder].names)
            copies |= {f"{each}/{name}" for each in folders_with[name] if names.issubset(new[each].names)}
    return copies
