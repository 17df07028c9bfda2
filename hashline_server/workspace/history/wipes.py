"""Finds the acts of git's without which the lines that a command has wiped out would have no place to come back to.

    the command    wipes out an uncommitted line of w.txt
    git            removes w.txt, which the new HEAD lacks

The removal is git's, but the wipe is shown and undone together with it. So it is with a conflict that an abort takes
away, once it has wiped out the resolution.
"""

from collections import Counter
from itertools import pairwise

from hashline_server.core.weave import ties
from hashline_server.core.weave.model import Act, Hunk, Step, Weave
from hashline_server.system.store.entries import Kind


def with_gits_acts(weave: Weave, acts: list[Act]) -> list[Act]:
    """Gives these acts and, for each wipe among them, those with which git then took away its place."""
    counts, wiped = Counter(act.hunk for act in acts), dict[Step, list[Hunk]]()
    for hunk, act in {act.hunk: act for act in acts}.items():
        # An agent that wipes out its own work has two acts on the hunk, which come to nothing.
        if act.step.maker.kind == Kind.SHELL and act.step.maker.restores and counts[hunk] % 2:
            wiped.setdefault(act.step, []).append(hunk)
    gits: set[Act] = set()
    for step, following in pairwise(weave.steps if wiped else []):
        if step in wiped and following.maker.kind == Kind.GIT and following.maker.session == step.maker.session:
            # git's share of a command is listed just before it. A later command's, such as a pop, takes the wipe back.
            of_command = (step, following) if following.maker.entry < step.maker.entry else (step,)
            standing = [hunk for hunk in wiped[step] if hunk.acts[-1].step in of_command]
            gits.update(_needed_of(weave, following, standing))
    return sorted(gits.union(acts)) if gits else acts


def _needed_of(weave: Weave, step: Step, wiped: list[Hunk]) -> list[Act]:
    """Gives the acts of git's step that must be taken back for these hunks' lines to return."""
    if not step.change.after.exists:
        return step.acts if wiped and all(act.stands for act in step.acts) else []
    flips, gits = set(wiped), {act.hunk for act in step.acts if act.stands}
    while needed := (ties.in_the_way(weave, flips, flips) & gits) - flips:
        flips |= needed
    return [act for act in step.acts if act.hunk in flips]
