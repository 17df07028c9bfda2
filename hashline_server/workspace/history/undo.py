"""The method `undo`: selects the work to take back, and writes the result as one change, as an edit is written."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import private_id, public_id
from hashline_server.core.planning.file import File
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.entries import HistoryEntry, Kind
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.commit import route
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import (
    as_recorded,
    doubtful_notes,
    entries_of,
    entry_by_id,
    named,
    refresh_history,
    selected,
    work_in,
)
from hashline_server.workspace.history.undoing.plan import plan_undo
from hashline_server.workspace.history.undoing.task import Demand, Task
from hashline_server.workspace.history.undoing.unstored import UnstoredUndo
from hashline_server.workspace.history.woven import WORK_PER_ACT, woven_of
from hashline_server.workspace.replies.edit_report import Report, Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

OFFERED_IDS = 5


async def undo(caller: Caller, params: methods.Undo) -> Result[results.ChangeDetails | results.UndoDetails]:
    """Takes back an edit, some entries, some hunks or some agents' work, and says what it has left."""
    style = Style(params.format == "numbered", dry_run=params.dry_run)
    is_single = params.by is None and params.ids is None and params.hunks is None and not params.partial
    demand = Demand.EVERYTHING if is_single else Demand.SOME_ENTRIES if params.partial else Demand.WHAT_STANDS
    # One at a time, or two that were sent together would pick the same edit.
    async with caller.session.undo_turn:
        task = await _task_for(caller, params, demand)
        report = await take_back(caller, task, style)
        if task.unstored and (edit_id := private_id(report.edit_id or "")):
            await task.unstored.conclude(edit_id)
    if is_single and len(report.files) == 1:
        return Result(report.text, report.of_one_file().details)
    details: results.UndoDetails = {
        **report.of_batch().details,
        "undone": list(map(public_id, task.undone)),
        "blocked": [{"id": public_id(entry), "message": refusal.message} for entry, refusal in task.refusals.items()],
        "shell": [public_id(entry.id) for entry in task.left],
    }
    return Result(report.text, details)


async def take_back(caller: Caller, task: Task, style: Style) -> Report:
    """Locks the task's files, and plans and writes the undo.

    Raises Refusal. `task.blocked` then still says what was in the way.
    """
    paths: dict[str, None] = {}
    async for known in paced(task.selection.files):
        caller.access.require_recorded(known.path, to_change=True)
        paths[known.path] = None
        for path in known.paths_in_git[1:]:
            with suppress(Refusal):  # The undo may not need that name.
                caller.access.require_recorded(path, to_change=True)
                paths[path] = None
    size = WORK_PER_ACT * sum(map(len, task.selection.entries_by_file.values()))
    request = route.EditRequest(
        list(paths),
        partial(plan_undo, task),
        style,
        size,
        exchanges=lambda: task.exchanges,
        prepare=partial(_find_acts, caller, task),
        spare_paths=paths.keys() - {known.path for known in task.selection.files},
    )
    return await route.run(caller, request)


async def _task_for(caller: Caller, params: methods.Undo, demand: Demand) -> Task:
    """Gives the task for a request, which names hunks, agents or entries."""
    if params.hunks:
        await refresh_history(caller)
        selection = selections.of_hunks(caller, params.hunks)
        return Task(selection if params.committed else await selection.only_pending(caller), demand)
    if params.by is not None:
        return await _task_for_agents(caller, params, demand)
    entries = await _entries_named_by(caller, params)
    selection = selections.of_entries(caller, {entry.id for entry in entries})
    return Task(selection, demand, unstored=UnstoredUndo(caller, entries))


async def _task_for_agents(caller: Caller, params: methods.Undo, demand: Demand) -> Task:
    """Gives the task for `undo --by`. It leaves out git's entries, and shell commands' unless they are asked for."""
    path = EVERYWHERE if params.path is None else as_recorded(caller, params.path)
    await refresh_history(caller, path)
    found = selected(caller, path, params.by, params.since, params.turn)
    entries = [entry async for entry in paced(found) if entry.kind is not Kind.GIT]
    selection = selections.of_authors(caller, {entry.id for entry in entries}, path)
    selection = selection if params.committed else await selection.only_pending(caller)
    unsettled = {entry for known in selection.files for entry in selection.entries_by_file[known]}
    left = [each for each in entries if each.may_have_others_saves and not params.shell]
    if left_ids := {entry.id for entry in left}:
        own = selections.of_authors(caller, {entry.id for entry in entries} - left_ids, path)
        selection.choose, selection.files = (
            own.choose,
            [known for known in selection.files if known in own.entries_by_file],
        )
    left = [entry for entry in left if entry.stands and (entry.id in unsettled or entry.not_kept)]
    notes = [messages.shell_entries_left({public_id(entry.id): entry.program for entry in left})] if left else []
    taken = [entry for entry in await work_in(caller, entries) if entry.id not in left_ids]
    unstored = UnstoredUndo(caller, taken, path, only_pending=not params.committed)
    return Task(selection, demand, notes + doubtful_notes(caller, path, params.by, params.since), left, unstored)


async def _entries_named_by(caller: Caller, params: methods.Undo) -> list[HistoryEntry]:
    """Gives the entries with the request's ids, or else the caller's latest edit. Raises Refusal if one is undone."""

    def pick() -> list[HistoryEntry]:
        ids = dict.fromkeys(params.ids or []) if params.id is None else [params.id]
        return [entry_by_id(caller, each) for each in ids] or [_latest_own_edit(caller, params.path or "")]

    await refresh_history(caller, only=[])
    # Looking can add to an entry that is still open, so they are picked again.
    await refresh_history(caller, only={path for entry in pick() for path in entry.paths})
    for entry in (entries := pick()):
        if params.id is not None and params.path is not None and as_recorded(caller, params.path) not in entry.paths:
            raise messages.unknown_edit(public_id(entry.id))
        # An agent's undo leaves the unstored changes, which the person may still put back.
        if not entry.stands and not (entry.undone and UnstoredUndo(caller, [entry]).has_changes):
            raise (messages.already_undone if entry.undone else messages.discarded)(public_id(entry.id))
    return entries


def _latest_own_edit(caller: Caller, sent_path: str) -> HistoryEntry:
    """Gives the caller's latest edit of a file that still stands. Raises Refusal, which offers other entries.

    A shell command's entry may have a person's saves, so it is taken only by its id.
    """
    caller.access.to_write(sent_path)
    path = as_recorded(caller, sent_path)
    others: list[str] = []
    for entry in entries_of(caller, path):
        if not entry.stands or path not in entry.paths:
            continue
        if entry.session == caller.session.name and not entry.is_undo and entry.kind in (Kind.EDIT, Kind.HOST):
            return entry
        if len(others) < OFFERED_IDS:
            others.append(f"{public_id(entry.id)} (an undo by {entry.session})" if entry.undoes else named(entry))
    raise messages.nothing_to_undo(caller.roots.name_of(path), others)


async def _find_acts(caller: Caller, task: Task, files: Mapping[str, File]) -> None:
    """Notes in the task the weave and the selected acts of each locked file, and how many changes each entry has."""
    store = caller.workspace.store
    wanted = await task.unstored.look(task.selection) if task.unstored else task.selection.files
    task.files = {woven.weave: woven for woven in await woven_of(caller, wanted, files)}
    task.acts = {
        weave: await task.selection.acts_in(woven, with_folders=True)
        async for weave, woven in paced(task.files.items())
    }
    ids = {act.step.maker.entry for acts in task.acts.values() for act in acts}
    entries = await work_in(caller, filter(None, map(store.history.edit, ids)))
    changes = store.changes.located(entry.id for entry in entries)
    task.change_counts = Counter(
        each.entry for each in changes if not (task.unstored and task.unstored.moves(each.path))
    )
