"""Tells where a word still stands after `uses` or `rename_symbol` has taken the lines that a server named."""

from collections.abc import Collection, Mapping

from hashline_server.core import messages
from hashline_server.core.problems.names import word_pattern
from hashline_server.core.render.page import printable
from hashline_server.workspace.servers.symbols import Searched
from hashline_server.workspace.state import Caller


def leftover_notes(caller: Caller, word: str, searched: Searched, taken: Mapping[str, Collection[int]]) -> list[str]:
    """Returns sentences that count, by file, the lines that have the word but are not among the `taken` ones.

    Such a line holds a namesake, a comment, or a use that the server could not follow.
    """
    passed_over = {}
    for path, text in searched.texts.items():
        lines = {text.line_at(found.start()) for found in word_pattern(word).finditer(text.data)}
        passed_over[path] = len(lines.difference(taken.get(path, ())))
    notes = []
    if by_name := _by_name(caller, passed_over):
        notes.append(messages.not_taken_for_uses(word, by_name))
    if by_name := _by_name(caller, searched.unasked.lines):
        notes.append(messages.not_shown_to_server(word, by_name))
    if searched.unasked.protected:
        notes.append(messages.protected_not_searched(len(searched.unasked.protected)))
    return notes


def _by_name(caller: Caller, counts: Mapping[str, int]) -> dict[str, int]:
    """Returns the counts that are not zero, of the files inside the roots, by each file's name."""
    roots = caller.roots
    return {printable(roots.name_of(path)): count for path, count in sorted(counts.items()) if count and path in roots}
