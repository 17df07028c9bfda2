"""`stage`: some agents' pending work, and nobody else's, in git's index."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.authorship.staged_only import lost_with_file, require_in_head
from hashline_server.core.render.page import printable
from hashline_server.core.weave.model import Act
from hashline_server.core.weave.work import standing
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import GIT_ERRORS, Blob, Git
from hashline_server.system.store.entries import HistoryEntry, Kind
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.commits import Commits
from hashline_server.workspace.history.entries import (
    as_recorded,
    doubtful_notes,
    is_readable,
    refresh_history,
    selected,
)
from hashline_server.workspace.history.new_index import (
    NewIndex,
    authors_of,
    index_of,
    place_of,
    put_in,
    spare_files_on_disk,
)
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.staged_syntax import require_no_new_fault
from hashline_server.workspace.history.woven import Known, Woven, woven
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.weaves.weaves import StagedHunks
from hashline_server.workspace.workers import LINE_WORK, paced, work

BlobsOf = Callable[[Sequence[str]], Awaitable[Mapping[str, Blob | None]]]


class StagedWork(NamedTuple):
    """Some work on top of the index or of a commit. The paths are spelled as git has them."""

    old: Mapping[str, Blob | None]  # What that has of the `paths`.
    new: dict[str, Blob | None]  # Only what changes.
    paths: list[str]
    notes: list[str]  # What was left out.
    hunks: dict[str, StagedHunks]


async def stage(caller: Caller, params: methods.Stage) -> Result[results.StageDetails]:
    """Puts the chosen agents' pending work in git's index, and says what it has left out."""
    git = git_around(caller)
    try:
        draft = await draft_of(caller, params, git, git.blobs_in_index)
        if draft.new:
            await git.stage(draft.new)
    except GIT_ERRORS as error:
        raise messages.git_failed(error) from error
    caller.workspace.weaves.last_staged |= draft.hunks
    reply, staged = Reply(caller), sorted(draft.new)
    reply.warn()
    names = [printable(caller.roots.name_of(each)) for each in staged]
    reply.say(f"Staged {messages.listed(names)}." if staged else "Nothing of that is left to stage.")
    for note in draft.notes:
        reply.say(note)
    return Result(reply.text(), {"paths": staged, "notes": draft.notes, "warnings": reply.warnings})


def git_around(caller: Caller) -> Git:
    """Gives git for the worktree around the working folder. Raises Refusal if there is none."""
    worktree, program = caller.guard.worktree_of(caller.roots.cwd), caller.environment.program("git")
    if not worktree or not program:
        raise Refusal(Code.E_NOT_FOUND, "This needs git, and a repository around the working folder.")
    return Git(program, worktree, caller.environment.umask)


async def draft_of(caller: Caller, params: methods.Stage, git: Git, blobs_of: BlobsOf) -> StagedWork:
    """Stores the chosen work as blobs, on top of those that `blobs_of` gives. Raises Refusal, and what git does."""
    path = EVERYWHERE if params.path is None else as_recorded(caller, params.path)
    await refresh_history(caller)
    found = selected(caller, path, params.by, params.since, params.turn)
    entries = [entry async for entry in paced(found) if entry.kind is not Kind.GIT]
    selection = await selections.of_authors(caller, {entry.id for entry in entries}, path).only_pending(caller)
    paths = {
        each for known in selection.files for each in known.paths_in_git if _worktree_of(caller, each) == git.worktree
    }
    spelled = {each: each for each in paths} | await git.as_in_index(paths)
    blobs = await blobs_of(asked := list(set(spelled.values())))
    index = await index_of(git, blobs, spelled)
    notes = doubtful_notes(caller, path, params.by, params.since) + await _put_all_in(caller, git, index, selection)
    unkept = filter(None, (_unkept_of(caller, entry, index) for entry in entries if entry.not_kept and entry.stands))
    notes += [messages.not_staged(f"a change of {printable(what)}", "the history has no copy") for what in unkept]
    notes += await asyncio.to_thread(_once_ignored_notes, caller, git.worktree, path)
    changed = {spelled[each]: content for each, content in index.new.items() if content != index.old.get(each)}
    return StagedWork(
        blobs, await git.store(changed, blobs) if changed else {}, asked, list(dict.fromkeys(notes)), index.hunks
    )


def _once_ignored_notes(caller: Caller, worktree: str, folder: str) -> list[str]:
    """Names the files that only hashline still takes as ignored, since an agent may have meant git to have them."""
    paths = [path for path in caller.workspace.once_ignored.all_in(worktree) if is_under(path, folder)]
    names = [printable(caller.roots.name_of(path)) for path in paths if not caller.guard.is_ignored_by_git(path)]
    return [messages.once_ignored_left_out(sorted(names))] if names else []


def _unkept_of(caller: Caller, entry: HistoryEntry, index: NewIndex) -> str:
    """Names the files whose changes an entry has not kept, less those that later work takes in as they are."""
    lost = set(entry.paths).difference(each.path for each in caller.workspace.store.changes.located([entry.id]))
    if lost.isdisjoint(index.as_on_disk):
        return entry.not_kept
    return ", ".join(map(caller.roots.name_of, sorted(lost - index.as_on_disk)))


async def _put_all_in(caller: Caller, git: Git, index: NewIndex, selection: Selection) -> list[str]:
    """Puts the selected work of every file into `index.new`, and gives notes on what it leaves out. Raises Refusal."""
    notes, commits = [], selection.commits or Commits(caller)
    for known in selection.files:
        if not all(is_readable(caller, path) for path in known.paths):
            notes.append(messages.not_staged(printable(caller.roots.name_of(known.path)), "it may not be read"))
            continue
        async with woven(caller, known) as file:
            acts = await _less_undone_commits(commits, file, await selection.acts_in(file))
            if reason := _why_left_out(caller, git, known, index):
                notes += (
                    [messages.not_staged(printable(file.file.name), reason)]
                    if standing(file.weave, acts).groups
                    else []
                )
            elif acts:
                place = await work(file.size, place_of, index, file)
                in_head = await commits.holding_of(file) if place.is_lost else None
                last_staged, wipes = caller.workspace.weaves.last_staged, await commits.wipes_in(file)
                notes += await work(
                    file.size * LINE_WORK, put_in, index, file, acts, place.path, in_head, last_staged, wipes
                )
                old = index.old.get(place.path or "")
                await require_no_new_fault(caller.workspace, file.file, old, index.new.get(known.path))
                if lost := await work(file.size * LINE_WORK, lost_with_file, acts, place.path, index.old, index.new):
                    require_in_head(lost, await commits.holding_of(file), file.file.name)
    for path, renames in index.occupancy.lacking_renames().items():
        if index.new.get(path):
            authors = authors_of(renames)
            raise messages.CannotStage(printable(caller.roots.name_of(path)), messages.rests_on(authors), authors)
    return notes + spare_files_on_disk(caller, index)


async def _less_undone_commits(commits: Commits, file: Woven, acts: list[Act]) -> list[Act]:
    """Leaves out the acts that HEAD holds and that were undone since. Taking them out would stage that undo."""
    undone = {act for act in acts if act.turns_on and not act.stands}
    in_head = await commits.holding_of(file) if undone else None
    return [act for act in acts if not (in_head and act in undone and in_head.agrees_with(act))]


def _worktree_of(caller: Caller, path: str) -> str | None:
    return caller.guard.worktree_of(os.path.dirname(path))


def _why_left_out(caller: Caller, git: Git, known: Known, index: NewIndex) -> str:
    """Gives the reason why a file's work cannot go into this repository's index, or "" if it can."""
    if (worktree := _worktree_of(caller, known.path)) != git.worktree:
        return (
            f"it is in the repository {printable(caller.roots.name_of(worktree))}"
            if worktree
            else "it is in no repository"
        )
    return "git ignores it" if index.old.keys().isdisjoint(known.paths) and caller.guard.is_ignored(known.path) else ""
