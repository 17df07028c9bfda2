"""Judges a text, or a change to it, with as little parsing as will do. None means a stopped parse."""

from collections.abc import Sequence

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Splice, Text
from hashline_server.system.syntax import python_faults
from hashline_server.system.syntax.change import Change
from hashline_server.system.syntax.faults import brought_by, narrowed, tree_faults
from hashline_server.system.syntax.languages import PYTHON
from hashline_server.system.syntax.nodes import Source
from hashline_server.system.syntax.versions import Version, Versions


def faults_of_change(versions: Versions, old: Text, new: Text, splices: Sequence[Splice]) -> list[Fault] | None:
    judge = _new_python_faults if versions.language is PYTHON else _new_tree_faults
    return judge(versions, versions.of(old), Change(old, new, splices), new)


def all_faults(version: Version, source: Source) -> list[Fault]:
    if version.faults is None:
        if source.language is PYTHON:
            version.faults = python_faults.faults_near(source, range(source.text.line_count))
        else:
            version.faults = tree_faults(source, source.root)
    return version.faults


def _new_tree_faults(versions: Versions, old: Version, change: Change, text: Text) -> list[Fault] | None:
    new = versions.after(old, change, text)
    new_source = versions.parsed(new)
    if new_source is None:
        return None
    after = all_faults(new, new_source)
    if not after:
        return []
    old_source = versions.parsed(old)
    if old_source is None:
        return None
    return narrowed(brought_by(change, old.text, all_faults(old, old_source), text, after), change.new_lines)


def _new_python_faults(versions: Versions, old: Version, change: Change, text: Text) -> list[Fault] | None:
    """Most edits are judged by their own statements, and leave the parse until a tree is needed."""
    draft = versions.draft(old)
    is_harmless = draft is not None and python_faults.is_harmless(draft, change, text)
    old_source = draft if is_harmless else versions.parsed(old)
    if old_source is None:
        return None
    new = versions.after(old, change, text)
    if is_harmless or python_faults.is_harmless(old_source, change, text):
        return []

    new_source = versions.parsed(new)
    if new_source is None:
        return None
    after = python_faults.faults_near(new_source, change.new_lines)
    if not after:
        return []
    shrinkage = len(change.old_lines) - len(change.new_lines)
    start = min(change.old_lines.start, after[0].lines.start)
    stop = max(change.old_lines.stop, after[-1].lines.stop + shrinkage)
    before = python_faults.faults_near(old_source, range(start, stop))
    if brought := brought_by(change, old.text, before, text, after):
        return brought
    # CPython stopped at an old error, but the tree may show a new one beyond it.
    before, after = (tree_faults(source, source.root) for source in (old_source, new_source))
    shown = narrowed(brought_by(change, old.text, before, text, after), change.new_lines)
    return [fault for fault in shown if fault.lines.start in change.new_lines]
