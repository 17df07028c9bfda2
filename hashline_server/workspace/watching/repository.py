"""Finds all that has changed in a project's repositories, for the shell commands that ran since the last survey."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import product, takewhile

from hashline_server.hosts.rules import Rules
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.repositories import is_linked_worktree
from hashline_server.system.files.symlinks import is_real_folder
from hashline_server.system.files.tree import StatDifference, Tree
from hashline_server.system.git import GIT_ERRORS, MAX_MOVES, Git
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.access.secret_lines import sample_of
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.states import Regular, Unknown
from hashline_server.workspace.chronicle.survey import Survey, is_a_cache
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.watching.command_changes import record
from hashline_server.workspace.watching.comparison import Comparison, as_checked_out
from hashline_server.workspace.watching.describing import Describer
from hashline_server.workspace.watching.moved_repositories import follow_move, has_moved_to
from hashline_server.workspace.watching.secret_moves import CopyFinder
from hashline_server.workspace.watching.surveying import take_survey
from hashline_server.workspace.watching.uncovered import has_an_agents_rule, keep_ignored
from hashline_server.workspace.watching.unentered import glimpses_for

MAX_REPOSITORIES = 50
# How far below a folder that is in no repository others are looked for.
MAX_DEPTH = 3
MAX_FOLDERS = 300
MAX_NAMES = 200

log = logging.getLogger(__name__)


def repositories_below(folder: str) -> list[str]:
    """Gives the repositories a few levels below a folder. It enters no hidden folder and no cache."""
    entered = 0

    def most_names(path: str) -> int:
        nonlocal entered
        entered += 1
        is_hidden = path != folder and os.path.basename(path).startswith(".")
        is_too_far = entered > MAX_FOLDERS or path.count("/") - folder.count("/") >= MAX_DEPTH
        return 0 if is_hidden or is_too_far or is_a_cache(path) else MAX_NAMES

    with suppress(OSError):
        return _own_among([path for path in Tree(folder, most_names).nested if "/." not in path[len(folder) :]])
    return []


async def survey_all(workspace: Workspace, claim: Claim, program: str | None, adds_nested: bool) -> None:
    """Surveys the claim's repositories. With `adds_nested`, those that lie inside them become the claim's too."""
    before = {top: workspace.surveys[top] for top in claim.repositories if top in workspace.surveys}
    for top in claim.repositories:
        try:
            survey = await _survey(workspace, claim, program, top, before)
        except OSError as error:
            log.warning("%s cannot be listed, so only known files are followed there: %s", top, error)
            continue
        if adds_nested:
            claim.repositories += _own_among(survey.tree.nested)[: MAX_REPOSITORIES - len(claim.repositories)]
            claim.secrets |= survey.secrets
            claim.heads |= {top: survey.commit} if survey.commit else {}
    await _follow_moves(workspace, claim, before)


async def _follow_moves(workspace: Workspace, claim: Claim, before: Mapping[str, Survey]) -> None:
    """Has the files of each repository that has moved since these surveys keep their history."""
    gone = [survey.tree for top, survey in before.items() if survey.tree.listings and not is_real_folder(top)]
    if not gone:
        return
    surveys = filter(None, map(workspace.surveys.get, claim.repositories))
    tops = [top for survey in surveys for top in survey.tree.nested]
    if claim.folder and not claim.worktree:
        tops += await asyncio.to_thread(repositories_below, claim.folder)
    for tree, top in product(gone, [top for top in tops if top not in before][:MAX_REPOSITORIES]):
        if await asyncio.to_thread(has_moved_to, tree, top):
            await follow_move(workspace, tree.top, top)


def _own_among(repositories: list[str]) -> list[str]:
    """Gives the repositories that a command's survey takes in. A linked worktree is left out, as another agent's."""
    return [top for top in repositories if not is_linked_worktree(top)][:MAX_REPOSITORIES]


async def _survey(
    workspace: Workspace, claim: Claim, program: str | None, top: str, before: Mapping[str, Survey]
) -> Survey:
    """Takes a new survey of one repository and, if a command is running there, records the changes since the last.

    `before` has the last surveys of all the claim's repositories, by which one that has moved is recognised.
    """
    async with workspace.locks.holding([f"{top}/"]):
        commands, first_snapshots = workspace.chronicle.claims.commands_in(top), workspace.chronicle.first_snapshots
        rules = Rules([rule for each in {claim, *commands} for rule in each.unreadable])
        edited = [path for path in workspace.chronicle.edited_meanwhile if is_under(path, top)]
        earlier, git = workspace.surveys.get(top), Git(program, top) if program else None
        latest, differences = await take_survey(workspace.disk, workspace.new_guard(rules), top, git, earlier)
        named = [path for each in (claim, *commands) for path in each.named_paths]
        latest.glimpses = await asyncio.to_thread(glimpses_for, latest, earlier, named)
        if earlier and commands:
            if differences:
                await _mark_copies_of_secrets(workspace, commands, rules, git, earlier, latest, differences)
            objects = Git(program, top, git_folder=earlier.git_folder) if program else None
            await keep_ignored(workspace, objects, earlier, latest, differences)
            followed = {each for command in commands for each in command.repositories}
            guard, secrets = workspace.new_guard(rules), {path for command in commands for path in command.secrets}
            comparison = Comparison(workspace.disk, guard, objects, earlier, latest, followed)
            describer = Describer(guard, earlier, latest, before, secrets)
            changes = await comparison.changes(differences, describer)
            await record(workspace, earlier, changes, comparison.left_out)
        elif earlier and has_an_agents_rule(workspace, earlier, latest):
            await keep_ignored(workspace, git, earlier, latest, differences)
        surveyed = [path for path in first_snapshots if os.path.dirname(path) in latest.tree.listings]
        for path in surveyed:
            del first_snapshots[path]
        _share_bytes_with_documents(workspace, latest)
        workspace.chronicle.edited_meanwhile.difference_update(edited)
        workspace.surveys[top], latest.order = latest, workspace.store.history.new_id()
        return latest


def _share_bytes_with_documents(workspace: Workspace, survey: Survey) -> None:
    """Makes the survey use the bytes that documents already hold, so that no large file is in memory twice."""
    for path in workspace.documents:
        state, cached = survey.held.get(path), workspace.documents.peek(path)
        if isinstance(state, Regular) and cached and cached.copy and cached.copy.raw == state.raw:
            survey.held[path] = Regular(cached.copy.raw, state.mode)
            cached.was_ignored = False  # A survey holds no ignored file.


async def _mark_copies_of_secrets(
    workspace: Workspace,
    commands: list[Claim],
    rules: Rules,
    git: Git | None,
    earlier: Survey,
    latest: Survey,
    differences: list[StatDifference],
) -> None:
    """Protects the files that have been given a secret's lines.

    A file that git has brought is no copy, since a checkout may bring the example from which a secret was made.
    """
    found = await CopyFinder(commands, earlier, latest, differences, workspace.new_guard(rules)).copies(git)
    exempt = await _brought_by_git(workspace.disk, git, earlier, latest, list(found)) if found and git else set()
    if copies := {path: lines for path, lines in found.items() if path not in exempt}:
        await asyncio.to_thread(workspace.secret_copies.add, copies)
    for path in copies:
        latest.held[path], latest.secrets[path] = Unknown(states.PROTECTED), sample_of(path)


async def _brought_by_git(disk: Disk, git: Git, earlier: Survey, latest: Survey, paths: list[str]) -> set[str]:
    """Gives those of these files that are as HEAD has them, unless the command itself has committed them."""
    with suppress(*GIT_ERRORS):
        moves = await git.moves(MAX_MOVES) if latest.commit not in (None, earlier.commit) else []
        has_committed = any(move.is_commit for move in takewhile(lambda move: move.commit != earlier.commit, moves))
        if commit := earlier.commit if has_committed else latest.commit:
            texts = await git.texts_in(commit, paths)
            return {
                path
                for path, text in texts.items()
                if (raw := disk.read(path)) == as_checked_out(text, len(raw or b""))
            }
    return set()
