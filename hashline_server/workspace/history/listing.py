"""`history` and `show`: the entries, and one of them as a diff."""

import os
from datetime import datetime
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.history.past import Part
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.store.history import Edit, Kind
from hashline_server.workspace.files.disk_copies import near_names
from hashline_server.workspace.history.entries import as_recorded, catch_up, entry_by_id, past_of, selected
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_LIMIT = 10_000


async def history(caller: Caller, params: methods.History) -> Result[results.HistoryDetails]:
    path = as_recorded(caller, params.path) if params.path is not None else "/"
    limit = min(params.limit, MAX_LIMIT)
    await catch_up(caller, path)
    wanted = selected(caller, path, params.by, params.since, params.turn)
    found = [entry async for entry in paced(islice(wanted, limit + 1))]
    entries = found[:limit]
    wipers = await _wipers_of(caller, entries)
    reply = Reply(caller)
    reply.warn()
    fits = all(map(reply.say, _table([_cells(caller, entry, wipers.get(entry.id)) for entry in entries])))
    if not entries:
        near = [] if os.path.lexists(path) else near_names(caller.workspace.disk, caller.roots, path)
        nothing = "No edits yet." if params.turn is None else f"No edits in turn {params.turn}."
        reply.say(f"{nothing} Did you mean {' or '.join(near)}?" if near else nothing)
    elif not fits or len(found) > limit:
        reply.close("[There are earlier edits. To see them, give a path or a higher limit.]")
    details = [_details(entry, wipers.get(entry.id)) for entry in entries]
    return Result(reply.text(), {"edits": details, "warnings": reply.warnings})


async def show(caller: Caller, params: methods.Show) -> Result[results.ShowDetails]:
    entry = entry_by_id(caller, params.id)
    reversals = caller.workspace.store.history.reversals(entry.id)
    async for path in paced(entry.paths):
        caller.access.to_read(path, is_recorded=True)
    async for reversal in paced(reversals):  # An older release could delete a key.
        caller.guard.require_no_key(reversal.path, caller.roots.name_of(reversal.path), reversal.content or b"")
    wiper = (await _wipers_of(caller, [entry])).get(entry.id)
    reply = Reply(caller)
    reply.warn()
    patches = [
        r.patch.removesuffix("\n") or f"[The diff of {r.path} was not kept: it is large, or git ignores the file.]"
        for r in reversals
    ]
    if not reply.say("\n".join([*patches, f"[Not kept: {printable(entry.not_kept)}.]"] if entry.not_kept else patches)):
        reply.close(messages.DIFF_IS_CUT)
    files = [results.FilePatch(path=reversal.path, patch=reversal.patch) for reversal in reversals]
    return Result(reply.text(), {**_details(entry, wiper), "files": files, "warnings": reply.warnings})


async def _wipers_of(caller: Caller, entries: list[Edit]) -> dict[int, Part]:
    """For each agent's entry of which nothing is left, the latest part that has wiped some of it out."""
    of_agents = [entry for entry in entries if entry.stands and entry.session and entry.kind is not Kind.GIT]
    past, parts = await past_of(caller, of_agents)
    wipers: dict[int, list[Part | None]] = {}
    async for part in paced(parts):
        wipers.setdefault(part.entry, []).append(past.wiper(part))
    latest = {entry: max(filter(None, found), key=lambda w: w.order) for entry, found in wipers.items() if all(found)}
    return {entry: wiper for entry, wiper in latest.items() if wiper.entry != entry}


def _cells(caller: Caller, entry: Edit, wiper: Part | None) -> list[str]:
    when = datetime.fromtimestamp(entry.time).strftime("%Y-%m-%d %H:%M:%S")
    who = f"{entry.session} turn {entry.turn}" if entry.turn else entry.session or "-"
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


def _details(entry: Edit, wiper: Part | None) -> results.Entry:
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
    }
