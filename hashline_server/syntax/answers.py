"""All that a worker can be asked, and the files that it holds for that."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hashline_server.core.identity.diff import Gap
from hashline_server.core.text.conflicts import conflicts_in
from hashline_server.core.text.structure import DefinitionsFound, Fault, NoBlock
from hashline_server.core.text.text import Text, with_lf
from hashline_server.syntax.change import Splices
from hashline_server.syntax.checks import judging
from hashline_server.syntax.checks.exact import CannotTell
from hashline_server.syntax.excerpts import SourceExcerpt
from hashline_server.syntax.formatting.comparing import same_runs_by_tree
from hashline_server.syntax.languages.lookup import BY_NAME
from hashline_server.syntax.structure.blocks import block_at
from hashline_server.syntax.structure.conflicted import Conflicted
from hashline_server.syntax.structure.named import definitions_named, definitions_nearby
from hashline_server.syntax.structure.nearby import block_nearby, definitions_around, verbatim_nearby
from hashline_server.syntax.structure.outline import Outliner
from hashline_server.syntax.structure.verbatim import verbatim_lines
from hashline_server.syntax.trees.parser import MissingGrammar, load
from hashline_server.syntax.trees.versions import LazyTree

MAX_GLANCES = 8  # At parts of one text. For a batch that asks more, one parse of the whole is cheaper.


class HeldFile:
    def __init__(self, language: str, data: bytes) -> None:
        self._version = LazyTree(BY_NAME[language], Text(data))
        self._outliner = Outliner()
        self._glances = 0
        self._sides: Conflicted | None = None

    def apply(self, change: Splices) -> None:
        if change:
            self._version, self._glances = self._version.after(change), 0
            self._sides = None

    def block(self, line: int) -> range | NoBlock:
        if conflicted := self._conflicted():
            return conflicted.block(line)
        found = block_nearby(self._version, line) if self._may_glance() else None
        return found or block_at(self._version, self._outliner, line)

    def outline(self, around: list[int] | None) -> list[tuple[str, str, int, int, int, int, str]]:
        """As plain tuples, which cross to the daemon several times as fast."""
        symbols = None
        if conflicted := self._conflicted():
            symbols = conflicted.outline()
        elif around is not None:
            symbols = definitions_around(self._version, around)
        if symbols is None:
            symbols = self._outliner.outline(self._version)
        return [
            (name, kind, lines.start, lines.stop, depth, top, owner) for name, kind, lines, depth, top, owner in symbols
        ]

    def definitions(self, name: str) -> DefinitionsFound:
        if conflicted := self._conflicted():
            return conflicted.definitions(name)
        return definitions_nearby(self._version, name) or definitions_named(self._version, self._outliner, name)

    def faults(self) -> list[Fault]:
        return judging.all_faults(self._version)

    def new_faults(self, change: Splices) -> list[Fault]:
        old = self._version
        self.apply(change)
        return judging.new_faults(old, change, self._version)

    def reads_cleanly(self, lines: range) -> bool:
        return judging.reads_cleanly(self._version, lines)

    def verbatim_lines(self, lines: range) -> set[int]:
        if conflicted := self._conflicted():
            return conflicted.verbatim_lines(lines)
        found = verbatim_nearby(self._version, lines) if self._may_glance() else None
        return verbatim_lines(self._version, lines) if found is None else found

    def _conflicted(self) -> Conflicted | None:
        if not self._sides and (conflicts := conflicts_in(self._version.text)):
            self._sides = Conflicted(self._version, conflicts)
        return self._sides

    def _may_glance(self) -> bool:
        self._glances += 1
        return self._glances <= MAX_GLANCES


class Answers:
    """The daemon decides which files are held, and knows their texts."""

    def __init__(self) -> None:
        self._files: dict[str, HeldFile] = {}

    def warm(self, name: str) -> None:
        with suppress(MissingGrammar):
            judging.is_valid_excerpt(BY_NAME[name], b"a\n")
            load(BY_NAME[name].grammar)

    def drop(self, path: str) -> None:
        self._files.pop(path, None)

    def are_harmless(self, language: str, excerpts: list[SourceExcerpt]) -> bool:
        with suppress(CannotTell):
            return all(judging.is_valid_excerpt(BY_NAME[language], data) for pair in excerpts for data in pair[::-1])
        return False

    def same_runs(self, language: str, old: bytes, new: bytes, lines: Gap) -> list[Gap]:
        before, after = (LazyTree(BY_NAME[language], Text(with_lf(data))) for data in (old, new))
        return same_runs_by_tree(before, after, lines)

    def about(
        self, path: str, language: str, data: bytes | None, changes: list[Splices], method: str, *args: Any
    ) -> Any:
        """Asks a method of the `HeldFile` that has `data`, or else is held already, after these changes."""
        if data is not None:
            self._files[path] = HeldFile(language, data)
        for change in changes:
            self._files[path].apply(change)
        question: Callable[..., object] = getattr(self._files[path], method)
        with suppress(CannotTell):
            return question(*args)
        return None
