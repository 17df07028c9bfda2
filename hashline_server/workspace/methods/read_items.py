"""`read` of several items at once, or of one that is a range, a name, a search, a folder or a glob."""

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import MAX_PAGE_LINES, joined, printable
from hashline_server.core.text.imports import imports_used_by
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.methods.items import (
    FailedItem,
    FileLines,
    ImageItem,
    Item,
    ListingItem,
    NamedLines,
    SearchItem,
    UsesItem,
    resolve_item,
    with_images,
    with_runs,
)
from hashline_server.workspace.methods.read_uses import show_uses
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.search.searching import Search
from hashline_server.workspace.state import Caller

SEARCH_BYTES = 4000
MIN_SHARE_BYTES = 500  # Less would show nothing of an item. Where that cannot be had for all, the last are counted.
MAX_IMPORT_ROWS = 12
NOTES_SHARE = 0.6
NOTE_BYTES = 100  # For an item's heading, and for saying where it was cut.


async def read_items(
    caller: Caller, params: methods.Read, sent: list[str], encoding: str | None
) -> Result[results.ReadDetails]:
    """Shows each item in the order asked, within its share of the budget. Raises Refusal only if every item fails."""
    notes: list[str] = []  # What a read by name could not make sure of.
    resolved = [each for item in dict.fromkeys(sent) for each in await resolve_item(caller, item, notes)]
    reply = Reply(caller, params.format == "numbered")
    # Searches are made first, since they open their files one by one. The text is put in order at the end.
    stretches: list[tuple[str, range]] = []
    has_search = any(isinstance(item, SearchItem) for item in resolved)
    elsewhere = await _lines_to_be_shown(caller, resolved, params, encoding) if has_search else {}
    items: list[Item] = []
    details: list[results.ReadItem] = []
    for index, item in enumerate(resolved):
        if not isinstance(item, SearchItem | UsesItem):
            items.append(item)
            continue
        start = reply.position()
        try:
            even_share = reply.room // (len(resolved) - index + len(items))
            with reply.within(max(even_share, min(reply.room // 2, SEARCH_BYTES))):
                if isinstance(item, UsesItem):
                    details.append(await show_uses(caller, reply, item.item, item.uses))
                else:
                    details.append(await _show_search(caller, reply, item, elsewhere))
            stretches.append((item.item, range(start, reply.position())))
        except Refusal as refusal:
            items.append(FailedItem(item.item, refusal))

    paths = [item.path for item in items if isinstance(item, FileLines)]
    async with opened(caller, paths, reply.numbered, encoding) as files:
        items = await with_images(items, files)
        items = [
            await with_runs(caller, item, files[item.path], params, notes) if isinstance(item, FileLines) else item
            for item in items
        ]
        if len(failures := [item for item in items if isinstance(item, FailedItem)]) == len(resolved):
            raise Refusal(failures[0].refusal.code, "\n".join(failure.refusal.message for failure in failures))
        reply.name_instructions([item.path for item in items if isinstance(item, FileLines)])
        for file in files.values():
            reply.warn_of(file)
        reply.warn()
        notes = list(dict.fromkeys(notes))
        if notes:
            reply.say("\n".join(notes), share=NOTES_SHARE)
        needs = [_need_of(item, reply, files) for item in items]
        left_out: list[str] = []
        for index, each in enumerate(items):
            start = reply.position()
            with reply.within(max(_fair_share(needs[index:], reply.room), MIN_SHARE_BYTES)):
                details += _show(caller, reply, each, files, left_out)
                if isinstance(each, FileLines) and len(each.runs) == 1:
                    _show_imports(reply, files[each.path], each.runs[0], items)
            stretches.append((each.item, range(start, reply.position())))
        reply.rearrange([positions for _, positions in sorted(stretches, key=lambda each: sent.index(each[0]))])
        if left_out:
            reply.close(messages.items_left_out(left_out))
        return Result(reply.text(), {"items": details, "notes": notes, "warnings": reply.warnings})


async def _lines_to_be_shown(
    caller: Caller, items: list[Item | SearchItem | UsesItem], params: methods.Read, encoding: str | None
) -> dict[str, set[int]]:
    """Returns, by path, the lines that ranges, names and whole files are going to show."""
    parts = [item for item in items if isinstance(item, FileLines)]
    lines: dict[str, set[int]] = {part.path: set() for part in parts}
    async with opened(caller, lines, encoding=encoding) as files:
        for part in parts:
            if isinstance(measured := await with_runs(caller, part, files[part.path], params, []), FileLines):
                lines[part.path].update(*(run.lines[:MAX_PAGE_LINES] for run in measured.runs))
    return lines


def _show_imports(reply: Reply, file: File, run: NamedLines, items: list[Item]) -> None:
    """Adds the imports that a top-level definition uses. Whoever moves it must take them along."""
    text = file.document.text
    if not (run.names and run.lines) or text.line(run.lines.start)[:1].isspace():
        return
    used = imports_used_by(file.path, text, run.lines)
    asked = [run.lines for item in items if isinstance(item, FileLines) and item.path == file.path for run in item.runs]
    runs = joined([lines for lines in used.statements if not any(lines.start in each for each in asked)])
    if 0 < sum(map(len, runs)) <= MAX_IMPORT_ROWS and reply.say(messages.imports_follow(used.used_only_here)):
        for index, lines in enumerate(runs):
            if not index or reply.say("…"):
                reply.rows(file.document, lines)


async def _show_search(
    caller: Caller, reply: Reply, search: SearchItem, elsewhere: dict[str, set[int]]
) -> results.ReadItem:
    """Shows the matches of one search, without repeating the lines that the reply has `elsewhere`."""
    with reply.within(reply.room - NOTE_BYTES):
        params = methods.Search(search.pattern)
        found = await Search(caller, reply, params, search.scope, None, search.item, elsewhere).run()
    if found["truncated"]:
        reply.say(f"[There are more than these {len(found['matches'])}. Narrow the search.]")
    return {"item": search.item, "matches": found["matches"], "truncated": found["truncated"]}


def _title(names: list[str]) -> str:
    return printable(messages.listed(names))


def _need_of(item: Item, reply: Reply, files: dict[str, File]) -> int:
    """Estimates the bytes that an item takes if it is shown whole."""
    match item:
        case FileLines():
            file = files[item.path]
            return (
                sum(
                    reply.size_of(file.document.text, lines) + NOTE_BYTES + 2 * len(file.name) + len(_title(names))
                    for lines, names in item.runs
                )
                + NOTE_BYTES
            )
        case ImageItem():
            return len(item.shown.note.encode()) + NOTE_BYTES
        case ListingItem():
            return item.listed.likely_size() + NOTE_BYTES
        case FailedItem():
            return len(item.refusal.message.encode()) + NOTE_BYTES


def _fair_share(needs: list[int], room: int) -> int:
    """Returns the room for the first of these needs. What the small ones leave, the large ones share equally."""
    for count, need in enumerate(sorted(needs[1:])):
        if need > room // (len(needs) - count):
            return room // (len(needs) - count)
        room -= need
    return room


def _show(
    caller: Caller, reply: Reply, item: Item, files: dict[str, File], left_out: list[str]
) -> list[results.ReadItem]:
    """Adds an item to the reply, or to `left_out` what the reply has no room even to mention."""
    start = reply.position()
    details: results.ReadItem
    match item:
        case FileLines():
            return [_show_run(caller, reply, item, files[item.path], run, left_out) for run in item.runs]
        case FailedItem(refusal=refusal):
            reply.say(f"[{refusal.code}] {refusal.message}")
            details = {"item": item.item, "error": {"code": refusal.code, "message": refusal.message}}
        case ListingItem(listed=found):
            reply.say(found.text(reply.room) or f"{printable(item.item)} has no files.")
            details = {"item": item.item, "files": found.files_for_details}
        case ImageItem(shown=shown):
            reply.say(shown.note)
            details = {"item": item.item, "path": item.path, "image": shown.image}
    if reply.position() == start:
        left_out.append(printable(item.item))
    return [details]


def _show_run(
    caller: Caller, reply: Reply, part: FileLines, file: File, run: NamedLines, left_out: list[str]
) -> results.ReadItem:
    """Shows one run of a file's lines under its heading, says where it was cut, and returns its details."""
    document, name, (lines, names) = file.document, printable(file.name), run
    total, reached = document.text.line_count, lines.start
    if not lines:
        reply.say(messages.past_the_end(name, total))
    else:
        with reply.within(reply.room - len(messages.item_cut(name, lines).encode()) - 10):
            extent = lines if names or len(lines) < total else None
            if reply.heading(file, always=True, lines=extent, title=_title(names)):
                reached = reply.rows(document, lines)
        document.mark_up_to_date(caller.session.name)
    if reached - lines.start == total:
        caller.session.note_whole_read(file.path, document)
    if reached < lines.stop and not reply.say(messages.item_cut(name, range(reached, lines.stop))):
        left_out.append(f"{name}:{reached + 1}-{lines.stop}")
    details: results.ReadItem = {
        "item": part.item,
        "path": file.path,
        "firstLine": lines.start + 1,
        "lastLine": reached,
        "totalLines": total,
        "truncated": reached < lines.stop,
    }
    if names:
        details["names"] = names
    return details
