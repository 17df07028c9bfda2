"""Plans an undo: which acts it takes back, what it writes, and what it says of the rest."""

from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.sparing import Losses, less_occupied_folders, spared_remains
from hashline_server.core.history.undo import Blocked, Undoing, Unit
from hashline_server.core.planning.addresses import nearby
from hashline_server.core.planning.file import File
from hashline_server.core.planning.plan import FileChange, Plan
from hashline_server.core.weave.model import Act, Aspect, Maker, Weave
from hashline_server.core.weave.texts import MixedEncodings, NotKept, Supposed
from hashline_server.core.weave.work import layout_built_on, standing, with_later_lives, with_whole_conversions
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.history.entries import (
    named_maker,
)
from hashline_server.workspace.history.undoing.task import Demand, Task

MAX_NAMED_BLOCKS = 20


@dataclass
class _SortedActs:
    """The selected acts, sorted by what the undo does with them."""

    units: dict[Hashable, dict[Weave, list[Act]]] = field(default_factory=dict)  # Each goes whole or not at all.
    wiped_out: set[Act] = field(default_factory=set)
    staying_layout: set[Act] = field(default_factory=set)  # Formatting that later work has built on.
    staying_names: set[Act] = field(default_factory=set)  # Renames that only their repository's move takes back.
    spared_files: list[Weave] = field(default_factory=list)  # Each may be the last copy of something.
    losses: Losses = field(default_factory=Losses)


def plan_undo(task: Task, files: dict[str, File]) -> Plan:
    """Gives the changes that take back the task's acts, and notes the outcome in the task.

    Raises Refusal if there is nothing to write, or if later work is in the way and the task may leave nothing out.
    """
    undoing, acts = Undoing(files), _sort_acts(task, files)
    task.blocked = undoing.take_back_all(sorted(acts.units.values(), key=_age))
    if task.blocked and task.demand is Demand.EVERYTHING:
        raise _refusal(task.blocked[0], files)
    reasons = _record_refusals(task, files)

    displaced = {weave: woven.known.id for weave, woven in task.files.items() if not woven.known.id.is_current}
    changes, task.exchanges = undoing.changes(displaced)
    changes += _copies_at_old_names(task, acts, undoing, files, taken={change.final.path for change in changes})
    changes += task.unstored.plan(changes) if task.unstored else []
    changes, staying_folders = less_occupied_folders(changes)
    if reasons and (task.demand is Demand.WHAT_STANDS or not changes):
        raise messages.some_are_blocked(reasons + task.notes, could_do_rest=bool(changes))

    chosen = {act for of_file in task.acts.values() for act in of_file} - acts.staying_layout - acts.staying_names
    notes = reasons + _notes_on_the_rest(task, acts, chosen, files, staying_folders)
    if not changes:
        raise (task.unstored and task.unstored.refusal(task.selection)) or messages.nothing_left(notes)
    task.taken = [
        (task.files[weave], act)
        for unit in acts.units.values()
        for weave, of_file in unit.items()
        for act in of_file
        if undoing.is_reversed(weave, act)
    ]
    task.undone = _entries_undone(task, acts, chosen)
    return Plan(changes, is_undo=True, undoes=task.undone, notes=notes)


def _sort_acts(task: Task, files: Mapping[str, File]) -> _SortedActs:
    """Sorts the task's acts. Raises Refusal if it demands everything, and later work has wiped out an act."""
    result = _SortedActs(losses=task.unstored.losses() if task.unstored else Losses())
    is_by_author = task.demand in (Demand.WHAT_STANDS, Demand.SOME_ENTRIES)
    for weave, chosen in task.acts.items():
        acts = with_whole_conversions(chosen) if is_by_author else chosen
        # Formatting that cannot be taken back is no reason to keep the rest.
        result.staying_layout.update(layout_built_on(weave, acts) if is_by_author else ())
        result.staying_names.update(filter(_moves_with_repository, acts))
        acts = [act for act in acts if act not in result.staying_layout and act not in result.staying_names]
        work = standing(weave, with_later_lives(weave, acts))
        result.wiped_out.update(work.wiped_out)
        for act, wiper in work.wiped_out.items():
            if task.demand is Demand.EVERYTHING and not wiper.maker.is_undo:
                raise _refusal(Blocked(weave, [act], [wiper]), files)
        if spared_remains(weave, work.acts, result.losses):
            result.spared_files.append(weave)
            continue
        beyond_lines = {act.step for act in work.acts if act.hunk.aspect is not Aspect.LINES}
        for act in work.acts:
            unit = _unit_of(act, task.demand, is_only_of_lines=act.step not in beyond_lines)
            result.units.setdefault(unit, {}).setdefault(weave, []).append(act)
    return result


def _moves_with_repository(act: Act) -> bool:
    return act.hunk.aspect is Aspect.NAME and act.step.change.moves_with_repository and act.stands


def _copies_at_old_names(
    task: Task, acts: _SortedActs, undoing: Undoing, files: Mapping[str, File], taken: set[str]
) -> list[FileChange]:
    """Gives a copy of each file that stays in a moved repository: where and as it was, less the work that is undone."""
    copies = {}
    for weave, own in task.acts.items():
        move = min(acts.staying_names.intersection(own), default=None)
        file = files.get(move.step.change.renamed_from or "") if move else None
        if move and file and not file.exists and file.path not in taken:
            then = Supposed(weave, weave.flips_back_to(move.step.first_act) | undoing.flips.get(weave, set()))
            with suppress(NotKept, MixedEncodings):
                if (raw := then.raw()) is not None:
                    copies[file.path] = FileChange(file, raw, mode=then.version.mode, replaces=True)
    return list(copies.values())


def _record_refusals(task: Task, files: Mapping[str, File]) -> list[str]:
    """Notes a refusal in the task for each blocked entry. Gives the reply's lines: the newest few, then a count."""
    # Reversed, so that the first thing found in an entry's way is the one that is named.
    blocked = {each.acts[0].step.maker.entry: each for each in reversed(task.blocked)}
    task.refusals = {entry: _refusal(blocked[entry], files) for entry in sorted(blocked, reverse=True)}
    lines = [
        messages.blocked(named_maker(blocked[entry].acts[0].step.maker), why) for entry, why in task.refusals.items()
    ]
    if len(lines) > MAX_NAMED_BLOCKS:
        return [*lines[:MAX_NAMED_BLOCKS], f"And {len(lines) - MAX_NAMED_BLOCKS} more."]
    return lines


def _notes_on_the_rest(
    task: Task, acts: _SortedActs, chosen: set[Act], files: Mapping[str, File], staying_folders: list[str]
) -> list[str]:
    """Says what the undo leaves as it is, though nothing is in its way."""
    wholly_wiped_out = _entries_of(acts.wiped_out).intersection(task.change_counts) - _entries_of(
        chosen - acts.wiped_out
    )
    notes = [messages.were_wiped_out(list(map(public_id, sorted(wholly_wiped_out))))] if wholly_wiped_out else []
    notes += task.notes
    notes += task.unstored.notes() if task.unstored else []
    if acts.spared_files:
        notes.append(messages.remains_spared([files[weave.path_with()].name for weave in acts.spared_files]))
    moved = [files[weave.path_with()].name for weave, own in task.acts.items() if acts.staying_names.intersection(own)]
    notes += [messages.stay_in_repository(moved)] if moved else []
    notes += [messages.folders_stay(staying_folders)] if staying_folders else []
    notes += [messages.COMMITTED_LEFT_OUT] if task.selection.has_settled else []
    notes += [messages.LAYOUT_STAYS] if acts.staying_layout else []
    return notes


def _entries_undone(task: Task, acts: _SortedActs, chosen: set[Act]) -> list[int]:
    """Gives the entries of which no act, in any file, stands after this undo. The newest comes first."""
    affected = _entries_of(chosen - acts.wiped_out) - task.refusals.keys()
    steps = {act.step for act in chosen if act.step.maker.entry in affected}
    taken = chosen - {act for weave in acts.spared_files for act in task.acts[weave]}
    finished = Counter(step.maker.entry for step in steps if all(act in taken or not act.stands for act in step.acts))
    undone = {entry for entry, count in finished.items() if count == task.change_counts[entry]}
    undone |= task.unstored.entries_put_back() - task.change_counts.keys() if task.unstored else set()
    # The entry for whose loss a file is spared goes on standing, or the same undo once more would delete that file.
    undone.difference_update(acts.losses.entries if acts.spared_files else ())
    return sorted(undone, reverse=True)


def _entries_of(acts: set[Act]) -> set[int]:
    return {act.step.maker.entry for act in acts}


def _unit_of(act: Act, demand: Demand, is_only_of_lines: bool) -> Hashable:
    """Gives a key that is the same for the acts that must be taken back together.

    An edit's batch goes whole or not at all. The files that a command has changed have no such tie. Nor have the
    hunks that a return to an older text has switched, if that step `is_only_of_lines`: they are anyone's work.
    """
    hunk, maker = act.hunk, act.step.maker
    is_move, is_switch = hunk.is_moved or hunk.splice.is_moved_away, hunk.step is not act.step
    if demand is Demand.SOME_HUNKS and is_switch and is_only_of_lines and not maker.is_exact:
        return (act.step, hunk.step) if is_move else act
    if demand is Demand.SOME_HUNKS and not (is_move or is_switch):
        return act
    return maker.entry if maker.is_exact else act.step


def _age(unit: Unit) -> int:
    """Gives a sort key that puts the newest unit first."""
    return -max(act.step.change.order for acts in unit.values() for act in acts)


def _refusal(blocked: Blocked, files: Mapping[str, File]) -> Refusal:
    """Gives the refusal that says what is in the way, with the file's present lines if the block is among them."""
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
