"""The history's views after a long session: alone, beside much more history in other files, and beside a baseline."""

import random
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from benchmarks.features import in_history
from benchmarks.features.past import LONG, Past, past_in
from benchmarks.features.take import Take
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.source import content_of, save, verify
from benchmarks.systems.daemon import COMMAND, restart
from benchmarks.systems.hashline import OverSocket, rows
from benchmarks.systems.system import Replacement

VIEWS = ["review", "diff", "blame"]
EDIT = "edit"
RESTARTS, LATER_CALLS, EDITS = 3, 3, 200
ALONE, CROWDED, BASELINE = "hashline", "with ten times the history in other files", "baseline"
OTHER_FILES, OTHER_LINES = 10 * LONG.files, 200
CROWDED_TO_ALONE, VIEW_TO_BASELINE, EDIT_TO_BASELINE = 1.5, 0.25, 1


class Contestant(NamedTuple):
    column: str
    hashline: OverSocket
    past: Past


def measure(options: Options) -> Findings:
    table = Table(f"After {LONG}, median ms")
    commands = {ALONE: COMMAND, CROWDED: COMMAND} | ({BASELINE: options.baseline} if options.baseline else {})
    with ExitStack() as cleanup:
        contestants = [_prepared(column, command, options, cleanup) for column, command in commands.items()]
        for _ in range(EDITS):
            for each in contestants:
                each.past.edit(timing=partial(table.timing, EDIT, each.column))
        for number in range(options.repeats_or(RESTARTS)):
            for view in VIEWS:
                for each in contestants:
                    _time_view(each, view, f"{options.seed}/{number}", table)
    return Findings([table], _targets(table))


def _prepared(column: str, command: list[str], options: Options, cleanup: ExitStack) -> Contestant:
    hashline = cleanup.enter_context(OverSocket.started(command, checks=False))
    past = cleanup.enter_context(past_in(hashline, LONG, options.seed))
    if column == CROWDED:
        _edit_other_files(hashline, 10 * LONG.edits // OTHER_FILES)
    return Contestant(column, hashline, past)


def _edit_other_files(hashline: OverSocket, edits_in_each: int) -> None:
    """They are in the same repository, and their changes are neither reviewed nor committed."""
    for path in (f"other_{number}.txt" for number in range(OTHER_FILES)):
        lines = [f"line {number}" for number in range(OTHER_LINES)]
        save(hashline.root / path, content_of(lines))
        anchors = {text: anchor for anchor, text in hashline.read_all(path, len(lines))}
        for number in range(edits_in_each):
            old, lines[number % len(lines)] = lines[number % len(lines)], f"edit {number}"
            diff = hashline.replace(path, Replacement(anchors[old], [f"edit {number}"]))
            anchors |= {text: anchor for anchor, text in rows(diff)}
        verify(hashline.root / path, content_of(lines), "an edit")


def _time_view(each: Contestant, view: str, seed: str, table: Table) -> None:
    """A new daemon has nothing in memory, so its first call works from the store alone."""
    restart(each.hashline.daemon, each.hashline.root)
    for client in (each.hashline, *each.past.sessions.values()):
        client.reconnect()
    for number in range(1 + LATER_CALLS):
        row = view if number else f"{view}: a new daemon's first call"
        rng = random.Random(seed)  # So that each `blame` is of the same file.
        take = Take(each.hashline, number, rng, partial(table.timing, row, each.column), beside=lambda _job: None)
        in_history.FEATURES[view](take, each.past)


def _targets(table: Table) -> list[Target]:
    views = [row for row in table.samples if row != EDIT]
    targets = [Target(f"{row}, {CROWDED} / alone", table.ratio(row, CROWDED, ALONE), CROWDED_TO_ALONE) for row in views]
    for row in table.samples if BASELINE in table.columns else []:
        at_most = EDIT_TO_BASELINE if row == EDIT else VIEW_TO_BASELINE
        targets.append(Target(f"{row} / {BASELINE}", table.ratio(row, ALONE, BASELINE), at_most))
    return targets
