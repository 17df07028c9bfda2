"""`review` and `keep`: what agents have changed and a person has not yet looked at, hunk by hunk."""

import asyncio
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.authorship.review import Piece, ReviewHunk, pieces_of, review_hunks
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.history.past import Past
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import body_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.history import Edit
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.history.entries import catch_up, is_readable, past_of
from hashline_server.workspace.history.hunk_ids import id_of, pieces_in
from hashline_server.workspace.history.undo import WORK_PER_PART
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import work

MAX_ENTRIES = 2000
MAX_FILES = 500
MAX_REMOVED_LINES = 200
MAX_LINE_BYTES = 1000


async def review(caller: Caller, params: methods.Review) -> Result[results.ReviewDetails]:
    path = "/" if params.path is None else caller.access.to_name(params.path)
    await catch_up(caller, path)
    hunks, is_truncated = await unreviewed_hunks(caller, path, params.by)
    reply = Reply(caller)
    reply.warn()
    if not all(reply.say(_row(caller, hunk)) for hunk in hunks) or is_truncated:
        reply.close("[There are more. To see them, give a path.]")
    elif not hunks:
        reply.say("Nothing is left to review.")
    return Result(reply.text(), {"hunks": hunks, "truncated": is_truncated, "warnings": reply.warnings})


async def keep(caller: Caller, params: methods.Keep) -> Result[results.Details]:
    entries, _, pieces = await pieces_in(caller, params.hunks)
    by_entry: dict[int, list[Piece]] = {}
    for piece in pieces:
        by_entry.setdefault(piece.part.entry, []).append(piece)
    for entry_id, own in by_entry.items():
        in_all = sum(len(each.deltas) + bool(each.renamed_from or not each.deltas) for each in own[0].part.siblings)
        caller.workspace.store.history.keep(entry_id, [piece.key for piece in own], in_all)
    caller.workspace.tell_editors_of(list({path for entry in entries for path in entry.paths}))
    return Result(f"Kept {messages.counted(len(params.hunks), 'change')}.", {"warnings": []})


async def unreviewed_hunks(caller: Caller, folder: str, by: str | None = None) -> tuple[list[results.Hunk], bool]:
    """By file, and there from the top. Also tells whether there are more."""
    # Everywhere, since a file may have had another name.
    found = caller.workspace.store.history.unreviewed("/")
    wanted = (
        (entry, kept) for entry, kept in found if by in (None, entry.session) and entry.stands and not entry.is_undo
    )
    listed = list(
        islice((each for each in wanted if all(map(caller.roots.__contains__, each[0].paths))), MAX_ENTRIES + 1)
    )
    names = _names_of(folder, [entry for entry, _ in listed])
    entries = {entry.id: entry for entry, _ in listed if any(is_under(p, folder) or p in names for p in entry.paths)}
    kept = {entry.id: keys for entry, keys in listed}
    past, parts = await past_of(caller, entries.values())

    by_file: dict[str, dict[str, list[Piece]]] = {}
    for part in sorted(parts, key=lambda part: part.order):
        pieces = [piece for piece in pieces_of(part) if piece.key not in kept[part.entry]]
        if pieces and is_under(path := past.path_now(part), folder):
            by_file.setdefault(path, {}).setdefault(entries[part.entry].session, []).extend(pieces)
    hunks = []
    for path in sorted(list(by_file)[-MAX_FILES:]):
        if is_readable(caller, path):
            of_file = await _hunks_of(caller, path, past, list(by_file[path].values()))
            hunks += [_details(path, hunk, entries) for hunk in of_file]
        await asyncio.sleep(0)
    return hunks, len(listed) > MAX_ENTRIES or len(by_file) > MAX_FILES


def _names_of(folder: str, entries: list[Edit]) -> set[str]:
    """Those that the files there may have had. `entries` are newest first."""
    names: set[str] = set()
    for entry in entries:
        if any(is_under(path, folder) or path in names for path in entry.paths):
            names.update(entry.paths)
    return names


async def _hunks_of(caller: Caller, path: str, past: Past, by_session: list[list[Piece]]) -> list[ReviewHunk]:
    try:
        async with opened(caller, [path]) as files:
            size = len(files[path].raw or b"") + WORK_PER_PART * sum(map(len, by_session))
            hunks = await work(
                size, lambda: [each for own in by_session for each in review_hunks(files[path], past, own)]
            )
    except Refusal:
        return []
    return sorted(hunks, key=lambda hunk: hunk.lines[0].start if hunk.lines else -1)


def _details(path: str, hunk: ReviewHunk, entries: dict[int, Edit]) -> results.Hunk:
    ids = sorted({piece.part.entry for piece in hunk.pieces})
    latest, removed = entries[ids[-1]], list(filter(None, hunk.removed))
    return {
        "id": id_of(hunk.pieces),
        "path": path,
        "action": hunk.action,
        "session": latest.session,
        "turn": latest.turn,
        "kind": latest.kind,
        "time": iso_time(latest.time),
        "entries": list(map(public_id, ids)),
        "ranges": [{"first": run.start + 1, "last": run.stop} for run in hunk.lines],
        "added": sum(map(len, hunk.lines)),
        "removed": len(removed),
        "removedLines": [
            body_of(line)[:MAX_LINE_BYTES].decode(errors="replace") for line in removed[:MAX_REMOVED_LINES]
        ],
        "isBlocked": hunk.is_blocked,
    }


def _row(caller: Caller, hunk: results.Hunk) -> str:
    place = printable(caller.roots.name_of(hunk["path"])) + "".join(f":{run['first']}" for run in hunk["ranges"][:1])
    return f"{place}  {hunk['action']} by {hunk['session']}  +{hunk['added']} -{hunk['removed']}  {hunk['id']}"
