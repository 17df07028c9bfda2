"""`diff` and `stage`: the net change of one session, as a patch or in git's index."""

import os

from hashline_server.core import messages
from hashline_server.core.authorship.net import Net, net_changes
from hashline_server.core.authorship.snapshots import Snapshot, counts_of, gaps_of, patch_between
from hashline_server.core.authorship.staging import carried_over
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import Git
from hashline_server.system.programs import Failed
from hashline_server.system.store.history import Edit, Kind
from hashline_server.workspace.history.entries import (
    as_recorded,
    catch_up,
    entry_by_id,
    is_readable,
    note_of_shell_entries,
    parts_under,
    past_of,
    selected,
    taken_and_left,
    work_in,
)
from hashline_server.workspace.history.undo import WORK_PER_PART
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, paced, work


async def diff(caller: Caller, params: methods.Diff) -> Result[results.DiffDetails]:
    path = "/" if params.path is None else as_recorded(caller, params.path)
    await catch_up(caller, path)
    if params.id is None:
        entries = await work_in(caller, selected(caller, path, params.by, params.since, params.turn))
        entries = [entry for entry in entries if entry.kind is not Kind.GIT or params.by is None]
    else:
        entries = [entry_by_id(caller, params.id)]
    nets, mixed, _ = await _nets_of(caller, entries, path, as_then=params.id is not None)
    nets = [net for net in nets if (net.old_path, net.before.raw) != (net.path, net.after.raw)]
    size = sum(len(net.before.raw or b"") + len(net.after.raw or b"") for net in nets)
    files = await work(size * LINE_WORK, lambda: [_described(caller, net, params.texts) for net in nets])
    patch, reply = "".join([file["patch"] for file in files]), Reply(caller)
    reply.warn()
    notes = [messages.mixed_with_others(mixed)] if mixed else []
    notes += [f"[Not kept by {public_id(each.id)}: {printable(each.not_kept)}.]" for each in entries if each.not_kept]
    for note in notes:
        reply.say(note, share=0.2)
    if not reply.say(patch.removesuffix("\n") or "No changes."):
        reply.close(messages.DIFF_IS_CUT)
    return Result(reply.text(), {"patch": patch, "files": files, "notes": notes, "warnings": reply.warnings})


async def stage(caller: Caller, params: methods.Stage, git: Git | None = None) -> Result[results.StageDetails]:
    worktree, program = caller.guard.worktree_of(caller.roots.cwd), caller.environment.program("git")
    if not worktree or not program:
        raise Refusal(Code.E_NOT_FOUND, "Staging needs git, and a repository around the working folder.")
    path = worktree if params.path is None else as_recorded(caller, params.path)
    await catch_up(caller)
    found = selected(caller, path, params.by, params.since, params.turn)
    entries, left = taken_and_left(await work_in(caller, found), params.shell)
    nets, mixed, unsaved = await _nets_of(caller, entries, path)
    if mixed:
        raise messages.cannot_stage(messages.listed(mixed), "cannot be told from others' later work")
    if unsaved:
        raise messages.cannot_stage(unsaved[0], "has unsaved text in an editor. Save it first")
    nets = [net for net in nets if caller.guard.worktree_of(os.path.dirname(net.path)) == worktree]
    try:
        staged = await _stage(caller, git or Git(program, worktree, caller.environment.umask), nets)
    except (Failed, TimeoutError, OSError) as error:
        raise messages.git_failed(error) from error
    reply = Reply(caller)
    reply.warn()
    names = [printable(caller.roots.name_of(each)) for each in staged]
    reply.say(f"Staged {messages.listed(names)}." if staged else "Nothing of that is left to stage.")
    if left:
        reply.say(note_of_shell_entries(left))
    shell = [public_id(entry.id) for entry in left]
    return Result(reply.text(), {"paths": staged, "shell": shell, "warnings": reply.warnings})


async def _nets_of(
    caller: Caller, entries: list[Edit], folder: str, as_then: bool = False
) -> tuple[list[Net], list[str], list[str]]:
    """With the entries that are left out in part, and the names of the files that are unsaved."""
    past, parts = await past_of(caller, entries)
    parts = parts_under(parts, folder)
    paths = {path for part in parts for path in past.names_from_before(part)}
    hidden = {path async for path in paced(paths) if not is_readable(caller, path)}
    async with opened(caller, paths - hidden) as files:
        parts = [part for part in parts if hidden.isdisjoint(past.names_from_before(part))]
        size = len(parts) * WORK_PER_PART + sum(len(file.raw or b"") for file in files.values())
        nets, mixed = await work(size, net_changes, files, past, parts, as_then)
    unsaved = [files[net.path].name for net in nets if files[net.path].in_buffer]
    return nets, list(dict.fromkeys(part.name for part in mixed)), unsaved


def _described(caller: Caller, net: Net, with_texts: bool) -> results.FileDiff:
    before, after = net.before, net.after
    gaps, names = gaps_of(before, after), map(caller.roots.name_in_root, (net.old_path, net.path))
    added, removed = counts_of(before, after, gaps)
    patch = patch_between(before, after, gaps, *names)
    described = results.FileDiff(path=net.path, oldPath=net.old_path, added=added, removed=removed, patch=patch)
    if with_texts:
        described["before"], described["after"] = _as_string(before), _as_string(after)
    return described


def _as_string(version: Snapshot) -> str | None:
    return version.text.data.decode(errors="replace") if version.text else None


async def _stage(caller: Caller, git: Git, nets: list[Net]) -> list[str]:
    """Gives the paths whose entries in the index have changed."""
    paths = {path for net in nets for path in (net.old_path, net.path)}
    in_index = {path: path for path in paths} | await git.as_in_index(paths)
    blobs = await git.blobs_in_index(list(set(in_index.values())))
    if odd := [path for path, blob in blobs.items() if blob is None]:
        raise messages.cannot_stage(caller.roots.name_of(odd[0]), "has a conflict in git, or is no plain file there")
    present = await git.contents({path: blob for path, blob in blobs.items() if blob})
    contents: dict[str, bytes | None] = {}
    executables, renamed = set(), {net.old_path: net.path for net in nets if net.old_path != net.path}
    async for net in paced(nets):
        old_path, path = in_index[net.old_path], in_index[net.path]
        if net.path not in renamed and path in present and os.path.lexists(net.old_path):
            old_path = path  # The rename is staged already, and another file has the old name now.
        source = old_path if old_path in present and net.before.raw is not None else path
        if source not in present and caller.guard.is_ignored(net.path):
            continue
        is_vacated = net.before.raw is None and net.path in renamed and in_index[renamed[net.path]] not in present
        target = Snapshot.of_bytes(None if is_vacated else present.get(source))
        size = len(target.raw or b"") * (len(net.steps) + LINE_WORK)
        merged = net.after if net.after.raw is None else await work(size, carried_over, net, target)
        if merged is None:
            reason = "has changes of that session that rest on someone else's. Stage those first"
            raise messages.cannot_stage(caller.roots.name_of(net.path), reason)
        contents.setdefault(old_path, None)
        contents[path] = merged.raw
        if blob.is_executable if (blob := blobs.get(source)) else os.access(net.path, os.X_OK):
            executables.add(path)
    if contents := {path: content for path, content in contents.items() if content != present.get(path)}:
        await git.stage(contents, executables)
    return sorted(contents)
