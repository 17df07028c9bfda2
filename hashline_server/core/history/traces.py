"""How to tell whether a text holds an edit, when the edit went to an editor and the text came back by itself.

What an edit brought is good evidence: its new lines, or the two that met where it removed some. That its old lines
have gone is weak evidence, since any other change of them looks the same.
"""

from msgspec import Struct

from hashline_server.core.history.anchored_change import AnchoredChange, Delta
from hashline_server.core.text.text import Text, with_lf

MAX_DELTAS = 4
MAX_TRACE_BYTES = 2000
EDGE = b"\0"


class EditTrace(Struct, array_like=True):
    """A run of whole lines, and how often it occurred before and after the edit."""

    run: bytes
    before: int
    after: int

    @property
    def is_weak(self) -> bool:
        return self.after < self.before

    def is_in(self, framed: bytes) -> bool:
        """Tells whether a framed text is nearer to the count after the edit than to the one before."""
        count = framed.count(self.run)
        return abs(count - self.after) < abs(count - self.before)


def traces_of(anchored: AnchoredChange, disk: bytes, is_ignored: bool) -> list[EditTrace]:
    """Gives the runs of lines by which an edit of unsaved text can be recognised later.

    There are none for an edit that only takes back unsaved text: the disk shows that already.
    """
    new = anchored.change.text
    assert new is not None
    before, after, on_disk = map(_framed, (anchored.old_text.data, new.data, disk))
    runs = dict.fromkeys(run for delta in anchored.deltas[:MAX_DELTAS] for run in _runs_of(delta, new, is_ignored))
    traces = (EditTrace(run, before.count(run), after.count(run)) for run in runs if run.strip())
    return [trace for trace in traces if trace.before != trace.after and not trace.is_in(on_disk)]


def shows(traces: list[EditTrace], data: bytes, weak_will_do: bool = False) -> bool:
    """Tells whether a text holds the edit that left these traces."""
    framed = _framed(data)
    return any(trace.is_in(framed) for trace in traces if weak_will_do or not trace.is_weak)


def _runs_of(delta: Delta, new: Text, is_ignored: bool) -> list[bytes]:
    """Gives the runs of lines that might betray one hunk: its new lines, alone and in context, and its old ones."""
    above = new.lines(max(delta.new_start - 1, 0), delta.new_start) or [EDGE + b"\n"]
    below = new.lines(delta.new_stop, delta.new_stop + 1) or [EDGE]
    runs = [
        delta.new_lines,
        [max(delta.new_lines, key=len, default=b"")],  # Typing in the middle of a run leaves most of its lines.
        [] if is_ignored else above + delta.new_lines + below,  # Traces are stored, and its other lines must not be.
        delta.old_lines,
    ]
    return [b"".join([b"\n", *map(_ended, lines)])[:MAX_TRACE_BYTES] for lines in runs]


def _framed(data: bytes) -> bytes:
    """Gives a text with LF endings, between two marks, so that a run can match at its start or end."""
    return b"\n%b\n%b%b\n" % (EDGE, _ended(data), EDGE)


def _ended(data: bytes) -> bytes:
    return with_lf(data).removesuffix(b"\n") + b"\n"
