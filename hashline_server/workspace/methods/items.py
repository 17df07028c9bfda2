"""Works out what each item of a `read` asks for. `read_items.py` shows them.

a.py    a.py:40-60    a.py#Cart.total    #Cart.total    a.py#Cart.total uses    src =~ pattern    src    *.py
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import joined, printable
from hashline_server.core.text.conflicts import conflicts_in
from hashline_server.core.text.structure import FoundDefinition
from hashline_server.protocol import methods
from hashline_server.protocol.limits import MAX_IMAGES
from hashline_server.protocol.refusal import Refusal
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.system.files import path_info
from hashline_server.workspace.methods.images import ShownImage, image_of, is_image
from hashline_server.workspace.methods.read_uses import USES, find_uses
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.search.definitions import InFile, Lookup, near_names
from hashline_server.workspace.search.globs import folder_of, is_glob
from hashline_server.workspace.search.listed import Listed, listed
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.servers.symbols import Uses
from hashline_server.workspace.state import Caller

RANGE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:(-)L?(\d{1,9})?)?", re.DOTALL)
SEARCH = re.compile(r"(?:(.*?) +)?=~ ?(.+)", re.DOTALL)


class NamedLines(NamedTuple):
    """Lines to show, and the whole names of the definitions that they were asked for as."""

    lines: range
    names: list[str]


@dataclass
class FileLines:
    """An item that asks for lines of one file: those in `lines`, those of the definitions called `name`, or all.

    `found` has those definitions if a search has found them already. `runs` are filled in once the file is open.
    """

    item: str
    path: str
    lines: range | None = None
    name: str | None = None
    found: InFile | None = None
    runs: list[NamedLines] = field(default_factory=list)


@dataclass
class ImageItem:
    """An item that has turned out to be an image."""

    item: str
    path: str
    shown: ShownImage


@dataclass
class ListingItem:
    """An item that is a folder or a glob."""

    item: str
    listed: Listed


@dataclass
class SearchItem:
    """An item such as `src =~ pattern`."""

    item: str
    pattern: str
    scope: Scope


@dataclass
class UsesItem:
    """An item such as `a.py#Cart.total uses`."""

    item: str
    uses: Uses


@dataclass
class FailedItem:
    """An item that cannot be read, and why."""

    item: str
    refusal: Refusal


Item = FileLines | ImageItem | ListingItem | FailedItem


def is_plain_file(caller: Caller, item: str) -> bool:
    """Tells whether an item is only a file's path. A file with exactly that name wins over any other meaning."""
    try:
        path = caller.access.to_name(item)
    except Refusal:
        return not (is_glob(item) or "#" in item or SEARCH.fullmatch(item))
    if path_info.is_taken(path) or caller.workspace.buffers.of(path):
        return not path_info.is_folder(path)
    return not (is_glob(item) or "#" in item or RANGE.fullmatch(item) or SEARCH.fullmatch(item))


async def resolve_item(caller: Caller, item: str, notes: list[str]) -> list[Item | SearchItem | UsesItem]:
    """Works out what one item asks for. A name that is defined in several files gives an item for each."""
    try:
        if is_plain_file(caller, item):
            return [FileLines(item, caller.access.to_read(item))]
        if sought := SEARCH.fullmatch(item):
            return [SearchItem(item, sought[2], await _scope_of(caller, sought[1] or "."))]
        if path_info.is_folder(caller.access.to_name(item)):
            return [ListingItem(item, await listed(caller, await Scope.of(caller, [item])))]
        if cited := RANGE.fullmatch(item):
            path, first, dash, last = cited.groups()
            ends = sorted([max(int(first), 1), int(last or (2**31 if dash else first))])
            return [FileLines(item, caller.access.to_read(path), range(max(ends[0] - 1, 0), ends[1]))]
        if (asked := USES.fullmatch(item)) and (uses := await _uses(caller, asked[1], notes)):
            return [UsesItem(item, uses)]
        if cuts := _name_separators(caller, item):
            return list(await _items_named(caller, item, cuts, notes))
        if (found := await listed(caller, await Scope.of(caller, [], item))).is_empty:
            raise messages.empty_glob(item)
        return [ListingItem(item, found)]
    except Refusal as refusal:
        return [FailedItem(item, refusal)]


def _name_separators(caller: Caller, item: str) -> list[int]:
    """Returns the offset of each `#` that may start a name. One in a glob's folder, as in `C#/*.cs`, does not."""
    folder = folder_of(item)
    start = len(folder) if "#" in folder and is_glob(item) and path_info.is_folder(caller.access.to_name(folder)) else 0
    return [at for at in range(start, len(item)) if item[at] == "#"]


async def _items_named(caller: Caller, item: str, cuts: list[int], notes: list[str]) -> list[FileLines]:
    """Returns an item for each file that has the definition in `place#name`. `cuts` are the offsets of its `#`s."""
    # Both a file's name and a definition's may hold a `#`.
    cut = next((at for at in reversed(cuts) if at and path_info.exists(caller.access.to_name(item[:at]))), cuts[0])
    place, name = item[:cut] or ".", item[cut + 1 :]
    if is_plain_file(caller, place):
        return [FileLines(item, caller.access.to_read(place), name=name)]
    lookup = Lookup(caller, name)
    if not (found := await lookup.in_scope(await _scope_of(caller, place))):
        raise messages.no_definition(name, "any file" if place == "." else place, [], lookup.notes())
    notes += lookup.notes()
    return [FileLines(item, path, name=name, found=in_file) for path, in_file in found.items()]


async def _uses(caller: Caller, definition: str, notes: list[str]) -> Uses | None:
    """Finds the uses of a definition such as `a.py#total`.

    It returns None if no code has that definition, since the item may then be a heading that ends in "uses".
    """
    if not (cuts := _name_separators(caller, definition)):
        return None
    try:
        parts = await _items_named(caller, definition, cuts, notes)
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
    """Returns the files of a path, or of a glob if no file has that very name."""
    if is_glob(place) and not path_info.exists(caller.access.to_name(place)):
        return await Scope.of(caller, [], place)
    return await Scope.of(caller, [place])


async def with_images(items: list[Item], files: dict[str, File]) -> list[Item]:
    """Returns the items with an image, or a failure, in place of each file that is an image."""
    parts = {at: item for at, item in enumerate(items) if isinstance(item, FileLines) and is_image(files[item.path])}
    items = list(items)
    for count, (at, part) in enumerate(parts.items()):
        try:
            if count >= MAX_IMAGES:
                raise messages.too_many_images(files[part.path].name)
            items[at] = ImageItem(part.item, part.path, await image_of(files[part.path], min(len(parts), MAX_IMAGES)))
        except Refusal as refusal:
            items[at] = FailedItem(part.item, refusal)
    return items


async def with_runs(caller: Caller, part: FileLines, file: File, params: methods.Read, notes: list[str]) -> Item:
    """Returns the item with its `runs` filled in from the open file, or else the failure that says why it has none."""
    try:
        whole = range(file.require_text().text.line_count)
        runs = [NamedLines(whole[part.lines.start : part.lines.stop] if part.lines else whole, [])]
        if part.name is not None:
            found = await definitions_in(caller, file, part.name, part.found, notes)
            notes += _doubts_about(file, found)
            runs = [
                NamedLines(lines, list(dict.fromkeys(each.name for each in found if each.lines.start in lines)))
                for lines in joined([each.lines for each in found])
            ]
    except Refusal as refusal:
        return FailedItem(part.item, refusal)
    page = [NamedLines(lines[(params.offset or 1) - 1 :][: params.limit], names) for lines, names in runs]
    return FileLines(part.item, part.path, runs=page)


async def definitions_in(
    caller: Caller, file: File, name: str, known: InFile | None, notes: list[str]
) -> list[FoundDefinition]:
    """Returns a file's definitions of a name: the `known` ones, if the text is still the same.

    Raises Refusal, with some near names, if there are none.
    """
    text, lookup, grammars = file.document.text, Lookup(caller, name), caller.workspace.grammars
    if known and known.text is text:
        return known.definitions
    if found := await lookup.in_file(file):
        notes += lookup.notes()
        return found
    symbols = await grammars.in_thread(grammars.outline, file.path, text) or []
    raise messages.no_definition(name, file.name, near_names(symbols, name), lookup.notes())


def _doubts_about(file: File, found: list[FoundDefinition]) -> list[str]:
    """Returns a note for each reason why these definitions may not be whole: a syntax error, or a conflict."""
    name = printable(file.name)
    doubts = [messages.may_end_elsewhere(each.name, name) for each in found if each.is_broken]
    if conflicts := conflicts_in(file.document.text):
        doubts.append(messages.has_conflicts(name, [conflict.lines for conflict in conflicts]))
    return doubts
