"""The last few texts of a file and their trees, each parsed from the one before."""

from dataclasses import dataclass, field
from threading import Lock

from tree_sitter import Tree

from hashline_server.core.text.structure import Fault, NoBlock, Symbol
from hashline_server.core.text.text import Text
from hashline_server.system.syntax.change import Change
from hashline_server.system.syntax.languages import Language
from hashline_server.system.syntax.nodes import Source
from hashline_server.system.syntax.parser import draft_of, parse

# A text, and two readings of one edit to it.
VERSIONS_KEPT = 3
# Edits of a larger text are not judged, so only its latest version is kept.
CHECKED_BYTES = 1 << 20


@dataclass(frozen=True)
class TimeLimit:
    """How long a parse may take. Real code takes about a tenth of this."""

    seconds: float = 0.05
    seconds_per_megabyte: float = 3.0

    def for_text(self, text: Text) -> float:
        return self.seconds + self.seconds_per_megabyte * len(text.data) / 1e6


@dataclass(eq=False)
class Version:
    """One text, and what has been worked out about it."""

    text: Text
    # Until `is_parsed`, a draft: an earlier text's tree, moved to this text's positions.
    # After that, None means that the parse was stopped.
    tree: Tree | None = None
    is_parsed: bool = False
    blocks: dict[int, range | NoBlock] = field(default_factory=dict)
    symbols: list[Symbol] | None = None
    faults: list[Fault] | None = None


class Versions:
    """Hold `lock` while using these."""

    def __init__(self, language: Language, time_limit: TimeLimit) -> None:
        self.language = language
        self.lock = Lock()
        self._time_limit = time_limit
        self._recent: list[Version] = []

    def of(self, text: Text) -> Version:
        """The version that has this text, which is drafted from the latest if it is new."""
        for version in self._recent:
            if version.text.data == text.data:
                return self._keep(version)
        for version in self._recent:
            if version.tree:
                return self.after(version, Change(version.text, text), text)
        return self._keep(Version(text))

    def after(self, old: Version, change: Change, text: Text) -> Version:
        """The version that a change makes of `old`."""
        for version in self._recent:
            if version.text.data == text.data and version.tree:
                return self._keep(version)
        return self._keep(Version(text, old.tree and draft_of(self.language, old.tree, change, text.data)))

    def parsed(self, version: Version) -> Source | None:
        """None if the parse had to be stopped, which is not tried again."""
        if not version.is_parsed:
            seconds = self._time_limit.for_text(version.text)
            version.tree = parse(self.language, version.text.data, version.tree, seconds)
            version.is_parsed = True
        return self._source(version)

    def draft(self, version: Version) -> Source | None:
        """What there is before the parse, in which only nodes without `has_changes` can be trusted."""
        return None if version.is_parsed else self._source(version)

    def _source(self, version: Version) -> Source | None:
        return version.tree and Source(self.language, version.text, version.tree.root_node)

    def _keep(self, version: Version) -> Version:
        others = [other for other in self._recent if other is not version]
        self._recent = [version, *others[: VERSIONS_KEPT - 1 if len(version.text.data) <= CHECKED_BYTES else 0]]
        return version
