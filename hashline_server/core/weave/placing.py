"""Where inserted lines go among the lines that have gone from the same place.

It decides the order if those come back. A line that was replaced stays beside its replacement. Other lines come back
above the inserted ones, unless they would then become their heading:

    def f():            def f():
        one()               one()
                            two()       inserted
    [def g(): gone]     def g():        back
"""

from hashline_server.core.text.indentation import first_indent
from hashline_server.core.weave.model import Weave


def place_for(weave: Weave, below: int, lines: list[bytes]) -> int:
    """Gives the index for a run of these lines. `below` is that of the next run that shows, or the end."""
    above = below - 1
    while above >= 0 and weave.runs[above].gone:
        above -= 1
    if above == below - 1:
        return below
    last = _first_that_belongs_below(weave, above, below)
    first = _last_that_belongs_above(weave, above, last) + 1
    own_indent = first_indent(lines) or 0
    for index in range(first, last) if own_indent else ():
        gone = weave.runs[index].gone
        if gone and (indent := first_indent(gone.lines)) is not None and indent < own_indent:
            return index
    return last


def _first_that_belongs_below(weave: Weave, above: int, below: int) -> int:
    """Gives the index of the first gone run that the run below has replaced, at once or by steps."""
    replacers = {weave.runs[below].writer} if below < len(weave.runs) else set()
    first = below
    for index in reversed(range(above + 1, below)):
        if not replacers.isdisjoint(weave.runs[index].removers):
            replacers.add(weave.runs[index].writer)
            first = index
    return first


def _last_that_belongs_above(weave: Weave, above: int, below: int) -> int:
    """Gives the index of the last gone run that had replaced the run above, before that came back."""
    replacers = set(weave.runs[above].removers) if above >= 0 else set()
    last = above
    for index in range(above + 1, below):
        if weave.runs[index].writer in replacers:
            replacers.update(weave.runs[index].removers)
            last = index
    return last
