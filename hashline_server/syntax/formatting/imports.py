"""Runs of imports, whose order and grouping make no difference."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from hashline_server.core.layout.reading import WORD, Reading
from hashline_server.syntax.formatting.freedoms import Freedoms
from hashline_server.syntax.trees.nodes import Source

SLIGHT_MARKS = b"'\"(){},;\\"

Words = tuple[bytes, ...]


class ImportRun(NamedTuple):
    """Neighbouring imports with their comments. Each of `names` is an imported name and the rest of its statement."""

    lines: range
    names: frozenset[tuple[Words, Words]]
    margin: bytes


def import_runs(siblings: list[Node], free: Freedoms, source: Source) -> Iterator[ImportRun]:
    """The runs among the children of one node that have their lines to themselves."""
    if not free.imports or not any(node.type in free.imports for node in siblings):
        return
    text = source.text
    for is_run, group in groupby(siblings, lambda node: node.type in free.imports or "comment" in node.type):
        nodes = list(group)
        if not is_run or not any(node.type in free.imports for node in nodes):
            continue
        start, stop = nodes[0].start_byte, nodes[-1].end_byte
        lines = range(text.line_at(start), text.line_at(stop - 1) + 1)
        margin, rest = text.data[text.offset(lines.start) : start], text.data[stop : text.offset(lines.stop)]
        if not (margin + rest).strip():
            yield ImportRun(lines, frozenset(name for node in nodes for name in _names(node, free, text.data)), margin)


def join_sorted_runs(old: Reading, new: Reading, old_runs: list[ImportRun], new_runs: list[ImportRun]) -> None:
    """Makes one token of each run that imports the same in both texts, but in another order."""
    unpaired = [run for run in new_runs if _was_read(run, new)]
    for before in (run for run in old_runs if _was_read(run, old)):
        if after := next((run for run in unpaired if (run.names, run.margin) == (before.names, before.margin)), None):
            unpaired.remove(after)
            was, now = old.widened(before.lines), new.widened(after.lines)
            if old.tokens_of(was) != new.tokens_of(now):
                old.replace(was, before.names)
                new.replace(now, before.names)


def _was_read(run: ImportRun, reading: Reading) -> bool:
    return run.lines.start < reading.lines.stop and run.lines.stop > reading.lines.start


def _names(statement: Node, free: Freedoms, data: bytes) -> list[tuple[Words, Words]]:
    items, pending = [], [statement]
    while pending:
        node = pending.pop()
        for child in node.named_children:
            is_item = node.type in free.import_lists and child != node.child_by_field_name("module_name")
            if is_item and child.type not in free.import_lists:
                items.append(child)
            else:
                pending.append(child)
    rest, position = b"", statement.start_byte
    for item in sorted(items, key=lambda item: item.start_byte):
        rest, position = rest + b" " + data[position : item.start_byte], item.end_byte
    head = _words(rest + b" " + data[position : statement.end_byte])
    if not items:
        return [((), head)]
    return [(() if item.is_extra else head, _words(data[item.start_byte : item.end_byte])) for item in items]


def _words(text: bytes) -> Words:
    return tuple(word for word in WORD.findall(text) if word not in SLIGHT_MARKS)
