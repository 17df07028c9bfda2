"""The syntax errors that a tree shows, and which of them a change brought."""

from collections import Counter
from collections.abc import Hashable

from tree_sitter import Node

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text
from hashline_server.syntax.change import Splices, changed_lines
from hashline_server.syntax.trees.nodes import Source

FAULT_LINES = 3
INVALID = "invalid syntax"


def tree_faults(source: Source) -> list[Fault]:
    """The errors in a tree, in order, one for each line on which any starts. They may be wide."""
    faults: dict[int, Fault] = {}
    pending = [source.root] if source.root.has_error else []
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error]
        pending += reversed(broken)
        if node.is_error or not broken:
            fault = _fault(source, node)
            faults[fault.lines.start] = fault
    return [faults[line] for line in sorted(faults)]


def brought_by(change: Splices, old: Text, before: list[Fault], new: Text, after: list[Fault]) -> list[Fault]:
    """The faults of `after` that are not faults of `before`, moved or on a line that was reworded."""

    def kept_place(fault: Fault, text: Text, changed: range) -> Hashable:
        line = fault.lines.start
        return None if line in changed else line if line < changed.start else line - text.line_count

    def wording(fault: Fault, text: Text, _: range) -> Hashable:
        return text.line(fault.lines.start).strip()

    def message_in_change(fault: Fault, _: Text, changed: range) -> Hashable:
        return fault.message if _touches(fault, changed) else None

    old_lines, new_lines = changed_lines(change)
    for key in (kept_place, wording, message_in_change):
        old_keys = [key(fault, old, old_lines) for fault in before]
        new_keys = [key(fault, new, new_lines) for fault in after]
        before, after = _unpaired(before, old_keys, new_keys), _unpaired(after, new_keys, old_keys)
    if any(_touches(fault, old_lines) for fault in before):
        # The change mended an error, which may have hidden others.
        return [fault for fault in after if _touches(fault, new_lines)]
    return after


def narrowed(faults: list[Fault], suspects: range = range(0)) -> list[Fault]:
    """Cuts each fault to a few lines: the first of the `suspects` that it covers, or else its own first."""
    narrow: dict[int, Fault] = {}
    for fault in faults:
        lines = fault.lines
        if len(lines) > FAULT_LINES:
            lines = (_overlap(lines, suspects) or lines)[:FAULT_LINES]
        narrow[lines.start] = Fault(lines, fault.message)
    return [narrow[line] for line in sorted(narrow)]


def _fault(source: Source, node: Node) -> Fault:
    # Rows, since to find an offset's line in a minified file takes a pass over it.
    end_row, end_column = node.end_point
    line = min(end_row if end_column else max(end_row - 1, node.start_point[0]), source.text.line_count - 1)
    if node.is_error:
        return Fault(range(min(node.start_point[0], line), line + 1), INVALID)
    # Something is missing at the node's end. If it is not the node itself, the grammar hides it.
    what = node.type.replace("_", " ") if node.is_named else f"'{node.type}'"
    return Fault(range(line, line + 1), f"missing {what}" if node.is_missing and what.isprintable() else INVALID)


def _unpaired(faults: list[Fault], keys: list[Hashable], other_keys: list[Hashable]) -> list[Fault]:
    """The faults left when each of `other_keys` has taken one with that key. None pairs with nothing."""
    partners = Counter(key for key in other_keys if key is not None)
    left = []
    for fault, key in zip(faults, keys, strict=True):
        partners[key] -= 1
        if partners[key] < 0:
            left.append(fault)
    return left


def _touches(fault: Fault, lines: range) -> bool:
    return fault.lines.start <= lines.stop and lines.start <= fault.lines.stop


def _overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
