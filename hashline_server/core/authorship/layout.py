"""Cuts an observed change as fine as it can be, and says which of its parts are only layout."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from hashline_server.core.authorship.rewording import are_alike, reworded_pairs
from hashline_server.core.authorship.snapshots import Snapshot, few_enough, gaps_of, splice_of
from hashline_server.core.identity.diff import Gap, equal_count
from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.text.structure import Grammars
from hashline_server.core.text.text import Text, identity_of
from hashline_server.core.weave.change import MAX_SPLICES, Splice, is_only_ended


class JudgedGap(NamedTuple):
    """The `old` lines gave way to the `new`. If it `is_layout`, the code is the same with either."""

    old: range
    new: range
    is_layout: bool = False


def judged_splices(path: str, before: Snapshot, after: Snapshot, grammars: Grammars | None) -> list[Splice]:
    """Returns the change between two texts as the history keeps it. With no `grammars`, none of it is layout."""
    gaps = gaps_of(before, after)
    assert before.text and after.text and gaps is not None
    parts = judged(path, before.text, after.text, gaps, grammars)
    if len(parts) > MAX_SPLICES:
        parts = [JudgedGap(*gap, all(part.is_layout for part in parts)) for gap in few_enough(gaps)]
    return [structs.replace(splice_of(before, after, Gap(old, new)), is_layout=flag) for old, new, flag in parts]


def judged_lines(path: str, old: list[bytes], new: list[bytes], grammars: Grammars) -> list[Splice]:
    """Gives the splices between two lists of lines, such as a file's and its editor's, with layout marked.

    The lines' endings do not count.
    """
    splices, growth = [], 0
    for each in judged_splices(path, Snapshot.of_bodies(old), Snapshot.of_bodies(new), grammars):
        was, now = old[each.start : each.stop], new[each.start + growth : each.start + growth + each.added]
        splices.append(structs.replace(Splice.of(each.start, was, now), is_layout=each.is_layout))
        growth += each.added - each.removed
    return splices


def judged(path: str, old: Text, new: Text, gaps: list[Gap], grammars: Grammars | None) -> list[JudgedGap]:
    """Returns the change that `gaps` make, in parts. Outside those, every byte is the same."""
    if not old.data or not new.data:
        return [JudgedGap(*gap) for gap in gaps]
    runs = grammars.same_runs(path, old, new, gaps) if grammars else []
    layout = list(_layout_among([Gap(*run) for run in runs or []], old, new))
    parts = _with_the_rest(layout, old, new) if layout else (JudgedGap(*gap) for gap in gaps)
    return [line for part in parts for line in _line_by_line(part, old, new, is_judged=runs is not None)]


def _layout_among(runs: list[Gap], old: Text, new: Text) -> Iterator[Gap]:
    """Gives the lines that have changed within runs that have the same tokens in both texts.

    Blank lines and brackets that touch a real change are left to it, or they would only cut it into many.
    """

    def is_slight(run: Gap) -> bool:
        before, after = old.span(run.old.start, run.old.stop), new.span(run.new.start, run.new.stop)
        has_unchanged_line = any(line.strip() for line in set(before.splitlines()) & set(after.splitlines()))
        return before != after and not has_word(before) and not has_unchanged_line

    for stretch in _stretches(runs):
        (top, _), (_, bottom) = _ends_of(stretch[0]), _ends_of(stretch[-1])
        firm = [at for at, run in enumerate(stretch) if not is_slight(run)]
        first = 0 if top == (0, 0) else min(firm, default=len(stretch))
        last = len(stretch) if bottom == (old.line_count, new.line_count) else max(firm, default=-1) + 1
        for run in stretch[first:last]:
            before, after = old.lines(run.old.start, run.old.stop), new.lines(run.new.start, run.new.stop)
            if before != after:
                head = equal_count(before, after)
                tail = equal_count(reversed(before[head:]), reversed(after[head:]))
                yield Gap(
                    range(run.old.start + head, run.old.stop - tail), range(run.new.start + head, run.new.stop - tail)
                )


def _stretches(runs: list[Gap]) -> list[list[Gap]]:
    """Gives the runs, grouped where nothing lies between them."""
    found: list[list[Gap]] = []
    for run in runs:
        if not found or _ends_of(found[-1][-1])[1] != _ends_of(run)[0]:
            found.append([])
        found[-1].append(run)
    return found


def _ends_of(gap: Gap) -> tuple[tuple[int, int], tuple[int, int]]:
    return (gap.old.start, gap.new.start), (gap.old.stop, gap.new.stop)


def _with_the_rest(layout: list[Gap], old: Text, new: Text) -> Iterator[JudgedGap]:
    """Gives the layout, and the real changes around it.

    Those are found anew, as moved indentation can mislead a diff.
    """
    was = now = 0
    for gap in layout:
        yield from _changes_within(range(was, gap.old.start), range(now, gap.new.start), old, new)
        yield JudgedGap(*gap, is_layout=True)
        was, now = gap.old.stop, gap.new.stop
    yield from _changes_within(range(was, old.line_count), range(now, new.line_count), old, new)


def _changes_within(was: range, now: range, old: Text, new: Text) -> list[JudgedGap]:
    """Gives the real changes between these lines of the old text and those of the new."""
    before, after = old.span(was.start, was.stop), new.span(now.start, now.stop)
    if before == after:
        return []
    if not before or not after:
        return [JudgedGap(was, now)]
    gaps = gaps_of(Snapshot(before, Text(before)), Snapshot(after, Text(after))) or []
    return [JudgedGap(_moved(gap.old, was.start), _moved(gap.new, now.start)) for gap in gaps]


def _moved(lines: range, by: int) -> range:
    return range(lines.start + by, lines.stop + by)


def _line_by_line(gap: JudgedGap, old: Text, new: Text, is_judged: bool) -> Iterator[JudgedGap]:
    """Cuts a real change so that each reworded line is a part of its own.

    Where no parser has judged the change, a line's ending and trailing white space are still layout.
    """
    if gap.is_layout or not (gap.old and gap.new):
        yield gap
        return
    before, after = old.lines(gap.old.start, gap.old.stop), new.lines(gap.new.start, gap.new.stop)
    next_old = next_new = 0
    for was, now in [*_pairs_in(before, after), (len(before), len(after))]:
        if (was, now) != (next_old, next_new):
            yield JudgedGap(gap.old[next_old:was], gap.new[next_new:now])
        if was < len(before) and before[was] != after[now]:
            is_layout = not is_judged and identity_of(before[was]) == identity_of(after[now])
            yield JudgedGap(gap.old[was : was + 1], gap.new[now : now + 1], is_layout)
        next_old, next_new = was + 1, now + 1


def _pairs_in(before: list[bytes], after: list[bytes]) -> list[tuple[int, int]]:
    """Gives the indexes of each old line and its rewording."""
    if len(before) == len(after) and all(map(are_alike, before, after)):
        return [(at, at) for at in range(len(before))]
    # A last line that only gains or loses its ending stays with the neighbour that caused it (`Splice.of`).
    return [(was, now) for was, now in reworded_pairs(before, after) if not is_only_ended(before[was], after[now])]
