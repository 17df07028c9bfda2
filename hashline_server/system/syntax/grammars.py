"""The `Grammars` of the daemon: answers about any text, from a bounded cache of trees."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

from hashline_server.core.text.structure import Fault, NoBlock, Symbol
from hashline_server.core.text.text import Splice, Text
from hashline_server.system.syntax.blocks import block_at, untouched_definition_at
from hashline_server.system.syntax.faults import can_judge, narrowed
from hashline_server.system.syntax.judging import all_faults, faults_of_change
from hashline_server.system.syntax.languages import Language, language_of
from hashline_server.system.syntax.nodes import Source
from hashline_server.system.syntax.outline import outline_of
from hashline_server.system.syntax.versions import CHECKED_BYTES, TimeLimit, Version, Versions

CACHED_FILES = 32
# Of source. Its trees take about twenty times as much.
CACHED_BYTES = 10 << 20
MEMOISED_BLOCKS = 4096


class TreeSitterGrammars:
    """Thread-safe. A call waits only for others on the same path."""

    def __init__(self, time_limit: TimeLimit | None = None) -> None:
        self._time_limit = time_limit or TimeLimit()
        self._lock = Lock()
        # Each path's versions and size, least recently used first.
        self._files: dict[str, tuple[Versions, int]] = {}

    def block(self, path: str, text: Text, line: int) -> range | NoBlock:
        language = language_of(path)
        if language is None:
            return NoBlock("there is no grammar for this kind of file")
        with self._versions(path, language, text) as versions:
            version = versions.of(text)
            if line not in version.blocks:
                if len(version.blocks) == MEMOISED_BLOCKS:
                    version.blocks.clear()
                version.blocks[line] = _block(versions, version, line)
            return version.blocks[line]

    def outline(self, path: str, text: Text) -> list[Symbol] | None:
        language = language_of(path)
        if language is None:
            return None
        with self._versions(path, language, text) as versions:
            version = versions.of(text)
            source = versions.parsed(version)
            return list(_symbols(version, source)) if source else None

    def faults(self, path: str, text: Text) -> list[Fault] | None:
        language = language_of(path)
        if language is None or not can_judge(language, text):
            return None
        with self._versions(path, language, text) as versions:
            version = versions.of(text)
            source = versions.parsed(version)
            return narrowed(all_faults(version, source)) if source else None

    def reads_cleanly(self, path: str, text: Text, lines: range) -> bool:
        faults = self.faults(path, text)
        return faults is not None and not any(f.lines.start < lines.stop and lines.start < f.lines.stop for f in faults)

    def new_faults(self, path: str, old: Text, new: Text, splices: Sequence[Splice] = ()) -> list[Fault] | None:
        language = language_of(path)
        if language is None or max(len(old.data), len(new.data)) > CHECKED_BYTES or not can_judge(language, new):
            return None
        with self._versions(path, language, new) as versions:
            return faults_of_change(versions, old, new, splices)

    def forget(self, path: str) -> None:
        with self._lock:
            self._files.pop(path, None)

    def clear(self) -> None:
        with self._lock:
            self._files.clear()

    @contextmanager
    def _versions(self, path: str, language: Language, text: Text) -> Iterator[Versions]:
        with self._lock:
            versions, _ = self._files.pop(path, (Versions(language, self._time_limit), 0))
            room = max(CACHED_BYTES - len(text.data), 0)
            while len(self._files) >= CACHED_FILES or sum(size for _, size in self._files.values()) > room:
                del self._files[next(iter(self._files))]
            self._files[path] = versions, len(text.data)
        with versions.lock:
            yield versions


def _block(versions: Versions, version: Version, line: int) -> range | NoBlock:
    draft = versions.draft(version)
    if draft and (lines := untouched_definition_at(draft, line)):
        return lines
    source = versions.parsed(version)
    if source is None:
        return NoBlock("the file is too hard to parse")
    return block_at(source, line, _symbols(version, source) if source.language.heading_levels else [])


def _symbols(version: Version, source: Source) -> list[Symbol]:
    if version.symbols is None:
        version.symbols = outline_of(source)
    return version.symbols
