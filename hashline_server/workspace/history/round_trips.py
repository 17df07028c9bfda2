"""Finds what an agent has taken away and an agent has put back, as to see a test fail without its fix.

    cp a.py ../bak; git checkout a.py    wipes out the person's line
    cp ../bak a.py                       brings it back

Against HEAD, the second act alone would look like the writing of that line.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from hashline_server.core.weave.model import Act, Aspect, Hunk, Weave


class RoundTrip(NamedTuple):
    """An act, and the next on its hunk, which takes it back."""

    there: Act
    back: Act


def round_trips(weave: Weave) -> Iterator[RoundTrip]:
    """Gives the round trips of which agents have made both ways.

    An agent that brings back a hunk of its own has done that work again, which is no round trip.
    """
    for hunk in dict.fromkeys(act.hunk for act in weave.acts if act.step is not act.hunk.step):
        for there, back in pairwise(hunk.acts):
            first, second = there.step.maker, back.step.maker
            is_redone = back.turns_on and second.agent == hunk.agent
            if first.agent and second.agent and not first.is_undo and not is_redone and not _is_undone(back):
                yield RoundTrip(there, back)


def _is_undone(act: Act) -> bool:
    """Tells whether an undo has taken an act back, and no redo has followed."""
    later = (each for each in act.hunk.acts if each.time > act.time)
    return len(list(takewhile(lambda each: each.step.maker.is_undo, later))) % 2 == 1


def hunks_made_in(trips: Iterable[RoundTrip]) -> set[Hunk]:
    """Gives the hunks of lines that these trips made, and that are still off."""
    made = (there.hunk for there, _ in trips if there.hunk.step is there.step)
    return {hunk for hunk in made if hunk.aspect is Aspect.LINES and not hunk.is_on}
