"""`prepareCommit`: some agents' work as blobs, on top of HEAD and on top of the index. It changes neither."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from functools import partial

from hashline_server.core import messages
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.git import GIT_ERRORS, Blob, Git
from hashline_server.workspace.history.stage import StagedWork, draft_of, git_around
from hashline_server.workspace.state import Caller


async def prepare_commit(caller: Caller, params: methods.PrepareCommit) -> Result[results.PreparedCommit]:
    """Returns three entries for each file of the work: in the commit, in the index now, and in the index after."""
    git, work = git_around(caller), methods.Stage(params.by)
    try:
        head = (await git.run("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--")).decode().strip() or None
        on_head = await _on_head(caller, work, git, head)
        indexed, untracked = await asyncio.gather(git.blobs_in_index(on_head.paths), _untracked_in_index(git, head))
        is_as_head = all(_entry(indexed.get(path)) == _entry(on_head.old.get(path)) for path in on_head.paths)
        on_index = on_head if is_as_head else await _on_index(caller, work, git)
    except GIT_ERRORS as error:
        raise Refusal(Code.E_IO, f"Nothing was committed, since git failed: {error}") from error
    # The index may have a file under another name than HEAD does.
    committed, staged = {**on_head.old, **on_head.new}, {**indexed, **on_index.new}
    files = [
        results.CommittedFile(
            name=path.removeprefix(f"{git.worktree}/"),
            committed=_entry(committed.get(path)),
            indexed=_entry(indexed.get(path)),
            staged=_entry(staged.get(path)),
        )
        for path in on_head.new | on_index.new
    ]
    names = [printable(caller.roots.name_of(path)) for path in untracked if path not in on_head.new]
    notes = on_head.notes + ([messages.untracking_left_out(names)] if names else [])
    details = results.PreparedCommit(
        worktree=git.worktree, head=head, sessions=params.by, files=files, notes=notes, warnings=[]
    )
    return Result(f"{messages.counted(len(on_head.new), 'file')} would be committed.", details)


async def _on_head(caller: Caller, work: methods.Stage, git: Git, head: str | None) -> StagedWork:
    """Returns the work on top of HEAD. Raises Refusal if it cannot stand there alone, or comes to nothing."""
    try:
        draft = await draft_of(caller, work, git, partial(git.blobs_in, head) if head else _no_blobs)
    except messages.CannotStage as refusal:
        raise messages.cannot_commit(refusal) from None
    if not draft.new:
        raise messages.nothing_to_commit(draft.notes)
    return draft


async def _on_index(caller: Caller, work: methods.Stage, git: Git) -> StagedWork:
    """Returns the work on top of the index. Raises Refusal if something staged is in its way."""
    try:
        return await draft_of(caller, work, git, git.blobs_in_index)
    except messages.CannotStage as refusal:
        raise messages.staged_text_in_the_way(refusal) from None


async def _untracked_in_index(git: Git, head: str | None) -> list[str]:
    """Returns the files that have been taken out of the index alone, as by `git rm --cached`. No history has that."""
    if not head:
        return []
    names = await git.run("diff-index", "--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z", head, "--")
    return list(filter(path_info.is_taken, (f"{git.worktree}/{name}" for name in os.fsdecode(names).split("\0")[:-1])))


async def _no_blobs(paths: Sequence[str]) -> Mapping[str, Blob]:
    return {}


def _entry(blob: Blob | None) -> str | None:
    """Returns a blob as git's mode and object name, or None for no file."""
    return f"{blob.mode} {blob.name}" if blob else None
