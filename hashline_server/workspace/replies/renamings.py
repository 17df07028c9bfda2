"""Names the definitions that a substitution has renamed. By text, it also reaches namesakes that were not meant."""

import re
from bisect import bisect
from collections import Counter
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.history.anchored_change import AnchoredChange
from hashline_server.core.planning.hunks import PlannedHunk
from hashline_server.core.render.page import printable
from hashline_server.core.text.structure import Symbol
from hashline_server.core.text.text import Text
from hashline_server.core.text.whole_names import whole_name, with_owners
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.syntax.languages import defining_lines
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.workspace.workers import paced

MAX_PARSED_FILES = 200
MAX_WORDS_TRIED = 8
WORD = re.compile(rb"\w+")


class _Stretch(NamedTuple):
    """The lines of one hunk, before and after."""

    old: range
    new: range


async def renamings(grammars: TreeSitterGrammars, anchored_changes: list[AnchoredChange]) -> list[str]:
    """Returns the sentences for an edit's result, which are none if no definition was renamed."""
    suspects = [anchored async for anchored in paced(anchored_changes) if _may_rename(anchored)]
    renamed, unchecked = [], len(suspects[MAX_PARSED_FILES:])
    for anchored in suspects[:MAX_PARSED_FILES]:
        change = anchored.change
        assert change.text
        pairs = await grammars.in_thread(
            _renamed, grammars, change.file.path, anchored.old_text, change.text, change.hunks
        )
        unchecked += pairs is None
        renamed += [printable(f"{old} to {new} in {change.final.name}") for old, new in pairs or []]
    sentences = [messages.renamed_definitions(renamed)] if renamed else []
    return [*sentences, messages.renamings_unchecked(unchecked)] if unchecked else sentences


def _may_rename(anchored: AnchoredChange) -> bool:
    """Tells, without a parser, whether a word has gone from a line that may define it."""
    change, old = anchored.change, anchored.old_text
    if not (change.gist.substituted and change.text and (language := language_of(change.file.path, old.data))):
        return False
    if not language.has_plain_definitions or language.has_sections:
        return True
    removed = b"".join([old.span(hunk.start, hunk.stop) for hunk in change.hunks])
    added = b"".join([line for hunk in change.hunks for line in hunk.lines])
    gone = Counter(WORD.findall(removed)) - Counter(WORD.findall(added))
    can_try_each_word = 0 < len(gone) <= MAX_WORDS_TRIED and removed.isascii()
    if not can_try_each_word:
        return True
    return any(defining_lines.may_define(removed, word.decode()) for word in gone)


def _renamed(
    grammars: TreeSitterGrammars, path: str, old: Text, new: Text, hunks: list[PlannedHunk]
) -> list[tuple[str, str]] | None:
    """Returns each renamed definition's old whole name and its new name, or None if the file cannot be parsed."""
    stretches, growth = [], 0
    for hunk in hunks:
        start = hunk.start + growth
        stretches.append(_Stretch(range(hunk.start, hunk.stop), range(start, start + len(hunk.new))))
        growth += len(hunk.new) - (hunk.stop - hunk.start)
    before = grammars.outline(path, old, [line for stretch in stretches for line in stretch.old])
    if not before:
        return None if before is None else []
    after = grammars.outline(path, new, [line for stretch in stretches for line in stretch.new])
    if after is None:
        return None
    by_row = {symbol.lines.start: symbol for symbol in after}
    pairs = []
    for symbol, names in with_owners(before):
        successor = _successor(symbol, stretches, by_row)
        if successor and successor.name != symbol.name:
            pairs.append((whole_name(symbol, names), successor.name))
    return pairs


def _successor(symbol: Symbol, stretches: list[_Stretch], by_row: dict[int, Symbol]) -> Symbol | None:
    """Returns the definition that now starts where this one did."""
    row = symbol.lines.start
    index = bisect(stretches, row, key=lambda stretch: stretch.old.start) - 1
    if index < 0:
        return by_row.get(row)
    old, new = stretches[index]
    if row >= old.stop:
        return by_row.get(row - old.stop + new.stop)
    if len(old) == len(new):
        return by_row.get(row - old.start + new.start)
    # Lines came or went here, so one that still has its name is the likeliest.
    nearby = [by_row[line] for line in new if line in by_row and by_row[line].kind == symbol.kind]
    return next((each for each in nearby if each.name == symbol.name), nearby[0] if nearby else None)
