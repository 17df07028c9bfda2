"""`stage`: some agents' pending work, and nobody else's, in git's index."""

import os
from dataclasses import dataclass, field

from hashline_server.core import messages
from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.authorship.staging import NotInGit, RestsOnOthers, Staged, Staging
from hashline_server.core.render.page import printable
from hashline_server.core.weave.model import Act, Hunk
from hashline_server.core.weave.texts import MixedEncodings, NotKept
from hashline_server.core.weave.work import standing
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import as_recorded, catch_up, doubtful_notes, is_readable, selected
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.woven import Known, Woven, woven
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, paced, work


@dataclass
class _Index:
    """What the index has of some paths, and is to get. All are spelled as on the disk."""

    texts: dict[str, bytes]
    executables: set[str]
    odd: set[str]  # These have a conflict, or are no regular files.
    new: dict[str, bytes | None] = field(default_factory=dict)
    new_executables: set[str] = field(default_factory=set)


async def stage(caller: Caller, params: methods.Stage, git: Git | None = None) -> Result[results.StageDetails]:
    worktree, program = caller.guard.worktree_of(caller.roots.cwd), caller.environment.program("git")
    if not worktree or not program:
        raise Refusal(Code.E_NOT_FOUND, "Staging needs git, and a repository around the working folder.")
    path = "/" if params.path is None else as_recorded(caller, params.path)
    await catch_up(caller)
    found = selected(caller, path, params.by, params.since, params.turn)
    entries = [entry async for entry in paced(found) if entry.kind is not Kind.GIT]
    selection = selections.of_authors(caller, {entry.id for entry in entries}, path)
    notes = doubtful_notes(caller, path, params.by, params.since)
    try:
        staged = await _stage(
            caller, git or Git(program, worktree, caller.environment.umask), await selection.only_pending(caller), notes
        )
    except GIT_ERRORS as error:
        raise messages.git_failed(error) from error
    notes += [
        messages.not_staged(printable(entry.not_kept), "the history has no copy")
        for entry in entries
        if entry.not_kept and entry.stands
    ]
    reply = Reply(caller)
    reply.warn()
    names = [printable(caller.roots.name_of(each)) for each in staged]
    reply.say(f"Staged {messages.listed(names)}." if staged else "Nothing of that is left to stage.")
    for note in (notes := list(dict.fromkeys(notes))):
        reply.say(note)
    return Result(reply.text(), {"paths": staged, "notes": notes, "warnings": reply.warnings})


async def _stage(caller: Caller, git: Git, selection: Selection, notes: list[str]) -> list[str]:
    """Gives the paths whose entries in the index have changed, and adds what it leaves out to `notes`."""
    paths = {
        path for known in selection.files for path in known.paths_in_git if _worktree_of(caller, path) == git.worktree
    }
    spelled = {path: path for path in paths} | await git.as_in_index(paths)
    blobs = await git.blobs_in_index(list(set(spelled.values())))
    texts = await git.contents({path: blob for path, blob in blobs.items() if blob})
    index = _Index(
        {path: texts[name] for path, name in spelled.items() if name in texts},
        {path for path, name in spelled.items() if (blob := blobs.get(name)) and blob.is_executable},
        {path for path, name in spelled.items() if name in blobs and name not in texts},
    )
    for known in selection.files:
        if not all(is_readable(caller, path) for path in known.paths):
            notes.append(messages.not_staged(printable(caller.roots.name_of(known.path)), "it may not be read"))
            continue
        async with woven(caller, known) as file:
            acts = await selection.acts_in(file)
            if reason := _why_left_out(caller, git, known, index):
                notes += (
                    [messages.not_staged(printable(file.file.name), reason)]
                    if standing(file.weave, acts).groups
                    else []
                )
            elif acts:
                notes += await work(file.size * LINE_WORK, _put_in, index, file, acts)
    changed = {
        path: raw
        for path, raw in index.new.items()
        if raw != index.texts.get(path) or (path in index.executables) != (path in index.new_executables)
    }
    if changed:
        await git.stage(
            {spelled[path]: raw for path, raw in changed.items()}, {spelled[path] for path in index.new_executables}
        )
    return sorted(spelled[path] for path in changed)


def _worktree_of(caller: Caller, path: str) -> str | None:
    return caller.guard.worktree_of(os.path.dirname(path))


def _why_left_out(caller: Caller, git: Git, known: Known, index: _Index) -> str:
    if (worktree := _worktree_of(caller, known.path)) != git.worktree:
        return (
            f"it is in the repository {printable(caller.roots.name_of(worktree))}"
            if worktree
            else "it is in no repository"
        )
    return "git ignores it" if not known.name_in(index.texts) and caller.guard.is_ignored(known.path) else ""


def _put_in(index: _Index, woven: Woven, acts: list[Act]) -> list[str]:
    """Notes what one file is to be in the index, and gives what there is to say of that. Raises Refusal."""
    known, file, name = woven.known, woven.file, printable(woven.file.name)
    if not index.odd.isdisjoint(known.paths):
        raise messages.CannotStage(name, "has a conflict in git, or is no plain file there")
    source = known.name_in(index.texts)
    raw = index.texts[source] if source else None
    if (
        raw == b""
        and not woven.weave.first_version.exists
        and Snapshot.of_bytes(raw).version.fingerprint not in woven.weave.versions
    ):
        raw = None  # `git add -N` leaves an empty entry for a new file.
    is_executable = source in index.executables if source else os.access(known.path, os.X_OK)
    other = Snapshot.of_bytes(raw, named_encoding=file.document.state.encoding)
    staged = _staged(Holding(woven.weave, source or known.path, other, is_executable), acts, name)
    if (staged.path, staged.raw, staged.is_executable) != (source or known.path, raw, is_executable):
        if file.in_buffer:
            raise messages.CannotStage(name, "has unsaved text in an editor. Save it first")
        if source:
            index.new.setdefault(source, None)
        if staged.raw is not None:
            index.new[staged.path] = staged.raw
            index.new_executables.update([staged.path] if staged.is_executable else [])
    return [messages.staged_as_left(name, _authors_of(staged.rewriters))] if staged.rewriters else []


def _staged(holding: Holding, acts: list[Act], name: str) -> Staged:
    try:
        return Staging(holding, acts).staged()
    except RestsOnOthers as others:
        authors = _authors_of(others.hunks)
        raise messages.CannotStage(name, messages.rests_on(authors), authors) from None
    except NotInGit:
        raise messages.CannotStage(name, "is not in git's index, and that work did not make it. Add it first") from None
    except (NotKept, MixedEncodings):
        raise messages.CannotStage(name, "has lines of that work whose bytes the history cannot give") from None


def _authors_of(hunks: set[Hunk]) -> list[str]:
    return sorted({hunk.agent or messages.author_named("", hunk.step.maker.program) for hunk in hunks})
