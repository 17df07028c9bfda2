"""Finds the definitions or headings of a name, such as `total` or `Cart.total`, in one file or in many.

Every one is found or accounted for. A file that could not be looked into is named in a note, and so is a line that
looks like a definition but was not read as one.
"""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from rapidfuzz import fuzz, process

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import printable
from hashline_server.core.text.structure import DefinitionsFound, FoundDefinition, Symbol
from hashline_server.core.text.text import Text, with_lf
from hashline_server.core.text.whole_names import SEPARATOR, own_name, parts_of, with_owners
from hashline_server.protocol.codes import Code
from hashline_server.syntax.languages import defining_lines
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.system.ripgrep import FileWalk, Query, escaped
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.state import Caller

MAX_PARSED_FILES = 200
FEW_FILES = 12  # To open this many is quicker than a second run of ripgrep.
FILES_PER_COMMAND = 1000
NEAR_NAMES = 3


class InFile(NamedTuple):
    """The definitions that a file has, and the text that they were found in."""

    text: Text
    definitions: list[FoundDefinition]


@dataclass
class Lookup:
    """One search for a name. It gathers what it could not settle, for its `notes`."""

    caller: Caller
    name: str
    _suspects: list[str] = field(default_factory=list)
    _unparsed: list[str] = field(default_factory=list)
    _beyond_limit: int = 0
    _unreachable_note: str | None = None

    async def in_scope(self, scope: Scope) -> dict[str, InFile]:
        """Returns the files that define the name, in order of their paths."""
        paths, found = await self._candidates(scope), {}
        self._beyond_limit = max(len(paths) - MAX_PARSED_FILES, 0)
        self._unreachable_note = scope.unreachable_note()
        for path in sorted(paths[:MAX_PARSED_FILES]):
            async with opened(self.caller, [path]) as files:
                file = files[path]
                if file.has_rows and self._may_be_in(file) and (definitions := await self.in_file(file)):
                    found[path] = InFile(file.document.text, definitions)
                elif file.obstacle and file.obstacle.code != Code.E_PROTECTED:  # To name it would tell what it holds.
                    self._unparsed.append(printable(file.name))
        return found

    async def in_file(self, file: File) -> list[FoundDefinition]:
        """Returns the name's definitions in one file, and notes the lines that may be further ones."""
        text, grammars = file.document.text, self.caller.workspace.grammars
        language = language_of(file.path, text.data)
        matches: DefinitionsFound | None
        if not language:
            matches = DefinitionsFound([], defining_lines.sure_lines(text, own_name(self.name)))
        elif language.has_sections or own_name(self.name).encode() in text.data:
            matches = await grammars.in_thread(grammars.definitions, file.path, text, self.name)
        else:
            return []
        if matches is None:
            self._unparsed.append(printable(file.name))
            return []
        self._suspects += [f"{printable(file.name)}:{line + 1}" for line in matches.suspects]
        return matches.definitions

    def notes(self) -> list[str]:
        """Returns the sentences that say where the search may have missed a definition."""
        notes = []
        if self._suspects:
            notes.append(messages.may_define_too(self.name, self._suspects))
        if self._unparsed:
            notes.append(messages.not_parsed(self.name, self._unparsed))
        if self._beyond_limit:
            notes.append(messages.not_looked_into(self.name, self._beyond_limit))
        if self._unreachable_note:
            notes.append(self._unreachable_note)
        return notes

    def _may_be_in(self, file: File) -> bool:
        """Tells whether a file is worth parsing, by its lines alone."""
        word = own_name(self.name)
        if not (word.isidentifier() and _is_settled_by_lines(file.path)):
            return True
        return defining_lines.may_define(with_lf(file.document.text.data), word)

    async def _candidates(self, scope: Scope) -> list[str]:
        """Returns every file that may define the name, the likeliest first."""
        word = own_name(self.name)
        pattern = re.sub(" +", r"\\s+", escaped(word))
        if word.isidentifier() and word.isascii():
            pattern = rf"(?-u:\b){pattern}(?-u:\b)"
        # A heading may be spelled in another case.
        mentioning = await scope.files_with(Query(pattern, ignore_case=True))
        if not mentioning and await scope.widen():
            return await self._candidates(scope)
        likely = set(mentioning)
        if len(mentioning) > FEW_FILES:
            likely = await _with_a_match(scope, mentioning, Query(defining_lines.may_define_pattern(pattern)))
        ours = await scope.not_as_on_disk()
        others = [path for path in mentioning if path not in likely and not _is_settled_by_lines(path)]
        return list(dict.fromkeys([*sorted(ours), *sorted(likely), *others]))


async def _with_a_match(scope: Scope, paths: list[str], query: Query) -> set[str]:
    """Returns those of the files that have a match on the disk."""
    found: set[str] = set()
    for start in range(0, len(paths), FILES_PER_COMMAND):
        found.update(await scope.ripgrep.files(FileWalk(paths[start : start + FILES_PER_COMMAND], True), query))
    return found


def _is_settled_by_lines(path: str) -> bool:
    """Tells whether such a file can define a name only in a line that `may_define_pattern` matches."""
    if language := language_of(path):
        return language.has_plain_definitions
    return "." in os.path.basename(path)  # Any other may be a script, whose first line names its language.


def near_names(symbols: list[Symbol], name: str) -> list[str]:
    """Returns the names in an outline that are spelled most like this one."""
    depth = len(SEPARATOR.split(name))
    names = {".".join(parts_of(names)[-depth:]) for _, names in with_owners(symbols)}
    near = process.extract(
        name, sorted(names), scorer=fuzz.ratio, processor=str.lower, limit=NEAR_NAMES, score_cutoff=60
    )
    return [each for each, _, _ in near]
