"""Takes a survey of a repository, with as little of git's help as will do."""

import asyncio
import logging
import time

from hashline_server.system.files import path_info
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.patterns import start_of
from hashline_server.system.files.repositories import git_folder_of
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.files.tree import StatDifference, Tree
from hashline_server.system.git import GIT_ERRORS, Git, Index, head_moved_at
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.chronicle.survey import MAX_KEPT_FILES, FolderLimits, GitBaseline, Survey, lonely_first

MAX_CHANGES_WITHOUT_GIT = 200  # After more, many of the changed files are likely to be clean again.
GIT_FAILED = "git failed, so each file counts as uncommitted: %s"
NO_BASE = GitBaseline(None, [], [])

log = logging.getLogger(__name__)


async def take_survey(
    disk: Disk, guard: Guard, top: str, git: Git | None, earlier: Survey | None
) -> tuple[Survey, list[StatDifference]]:
    """Gives the survey, and how it differs from the earlier one. `guard` becomes the survey's. Raises OSError."""
    began, moved_at = time.time_ns(), head_moved_at(top)

    def walk(limits: FolderLimits) -> tuple[Survey, list[StatDifference]]:
        tree = Tree(top, limits, earlier.tree if earlier else None)
        pointer = text if (text := start_of(f"{top}/.git")).startswith(b"gitdir: ") else None
        git_folder = path_info.resolved(git_folder_of(top))
        survey = Survey(tree, limits, guard, guard.pin(tree), git_folder, moved_at, pointer)
        survey.fresh = set(tree.files_fresh_at(tree.listed_at_ns))
        return survey, list(tree.differences_from(earlier.tree)) if earlier else []

    walked = None
    if earlier and earlier.head_moved_at == moved_at:
        survey, differences = walked = await asyncio.to_thread(walk, earlier.limits)
        are_few = len(differences) <= MAX_CHANGES_WITHOUT_GIT
        if not survey.has_rules_of(earlier):
            walked = None  # Other folders may have to be entered.
        elif are_few and await asyncio.to_thread(survey.hold_changed, disk, earlier, differences):
            return survey, differences

    index = await _index_of(git)
    asking = asyncio.ensure_future(_baseline_of(git, index))  # git answers while the tree is walked.
    try:
        survey, differences = walked or await asyncio.to_thread(
            walk, FolderLimits(top, index.folders if index else set())
        )
        baseline = await asking
    finally:
        asking.cancel()
    await asyncio.to_thread(survey.hold_all, disk, baseline, began, earlier, differences)
    return survey, differences


async def _index_of(git: Git | None) -> Index | None:
    try:
        return await git.index() if git else None
    except GIT_ERRORS as error:
        log.warning(GIT_FAILED, error)
        return None


async def _baseline_of(git: Git | None, index: Index | None) -> GitBaseline:
    """Asks git which files HEAD may not have byte for byte.

    Those are the changed and the untracked ones, those that git does not look at, and those under a filter.
    """
    if not (git and index):
        return NO_BASE
    try:
        status, filtered = await git.status(), await git.filtered()
    except GIT_ERRORS as error:
        log.warning(GIT_FAILED, error)
        return NO_BASE

    def uncommitted() -> list[str]:
        return _as_stored([*status.changed, *lonely_first(status.untracked), *index.unwatched, *filtered])

    return GitBaseline(status.head, await asyncio.to_thread(uncommitted), status.ignored)


def _as_stored(paths: list[str]) -> list[str]:
    """Gives each path once. As many as can be held get the disk's spelling, which may differ from git's."""
    return list(dict.fromkeys([*map(as_stored, paths[:MAX_KEPT_FILES]), *paths[MAX_KEPT_FILES:]]))
