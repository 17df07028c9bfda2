"""`undo`: picks acts, and sends what takes them back down the route that every edit takes, as one change."""

from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import private_id, public_id
from hashline_server.core.history.sparing import less_occupied_folders, spared_remains
from hashline_server.core.history.undo import Blocked, Undoing, Unit
from hashline_server.core.planning.addresses import nearby
from hashline_server.core.planning.file import File
from hashline_server.core.planning.plan import Plan
from hashline_server.core.weave.change import Change
from hashline_server.core.weave.model import Act, Aspect, Maker, Weave
from hashline_server.core.weave.work import layout_built_on, standing, with_later_lives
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
    named_maker,
    refresh_history,
    selected,
    work_in,
)
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.unstored import UnstoredUndo
from hashline_server.workspace.history.woven import WORK_PER_ACT, Woven, woven_of
from hashline_server.workspace.replies.edit_report import Report, Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

OFFERED_IDS = 5
MAX_NAMED_BLOCKS = 20


class Demand(Enum):
    """How much of a selection an undo must be able to take back."""

    EVERYTHING = "everything"
    WHAT_STANDS = "what stands"  # It passes over what has been wiped out.
    SOME_ENTRIES = "some entries"
    SOME_HUNKS = "some hunks"  # It takes even a part of a batch.


@dataclass
class Task:
    selection: Selection
    demand: Demand
    notes: list[str] = field(default_factory=list)
    left: list[HistoryEntry] = field(default_factory=list)  # Shell commands' entries.
    unstored: UnstoredUndo | None = None
    # The rest is filled in as it goes.
    acts: dict[Weave, list[Act]] = field(default_factory=dict)
    files: dict[Weave, Woven] = field(default_factory=dict)
    change_counts: Counter[int] = field(default_factory=Counter)  # Of the entries that it could take back whole.
    taken: list[tuple[Woven, Act]] = field(default_factory=list)
    blocked: list[Blocked] = field(default_factory=list)
    refusals: dict[int, Refusal] = field(default_factory=dict)  # By entry.
    undone: list[int] = field(default_factory=list)
    exchanges: list[Change] = field(default_factory=list)


async def undo(caller: Caller, params: methods.Undo) -> Result[results.ChangeDetails | results.UndoDetails]:
    style = Style(params.format == "numbered", dry_run=params.dry_run)
    is_single = params.by is None and params.ids is None and params.hunks is None and not params.partial
    demand = Demand.EVERYTHING if is_single else Demand.SOME_ENTRIES if params.partial else Demand.WHAT_STANDS
    # One at a time, or two that were sent together would pick the same edit.
    async with caller.session.undo_turn:
        task = await _task_for(caller, params, demand)
        report = await take_back(caller, task, style)
        if task.unstored and (edit_id := private_id(report.edit_id or "")):
            task.unstored.conclude(edit_id)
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
    """Raises Refusal. `task.blocked` then still says what was in the way."""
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
        partial(_plan, task),
        style,
        size,
        exchanges=lambda: task.exchanges,
        prepare=partial(_find_acts, caller, task),
    )
    return await route.run(caller, request)


async def _task_for(caller: Caller, params: methods.Undo, demand: Demand) -> Task:
    if params.hunks:
        await refresh_history(caller)
        return Task(selections.of_hunks(caller, params.hunks), demand)
    if params.by is not None:
        return await _task_for_agents(caller, params, demand)
    entries = await _entries_named_by(caller, params)
    selection = selections.of_entries(caller, {entry.id for entry in entries})
    return Task(selection, demand, unstored=UnstoredUndo(caller, entries))


async def _task_for_agents(caller: Caller, params: methods.Undo, demand: Demand) -> Task:
    path = EVERYWHERE if params.path is None else as_recorded(caller, params.path)
    await refresh_history(caller, path)
    found = selected(caller, path, params.by, params.since, params.turn)
    entries = [entry async for entry in paced(found) if entry.kind is not Kind.GIT]
    selection = selections.of_authors(caller, {entry.id for entry in entries}, path)
    selection = selection if params.committed else await selection.only_pending(caller)
    unsettled = {entry for known in selection.files for entry in selection.entries_by_file[known]}
    left = [each for each in entries if each.kind is Kind.SHELL and not params.shell]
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


async def _find_acts(caller: Caller, task: Task, files: Mapping[str, File]) -> None:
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


def _plan(task: Task, files: dict[str, File]) -> Plan:
    """Raises Refusal if it would lose later work, unless the task may leave some."""
    undoing, units, wiped_out = Undoing(files), dict[Hashable, dict[Weave, list[Act]]](), set[Act]()
    spared: list[str] = []
    lose_nothing = task.unstored.entries_that_lose_nothing() if task.unstored else set()
    # Formatting that cannot be taken back is no reason to keep the rest.
    may_leave_layout = task.demand in (Demand.WHAT_STANDS, Demand.SOME_ENTRIES)
    staying = {act for each in task.acts.items() if may_leave_layout for act in layout_built_on(*each)}
    for weave, acts in task.acts.items():
        work = standing(weave, with_later_lives(weave, [act for act in acts if act not in staying]))
        wiped_out.update(work.wiped_out)
        for act, wiper in work.wiped_out.items():
            if task.demand is Demand.EVERYTHING and not wiper.maker.is_undo:
                raise _refusal(Blocked(weave, [act], [wiper]), files)
        remains = spared_remains(weave, work.acts, lose_nothing)
        spared += [files[weave.path_with()].name] if remains else []
        for act in [] if remains else work.acts:
            units.setdefault(_unit_of(act, task.demand), {}).setdefault(weave, []).append(act)
    task.blocked = undoing.take_back_all(sorted(units.values(), key=_age))
    if task.blocked and task.demand is Demand.EVERYTHING:
        raise _refusal(task.blocked[0], files)
    blocked = {each.acts[0].step.maker.entry: each for each in reversed(task.blocked)}
    task.refusals = {entry: _refusal(blocked[entry], files) for entry in sorted(blocked, reverse=True)}
    reasons = [
        messages.blocked(named_maker(blocked[entry].acts[0].step.maker), why) for entry, why in task.refusals.items()
    ]
    reasons[MAX_NAMED_BLOCKS:] = [f"And {len(reasons) - MAX_NAMED_BLOCKS} more."] if reasons[MAX_NAMED_BLOCKS:] else []
    displaced = {weave: woven.known.id for weave, woven in task.files.items() if not woven.known.id.is_current}
    changes, task.exchanges = undoing.changes(displaced)
    changes += task.unstored.plan(changes) if task.unstored else []
    changes, staying_folders = less_occupied_folders(changes)
    if reasons and (task.demand is Demand.WHAT_STANDS or not changes):
        raise messages.some_are_blocked(reasons, could_do_rest=bool(changes))

    chosen = {act for acts in task.acts.values() for act in acts} - staying
    with_effect = {act.step.maker.entry for act in chosen - wiped_out}
    gone = sorted({act.step.maker.entry for act in wiped_out}.intersection(task.change_counts) - with_effect)
    notes = [*reasons, *([messages.were_wiped_out(list(map(public_id, gone)))] if gone else []), *task.notes]
    notes += task.unstored.notes() if task.unstored else []
    notes += [messages.remains_spared(spared)] if spared else []
    notes += [messages.folders_stay(staying_folders)] if staying_folders else []
    notes += [messages.COMMITTED_LEFT_OUT] if task.selection.has_settled else []
    notes += [messages.LAYOUT_STAYS] if staying else []
    if not changes:
        raise (task.unstored and task.unstored.refusal(task.selection)) or messages.nothing_left(notes)
    task.taken = [
        (task.files[weave], act)
        for unit in units.values()
        for weave, acts in unit.items()
        for act in acts
        if undoing.is_reversed(weave, act)
    ]
    # An entry is undone when no act of any of its changes is left.
    steps = {act.step for act in chosen if act.step.maker.entry in with_effect - blocked.keys()}
    chosen -= (
        {act for weave, acts in task.acts.items() if spared_remains(weave, acts, lose_nothing) for act in acts}
        if spared
        else set()
    )
    finished = Counter(step.maker.entry for step in steps if all(act in chosen or not act.stands for act in step.acts))
    undone = {entry for entry, count in finished.items() if count == task.change_counts[entry]}
    undone |= task.unstored.entries_put_back() - task.change_counts.keys() if task.unstored else set()
    task.undone = sorted(undone, reverse=True)
    return Plan(changes, is_undo=True, undoes=task.undone, notes=notes)


def _unit_of(act: Act, demand: Demand) -> Hashable:
    """A batch is taken back whole or not at all. The files that a command has changed have no such tie."""
    hunk, maker = act.hunk, act.step.maker
    if demand is Demand.SOME_HUNKS and not (hunk.is_moved or hunk.splice.is_moved_away or hunk.step is not act.step):
        return act
    return maker.entry if maker.is_exact else act.step


def _age(unit: Unit) -> int:
    return -max(act.step.change.order for acts in unit.values() for act in acts)


def _refusal(blocked: Blocked, files: Mapping[str, File]) -> Refusal:
    weave, makers = blocked.weave, [step.maker for step in blocked.by]
    file, names = files[weave.path_with()], list(map(named_maker, makers or [Maker()]))
    if blocked.taken_path:
        taker = files.get(blocked.taken_path)
        return messages.undo_path_taken(taker.name if taker else blocked.taken_path, [])
    if not weave.version.exists:
        return messages.undo_file_gone(file.name, names)
    if any(act.hunk.aspect is Aspect.WHOLE and not act.step.change.after.exists for act in blocked.acts):
        return messages.undo_path_taken(file.name, names)
    steps = set(blocked.by)
    hunks = [act.hunk for act in blocked.acts]
    hunk = next((each for each in hunks if any(later.acts[-1].step in steps for later in each.followers)), hunks[0])
    if not file.has_rows or hunk.aspect is not Aspect.LINES:
        return messages.undo_stale(file.name, names)
    own = {*hunk.written, *hunk.removed}
    start = next(start for run, start in zip(weave.runs, weave.starts(), strict=False) if run in own)
    return messages.undo_stale(file.name, names, nearby(file, range(start, min(start + 1, len(weave.lines)))))
