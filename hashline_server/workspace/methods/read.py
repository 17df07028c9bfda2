"""`read`: a page of rows, or an image."""

import asyncio

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.planning.addresses import anchor_in, nearby
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import MAX_PAGE_LINES
from hashline_server.core.render.pictures import with_whole_pictures
from hashline_server.core.text.encoding import codec_name
from hashline_server.core.text.text import body_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.editors.buffer import BufferState
from hashline_server.workspace.methods.images import image_of, is_image
from hashline_server.workspace.methods.items import is_plain_file
from hashline_server.workspace.methods.read_items import read_items
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply, snapshot_id
from hashline_server.workspace.state import Caller

AROUND_LINES = 41
WARMING_DELAY_SECONDS = 0.001  # An edit is likely to follow, and will want a parser. The reply goes first.


async def read(caller: Caller, params: methods.Read) -> Result[results.ReadDetails]:
    """Reads one page of one file, or hands any other request to `read_items`.

    A read that is repeated while nothing has changed gets the same result again, without being rendered.
    """
    sent = params.paths or [params.path or ""]
    encoding = codec_name(params.encoding) if params.encoding is not None else None
    if len(sent) > 1 or not is_plain_file(caller, sent[0]):
        return await read_items(caller, params, sent, encoding)
    path, session = caller.access.to_read(sent[0]), caller.session
    numbered = params.format == "numbered"
    async with opened(caller, [path], numbered, encoding) as files:
        file = files[path]
        if is_image(file):
            return await _image(caller, file)
        document = file.require_text()
        asyncio.get_running_loop().call_later(
            WARMING_DELAY_SECONDS, caller.workspace.grammars.warm, path, document.text
        )

        def inputs() -> object:
            """Returns all that the result depends on."""
            return (
                params,
                caller.budget,
                file.name,
                file.in_buffer,
                any(buffer.state is BufferState.CONFLICT for buffer in caller.workspace.buffers.of(path)),
                document.state.seed,
                document.revision,
                document.lineage.version,
            )

        is_warning_due = bool(session.changed_paths)
        last_read = None if is_warning_due else session.last_read
        if last_read and last_read[0] == inputs():
            return last_read[1]
        result = _page(caller, file, params, numbered)
        session.last_read = None if result.details["warnings"] else (inputs(), result)
        return result


def _page(caller: Caller, file: File, params: methods.Read, numbered: bool) -> Result[results.ReadDetails]:
    """Shows as many of the wanted lines as fit, and says where the next page starts."""
    document, session = file.document, caller.session.name
    text, reply = document.text, Reply(caller, numbered)
    total = text.line_count
    limit = params.limit or (total if params.around is None else AROUND_LINES)
    start = (params.offset or 1) - 1
    if params.around is not None:
        start = _start_around(file, params.around, limit, reply.room)
    wanted = range(start, min(start + limit, total))
    if params.max_bytes is None:
        wanted = with_whole_pictures(text, wanted)

    reply.name_instructions([file.path])
    reply.warn_of(file)
    reply.heading(file)
    if wanted and params.max_bytes is not None and (size := len(body_of(text.line(start)))) <= params.max_bytes:
        reply.allow_long_line(start, size if text.is_utf8 else 3 * size)
    stop = reply.rows(document, wanted)
    document.mark_up_to_date(session)

    next_offset = stop + 1 if stop < total else None
    if not wanted:
        reply.close(messages.past_the_end(file.name, total))
    elif next_offset:
        reply.close(messages.next_page(range(start, stop), total))
    if start == 0 and not next_offset:
        caller.session.note_whole_read(file.path, document)
    truncated = bool(next_offset or reply.long_lines)
    details: results.ReadDetails = {
        "path": file.path,
        "snapshotId": snapshot_id(document),
        "totalLines": total,
        "nextOffset": next_offset,
        "truncation": _truncation(reply, wanted, stop, total) if truncated else None,
        "metrics": {"truncated": truncated, "next_offset": next_offset},
        "source": "buffer" if file.in_buffer else "disk",
        "warnings": reply.warnings,
    }
    if numbered:
        details["tag"] = document.tag(session)
    return Result(reply.text(), details)


def _truncation(reply: Reply, wanted: range, stop: int, total: int) -> results.Truncation:
    """Says what ended a page: the caller's `limit`, the most lines of a page, or its bytes."""
    shown, long_lines = stop - wanted.start, [index + 1 for index in reply.long_lines]
    if wanted.stop <= stop < total:
        return {"by": "limit", "shownLines": shown, "longLines": long_lines}
    is_by_lines = stop < wanted.stop and shown > MAX_PAGE_LINES - 10
    return {"by": "lines" if is_by_lines else "bytes", "shownLines": shown, "longLines": long_lines}


def _start_around(file: File, reference: str, limit: int, room: int) -> int:
    """Returns the line at which a page must start to have the cited line in its middle, and within the budget."""
    document, anchor = file.document, anchor_in(reference)
    if (index := document.anchors.find(anchor)) < 0:
        place = document.lineage.place_of_dead(anchor)
        raise messages.nothing_to_read_around(
            file.name, names_of(anchor)[0], *([] if place is None else [nearby(file, place)])
        )
    text = document.text
    earliest = text.line_at(max(text.offset(index) - room // 4, 0))
    earliest += text.offset(index) - text.offset(earliest) > room // 4
    return max(index - min((limit - 1) // 2, room // 40), earliest)


async def _image(caller: Caller, file: File) -> Result[results.ReadDetails]:
    image, note = await image_of(file)
    reply = Reply(caller)
    reply.warn()
    reply.say(note)
    return Result(reply.text(), {"path": file.path, "image": image, "source": "disk", "warnings": reply.warnings})
