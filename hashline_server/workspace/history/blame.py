"""`blame`: who wrote each line of a file. Its rows have no anchors, so they do not count as seen."""

from datetime import datetime

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.text.text import body_of
from hashline_server.core.weave.model import Maker, Weave
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.history.entries import refresh_history
from hashline_server.workspace.history.woven import file_now_at, woven_of
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller

MAX_SHOWN_LINE_BYTES = 500
NOBODY: results.BlamedLine = {"line": 0, "id": None, "session": None, "kind": None, "time": None}


async def blame(caller: Caller, params: methods.Blame) -> Result[results.BlameDetails]:
    """Gives a page of a file's lines, each with the entry that wrote it. The details have every line asked for."""
    path = caller.access.to_read(params.path)
    await refresh_history(caller, only=[path])
    async with opened(caller, [path]) as files:
        text = files[path].require_text().text
        [file] = await woven_of(caller, [file_now_at(caller, path)], files)
        wanted = range(text.line_count if text.data else 0)[params.offset - 1 :][: params.limit]
        authors = _authors_of(file.weave, wanted)
    makers = {maker.entry: maker for maker in authors if maker}
    labels = {entry: _label(maker) for entry, maker in makers.items()}
    width, digits = max(map(len, labels.values()), default=0), len(str(wanted.stop))

    reply, stop = Reply(caller), wanted.start
    reply.warn()
    for index, entry in zip(wanted, authors, strict=True):
        body = body_of(text.line(index))
        shown = body[:MAX_SHOWN_LINE_BYTES].decode(errors="replace") + ("…" if body[MAX_SHOWN_LINE_BYTES:] else "")
        row = f"{labels[entry.entry] if entry else '':{width}} {index + 1:{digits}}) {shown}"
        if (stop > wanted.start and len(row.encode()) >= reply.room) or not reply.say(row):
            break
        stop += 1
    if next_offset := max(stop, wanted.start + 1) + 1 if stop < wanted.stop else None:
        reply.close(messages.next_page(range(wanted.start, next_offset - 1), text.line_count))
    facts = {entry: _details(maker) for entry, maker in makers.items()}
    lines: list[results.BlamedLine] = [
        {**(facts[maker.entry] if maker else NOBODY), "line": index + 1}
        for index, maker in zip(wanted, authors, strict=True)
    ]
    return Result(reply.text(), {"path": path, "lines": lines, "nextOffset": next_offset, "warnings": reply.warnings})


def _authors_of(weave: Weave, lines: range) -> list[Maker | None]:
    """Gives None for a line that is older than the history, or that is not yet saved."""
    authors: list[Maker | None] = []
    for run, start, size in zip(weave.runs, weave.starts(), weave.sizes, strict=False):
        maker = run.author.step.maker if run.author and run.author.step.maker.entry else None
        authors += [maker] * len(range(max(start, lines.start), min(start + size, lines.stop)))
    return authors


def _label(maker: Maker) -> str:
    when = datetime.fromtimestamp(maker.time).strftime("%Y-%m-%d %H:%M")
    who = maker.kind if maker.kind == Kind.GIT else maker.session or maker.program or maker.kind
    return f"{public_id(maker.entry)} {when} {who}"


def _details(maker: Maker) -> results.BlamedLine:
    session, when = maker.session or None, iso_time(maker.time)
    return {"line": 0, "id": public_id(maker.entry), "session": session, "kind": maker.kind, "time": when}
