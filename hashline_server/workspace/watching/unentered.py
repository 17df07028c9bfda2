"""Finds the ignored folders, too large for a survey to enter, from which a command has taken something.

After `mv data/f1 keep.txt` the new file is the last copy, while after a build that only adds to `data` it is not.
"""

import os
from collections.abc import Iterable

from hashline_server.system.files.glimpses import Glimpse, glimpse_of
from hashline_server.system.files.repositories import VERSION_CONTROL_FOLDERS, folders_above
from hashline_server.system.files.tree import MAX_NAMES
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.survey import Survey, is_a_cache

MAX_GLIMPSED_FOLDERS = 1000
MAX_GLIMPSED_NAMES = 100_000


def glimpses_for(latest: Survey, earlier: Survey | None, named_paths: Iterable[str]) -> dict[str, Glimpse]:
    """Reads the names in the ignored folders that a survey has not entered, from the top down until there is no room.

    Tools remove names from a cache all the time, so there it reads only the folders that a command names.
    """
    named = [folder for path in named_paths for folder in (path, os.path.dirname(path))]
    named = [folder for folder in dict.fromkeys(named) if _unentered_around(folder, latest)]
    unentered = (latest.limits.ignored | latest.limits.surplus) - latest.tree.listings.keys()
    pending = sorted(unentered.difference(latest.tree.nested))
    known, room = earlier.glimpses if earlier else {}, MAX_GLIMPSED_NAMES
    found = {folder: glimpse for folder in named if (glimpse := glimpse_of(folder, known.get(folder)))}
    for folder in pending:
        if room <= 0 or len(found) >= MAX_GLIMPSED_FOLDERS:
            break
        if is_a_cache(folder):
            continue
        if glimpse := found.get(folder) or glimpse_of(folder, known.get(folder)):
            found[folder], room = glimpse, room - glimpse.size
            pending += [f"{folder}/{name}" for name in glimpse.folders]
    return found


def folders_with_losses(earlier: Survey, latest: Survey) -> set[str]:
    """Gives the outermost unentered folders in which, or below which, a name has gone between two surveys."""
    before = dict(earlier.glimpses)
    for folder in (earlier.limits.ignored & earlier.tree.listings.keys()) - latest.tree.listings.keys():
        # It may have outgrown the survey during the command.
        before[folder] = Glimpse((0, 0), True, "/".join(earlier.tree.listings[folder].names))
    losing = (
        folder
        for folder, glimpse in before.items()
        if glimpse.has_lost_a_name(latest.glimpses.get(folder) or glimpse_of(folder, glimpse))
    )
    found = (_unentered_around(folder, earlier) or _unentered_around(folder, latest) for folder in losing)
    return set(filter(None, found))


def _unentered_around(path: str, survey: Survey) -> str | None:
    """Gives the outermost ignored folder, at or above a path, that the survey has seen and not entered."""
    tree = survey.tree
    if not is_under(path, tree.top):
        return None
    way = sorted({path, *folders_above(path, tree.top)}, key=len)
    folder = next((each for each in way if is_under(each, tree.top) and each not in tree.listings), "")
    above, name = os.path.split(folder)
    is_seen = above in tree.listings and name in tree.listings[above].folders
    is_a_repository = name in VERSION_CONTROL_FOLDERS or folder in tree.nested
    return folder if is_seen and not is_a_repository and survey.limits(folder) < MAX_NAMES else None
