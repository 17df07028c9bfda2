"""`undo`: picks entries, and sends what takes them back down the route that every edit takes, as one change."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from hashline_server.core import messages
from hashline_server.core.authorship.review import undoings_of
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.past import Part, Past
from hashline_server.core.history.rewinding import Rewind
from hashline_server.core.history.undo import Leniency, Undoing
from hashline_server.core.planning.file import File
from hashline_server.core.planning.plan import Plan
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.store.history import Edit, Kind
from hashline_server.workspace.commit import route
from hashline_server.workspace.history.entries import (
    as_recorded,
    catch_up,
    entries_of,
    entry_by_id,
    named,
    note_of_shell_entries,
    parts_under,
    past_of,
    selected,
    taken_and_left,
    work_in,
)
from hashline_server.workspace.history.hunk_ids import pieces_in
from hashline_server.workspace.replies.edit_report import Report, Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

OFFERED_IDS = 5
MAX_NAMED_BLOCKS = 20
WORK_PER_PART = 20_000


@dataclass
class Task:
    """What to take back: of each part some deltas, or with None all."""

    entries: list[Edit]
    past: Past
    parts: Mapping[Part, Collection[int] | None]
    left: list[Edit] = field(default_factory=list)  # Shell commands' entries.
    notes: list[str] = field(default_factory=list)
    leniency: Leniency = Leniency.NONE
    is_partial: bool = False
    blocked: dict[int, Refusal] = field(default_factory=dict)  # Planning fills in these two.
    undone: list[int] = field(default_factory=list)


async def undo(caller: Caller, params: methods.Undo) -> Result[results.ChangeDetails | results.UndoDetails]:
    style = Style(params.format == "numbered", dry_run=params.dry_run)
    is_single = params.by is None and params.ids is None and params.hunks is None and not params.partial
    # One at a time, or two that were sent together would pick the same edit.
    async with caller.session.undo_turn:
        task = await (_task_for_hunks(caller, params.hunks) if params.hunks else _task_for(caller, params))
        task.leniency, task.is_partial = Leniency.NONE if is_single else Leniency.WIPED_OUT, params.partial
        report = await take_back(caller, task, style)
    if is_single and len(report.files) == 1:
        return Result(report.text, report.of_one_file().details)
    details: results.UndoDetails = {
        **report.of_batch().details,
        "undone": list(map(public_id, task.undone)),
        "blocked": [{"id": public_id(entry), "message": refusal.message} for entry, refusal in task.blocked.items()],
        "shell": [public_id(entry.id) for entry in task.left],
    }
    return Result(report.text, details)


async def _task_for(caller: Caller, params: methods.Undo) -> Task:
    entries, left = await _entries_for(caller, params)
    past, parts = await past_of(caller, entries)
    if not parts and len(entries) == 1 and entries[0].not_kept:
        raise messages.nothing_kept(public_id(entries[0].id), entries[0].not_kept)
    if params.by is not None and params.path is not None:
        parts = parts_under(parts, as_recorded(caller, params.path))
    notes = [note_of_shell_entries(left)] if left else []
    notes += [messages.left_as_it_is(public_id(entry.id), entry.not_kept) for entry in entries if entry.not_kept]
    return Task(entries, past, dict.fromkeys(parts), left, notes)


async def _task_for_hunks(caller: Caller, hunk_ids: list[str]) -> Task:
    await catch_up(caller)
    entries, past, pieces = await pieces_in(caller, hunk_ids)
    return Task(entries, past, undoings_of(past, (piece for piece in pieces if piece.part.stands)))


async def take_back(caller: Caller, task: Task, style: Style) -> Report:
    undoings = [Undoing(part, task.past, chosen=deltas) for part, deltas in task.parts.items()]
    paths = list(dict.fromkeys(path for undoing in undoings for path in undoing.paths))
    async for path in paced(paths):
        if caller.access.to_write(path, is_recorded=True) != as_stored(path):
            raise messages.undo_file_gone(caller.roots.name_of(path))
    size = sum(part.reversal.size() + WORK_PER_PART for part in task.parts)
    return await route.run(caller, route.Request(paths, partial(_plan, task), style, size))


async def _entries_for(caller: Caller, params: methods.Undo) -> tuple[list[Edit], list[Edit]]:
    """Those to take back, and the shell commands' that are left alone."""
    if params.by is not None:
        path = "/" if params.path is None else as_recorded(caller, params.path)
        await catch_up(caller, path)
        found = selected(caller, path, params.by, params.since, params.turn)
        return taken_and_left(await work_in(caller, found), params.shell)

    def pick() -> list[Edit]:
        ids = dict.fromkeys(params.ids or []) if params.id is None else [params.id]
        return [entry_by_id(caller, each) for each in ids] or [_latest_own_edit(caller, params.path or "")]

    await catch_up(caller, only=[])
    # Looking can add to an entry that is still open, so they are picked again.
    await catch_up(caller, only={path for entry in pick() for path in entry.paths})
    for entry in (entries := pick()):
        if params.path is not None and as_recorded(caller, params.path) not in entry.paths:
            raise messages.unknown_edit(public_id(entry.id))
        if not entry.stands:
            raise (messages.already_undone if entry.undone else messages.discarded)(public_id(entry.id))
    return entries, []


def _latest_own_edit(caller: Caller, sent_path: str) -> Edit:
    """A shell command's entry may have a person's saves, so it is taken only by its id."""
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


def _plan(task: Task, files: dict[str, File]) -> Plan:
    """Raises Refusal if taking back an entry would lose later work, unless the task is partial."""
    rewind, entries = Rewind(files), {entry.id: entry for entry in task.entries}
    task.blocked, finished, taken = {}, set[Part](), set[int]()
    for entry_id, parts in groupby(sorted(task.parts, key=lambda part: -part.order), lambda part: part.entry):
        undoings = [Undoing(part, task.past, task.leniency, task.parts[part]) for part in parts]
        # A batch is whole or absent. The files that a command has changed have no such tie.
        for unit in [undoings] if entries[entry_id].kind is Kind.EDIT else [[each] for each in undoings]:
            try:
                if rewind.take_back(unit):
                    taken.add(entry_id)
                finished.update(each.part for each in unit if each.is_whole)
            except Refusal as refusal:
                if task.leniency is Leniency.NONE:
                    raise
                task.blocked.setdefault(entry_id, refusal)

    reasons = [messages.blocked(named(entries[entry]), refusal) for entry, refusal in task.blocked.items()]
    reasons[MAX_NAMED_BLOCKS:] = [f"And {len(reasons) - MAX_NAMED_BLOCKS} more."] if reasons[MAX_NAMED_BLOCKS:] else []
    changes = rewind.changes()
    if reasons and not (task.is_partial and changes):
        raise messages.some_are_blocked(reasons, could_do_rest=bool(changes))
    wiped = list(map(public_id, sorted({part.entry for part in task.parts} - taken - task.blocked.keys())))
    notes = [*reasons, *([messages.were_wiped_out(wiped)] if wiped else []), *task.notes]
    if not changes:
        raise messages.nothing_left(notes)
    counts = Counter(part.entry for part in finished)
    whole = {part.entry for part in finished if counts[part.entry] == len(part.siblings)}
    task.undone = sorted(taken & whole, reverse=True)
    return Plan(changes, is_undo=True, undoes=task.undone, notes=notes)
