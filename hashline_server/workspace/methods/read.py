"""`read`: a page of rows, or an image."""

import base64
from typing import Any

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.planning.addresses import anchor_in, nearby
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import MAX_LINES
from hashline_server.core.text.encoding import codec_name
from hashline_server.core.text.images import image_type
from hashline_server.core.text.text import body_of
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply, Result, snapshot_id
from hashline_server.workspace.state import Caller

AROUND_LINES = 41


async def read(caller: Caller, params: dict[str, Any]) -> Result:
    path, session = caller.access.to_read(params["path"]), caller.session
    encoding = codec_name(params["encoding"]) if "encoding" in params else None
    numbered = params.get("format") == "numbered"
    async with opened(caller, [path], numbered, encoding) as files:
        file = files[path]
        if file.obstacle and file.raw and (kind := image_type(file.raw)):
            return _image(caller, file, file.raw, kind)
        document = file.require_text()

        def inputs() -> object:
            return (
                params,
                caller.budget,
                file.name,
                file.in_buffer,
                any(buffer.is_in_conflict for buffer in caller.workspace.buffers.of(path)),
                document.state.seed,
                document.revision,
                document.lineage.clock,
            )

        if session.last_read and not session.changed_paths and session.last_read[0] == inputs():
            return session.last_read[1]
        result = _page(caller, file, params, numbered)
        session.last_read = None if result["details"]["warnings"] else (inputs(), result)
        return result


def _page(caller: Caller, file: File, params: dict[str, Any], numbered: bool) -> Result:
    document, session = file.document, caller.session.name
    text, reply = document.text, Reply(caller, numbered)
    total = text.line_count
    limit = params.get("limit", AROUND_LINES if "around" in params else total)
    start = (
        _start_around(file, params["around"], limit, reply.room) if "around" in params else params.get("offset", 1) - 1
    )
    wanted = range(start, min(start + limit, total))

    reply.warn_of(file)
    reply.heading(file)
    if wanted and "max_bytes" in params and (size := len(body_of(text.line(start)))) <= params["max_bytes"]:
        reply.allow_long_line(size if text.is_utf8 else 3 * size)
    stop = reply.rows(document, wanted)
    document.catch_up(session)

    next_offset = stop + 1 if stop < total else None
    if not wanted:
        reply.close(messages.past_the_end(file.name, total))
    elif next_offset:
        reply.close(messages.next_page(range(start, stop), total))
    cut_by = None if stop >= wanted.stop else "lines" if stop - start > MAX_LINES - 10 else "bytes"
    truncated = bool(next_offset or reply.long_lines)
    truncation = {
        "by": cut_by or ("limit" if next_offset else "bytes"),
        "shownLines": stop - start,
        "longLines": [index + 1 for index in reply.long_lines],
    }
    return reply.result(
        path=file.path,
        snapshotId=snapshot_id(document),
        **({"tag": document.tag(session)} if numbered else {}),
        totalLines=total,
        nextOffset=next_offset,
        truncation=truncation if truncated else None,
        metrics={"truncated": truncated, "next_offset": next_offset},
        source="buffer" if file.in_buffer else "disk",
    )


def _start_around(file: File, reference: str, limit: int, room: int) -> int:
    """Where a page must start for the cited line to be in its middle, and within the budget."""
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


def _image(caller: Caller, file: File, raw: bytes, kind: str) -> Result:
    reply = Reply(caller)
    reply.warn()
    reply.say(f"{file.name} is an image ({kind}, {len(raw):,} bytes).")
    return reply.result(path=file.path, image={"mimeType": kind, "data": base64.b64encode(raw).decode()}, source="disk")
