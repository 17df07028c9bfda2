"""Rows that a session was sent, and is not yet known to have read.

A model writes several calls before it sees any reply. If rows counted when they were sent, the first call's
reply would license the second:

    call 1   replace the import          refused, and shows a person's new line in the function below
    call 2   replace that function       must be refused too: it was written without that line

So a reply's rows wait as an offer. A result's offer is accepted once the reply is delivered
(`workspace/sessions/deliveries.py`). A refusal's is accepted when a later call proves that it was read
(`planning/evidence.py`).
"""

from itertools import pairwise

from msgspec import Struct

from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.identity.served import BOTTOM, TOP, Doubt, Served, neighbours


class Offer(Struct, array_like=True):
    """The rows of one file that one reply shows.

    Each of `runs` and `truncated_rows` has the anchors of its rows, between those of their two neighbours.
    """

    version: int
    sighting: int  # The record's `disturbed_at` when the rows were shown.
    serial: int = 0
    runs: list[str] = []
    truncated_rows: list[str] = []
    numbers: list[tuple[int, str]] = []  # The first index and the anchors of numbered rows.
    tags: list[str] = []
    brings_up_to_date: bool = False
    repeats: list[str] | None = None  # For a refusal, the keys of the operations that it refused.
    # What has happened since, and must outlast the acceptance.
    doubts: dict[str, Doubt] = {}
    relinks: dict[str, tuple[str, str]] = {}  # The line after this one, before and after the session's own edit.

    @property
    def anchors(self) -> str:
        """The anchors of all the rows, without their neighbours."""
        return "".join([run[1:-1] for run in self.runs + self.truncated_rows])

    def take_own_edit(self, anchors: str, splices: list[AnchorSplice]) -> None:
        """Notes which lines the session's own edit has given another successor since these rows were shown."""
        for splice in splices:
            above, below = neighbours(anchors, splice.start, splice.stop)
            was, now = (anchors[splice.start : splice.stop] + below)[0], (splice.anchors + below)[0]
            self.relinks[above] = self.relinks.get(above, (was, now))[0], now

    def serve(self, record: Served, anchors: str) -> None:
        """Enters the rows in the session's record as seen. `anchors` are the file's now.

        A refusal may be accepted long after later replies, and must not undo what those have shown.
        """
        links = self._links_that_hold(record, anchors) if self.repeats is not None else {}
        doubts = {anchor: doubt for anchor, doubt in self.doubts.items() if not record.has_seen(anchor)}
        for run in self.runs:
            record.show(run, whole=True)
        for run in self.truncated_rows:
            record.show(run, whole=False)
        for start, numbered in self.numbers:
            record.show_numbers(start, numbered)
        record.tags.update(self.tags)
        record.note_sighting(self.sighting, self.anchors)
        if self.brings_up_to_date:
            record.version = max(record.version, self.version)
        for anchor, doubt in doubts.items():
            record.doubt(anchor, doubt)
        for above, (was, now) in self.relinks.items():
            if record.follows.get(above) == was:
                record.follows[above] = now
        record.follows.update(links)

    def _links_that_hold(self, record: Served, anchors: str) -> dict[str, str]:
        """Returns the record's links that are true now, and that these older rows would overwrite."""
        follows, framed = record.follows, f"{TOP}{anchors}{BOTTOM}"
        shown = [link for run in self.runs + self.truncated_rows for link in pairwise(run)]
        shown += [(above, now) for above, (_, now) in self.relinks.items()]
        return {
            one: follows[one]
            for one, other in shown
            if follows.get(one, other) != other and one + follows[one] in framed
        }
