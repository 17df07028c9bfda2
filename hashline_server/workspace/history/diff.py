"""`diff`: the net change of some entries, as a patch."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.authorship.net import net_as_then, net_of
from hashline_server.core.authorship.snapshots import Snapshot, counts_of, gaps_of, patch_between
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.render.page import printable
from hashline_server.core.weave.model import Act, Aspect, Weave
from hashline_server.core.weave.texts import MixedEncodings, NotKept
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import (
    as_recorded,
    doubtful_notes,
    entry_by_id,
    named_maker,
    refresh_history,
    selected,
)
from hashline_server.workspace.history.woven import Woven, woven
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, paced


class _Diff(NamedTuple):
    """One file's part. `mixed_with` names the entries of others that it has to show as well."""

    details: results.FileDiff
    mixed_with: list[str]


async def diff(caller: Caller, params: methods.Diff) -> Result[results.DiffDetails]:
    """Gives the net change of the chosen entries as one patch, with notes on all that it leaves out."""
    path = EVERYWHERE if params.path is None else as_recorded(caller, params.path)
    await refresh_history(caller, path)
    if params.id is None:
        found = selected(caller, path, params.by, params.since, params.turn)
        entries = [entry async for entry in paced(found) if entry.kind is not Kind.GIT or params.by is None]
        choose = selections.of_entries if params.by is None else selections.of_authors
        selection = choose(caller, {entry.id for entry in entries}, path)
        selection = selection if params.committed else await selection.only_pending(caller)
    else:
        entries = [entry_by_id(caller, params.id)]
        selection = selections.of_entries(caller, {entries[0].id}, path)
    files, notes = list[results.FileDiff](), doubtful_notes(caller, path, params.by, params.since)
    unreadable: list[str] = []
    for known in selection.files:
        try:
            async with woven(caller, known) as file:
                acts = await selection.acts_in(file)
                await _describe(caller, params, file, acts, files, notes)
        except Refusal:
            unreadable.append(printable(caller.roots.name_of(known.path)))
    notes += [messages.cannot_be_read(unreadable)] if unreadable else []
    notes += [messages.COMMITTED_LEFT_OUT] if selection.has_settled else []
    notes += [f"[Not kept by {public_id(each.id)}: {printable(each.not_kept)}.]" for each in entries if each.not_kept]
    files.sort(key=lambda file: file["path"])
    patch, reply = "".join([file["patch"] for file in files]), Reply(caller)
    reply.warn()
    for note in notes:
        reply.say(note, share=0.2)
    if not reply.say(patch.removesuffix("\n") or "No changes."):
        reply.close(messages.DIFF_IS_CUT)
    return Result(reply.text(), {"patch": patch, "files": files, "notes": notes, "warnings": reply.warnings})


async def _describe(
    caller: Caller, params: methods.Diff, file: Woven, acts: list[Act], files: list[results.FileDiff], notes: list[str]
) -> None:
    """Adds what there is to say of one file to `files` and `notes`."""
    names = tuple((path, caller.roots.name_in_root(path)) for path in _paths_of(file.weave))
    try:
        found = await file.views.of(file.size * LINE_WORK, _diff_of, acts, params.id is not None, params.texts, names)
    except (NotKept, MixedEncodings):
        notes.append(messages.cannot_be_shown(printable(file.file.name)))
        return
    if found:
        files.append(found.details)
        notes += [messages.mixed_with_others(printable(file.file.name), found.mixed_with)] if found.mixed_with else []


def _paths_of(weave: Weave) -> list[str]:
    return [weave.first_path, *(rename.step.change.path for rename in weave.hunks[Aspect.NAME])]


def _diff_of(
    weave: Weave, acts: Sequence[Act], is_as_then: bool, with_texts: bool, names: Iterable[tuple[str, str]]
) -> _Diff | None:
    """Gives what these acts come to, now or when they were made, or None if that is nothing.

    `names` has each path of the file with its name in a patch. Raises NotKept or MixedEncodings.
    """
    if not acts:
        return None
    net = net_as_then(weave, list(dict.fromkeys(act.step for act in acts))) if is_as_then else net_of(weave, acts)
    if not net or (net.old_path == net.path and net.before.is_same_as(net.after)):
        return None
    before, after, name_of = net.before, net.after, dict(names)
    gaps = gaps_of(before, after)
    added, removed = counts_of(before, after, gaps)
    patch = patch_between(before, after, gaps, name_of[net.old_path], name_of[net.path])
    details = results.FileDiff(path=net.path, oldPath=net.old_path, added=added, removed=removed, patch=patch)
    if with_texts:
        details["before"], details["after"] = _as_string(before), _as_string(after)
    return _Diff(details, sorted({named_maker(hunk.step.maker) for hunk in net.mixed}))


def _as_string(version: Snapshot) -> str | None:
    return version.text.data.decode(errors="replace") if version.text else None
