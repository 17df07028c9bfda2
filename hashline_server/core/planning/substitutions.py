"""Whether a substitution may go ahead: it matches as often as it must, and changes only lines that were seen."""

from typing import NamedTuple

from rapidfuzz import fuzz, process

from hashline_server.core import messages
from hashline_server.core.identity.served import Served
from hashline_server.core.planning.file import File
from hashline_server.core.planning.reworks import Substitution, lines_changed_by
from hashline_server.core.requests.batch import Substitute
from hashline_server.protocol.refusal import Excerpt, Refusal

MAX_SHOWN_MATCHES = 20
MAX_NEAR_LINES = 3
SHORT_SPAN_LINES = 8


class Matches(NamedTuple):
    """A substitution's matches in one file. With `allow_partly_seen`, the start of a long line counts for all of it."""

    op: Substitute
    file: File
    served: Served
    lines: range
    hits: list[Substitution]
    allow_partly_seen: bool


def objections(searches: list[Matches]) -> list[tuple[Substitute, Refusal]]:
    """Returns why one substitution is refused, if it is: no match, too many, or matches in unseen lines.

    `searches` has its matches in each of its files.
    """
    op, count = searches[0].op, sum(len(search.hits) for search in searches)
    where = f"the files of {op.glob}" if op.glob else searches[0].file.name
    if op.span:
        where = f"those lines of {where}"
    if not count:
        return [(op, messages.no_match(where, op.pattern.old, *([] if op.glob else _near_misses(searches[0]))))]
    if count > 1 and not op.all:
        places = [(search.file.path, hit.lines) for search in searches for hit in search.hits][:MAX_SHOWN_MATCHES]
        return [(op, messages.many_matches(where, op.pattern.old, count, *(Excerpt(*place) for place in places)))]
    found = []
    for search in searches:
        if runs := [run for hit in search.hits for run in _unseen_changes(search, hit)]:
            found.append((search.op, messages.matches_unseen(Excerpt(search.file.path, range(0), runs))))
    return found


def _unseen_changes(search: Matches, hit: Substitution) -> list[range]:
    """Returns the lines that a match would change, and that the session has not seen."""
    document = search.file.document
    return [
        run
        for lines in lines_changed_by(hit, document.text)
        for run in search.served.unfamiliar(document.anchors, lines, search.allow_partly_seen)
    ]


def _near_misses(search: Matches) -> list[Excerpt]:
    """Returns the lines that a substitution with no match most likely meant."""
    path, lines, wanted = search.file.path, search.lines, search.op.pattern.old.splitlines()
    if search.op.span and len(lines) <= SHORT_SPAN_LINES:
        return [Excerpt(path, lines)]
    telling = max(wanted, key=len)
    candidates = [line.strip() for line in search.file.document.text.lines(lines.start, lines.stop)]
    long_enough = {at: line for at, line in enumerate(candidates, lines.start) if len(telling) // 2 <= len(line) < 1000}
    near = process.extract(
        telling.strip(), long_enough, scorer=fuzz.partial_ratio, limit=MAX_NEAR_LINES, score_cutoff=75
    )
    above = wanted.index(telling)
    best = [at for _, score, at in near if score >= near[0][1] - 5]
    return [
        Excerpt(path, range(max(at - above, lines.start), min(at - above + len(wanted), lines.stop))) for at in best
    ]
