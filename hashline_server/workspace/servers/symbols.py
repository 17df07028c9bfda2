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
from hashline_server.system.servers.connection import ServerRefused
from hashline_server.system.servers.server import FilePosition
from hashline_server.workspace.servers.runner import Requester, Runner
from hashline_server.workspace.servers.turn import ServerUse
from hashline_server.workspace.servers.users import files_with

MAX_OPENED_FILES = 1000


class Mention(NamedTuple):
    """A word at an offset in a line of this text of a file."""

    path: str
    text: Text
    line: int
    offset: int

    @property
    def place(self) -> FilePosition:
        return FilePosition(self.path, self.line, column_at(self.text.line(self.line), self.offset))


class Uses(NamedTuple):
    """`unshown` counts those in files that may not be sent to the server."""

    mentions: list[Mention]
    unshown: int


class Renaming(NamedTuple):
    """`texts` has each file that has the word, as the server saw it. One that may not be sent is not among them."""

    edits: dict[str, list[TextEdit]]
    texts: dict[str, Text]


async def uses_of(runner: Runner, asker: Requester, word: str, definitions: list[Mention]) -> Uses:
    """Raises ServerFailed."""
    async with runner.turn(asker) as turn:
        await _load(runner, asker, turn, word, definitions)
        places = {place for each in definitions for place in await turn.server.uses(each.place)}
        mentions = [
            Mention(path, text, line, offset_at(text.line(line), column))
            for path, line, column in sorted(places)
            if (text := turn.text_of(path)) and line < text.line_count
        ]
        return Uses(mentions, len(places) - len(mentions))


async def renamings_of(runner: Runner, asker: Requester, old: str, new: str, mentions: list[Mention]) -> list[Renaming]:
    """Returns each different way in which the server would rename one of the mentions. Raises ServerFailed."""
    async with runner.turn(asker) as turn:
        paths, found, refusal = await _load(runner, asker, turn, old, mentions), [], None
        for mention in mentions:
            try:
                edits = await turn.server.rename(mention.place, new)
            except ServerRefused as raised:  # This mention may be in a comment.
                edits, refusal = {}, refusal or raised
            edits = {path: sorted(own, key=_start_of) for path, own in edits.items() if own}
            if not edits or edits in found:
                continue
            # Some servers rename the uses of a library's name, and leave its definition.
            if not (defining := await turn.server.defining_files(mention.place)) or defining & edits.keys():
                found.append(edits)
        if refusal and not found:
            raise refusal
        return [
            Renaming(edits, {path: text for path in {*paths, *edits} if (text := turn.text_of(path))})
            for edits in found
        ]


def mentions_in(path: str, text: Text, line: int, word: str) -> list[Mention]:
    return [Mention(path, text, line, found.start()) for found in word_pattern(word).finditer(text.line(line))]


async def _load(
    runner: Runner, asker: Requester, turn: ServerUse, word: str, mentions: list[Mention]
) -> Collection[str]:
    """Returns the files that may have the word, once the server has taken them in."""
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
    return paths


def _start_of(edit: TextEdit) -> tuple[int, int]:
    return edit.range.start.line, edit.range.start.character
