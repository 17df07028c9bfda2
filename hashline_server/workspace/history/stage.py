"""`stage`: some agents' pending work, and nobody else's, in git's index."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.occupancy import Occupancy
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.authorship.staged_only import lost_with_file, require_in_head
from hashline_server.core.authorship.staging import NotInGit, RestsOnOthers, Staged, Staging
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import fingerprint_of
from hashline_server.core.weave.model import Act, Hunk
from hashline_server.core.weave.texts import MixedEncodings, NotKept
from hashline_server.core.weave.work import standing
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.git import GIT_ERRORS, Blob, Content, Git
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


class _Place(NamedTuple):
    """The path at which the index has a file, if it has one."""

    path: str | None
    is_lost: bool = False  # `git mv` moves what the index has at a name, which after `mv` may be another file.


@dataclass
class _Index:
    """What the index or a commit has of some paths, and is to get. All are spelled as on the disk."""

    old: dict[str, Content]
    odd: set[str]  # These have a conflict, or are submodules.
    new: dict[str, Content | None] = field(default_factory=dict)
    hunks: dict[str, StagedHunks] = field(default_factory=dict)
    as_on_disk: set[str] = field(default_factory=set)  # These go in whole, with any change that was not kept.
    occupancy: Occupancy = field(default_factory=Occupancy)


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
    index = await _index_of(git, blobs, spelled)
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


def _unkept_of(caller: Caller, entry: HistoryEntry, index: _Index) -> str:
    """Names the files whose changes an entry has not kept, less those that later work takes in as they are."""
    lost = set(entry.paths).difference(each.path for each in caller.workspace.store.changes.located([entry.id]))
    if lost.isdisjoint(index.as_on_disk):
        return entry.not_kept
    return ", ".join(map(caller.roots.name_of, sorted(lost - index.as_on_disk)))


async def _index_of(git: Git, blobs: Mapping[str, Blob | None], spelled: Mapping[str, str]) -> _Index:
    """Reads the texts of these blobs. `spelled` gives git's spelling of each path on the disk."""
    plain = {name: blob for name, blob in blobs.items() if blob}
    texts = await git.contents(plain)
    contents = {name: Content(texts[name], blob.is_executable, blob.is_link) for name, blob in plain.items()}
    old = {path: contents[name] for path, name in spelled.items() if name in plain}
    return _Index(old, odd={path for path, name in spelled.items() if name in blobs and name not in plain})


async def _put_all_in(caller: Caller, git: Git, index: _Index, selection: Selection) -> list[str]:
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
                place = await work(file.size, _place_of, index, file)
                in_head = await commits.holding_of(file) if place.is_lost else None
                last_staged, wipes = caller.workspace.weaves.last_staged, await commits.wipes_in(file)
                notes += await work(
                    file.size * LINE_WORK, _put_in, index, file, acts, place.path, in_head, last_staged, wipes
                )
                old = index.old.get(place.path or "")
                await require_no_new_fault(caller.workspace, file.file, old, index.new.get(known.path))
                if lost := await work(file.size * LINE_WORK, lost_with_file, acts, place.path, index.old, index.new):
                    require_in_head(lost, await commits.holding_of(file), file.file.name)
    for path, renames in index.occupancy.lacking_renames().items():
        if index.new.get(path):
            authors = _authors_of(renames)
            raise messages.CannotStage(printable(caller.roots.name_of(path)), messages.rests_on(authors), authors)
    return notes + _spare_files_on_disk(caller, index)


async def _less_undone_commits(commits: Commits, file: Woven, acts: list[Act]) -> list[Act]:
    """Leaves out the acts that HEAD holds and that were undone since. Taking them out would stage that undo."""
    undone = {act for act in acts if act.turns_on and not act.stands}
    in_head = await commits.holding_of(file) if undone else None
    return [act for act in acts if not (in_head and act in undone and in_head.agrees_with(act))]


def _spare_files_on_disk(caller: Caller, index: _Index) -> list[str]:
    """Keeps each path that has a file on the disk, unless the work's last word on it was to empty it. Gives notes."""
    notes = []
    for path in [path for path, content in index.new.items() if content is None]:
        if not index.occupancy.was_emptied(path) and (path_info.is_file(path) or path_info.is_symlink(path)):
            del index.new[path]
            notes.append(messages.not_staged(f"the removal of {printable(caller.roots.name_of(path))}", "it exists"))
    return notes


def _worktree_of(caller: Caller, path: str) -> str | None:
    return caller.guard.worktree_of(os.path.dirname(path))


def _why_left_out(caller: Caller, git: Git, known: Known, index: _Index) -> str:
    """Gives the reason why a file's work cannot go into this repository's index, or "" if it can."""
    if (worktree := _worktree_of(caller, known.path)) != git.worktree:
        return (
            f"it is in the repository {printable(caller.roots.name_of(worktree))}"
            if worktree
            else "it is in no repository"
        )
    return "git ignores it" if index.old.keys().isdisjoint(known.paths) and caller.guard.is_ignored(known.path) else ""


def _place_of(index: _Index, woven: Woven) -> _Place:
    """Finds a file in the index, and notes where that has the other files that have had its names."""
    owners = woven.owners_in({path: index.old[path].raw for path in woven.known.paths_in_git if path in index.old})
    index.occupancy.note_owners(owners)
    if own := [path for path, owner in owners.items() if owner is woven.weave]:
        return _Place(own[0])
    ownerless = [path for path in woven.known.paths if path in index.old and path not in owners]
    return _Place(next(iter(ownerless), None), is_lost=woven.weave.version.exists and len(woven.known.spans) > 1)


def _put_in(
    index: _Index,
    woven: Woven,
    acts: list[Act],
    source: str | None,
    in_head: Holding | None,
    last_staged: Mapping[str, StagedHunks],
    wipes: set[Hunk],
) -> list[str]:
    """Notes what one file is to be in the index, and gives what there is to say of that. Raises Refusal.

    `source` is its path there. With `in_head`, the work goes on top of HEAD's text, in place of the one at that path.
    """
    known, file, name = woven.known, woven.file, printable(woven.file.name)
    if not index.odd.isdisjoint(known.paths):
        raise messages.CannotStage(name, "has a conflict in git, or is no plain file there")
    old = index.old[source] if source else None
    raw, is_link = (old.raw, old.is_link) if old else (None, False)
    if (
        raw == b""
        and not woven.weave.first_version.exists
        and Snapshot.of_bytes(raw).version.fingerprint not in woven.weave.versions
    ):
        raw = None  # `git add -N` leaves an empty entry for a new file.
    is_executable = old.is_executable if old else path_info.is_executable(known.path)
    other = Snapshot.of_blob(raw, is_link, file.document.state.encoding)
    fingerprint, hunks = last_staged.get(known.path, (None, None))
    holding = in_head or Holding(
        woven.weave,
        source or known.path,
        other,
        is_executable,
        hunks if raw and fingerprint == fingerprint_of(raw) else None,
        wipes,
    )
    staging = Staging(holding, acts)
    staged = _staged(staging, name)
    if staged.raw is not None or known.path not in index.hunks:
        index.hunks[known.path] = fingerprint_of(staged.raw), staging.hunks()
    if staged.raw == file.raw:
        index.as_on_disk.update(known.paths)
    index.occupancy.note_staged(woven.weave, acts, None if staged.raw is None else staged.path)
    if (staged.path, staged.raw, staged.is_executable, staged.is_link) != (
        source or known.path,
        raw,
        is_executable,
        is_link,
    ):
        if file.in_buffer:
            raise messages.CannotStage(name, "has unsaved text in an editor. Save it first")
        if source:
            index.new.setdefault(source, None)
        if staged.raw is not None:
            # A link's own mode means nothing, and a file that takes its place has the one that it has on the disk.
            has_bit = path_info.is_executable(known.path) if is_link else staged.is_executable
            index.new[staged.path] = Content(staged.raw, has_bit and not staged.is_link, staged.is_link)
    rewriters = {hunk for hunk in staged.rewriters if not hunk.is_layout}
    notes = [messages.staged_as_left(name, _authors_of(rewriters))] if rewriters else []
    if staged.lacks_swept_work:
        notes.append(messages.not_staged(f"a change of {name}", "someone else has removed all of its lines"))
    notes += [messages.staged_with_yours(name)] if staged.has_persons_lines else []
    return notes + ([messages.staged_unformatted(name)] if rewriters != staged.rewriters else [])


def _staged(staging: Staging, name: str) -> Staged:
    """Gives the file with the work on top. If that cannot be done, it raises a Refusal that says why."""
    try:
        return staging.staged()
    except RestsOnOthers as others:
        authors = _authors_of(others.hunks)
        raise messages.CannotStage(name, messages.rests_on(authors), authors) from None
    except NotInGit:
        raise messages.CannotStage(name, messages.NOT_IN_GIT) from None
    except (NotKept, MixedEncodings):
        raise messages.CannotStage(name, "has lines of that work whose bytes the history cannot give") from None


def _authors_of(hunks: set[Hunk]) -> list[str]:
    """Gives the names of those who made these hunks."""
    return sorted({hunk.agent or messages.author_named("", hunk.step.maker.program) for hunk in hunks})
