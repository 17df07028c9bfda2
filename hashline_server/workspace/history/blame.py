"""`blame`: who wrote each line of a file. Its rows have no anchors, so they do not count as seen."""

from datetime import datetime

from hashline_server.core import messages
from hashline_server.core.authorship.blame import writers
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.text.text import body_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.store.history import Edit, Fate, Kind
from hashline_server.workspace.history.entries import catch_up, names_so_far, past_of
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_SHOWN_LINE_BYTES = 500


async def blame(caller: Caller, params: methods.Blame) -> Result[results.BlameDetails]:
    path = caller.access.to_read(params.path)
    await catch_up(caller, only=[path])
    entries = await _entries_under_any_name(caller, path)
    past, _ = await past_of(caller, entries.values())
    async with opened(caller, [path]) as files:
        document = files[path].require_text()
        text, parts = document.text, writers(past.of(path), document.anchors)
    wanted = range(text.line_count if text.data else 0)[params.offset - 1 :][: params.limit]
    authors = [entries.get(part.entry) if (part := parts[index]) else None for index in wanted]
    labels = {entry.id: _label(entry) for entry in filter(None, authors)}
    width, digits = max(map(len, labels.values()), default=0), len(str(wanted.stop))

    reply, stop = Reply(caller), wanted.start
    reply.warn()
    for index, entry in zip(wanted, authors, strict=True):
        body = body_of(text.line(index))
        shown = body[:MAX_SHOWN_LINE_BYTES].decode(errors="replace") + ("…" if body[MAX_SHOWN_LINE_BYTES:] else "")
        row = f"{labels[entry.id] if entry else '':{width}} {index + 1:{digits}}) {shown}"
        if (stop > wanted.start and len(row.encode()) >= reply.room) or not reply.say(row):
            break
        stop += 1
    if next_offset := max(stop, wanted.start + 1) + 1 if stop < wanted.stop else None:
        reply.close(messages.next_page(range(wanted.start, next_offset - 1), text.line_count))
    lines = [_details(index, entry) for index, entry in zip(wanted, authors, strict=True)]
    return Result(reply.text(), {"path": path, "lines": lines, "nextOffset": next_offset, "warnings": reply.warnings})


async def _entries_under_any_name(caller: Caller, path: str) -> dict[int, Edit]:
    found = (entry for name in names_so_far(caller, path) for entry in caller.workspace.store.history.edits(name))
    return {entry.id: entry async for entry in paced(found) if entry.fate is not Fate.DISCARDED}


def _label(entry: Edit) -> str:
    when = datetime.fromtimestamp(entry.time).strftime("%Y-%m-%d %H:%M")
    who = entry.kind if entry.kind is Kind.GIT else entry.session or entry.program or entry.kind
    return f"{public_id(entry.id)} {when} {who}"


def _details(index: int, entry: Edit | None) -> results.BlamedLine:
    if entry is None:
        return {"line": index + 1, "id": None, "session": None, "kind": None, "time": None}
    session, when = entry.session or None, iso_time(entry.time)
    return {"line": index + 1, "id": public_id(entry.id), "session": session, "kind": entry.kind, "time": when}
