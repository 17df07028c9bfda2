"""`read` of several items at once, or of one that is a range, a name, a search, a folder or a glob."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import MAX_PAGE_LINES, joined, printable
from hashline_server.core.text.conflicts import conflicts_in
from hashline_server.core.text.imports import imports_used_by
from hashline_server.core.text.structure import FoundDefinition
from hashline_server.protocol import methods, results
from hashline_server.protocol.limits import MAX_IMAGES
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.workspace.methods.images import ShownImage, image_of, is_image
from hashline_server.workspace.methods.read_uses import USES, find_uses, show_uses
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.search.definitions import InFile, Lookup, near_names
from hashline_server.workspace.search.globs import folder_of, is_glob
from hashline_server.workspace.search.listed import Listed, listed
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.search.searching import Search
from hashline_server.workspace.servers.symbols import Uses
from hashline_server.workspace.state import Caller

RANGE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:(-)L?(\d{1,9})?)?", re.DOTALL)
SEARCH = re.compile(r"(?:(.*?) +)?=~ ?(.+)", re.DOTALL)
SEARCH_BYTES = 4000
MIN_SHARE_BYTES = 500  # Less would show nothing of an item. Where that cannot be had for all, the last are counted.
MAX_IMPORT_ROWS = 12
NOTES_SHARE = 0.6
NOTE_BYTES = 100  # For an item's heading, and for saying where it was cut.


class _NamedLines(NamedTuple):
    """Lines to show, and the whole names of the definitions that they were asked for as."""

    lines: range
    names: list[str]


@dataclass
class _FileLines:
    """Lines of one file: those in `lines`, those of the definitions called `name`, or else all."""

    item: str
    path: str
    lines: range | None = None
    name: str | None = None
    found: InFile | None = None
    runs: list[_NamedLines] = field(default_factory=list)


@dataclass
class _Image:
    item: str
    path: str
    shown: ShownImage


@dataclass
class _Listing:
    item: str
    listed: Listed


@dataclass
class _Search:
    item: str
    pattern: str
    scope: Scope


@dataclass
class _Uses:
    item: str
    uses: Uses


@dataclass
class _Failure:
    item: str
    refusal: Refusal


_Item = _FileLines | _Image | _Listing | _Failure


def is_plain_file(caller: Caller, item: str) -> bool:
    """Whether an item is no more than a file's path. A file with exactly that name wins over any other meaning."""
    try:
        path = caller.access.to_name(item)
    except Refusal:
        return not (is_glob(item) or "#" in item or SEARCH.fullmatch(item))
    if os.path.lexists(path) or caller.workspace.buffers.of(path):
        return not os.path.isdir(path)
    return not (is_glob(item) or "#" in item or RANGE.fullmatch(item) or SEARCH.fullmatch(item))


async def read_items(
    caller: Caller, params: methods.Read, sent: list[str], encoding: str | None
) -> Result[results.ReadDetails]:
    """Raises Refusal only if every item fails."""
    notes: list[str] = []  # What a read by name could not make sure of.
    resolved = [each for item in dict.fromkeys(sent) for each in await _resolved(caller, item, notes)]
    reply = Reply(caller, params.format == "numbered")
    # Searches are made first, since they open their files one by one. The text is put in order at the end.
    stretches: list[tuple[str, range]] = []
    has_search = any(isinstance(item, _Search) for item in resolved)
    elsewhere = await _lines_of_parts(caller, resolved, params, encoding) if has_search else {}
    items: list[_Item] = []
    details: list[results.ReadItem] = []
    for index, item in enumerate(resolved):
        if not isinstance(item, _Search | _Uses):
            items.append(item)
            continue
        start = reply.position()
        try:
            with reply.within(
                max(reply.room // (len(resolved) - index + len(items)), min(reply.room // 2, SEARCH_BYTES))
            ):
                if isinstance(item, _Uses):
                    details.append(await show_uses(caller, reply, item.item, item.uses))
                else:
                    details.append(await _show_search(caller, reply, item, elsewhere))
            stretches.append((item.item, range(start, reply.position())))
        except Refusal as refusal:
            items.append(_Failure(item.item, refusal))

    paths = [item.path for item in items if isinstance(item, _FileLines)]
    async with opened(caller, paths, reply.numbered, encoding) as files:
        items = await _with_images(items, files)
        items = [
            await _measured(caller, item, files[item.path], params, notes) if isinstance(item, _FileLines) else item
            for item in items
        ]
        if len(failures := [item for item in items if isinstance(item, _Failure)]) == len(resolved):
            raise Refusal(failures[0].refusal.code, "\n".join(failure.refusal.message for failure in failures))
        reply.name_instructions([item.path for item in items if isinstance(item, _FileLines)])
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
                if isinstance(each, _FileLines) and len(each.runs) == 1:
                    _show_imports(reply, files[each.path], each.runs[0], items)
            stretches.append((each.item, range(start, reply.position())))
        reply.rearrange([positions for _, positions in sorted(stretches, key=lambda each: sent.index(each[0]))])
        if left_out:
            reply.close(messages.items_left_out(left_out))
        return Result(reply.text(), {"items": details, "notes": notes, "warnings": reply.warnings})


async def _lines_of_parts(
    caller: Caller, items: list[_Item | _Search | _Uses], params: methods.Read, encoding: str | None
) -> dict[str, set[int]]:
    """Returns, by path, the lines that ranges, names and whole files are going to show."""
    parts = [item for item in items if isinstance(item, _FileLines)]
    lines: dict[str, set[int]] = {part.path: set() for part in parts}
    async with opened(caller, lines, encoding=encoding) as files:
        for part in parts:
            if isinstance(measured := await _measured(caller, part, files[part.path], params, []), _FileLines):
                lines[part.path].update(*(run.lines[:MAX_PAGE_LINES] for run in measured.runs))
    return lines


def _show_imports(reply: Reply, file: File, run: _NamedLines, items: list[_Item]) -> None:
    """Adds the imports that a top-level definition uses. Whoever moves it must take them along."""
    text = file.document.text
    if not (run.names and run.lines) or text.line(run.lines.start)[:1].isspace():
        return
    used = imports_used_by(file.path, text, run.lines)
    asked = [
        run.lines for item in items if isinstance(item, _FileLines) and item.path == file.path for run in item.runs
    ]
    runs = joined([lines for lines in used.statements if not any(lines.start in each for each in asked)])
    if 0 < sum(map(len, runs)) <= MAX_IMPORT_ROWS and reply.say(messages.imports_follow(used.used_only_here)):
        for index, lines in enumerate(runs):
            if not index or reply.say("…"):
                reply.rows(file.document, lines)


async def _show_search(
    caller: Caller, reply: Reply, search: _Search, elsewhere: dict[str, set[int]]
) -> results.ReadItem:
    with reply.within(reply.room - NOTE_BYTES):
        params = methods.Search(search.pattern)
        found = await Search(caller, reply, params, search.scope, None, search.item, elsewhere).run()
    if found["truncated"]:
        reply.say(f"[There are more than these {len(found['matches'])}. Narrow the search.]")
    return {"item": search.item, "matches": found["matches"], "truncated": found["truncated"]}


async def _resolved(caller: Caller, item: str, notes: list[str]) -> list[_Item | _Search | _Uses]:
    try:
        if is_plain_file(caller, item):
            return [_FileLines(item, caller.access.to_read(item))]
        if sought := SEARCH.fullmatch(item):
            return [_Search(item, sought[2], await _scope_of(caller, sought[1] or "."))]
        if os.path.isdir(caller.access.to_name(item)):
            return [_Listing(item, await listed(caller, await Scope.of(caller, [item])))]
        if cited := RANGE.fullmatch(item):
            path, first, dash, last = cited.groups()
            ends = sorted([max(int(first), 1), int(last or (2**31 if dash else first))])
            return [_FileLines(item, caller.access.to_read(path), range(max(ends[0] - 1, 0), ends[1]))]
        if (asked := USES.fullmatch(item)) and (uses := await _uses(caller, asked[1], notes)):
            return [_Uses(item, uses)]
        if cuts := _signs_before_a_name(caller, item):
            return list(await _parts_named(caller, item, cuts, notes))
        if (found := await listed(caller, await Scope.of(caller, [], item))).is_empty:
            raise messages.empty_glob(item)
        return [_Listing(item, found)]
    except Refusal as refusal:
        return [_Failure(item, refusal)]


def _signs_before_a_name(caller: Caller, item: str) -> list[int]:
    """Where each `#` stands, but for those in a glob's folder, as in `C#/*.cs`."""
    folder = folder_of(item)
    start = len(folder) if "#" in folder and is_glob(item) and os.path.isdir(caller.access.to_name(folder)) else 0
    return [at for at in range(start, len(item)) if item[at] == "#"]


async def _parts_named(caller: Caller, item: str, cuts: list[int], notes: list[str]) -> list[_FileLines]:
    # Both a file's name and a definition's may hold a `#`.
    cut = next((at for at in reversed(cuts) if at and os.path.exists(caller.access.to_name(item[:at]))), cuts[0])
    place, name = item[:cut] or ".", item[cut + 1 :]
    if is_plain_file(caller, place):
        return [_FileLines(item, caller.access.to_read(place), name=name)]
    lookup = Lookup(caller, name)
    if not (found := await lookup.in_scope(await _scope_of(caller, place))):
        raise messages.no_definition(name, "any file" if place == "." else place, [], lookup.notes())
    notes += lookup.notes()
    return [_FileLines(item, path, name=name, found=in_file) for path, in_file in found.items()]


async def _uses(caller: Caller, definition: str, notes: list[str]) -> Uses | None:
    """Returns None if no code has that definition, since the item may then be a heading that ends in "uses"."""
    if not (cuts := _signs_before_a_name(caller, definition)):
        return None
    try:
        parts = await _parts_named(caller, definition, cuts, notes)
    except Refusal:
        return None
    found, name = {}, parts[0].name or ""
    for part in [part for part in parts if not _has_sections(part.path)]:
        async with opened(caller, [part.path]) as files:
            text = files[part.path].require_text().text
            found[part.path] = InFile(text, await definitions_in(caller, files[part.path], name, part.found, notes))
    return await find_uses(caller, name, found) if found else None


def _has_sections(path: str) -> bool:
    return (language := language_of(path)) is not None and language.has_sections


async def _scope_of(caller: Caller, place: str) -> Scope:
    if is_glob(place) and not os.path.exists(caller.access.to_name(place)):
        return await Scope.of(caller, [], place)
    return await Scope.of(caller, [place])


async def _with_images(items: list[_Item], files: dict[str, File]) -> list[_Item]:
    parts = {at: item for at, item in enumerate(items) if isinstance(item, _FileLines) and is_image(files[item.path])}
    items = list(items)
    for count, (at, part) in enumerate(parts.items()):
        try:
            if count >= MAX_IMAGES:
                raise messages.too_many_images(files[part.path].name)
            items[at] = _Image(part.item, part.path, await image_of(files[part.path], min(len(parts), MAX_IMAGES)))
        except Refusal as refusal:
            items[at] = _Failure(part.item, refusal)
    return items


async def _measured(caller: Caller, part: _FileLines, file: File, params: methods.Read, notes: list[str]) -> _Item:
    """Returns the part with its `runs` filled in, or else why it has none."""
    try:
        whole = range(file.require_text().text.line_count)
        runs = [_NamedLines(whole[part.lines.start : part.lines.stop] if part.lines else whole, [])]
        if part.name is not None:
            found = await definitions_in(caller, file, part.name, part.found, notes)
            notes += _doubts_about(file, found)
            runs = [
                _NamedLines(lines, list(dict.fromkeys(each.name for each in found if each.lines.start in lines)))
                for lines in joined([each.lines for each in found])
            ]
    except Refusal as refusal:
        return _Failure(part.item, refusal)
    page = [_NamedLines(lines[(params.offset or 1) - 1 :][: params.limit], names) for lines, names in runs]
    return _FileLines(part.item, part.path, runs=page)


async def definitions_in(
    caller: Caller, file: File, name: str, known: InFile | None, notes: list[str]
) -> list[FoundDefinition]:
    """Raises Refusal if there are none."""
    text, lookup, grammars = file.document.text, Lookup(caller, name), caller.workspace.grammars
    if known and known.text is text:
        return known.definitions
    if found := await lookup.in_file(file):
        notes += lookup.notes()
        return found
    symbols = await grammars.in_thread(grammars.outline, file.path, text) or []
    raise messages.no_definition(name, file.name, near_names(symbols, name), lookup.notes())


def _doubts_about(file: File, found: list[FoundDefinition]) -> list[str]:
    name = printable(file.name)
    doubts = [messages.may_end_elsewhere(each.name, name) for each in found if each.is_broken]
    if conflicts := conflicts_in(file.document.text):
        doubts.append(messages.has_conflicts(name, [conflict.lines for conflict in conflicts]))
    return doubts


def _title(names: list[str]) -> str:
    return printable(messages.listed(names))


def _need_of(item: _Item, reply: Reply, files: dict[str, File]) -> int:
    match item:
        case _FileLines():
            file = files[item.path]
            return (
                sum(
                    reply.size_of(file.document.text, lines) + NOTE_BYTES + 2 * len(file.name) + len(_title(names))
                    for lines, names in item.runs
                )
                + NOTE_BYTES
            )
        case _Image():
            return len(item.shown.note.encode()) + NOTE_BYTES
        case _Listing():
            return item.listed.likely_size() + NOTE_BYTES
        case _Failure():
            return len(item.refusal.message.encode()) + NOTE_BYTES


def _fair_share(needs: list[int], room: int) -> int:
    """For the first of these. What the small ones leave, the large ones share equally."""
    for count, need in enumerate(sorted(needs[1:])):
        if need > room // (len(needs) - count):
            return room // (len(needs) - count)
        room -= need
    return room


def _show(
    caller: Caller, reply: Reply, item: _Item, files: dict[str, File], left_out: list[str]
) -> list[results.ReadItem]:
    """Adds an item to the reply, or to `left_out` what the reply has no room even to mention."""
    start = reply.position()
    details: results.ReadItem
    match item:
        case _FileLines():
            return [_show_run(caller, reply, item, files[item.path], run, left_out) for run in item.runs]
        case _Failure(refusal=refusal):
            reply.say(f"[{refusal.code}] {refusal.message}")
            details = {"item": item.item, "error": {"code": refusal.code, "message": refusal.message}}
        case _Listing(listed=found):
            reply.say(found.text(reply.room) or f"{printable(item.item)} has no files.")
            details = {"item": item.item, "files": found.files_for_details}
        case _Image(shown=shown):
            reply.say(shown.note)
            details = {"item": item.item, "path": item.path, "image": shown.image}
    if reply.position() == start:
        left_out.append(printable(item.item))
    return [details]


def _show_run(
    caller: Caller, reply: Reply, part: _FileLines, file: File, run: _NamedLines, left_out: list[str]
) -> results.ReadItem:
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
