"""`review` and `keep`: what agents have changed and a person has not yet looked at, hunk by hunk."""

from hashline_server.core import messages
from hashline_server.core.authorship.review import Piece, ReviewHunk, piece_numbers
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.history.past import Past
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import body_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.history.entries import as_recorded
from hashline_server.workspace.history.hunk_ids import id_of, pieces_in
from hashline_server.workspace.history.unreviewed import Pieces, reviews_of, unreviewed
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_REMOVED_LINES = 200
MAX_LINE_BYTES = 1000


async def review(caller: Caller, params: methods.Review) -> Result[results.ReviewDetails]:
    path = "/" if params.path is None else as_recorded(caller, params.path)
    pieces = await unreviewed(caller, [path], lambda entry: params.by is None or entry.session in params.by)
    files = await reviews_of(caller, pieces)
    hunks = [hunk_details(file.path, hunk, pieces) for file in files async for hunk in paced(file.hunks)]
    reply = Reply(caller)
    reply.warn()
    if not all(reply.say(_row(caller, hunk)) for hunk in hunks) or pieces.is_truncated:
        reply.close("[There are more. To see them, give a path.]")
    elif not hunks:
        reply.say("Nothing is left to review.")
    return Result(reply.text(), {"hunks": hunks, "truncated": pieces.is_truncated, "warnings": reply.warnings})


async def keep(caller: Caller, params: methods.Keep) -> Result[results.Details]:
    _, past, pieces = await pieces_in(caller, params.hunks or [])
    mark_kept(caller, past, pieces)
    return Result(f"Kept {messages.counted(len(params.hunks or []), 'change')}.", {"warnings": []})


def mark_kept(caller: Caller, past: Past, pieces: list[Piece]) -> None:
    by_entry: dict[int, list[Piece]] = {}
    for piece in pieces:
        by_entry.setdefault(piece.part.entry, []).append(piece)
    for entry_id, own in by_entry.items():
        in_all = sum(len(piece_numbers(each)) for each in own[0].part.siblings)
        caller.workspace.store.history.keep(entry_id, [piece.key for piece in own], in_all)
    caller.workspace.tell_editors_of(list({past.path_now(piece.part) for piece in pieces}))


def hunk_details(path: str, hunk: ReviewHunk, pieces: Pieces) -> results.Hunk:
    entries = sorted({piece.part.entry: pieces.entry_of(piece) for piece in hunk.pieces}.values())
    latest = entries[-1]
    return {
        "id": id_of(hunk.pieces),
        "path": path,
        "action": hunk.action,
        "session": latest.session,
        "turn": latest.turn,
        "turns": sorted({entry.turn for entry in entries if entry.turn}),
        "kind": latest.kind,
        "time": iso_time(latest.time),
        "entries": [public_id(entry.id) for entry in entries],
        "ranges": [{"first": run.start + 1, "last": run.stop} for run in hunk.lines],
        "added": sum(map(len, hunk.lines)),
        "removed": len(hunk.removed),
        "removedLines": [
            body_of(line)[:MAX_LINE_BYTES].decode(errors="replace") for line in hunk.removed[:MAX_REMOVED_LINES]
        ],
        "isBlocked": hunk.is_blocked,
    }


def _row(caller: Caller, hunk: results.Hunk) -> str:
    place = printable(caller.roots.name_of(hunk["path"])) + "".join(f":{run['first']}" for run in hunk["ranges"][:1])
    return f"{place}  {hunk['action']} by {hunk['session']}  +{hunk['added']} -{hunk['removed']}  {hunk['id']}"
