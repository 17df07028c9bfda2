"""`read` of several items at once, or of one that is a range, a name, a search, a folder or a glob."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import joined, printable
from hashline_server.core.text.structure import Symbol
from hashline_server.core.text.text import Text
from hashline_server.protocol import methods, results
from hashline_server.protocol.limits import MAX_IMAGES
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.finding import definitions
from hashline_server.workspace.finding.globs import folder_of, is_glob
from hashline_server.workspace.finding.listed import Listed, listed
from hashline_server.workspace.finding.scope import Scope
from hashline_server.workspace.finding.searching import Search
from hashline_server.workspace.methods.images import ShownImage, image_of, is_image
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller

RANGE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:(-)L?(\d{1,9})?)?", re.DOTALL)
SEARCH = re.compile(r"(?:(.*?) +)?=~ ?(.+)", re.DOTALL)
SEARCH_BYTES = 4000
NOTE_BYTES = 100  # For an item's heading, and for saying where it was cut.


class _Found(NamedTuple):
    """The definitions that a search for the name met, and the text that they are in."""

    text: Text
    symbols: list[Symbol]


@dataclass
class _Part:
    """Lines of one file: those in `lines`, those of the definitions called `name`, or else all."""

    item: str
    path: str
    lines: range | None = None
    name: str | None = None
    found: _Found | None = None
    runs: list[range] = field(default_factory=list)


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
class _Failure:
    item: str
    refusal: Refusal


_Item = _Part | _Image | _Listing | _Failure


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
    resolved = [each for item in dict.fromkeys(sent) for each in await _resolved(caller, item)]
    reply = Reply(caller, params.format == "numbered")
    # Searches come first, since they open their files one by one.
    items: list[_Item] = []
    details: list[results.ReadItem] = []
    for index, item in enumerate(resolved):
        if not isinstance(item, _Search):
            items.append(item)
            continue
        try:
            with reply.within(
                max(reply.room // (len(resolved) - index + len(items)), min(reply.room // 2, SEARCH_BYTES))
            ):
                details.append(await _show_search(caller, reply, item))
        except Refusal as refusal:
            items.append(_Failure(item.item, refusal))

    paths = [item.path for item in items if isinstance(item, _Part)]
    async with opened(caller, paths, reply.numbered, encoding) as files:
        items = await _with_images(items, files)
        items = [await _measured(caller, item, files, params) if isinstance(item, _Part) else item for item in items]
        if len(failures := [item for item in items if isinstance(item, _Failure)]) == len(resolved):
            raise Refusal(failures[0].refusal.code, "\n".join(failure.refusal.message for failure in failures))
        for file in files.values():
            reply.warn_of(file)
        reply.warn()
        needs = [_need_of(item, reply, files) for item in items]
        for index, each in enumerate(items):
            details += _show(caller, reply, each, files, _fair_share(needs[index:], reply.room))
        return Result(reply.text(), {"items": details, "warnings": reply.warnings})


async def _show_search(caller: Caller, reply: Reply, search: _Search) -> results.ReadItem:
    with reply.within(reply.room - NOTE_BYTES):
        found = await Search(caller, reply, methods.Search(search.pattern), search.scope, around=None).run()
    if found["truncated"]:
        reply.say(f"[There are more than these {len(found['matches'])}. Narrow the search.]")
    return {"item": search.item, "matches": found["matches"], "truncated": found["truncated"]}


async def _resolved(caller: Caller, item: str) -> list[_Item | _Search]:
    try:
        if is_plain_file(caller, item):
            return [_Part(item, caller.access.to_read(item))]
        if sought := SEARCH.fullmatch(item):
            return [_Search(item, sought[2], await _scope_of(caller, sought[1] or "."))]
        if os.path.isdir(caller.access.to_name(item)):
            return [_Listing(item, await listed(caller, await Scope.of(caller, [item])))]
        if cited := RANGE.fullmatch(item):
            path, first, dash, last = cited.groups()
            ends = sorted([max(int(first), 1), int(last or (2**31 if dash else first))])
            return [_Part(item, caller.access.to_read(path), range(max(ends[0] - 1, 0), ends[1]))]
        if cuts := _signs_before_a_name(caller, item):
            return list(await _parts_named(caller, item, cuts))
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


async def _parts_named(caller: Caller, item: str, cuts: list[int]) -> list[_Part]:
    # Both a file's name and a definition's may hold a `#`.
    cut = next((at for at in reversed(cuts) if at and os.path.exists(caller.access.to_name(item[:at]))), cuts[0])
    place, name = item[:cut] or ".", item[cut + 1 :]
    if is_plain_file(caller, place):
        return [_Part(item, caller.access.to_read(place), name=name)]
    where, tried = "any file" if place == "." else place, 0
    async for paths in definitions.candidate_files(await _scope_of(caller, place), name):
        tried += len(paths)
        found = {path: await _found_in(caller, path, name) for path in paths}
        if parts := [_Part(item, path, name=name, found=each) for path, each in found.items() if each]:
            return parts
        if len(paths) == definitions.MAX_PARSED_FILES:
            where = f"the first {tried} files that have the word; give a folder or a glob before the #"
    raise messages.no_definition(name, where, [])


async def _scope_of(caller: Caller, place: str) -> Scope:
    if is_glob(place) and not os.path.exists(caller.access.to_name(place)):
        return await Scope.of(caller, [], place)
    return await Scope.of(caller, [place])


async def _found_in(caller: Caller, path: str, name: str) -> _Found | None:
    async with opened(caller, [path]) as files:
        if not files[path].has_rows:
            return None
        text = files[path].document.text
        symbols = await definitions.named_in(caller.workspace.grammars, path, text, name)
        return _Found(text, symbols) if symbols else None


async def _with_images(items: list[_Item], files: dict[str, File]) -> list[_Item]:
    parts = {at: item for at, item in enumerate(items) if isinstance(item, _Part) and is_image(files[item.path])}
    items = list(items)
    for count, (at, part) in enumerate(parts.items()):
        try:
            if count >= MAX_IMAGES:
                raise messages.too_many_images(files[part.path].name)
            items[at] = _Image(part.item, part.path, await image_of(files[part.path], min(len(parts), MAX_IMAGES)))
        except Refusal as refusal:
            items[at] = _Failure(part.item, refusal)
    return items


async def _measured(caller: Caller, part: _Part, files: dict[str, File], params: methods.Read) -> _Item:
    """With its `runs` filled in."""
    file = files[part.path]
    try:
        text = file.require_text().text
        runs = [range(text.line_count)[part.lines.start : part.lines.stop] if part.lines else range(text.line_count)]
        if part.name is not None:
            grammars = caller.workspace.grammars
            known = part.found.symbols if part.found and part.found.text is text else []
            if not (found := known or await definitions.named_in(grammars, part.path, text, part.name)):
                symbols = await grammars.in_thread(grammars.outline, part.path, text) or []
                raise messages.no_definition(part.name, file.name, definitions.near_names(symbols, part.name))
            runs = joined([range(symbol.top, symbol.lines.stop) for symbol in found])
    except Refusal as refusal:
        return _Failure(part.item, refusal)
    return _Part(part.item, part.path, runs=[run[(params.offset or 1) - 1 :][: params.limit] for run in runs])


def _need_of(item: _Item, reply: Reply, files: dict[str, File]) -> int:
    match item:
        case _Part():
            file = files[item.path]
            return (
                sum(reply.size_of(file.document.text, run) + NOTE_BYTES + 2 * len(file.name) for run in item.runs)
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


def _show(caller: Caller, reply: Reply, item: _Item, files: dict[str, File], room: int) -> list[results.ReadItem]:
    with reply.within(room):
        match item:
            case _Failure(refusal=refusal):
                reply.say(f"[{refusal.code}] {refusal.message}")
                return [{"item": item.item, "error": {"code": refusal.code, "message": refusal.message}}]
            case _Listing(listed=found):
                reply.say(found.text(reply.room) or f"{printable(item.item)} has no files.")
                return [{"item": item.item, "files": found.files_for_details}]
            case _Image(shown=shown):
                reply.say(shown.note)
                return [{"item": item.item, "path": item.path, "image": shown.image}]
            case _Part():
                return [_show_run(caller, reply, item, files[item.path], run) for run in item.runs]


def _show_run(caller: Caller, reply: Reply, part: _Part, file: File, run: range) -> results.ReadItem:
    document, name, reached = file.document, printable(file.name), run.start
    total = document.text.line_count
    if not run:
        reply.say(messages.past_the_end(name, total))
    else:
        with reply.within(reply.room - len(messages.item_cut(name, run).encode()) - 10):
            if reply.heading(file, always=True, lines=run if len(run) < total else None):
                reached = reply.rows(document, run)
        document.catch_up(caller.session.name)
    if reached - run.start == total:
        caller.session.note_whole_read(file.path, document)
    if reached < run.stop:
        reply.say(messages.item_cut(name, range(reached, run.stop)))
    extent: results.ReadItem = {"firstLine": run.start + 1, "lastLine": reached, "totalLines": total}
    return {"item": part.item, "path": file.path, **extent, "truncated": reached < run.stop}
