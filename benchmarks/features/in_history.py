"""The features that ask about the past. Each sample follows one more edit, so that no answer can be served again."""

import re
from collections.abc import Callable

from benchmarks.errors import expect
from benchmarks.features.git import git
from benchmarks.features.past import AUTHOR, COLLEAGUE, Past
from benchmarks.features.take import Take
from benchmarks.systems.system import OUTPUT_BYTES

LISTED_ENTRIES = 20
BLAME_ROW = re.compile(r"^(?:\w+ [\d-]+ [\d:]+ (\w+))? +(\d+)\) ?(.*)$", re.MULTILINE)
REVIEW_ROW = re.compile(rf"^(\S+):(\d+)\S* +edited by {AUTHOR} ", re.MULTILINE)


def edit_id_in(reply: str) -> str:
    return reply.partition("Edit id: ")[2].partition(".")[0]


def _history(take: Take, past: Past) -> None:
    past.edit()
    listing = take.timed("history", by=AUTHOR, limit=LISTED_ENTRIES)
    ids = [row.split()[0] for row in listing.split("\n")[:LISTED_ENTRIES]]
    expect(ids == past.authors_ids[::-1][:LISTED_ENTRIES], listing)


def _diff(take: Take, past: Past) -> None:
    past.edit()
    patch = take.timed("diff", by=AUTHOR)
    added = re.findall(rf"^\+(.*# {AUTHOR} \d+)$", patch, re.MULTILINE)
    expected = [line for _, line in sorted(past.authors_lines().items())]
    may_be_cut = len(patch) > OUTPUT_BYTES // 2
    expect(added and added == (expected[: len(added)] if may_be_cut else expected), patch)


def _blame(take: Take, past: Past) -> None:
    past.edit()
    path = take.rng.choice(list(past.lines))
    page = take.timed("blame", path=path)
    shown = BLAME_ROW.findall(page)
    expected = [(past.writers.get((path, n), ""), str(n), line) for n, line in enumerate(past.lines[path], 1)]
    expect(shown and shown == expected[: len(shown)], page)


def _review(take: Take, past: Past) -> None:
    past.edit()
    listing = take.timed("review", by=AUTHOR)
    places = {(path, int(number)) for path, number in REVIEW_ROW.findall(listing)}
    expect(places and places <= past.authors_lines().keys(), listing)


def _agents(take: Take, past: Past) -> None:
    past.edit()
    listing = take.timed("agents")
    expect(AUTHOR in listing and COLLEAGUE in listing, listing)


def _stage(take: Take, past: Past) -> None:
    past.edit()
    reply, root = take.timed("stage", by=AUTHOR), take.hashline.root
    expect(all(git(root, "show", f":{path}") == past.content(path, without=COLLEAGUE) for path in past.lines), reply)
    git(root, "reset", "--quiet")


def _dry_run(take: Take, past: Past) -> None:
    past.edit()
    reply = take.timed("undo", by=AUTHOR, dry_run=True)
    expect(f"# {AUTHOR} " in reply, reply)
    past.verify("a dry run")


def _undo_by_session(take: Take, past: Past) -> None:
    """The colleague's lines stay. Afterwards the undo is itself undone."""
    past.edit()
    reply = take.timed("undo", by=AUTHOR)
    past.verify("an undo by session", without=AUTHOR)
    take.hashline.call("undo", id=edit_id_in(reply))
    past.verify("a redo")


FEATURES: dict[str, Callable[[Take, Past], None]] = {
    "history": _history,
    "diff": _diff,
    "blame": _blame,
    "review": _review,
    "agents": _agents,
    "stage": _stage,
    "dry run of an undo": _dry_run,
    "undo by session": _undo_by_session,
}
