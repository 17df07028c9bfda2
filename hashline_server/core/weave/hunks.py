"""Puts a new hunk into a weave: first the hunk itself, and then its lines."""

from itertools import groupby

from hashline_server.core.weave import ties
from hashline_server.core.weave.change import HunkId, Splice
from hashline_server.core.weave.model import Aspect, Gone, Hunk, LineRun, Step, Weave
from hashline_server.core.weave.placing import place_for

Authors = list[Hunk | None]  # For each of some lines, the hunk that first wrote it.


def new_hunk(weave: Weave, step: Step, aspect: Aspect, splice: Splice | None = None, number: int = 0) -> Hunk:
    """Adds a hunk that is on and has no lines yet. `number` tells a hunk of lines from its step's others."""
    hunk = Hunk(step, HunkId(step.change.order, aspect or number), len(weave.acts), aspect, splice or Splice(0, 0, 0))
    if aspect is not Aspect.LINES:
        ties.rest(hunk, weave.latest(aspect), is_heir=True)
    whole = weave.latest(Aspect.WHOLE)
    if whole and (aspect is Aspect.LINES or (aspect is Aspect.NAME and whole.makes_file)):
        hunk.rests_on[whole] = None
    weave.hunks[aspect].append(hunk)
    if step.maker.entry:
        weave.by_id[hunk.id] = hunk
    weave.note_act(step, hunk)
    return hunk


def runs_covered_by(weave: Weave, splice: Splice, indexes: dict[int, int]) -> range:
    """Gives the indexes of the runs from a splice's first old line to its last. With none, it gives only a place.

    `indexes` are what `Weave.cut` gave for the splice's start and stop.
    """
    first, stop = indexes[splice.start], indexes[splice.stop]
    if not splice.removed:
        place = place_for(weave, first, splice.new)
        return range(place, place)
    while weave.runs[stop - 1].gone:
        stop -= 1
    return range(first, stop)


def replace_runs(weave: Weave, hunk: Hunk, splice: Splice, covered: range, authors: Authors) -> None:
    """Has a hunk hide the runs with the `covered` indexes, and write the splice's new lines below them."""
    offset = 0
    for index in covered:
        if not (run := weave.runs[index]).gone:
            lines, anchors = weave.lines_of(run, splice.start + offset), splice.anchors[offset : offset + run.size]
            weave.hide(index, Gone(lines, anchors, hunk.step.change))
            run.removers.append(hunk)
            hunk.removed.append(run)
            offset += run.size
    written = [LineRun(len(list(lines)), hunk, author) for author, lines in groupby(authors)]
    hunk.written += written
    weave.runs[covered.stop : covered.stop] = written
    weave.sizes[covered.stop : covered.stop] = [run.size for run in written]
    weave.lines[splice.start : splice.stop] = splice.new_lines
