"""A duplicate body under another header is another body.

A diff matches equal lines, so after this branch switch it would take admin's check for health's:

    old                  new
    def health():        def admin():
        check_auth()         check_auth()
    def users():         def users():
        check_auth()         check_auth()

So a line that is not unique stays the same line only if nothing has changed between it and the nearest
unique line above it, nor in the lines that enclose it. The first test finds headers that indentation does
not show, as in TOML, Markdown and Allman braces. Blank lines and a formatter's rewrapping count as no change.

Some lines stand above the one that names them. So a duplicate is in doubt too if it is a decorator of a line that has
changed, or if it leads up to a unique line that has moved.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from hashline_server.core.identity.diff import MAX_SEARCHED_LINES, Gap, gaps_between, occurs_once, unique_among
from hashline_server.core.text.indentation import first_indent, indent_of, is_blank, is_decorator, squeezed
from hashline_server.core.text.text import Text, differs_over, identities_of, identity_of

MAX_COMPARED_BYTES = 8 * 2**20  # Comparing more would take hundreds of MB, so every line is then in doubt.


class Header(NamedTuple):
    """A line that encloses the more deeply indented lines below it."""

    indent: int
    identity: bytes


def lost_between(old: Text, new: Text) -> list[Gap]:
    """Returns the lines that lose their anchors from `old` to `new`: the changed, and the doubtful duplicates."""
    if differs_over(MAX_COMPARED_BYTES, old.data, new.data):
        return [Gap(range(old.line_count), range(new.line_count))]
    return with_doubtful_duplicates(gaps_between(old, new), old, new, range(old.line_count))


def with_doubtful_duplicates(gaps: list[Gap], old: Text, new: Text, within: range) -> list[Gap]:
    """Returns the gaps, widened by each doubtful duplicate `within` these old lines."""
    doubted = [
        Gap(range(was, was + 1), range(now, now + 1)) for was, now in duplicates_in_doubt(gaps, old, new, within)
    ]
    merged: list[Gap] = []
    for gap in sorted(gaps + doubted, key=lambda gap: (gap.old.start, gap.new.start)):
        if merged and merged[-1].old.stop == gap.old.start:
            above = merged.pop()
            gap = Gap(range(above.old.start, gap.old.stop), range(above.new.start, gap.new.stop))
        merged.append(gap)
    return merged


def duplicates_in_doubt(gaps: list[Gap], old: Text, new: Text, within: range) -> list[tuple[int, int]]:
    """Returns the old and new index of each unchanged line that may now belong to another header."""
    unique, doubted = _UniqueLines(old, new), []
    # Only the headers since the texts last agreed are kept: those further out are the same in both.
    old_headers: list[Header] = []
    new_headers: list[Header] = []
    is_tied = True  # Whether nothing has changed since the last unique line.
    for index, gap in enumerate(gaps):
        removed, added = old.lines(gap.old.start, gap.old.stop), new.lines(gap.new.start, gap.new.stop)
        if _is_only_layout(removed, added):
            removed = added
        else:
            is_tied = False
            above = range(gaps[index - 1].old.stop if index else within.start, gap.old.start)
            lead = _lead_of(removed, added, old, above, unique)
            doubted += [(was, was + gap.new.start - gap.old.start) for was in lead]
        old_headers, new_headers = _headers_after(old_headers, removed), _headers_after(new_headers, added)

        growth = gap.new.stop - gap.old.stop
        for was in range(gap.old.stop, gaps[index + 1].old.start if index + 1 < len(gaps) else within.stop):
            line = old.line(was)
            old_headers, new_headers = _headers_after(old_headers, [line]), _headers_after(new_headers, [line])
            if is_tied and old_headers == new_headers:
                old_headers, new_headers = [], []
                break
            # After a reindent, a duplicate from another depth can look just as this line did.
            is_unique = not is_blank(line) and identity_of(line) in unique
            if is_unique and (old_headers == new_headers or unique.at_any_depth(line)):
                is_tied = True
                # Under a renamed header it is the same line. Under one that was moved, it has changed sides.
                if not any(header.identity in unique for header in set(old_headers) ^ set(new_headers)):
                    continue
            doubted.append((was, was + growth))
    return sorted(set(doubted))


def _lead_of(
    removed: list[bytes], added: list[bytes], old: Text, above: range, unique: "_UniqueLines"
) -> Iterator[int]:
    """Yields the duplicates just above a change that belong to the changed line, from the bottom up.

    Those are its decorators or, if the change has moved a unique line, all that leads up to that line.
    """
    if not (removed and added):
        return
    indent = indent_of(removed[0])
    level = (identity_of(line) for line in removed + added if indent_of(line) == indent)
    has_moved = cache(lambda: any(map(unique.__contains__, level)))
    for was in reversed(above):
        line = old.line(was)
        if is_blank(line) or indent_of(line) > indent or identity_of(line) in unique:
            return
        decorates_it = indent_of(line) == indent and is_decorator(line)
        if not decorates_it and not has_moved():
            return
        yield was
        if indent_of(line) < indent:
            return


def _is_only_layout(removed: list[bytes], added: list[bytes]) -> bool:
    """Tells whether the lines differ only as a formatter would make them, and start at the same depth."""
    return first_indent(removed) == first_indent(added) and squeezed(b"".join(removed)) == squeezed(b"".join(added))


def _headers_after(headers: list[Header], lines: list[bytes]) -> list[Header]:
    """Returns the headers that are open after these further lines, outermost first. The last line is one."""
    inner: list[Header] = []
    for line in reversed(lines):
        if not is_blank(line) and (not inner or indent_of(line) < inner[0].indent):
            inner.insert(0, Header(indent_of(line), identity_of(line)))
            if not inner[0].indent:
                break
    return [header for header in headers if not inner or header.indent < inner[0].indent] + inner


class _UniqueLines:
    """The set of lines that occur exactly once in each text.

    The first few questions are answered by a search. After those, all lines are counted once.
    """

    def __init__(self, old: Text, new: Text) -> None:
        self._old, self._new = old, new
        self._searched: dict[bytes, bool] = {}
        self._depth_searches = 0

    def __contains__(self, identity: bytes) -> bool:
        if len(self._searched) >= MAX_SEARCHED_LINES:
            return identity in self._all
        if identity not in self._searched:
            self._searched[identity] = occurs_once(self._old, identity) and occurs_once(self._new, identity)
        return self._searched[identity]

    def at_any_depth(self, line: bytes) -> bool:
        """Tells whether a line is still unique in each text when indentation is ignored."""
        self._depth_searches += 1
        words, is_worth_searching = line.strip(), self._depth_searches < MAX_SEARCHED_LINES
        if is_worth_searching and self._old.data.count(words) == self._new.data.count(words) == 1:
            return True
        return words in self._all_stripped

    @cached_property
    def _all_stripped(self) -> set[bytes]:
        return unique_among(map(bytes.strip, self._old.lines())) & unique_among(map(bytes.strip, self._new.lines()))

    @cached_property
    def _all(self) -> set[bytes]:
        return unique_among(identities_of(self._old.lines())) & unique_among(identities_of(self._new.lines()))
