"""Finds in a weave the work that only an editor's unsaved text has."""

from hashline_server.core.text.text import Text, with_lf
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import UNKNOWN
from hashline_server.core.weave.model import Aspect, Hunk, Weave
from hashline_server.core.weave.texts import Supposed, text_of


def flips_back_to_unsaved(weave: Weave) -> set[Hunk]:
    """Gives the flips that put the last unsaved text's typing and edits on top of the disk's text, which must show.

    Those hunks were switched when the weave jumped from that text back to the disk's. It gives none if that text was
    saved, and leaves out those that later work is in the way of.
    """
    in_editor = [at for at, step in enumerate(weave.steps) if step.maker.entry and step.change.after.is_unsaved]
    if not in_editor or in_editor[-1] + 1 == len(weave.steps):
        return set()
    jump = weave.steps[in_editor[-1] + 1]
    if jump.maker.entry or any(act.hunk.aspect is not Aspect.LINES for act in jump.acts):
        return set()
    flips = {act.hunk for act in jump.acts if act.stands}
    while blocked := {hunk for hunk in flips if ties.in_the_way(weave, [hunk], flips)}:
        flips -= blocked
    return flips


def editors_text(weave: Weave, flips: set[Hunk]) -> Text | None:
    """Gives the text with these flips as an editor has it, or None if the history lacks some of its lines."""
    lines = weave.lines_with(flips)
    return None if UNKNOWN in lines else Text(with_lf(text_of(lines, Supposed(weave, flips).version)))
