"""Asks a server where a name is used, or how to rename it, and makes sure that the answer is whole.

Some servers know only the files that they were shown, or the projects of those. So every file that has the word is
opened first, and the server must have finished loading.
"""

from collections.abc import Collection
from typing import NamedTuple

from hashline_server.core.problems.columns import column_at, offset_at
from hashline_server.core.problems.names import word_pattern
from hashline_server.core.text.text import Text
from hashline_server.system.servers.answers import TextEdit
from hashline_server.system.servers.connection import ServerDeclined, ServerRefused
from hashline_server.system.servers.server import FilePosition
from hashline_server.workspace.servers.runner import Requester, Runner
from hashline_server.workspace.servers.turn import ServerUse
from hashline_server.workspace.servers.unasked import Unasked, unasked_files
from hashline_server.workspace.servers.users import files_with

MAX_OPENED_FILES = 1000


class RenameDeclined(Exception):
    """The server objects to a rename. `reason` is in the server's own words."""

    def __init__(self, server: str, reason: str) -> None:
        super().__init__(server)
        self.server, self.reason = server, reason


class Mention(NamedTuple):
    """A word at an offset in a line of this text of a file."""

    path: str
    text: Text
    line: int
    offset: int

    @property
    def place(self) -> FilePosition:
        return FilePosition(self.path, self.line, column_at(self.text.line(self.line), self.offset))


class Searched(NamedTuple):
    """The files that have a word. `texts` holds those that the server saw, and `unasked` tells of the others."""

    texts: dict[str, Text]
    unasked: Unasked

    def with_answered(self, turn: ServerUse, paths: Collection[str]) -> "Searched":
        """Returns this with the files that the server's answer names, which it may have read by itself."""
        texts = self.texts | {path: text for path in paths if (text := turn.text_of(path))}
        lines = {path: count for path, count in self.unasked.lines.items() if path not in paths}
        return Searched(texts, Unasked(lines, self.unasked.protected.difference(paths)))


class Uses(NamedTuple):
    """The uses of `word`. `unshown` counts those in files that may not be sent to the server."""

    word: str
    mentions: list[Mention]
    unshown: int
    searched: Searched


class Renaming(NamedTuple):
    """One way to rename a word, as the server's edits by path."""

    edits: dict[str, list[TextEdit]]
    searched: Searched


async def uses_of(runner: Runner, asker: Requester, word: str, definitions: list[Mention]) -> Uses:
    """Returns each place where the server finds a use of the definitions. Raises ServerFailed or Refusal."""
    async with runner.turn(asker) as turn:
        searched = await _load(runner, asker, turn, word, definitions)
        places = {place for each in definitions for place in await turn.server.uses(each.place)}
        mentions = [
            Mention(path, text, line, offset_at(text.line(line), column))
            for path, line, column in sorted(places)
            if (text := turn.text_of(path)) and line < text.line_count
        ]
        searched = searched.with_answered(turn, {place.path for place in places})
        return Uses(word, mentions, len(places) - len(mentions), searched)


async def renamings_of(runner: Runner, asker: Requester, old: str, new: str, mentions: list[Mention]) -> list[Renaming]:
    """Returns each different way in which the server would rename one of the mentions.

    Raises RenameDeclined if the server objects, and otherwise ServerFailed or Refusal.
    """
    async with runner.turn(asker) as turn:
        searched, found, objections = await _load(runner, asker, turn, old, mentions), [], []
        for mention in mentions:
            try:
                edits = await turn.server.rename(mention.place, new)
            except ServerDeclined as declined:
                # A mention in a comment is passed over. A real name is not, or its namesake would be renamed for it.
                if await turn.server.defining_files(mention.place):
                    raise RenameDeclined(runner.kind.name, declined.reason) from None
                objections.append(declined.reason)
                continue
            edits = {path: sorted(own, key=_start_of) for path, own in edits.items() if own}
            if not edits or edits in found:
                continue
            # Some servers rename the uses of a library's name, and leave its definition.
            if not (defining := await turn.server.defining_files(mention.place)) or defining & edits.keys():
                found.append(edits)
        if objections and not found:
            raise RenameDeclined(runner.kind.name, objections[0])
        return [Renaming(edits, searched.with_answered(turn, edits)) for edits in found]


def mentions_in(path: str, text: Text, line: int, word: str) -> list[Mention]:
    return [Mention(path, text, line, found.start()) for found in word_pattern(word).finditer(text.line(line))]


async def _load(runner: Runner, asker: Requester, turn: ServerUse, word: str, mentions: list[Mention]) -> Searched:
    """Opens the files that have the word in the server, and waits until the server has taken them in."""
    own = {each.path for each in mentions}
    paths = own | await files_with(runner, asker, [word]) | turn.unsaved.keys()
    if len(paths) > MAX_OPENED_FILES:
        raise ServerRefused("", f"would have to open over {MAX_OPENED_FILES:,} files")
    for each in mentions:
        if not (now := turn.text_of(each.path)) or now.data != each.text.data:
            raise ServerRefused("", "was not given the file, which is too large or has just changed")
    turn.show(paths)
    await turn.server.problems(own)
    await turn.server.settle()
    texts = {path: text for path in paths if (text := turn.text_of(path))}
    unasked = await unasked_files(runner, asker, word, unsent=paths - texts.keys())
    return Searched({}, unasked).with_answered(turn, texts)


def _start_of(edit: TextEdit) -> tuple[int, int]:
    return edit.range.start.line, edit.range.start.character
