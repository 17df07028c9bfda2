"""Judges a text, or a change to it, with as little parsing as will do. It raises `CannotTell`."""

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text
from hashline_server.syntax.change import Splices, changed_lines
from hashline_server.syntax.checks import python_faults
from hashline_server.syntax.checks.exact import CannotTell, exact_faults
from hashline_server.syntax.checks.faults import brought_by, narrowed, tree_faults
from hashline_server.syntax.checks.pairs import directive_faults, pair_faults
from hashline_server.syntax.checks.shell import unpaired_in_script
from hashline_server.syntax.languages.language import Language, SyntaxAuthority, compiled
from hashline_server.syntax.trees.brackets import unpaired
from hashline_server.syntax.trees.respelling import respelled
from hashline_server.syntax.trees.versions import Embedded, LazyTree


def all_faults(version: LazyTree) -> list[Fault]:
    return narrowed(_faults(version))


def new_faults(old: LazyTree, change: Splices, new: LazyTree) -> list[Fault]:
    if _check_of(new) is SyntaxAuthority.PYTHON:
        return _new_python_faults(old, change, new) if change else []
    after = _faults(new)
    if not after or not change:
        return []
    before = _faults(old)
    if before and _check_of(new) in (SyntaxAuthority.PAIRS, SyntaxAuthority.SHELL):
        # Where an old fault shows is a guess, which any edit may move. So only more of them count.
        is_worse = len(after) > len(before) or len(new.source.unpaired) > len(old.source.unpaired)
        return after if is_worse else []
    return narrowed(brought_by(change, old.text, before, new.text, after), changed_lines(change)[1])


def is_valid_excerpt(language: Language, data: bytes) -> bool:
    if language.check is SyntaxAuthority.PYTHON:
        return python_faults.are_statements(data)
    if language.check is SyntaxAuthority.PAIRS and language.lexicon:
        return not unpaired(language.lexicon, data) and not directive_faults(language, Text(data))
    return not LazyTree(language, Text(data)).source.root.has_error


def reads_cleanly(version: LazyTree, lines: range) -> bool:
    check = _check_of(version)
    if check is SyntaxAuthority.PYTHON:
        return python_faults.is_valid_near(version.raw, lines)
    if check.is_exact:
        return not exact_faults(check, version.text)
    start, stop = version.text.offset(lines.start), version.text.offset(lines.stop)
    part = next((part for part in version.embedded if part.holds(start) and stop <= part.node.end_byte), version)
    # A grammar that takes anything proves nothing. And a bracket too many shows far from where it is.
    if _check_of(part) is SyntaxAuthority.NOBODY or part.raw.root.is_error or part.source.unpaired:
        return False
    nodes = part.raw.root.children
    near = [index for index, node in enumerate(nodes) if node.start_byte < stop and start < node.end_byte]
    if not near:
        return not part.raw.root.has_error
    neighbours = nodes[max(near[0] - 1, 0) : near[-1] + 2]
    return not any(nodes[index].has_error for index in near) and not any(node.is_error for node in neighbours)


def _check_of(version: LazyTree | Embedded) -> SyntaxAuthority:
    language, data = version.language, version.text.data
    if language.countable_endings and sum(map(data.count, b"\r\n")) >= language.countable_endings:
        return SyntaxAuthority.NOBODY
    if language.dialect and compiled(language.dialect).search(data):
        return (
            SyntaxAuthority.PAIRS
            if language.lexicon and language.check is SyntaxAuthority.GRAMMAR
            else SyntaxAuthority.NOBODY
        )
    return language.check


def _faults(version: LazyTree) -> list[Fault]:
    if version.language.checks_embedded:
        parts = [
            part for part in version.embedded if _check_of(part) in (SyntaxAuthority.PAIRS, SyntaxAuthority.GRAMMAR)
        ]
        return [fault for part in parts for fault in _grammar_faults(part)]
    check, text = _check_of(version), version.text
    if check is SyntaxAuthority.NOBODY:
        raise CannotTell
    if check is SyntaxAuthority.PYTHON:
        is_valid = python_faults.is_module(text.data)
        return [] if is_valid else python_faults.faults_near(version.source, range(text.line_count))
    if check.is_exact:
        return exact_faults(check, text)
    if check is SyntaxAuthority.SHELL:
        found = unpaired_in_script(text.data)
        return [Fault(range(found[0], found[0] + 1), found[1])] if found and version.source.root.has_error else []
    # Where all pairs up, the grammar is not believed anyway, so it need not be asked.
    is_settled = (
        check is SyntaxAuthority.PAIRS
        and version.language.lexicon
        and not unpaired(version.language.lexicon, text.data)
    )
    return ([] if is_settled else _grammar_faults(version)) + directive_faults(version.language, text)


def _grammar_faults(version: LazyTree | Embedded) -> list[Fault]:
    language = version.language
    if _check_of(version) is SyntaxAuthority.PAIRS:
        return pair_faults(version.source)
    if language.excuses and version.source.root.has_error:
        return tree_faults(LazyTree(language, Text(respelled(language, version.text.data, language.excuses))).raw)
    return tree_faults(version.source)


def _new_python_faults(old: LazyTree, change: Splices, new: LazyTree) -> list[Fault]:
    """CPython judges a new text sooner than tree-sitter parses it. For a small change, the tree pays its way."""
    old_lines, new_lines = changed_lines(change)
    if len(new_lines) * 2 > new.text.line_count and python_faults.is_module(new.text.data):
        return []
    after = python_faults.faults_near(new.source, new_lines)
    changed = old.text.span(old_lines.start, old_lines.stop) + new.text.span(new_lines.start, new_lines.stop)
    if not after and (b'"""' in changed or b"'''" in changed):
        # A lone quote turns the rest of the file inside out, which may show only at its end.
        after = _faults(new)
    if not after:
        return []
    start = min(old_lines.start, after[0].lines.start)
    stop = max(old_lines.stop, after[-1].lines.stop + len(old_lines) - len(new_lines))
    before = python_faults.faults_near(old.source, range(start, stop))
    if brought := brought_by(change, old.text, before, new.text, after):
        return brought
    # CPython stopped at an old error, but the tree may show a new one beyond it.
    shown = brought_by(change, old.text, tree_faults(old.source), new.text, tree_faults(new.source))
    return [fault for fault in narrowed(shown, new_lines) if fault.lines.start in new_lines]
