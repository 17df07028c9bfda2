"""`history` and `show`: the entries, and one of them as a diff."""

from contextlib import suppress
from datetime import datetime
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.render.page import printable
from hashline_server.core.weave.model import Act, Maker
from hashline_server.core.weave.work import standing
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.store.entries import HistoryEntry
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.files.disk_copies import near_names
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import as_recorded, entry_by_id, refresh_history, selected
from hashline_server.workspace.history.wipes import with_gits_acts
from hashline_server.workspace.history.woven import Woven, woven
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced, work

MAX_LIMIT = 10_000


async def history(caller: Caller, params: methods.History) -> Result[results.HistoryDetails]:
    """Lists the chosen entries, newest first, and says of each whether it was undone or wiped out."""
    path = as_recorded(caller, params.path) if params.path is not None else EVERYWHERE
    limit = min(params.limit, MAX_LIMIT)
    await refresh_history(caller, path)
    wanted = selected(caller, path, params.by, params.since, params.turn)
    found = [entry async for entry in paced(islice(wanted, limit + 1))]
    entries = found[:limit]
    wipers = await _wipers_of(caller, entries)
    reply = Reply(caller)
    reply.warn()
    fits = all(map(reply.say, _table([_cells(caller, entry, wipers.get(entry.id)) for entry in entries])))
    if not entries:
        near = [] if path_info.is_taken(path) else near_names(caller.workspace.disk, caller.roots, path)
        nothing = "No edits yet." if params.turn is None else f"No edits in turn {params.turn}."
        reply.say(f"{nothing} Did you mean {' or '.join(near)}?" if near else nothing)
    elif not fits or len(found) > limit:
        reply.close("[There are earlier edits. To see them, give a path or a higher limit.]")
    details = [_details(entry, wipers.get(entry.id)) for entry in entries]
    return Result(reply.text(), {"edits": details, "warnings": reply.warnings})


async def show(caller: Caller, params: methods.Show) -> Result[results.ShowDetails]:
    """Gives one entry's patches, as they were when it was made."""
    entry = entry_by_id(caller, params.id)
    changes = caller.workspace.store.changes.of_entry(entry.id)
    async for change in paced(changes):
        for path in filter(None, (change.renamed_from, change.path)):
            caller.access.require_recorded(path)
    wiper = (await _wipers_of(caller, [entry])).get(entry.id)
    reply = Reply(caller)
    reply.warn()
    patches = [
        each.patch.removesuffix("\n")
        or f"[The diff of {each.path} was not kept: it is large, or git ignores the file.]"
        for each in changes
        if each.patch or not (each.is_of_a_folder or (each.is_kept and each.splices == []))
    ]
    if not reply.say("\n".join([*patches, f"[Not kept: {printable(entry.not_kept)}.]"] if entry.not_kept else patches)):
        reply.close(messages.DIFF_IS_CUT)
    files = [results.FilePatch(path=change.path, patch=change.patch) for change in changes]
    return Result(reply.text(), {**_details(entry, wiper), "files": files, "warnings": reply.warnings})


async def _wipers_of(caller: Caller, entries: list[HistoryEntry]) -> dict[int, Maker]:
    """Gives, for each agent's entry of which nothing is left, the latest change that has wiped some of it out."""
    ids = {entry.id for entry in entries if entry.stands and entry.agent}
    selection, wipers = selections.of_entries(caller, ids), dict[int, list[Maker | None]]()
    async for known in paced(selection.files):
        own, last = selection.entries_by_file[known], caller.workspace.store.changes.last_of(known.spans)
        found: dict[int, Maker | None] = dict.fromkeys(own)
        if last and own != {last.entry}:  # Only a later change can have wiped one out.
            with suppress(Refusal):
                async with woven(caller, known) as file:
                    found |= await work(file.size, _wipers_in, file, await selection.acts_in(file))
        for entry, wiper in found.items():
            wipers.setdefault(entry, []).append(wiper)
    return {entry: max(filter(None, found)) for entry, found in wipers.items() if all(found)}


def _wipers_in(file: Woven, acts: list[Act]) -> dict[int, Maker]:
    """Gives, for each entry of which nothing is left in this file, the latest change that wiped some of it out."""
    by_entry: dict[int, list[Act]] = {}
    for act in acts:
        by_entry.setdefault(act.step.maker.entry, []).append(act)
    wipers = {}
    for entry, own in by_entry.items():
        left = standing(file.weave, with_gits_acts(file.weave, own))
        if not left.groups and (makers := [step.maker for step in left.wiped_out.values() if step.maker.entry]):
            wipers[entry] = max(makers)
    return wipers


def _cells(caller: Caller, entry: HistoryEntry, wiper: Maker | None) -> list[str]:
    """Gives an entry's row in the listing: its id, time, author, kind, counts, and files with notes."""
    when = datetime.fromtimestamp(entry.time).strftime("%Y-%m-%d %H:%M:%S")
    who = f"{entry.session} turn {entry.turn}" if entry.turn else entry.session or " or ".join(entry.candidates) or "-"
    how = f"{entry.kind}: {entry.program}" if entry.program else entry.kind
    names = messages.listed([printable(caller.roots.name_of(path)) for path in entry.paths])
    notes = [f"undoes {messages.listed(list(map(public_id, entry.undoes)))}"] if entry.undoes else []
    if not entry.stands:
        notes.append("undone" if entry.undone else "discarded with its buffer")
    if wiper:
        notes.append(f"wiped out by {public_id(wiper.entry)}")
    if entry.not_kept:
        notes.append(f"not kept: {printable(entry.not_kept)}")
    rest = f"{names}  ({'; '.join(notes)})" if notes else names
    return [public_id(entry.id), when, who, how, f"+{entry.added} -{entry.removed}", rest]


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([*map(str.ljust, row[:-1], widths), row[-1]]) for row in rows]


def _details(entry: HistoryEntry, wiper: Maker | None) -> results.Entry:
    return {
        "id": public_id(entry.id),
        "time": iso_time(entry.time),
        "kind": entry.kind,
        "session": entry.session or None,
        "turn": entry.turn,
        "program": entry.program or None,
        "paths": entry.paths,
        "added": entry.added,
        "removed": entry.removed,
        "undoes": public_id(entry.undoes[0]) if entry.undoes else None,
        "undoesAll": list(map(public_id, entry.undoes)),
        "undone": not entry.stands,
        "wipedOutBy": public_id(wiper.entry) if wiper else None,
        "notKept": entry.not_kept or None,
        "fate": entry.fate,
        "candidates": list(entry.candidates),
    }
