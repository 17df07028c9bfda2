"""Compares two texts of a file by their trees, in a worker."""

from hashline_server.core.identity.diff import Gap
from hashline_server.core.layout.matching import same_runs
from hashline_server.core.layout.reading import Reading
from hashline_server.syntax.formatting.code import CodeReader
from hashline_server.syntax.formatting.imports import ImportRun, join_sorted_runs
from hashline_server.syntax.formatting.markdown import MarkdownReader
from hashline_server.syntax.trees.versions import LazyTree


def same_runs_by_tree(old: LazyTree, new: LazyTree, lines: Gap) -> list[Gap]:
    """The runs of lines that are the same code, within `lines`. Both texts must have LF endings."""
    (before, old_imports), (after, new_imports) = _read(old, lines.old), _read(new, lines.new)
    join_sorted_runs(before, after, old_imports, new_imports)
    return same_runs(before, after)


def _read(version: LazyTree, lines: range) -> tuple[Reading, list[ImportRun]]:
    reading = Reading(version.text.data, lines)
    if version.language.grammar == "markdown":
        MarkdownReader(reading).read(version.raw.root)
        return reading.finished(), []
    reader = CodeReader(reading, version.source)
    reader.read()
    return reading.finished(), reader.import_runs
