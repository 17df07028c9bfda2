"""Which of a session's replies have reached it, and which of its calls were written before they did.

A reply's rows count only for the calls that arrive after it was delivered:

    read arrives ─────── read is delivered ─────────────────────────────────
            write 1 arrives ·········· runs: refused        write 2 arrives: it has seen the rows

There is one record of what the session has seen. So the read's offer is accepted only when write 1 has ended, and
write 2 waits for that. The offer of a reply that is never delivered is never accepted. Where the host says
that two calls were written together, neither's reply counts for the other.
"""

import asyncio
import itertools
import time
from collections.abc import Collection
from dataclasses import dataclass, field

MAX_UNDELIVERED = 1000

# Offers are stored under these, so they must not come again after a restart.
_moments = itertools.count(time.time_ns() // 1000)


def now() -> int:
    """Returns a number that is greater than any before it, by which arrivals and deliveries are ordered."""
    return next(_moments)


@dataclass(eq=False)
class Call:
    """One request. The offers that its reply makes have its `arrived_at` as their serial."""

    changes_files: bool
    arrived_at: int = field(default_factory=now)
    response: str = ""  # The same for calls that the model wrote together, if the host says so.
    is_cancelled: bool = False
    is_changing: bool = False  # From then on it is finished, even if it is cancelled.
    delivered_at: int | None = None
    offered_paths: list[str] = field(default_factory=list)
    is_refused: bool = False
    is_uncounted: bool = False  # While it has offers that do not count yet.
    has_ended: asyncio.Event = field(default_factory=asyncio.Event)

    def note_delivery(self) -> None:
        self.delivered_at = now()


class Deliveries:
    """One session's running calls that change files, and its replies whose offers do not count yet."""

    def __init__(self) -> None:
        self._changing: set[Call] = set()
        self._with_offers: dict[int, Call] = {}  # By serial, until they count.

    def begin(self, call: Call) -> None:
        """Notes that a call has arrived."""
        if call.changes_files:
            self._changing.add(call)

    def end(self, call: Call) -> None:
        """Notes that a call is over, which lets the calls that wait for it go on."""
        self._changing.discard(call)
        call.has_ended.set()
        if len(self._with_offers) > MAX_UNDELIVERED:
            del self._with_offers[next(iter(self._with_offers))]

    def note_offer(self, call: Call, path: str) -> None:
        """Notes that a call's reply shows rows of this file, which do not count as seen yet."""
        call.offered_paths.append(path)
        call.is_uncounted = True
        self._with_offers[call.arrived_at] = call

    def uncounted(self) -> Collection[int]:
        """Returns the serials of the offers that a running call cannot have read."""
        return set(self._with_offers)

    def is_changing_since_before(self, moment: int) -> bool:
        """Tells whether a call that changes files arrived before this moment and is still running."""
        return any(call.arrived_at < moment for call in self._changing)

    async def wait_for_calls_that_must_not_see(self, call: Call) -> None:
        """Waits for the running edits that were sent before the last reply that this call may have read.

        That reply's rows may count only once those edits are over.
        """
        if delivered := self._delivered_before(call.arrived_at):
            latest = max(each.delivered_at or 0 for each in delivered)
            for earlier in [each for each in self._changing if each.arrived_at < latest]:
                await earlier.has_ended.wait()

    def due(self, arriving: Call | None) -> list[Call]:
        """Returns the calls whose offers are to be accepted now, for the `arriving` call or else for whichever comes
        next.

        Their replies were delivered before that call arrived, and no edit that was sent earlier is still running.
        """
        delivered = [
            call
            for call in self._delivered_before(arriving.arrived_at if arriving else now())
            if not call.response or (arriving and arriving.response != call.response)
        ]
        return [call for call in delivered if not self.is_changing_since_before(call.delivered_at or 0)]

    def count(self, call: Call) -> None:
        """Notes that a call's offers have been accepted."""
        call.is_uncounted = False
        self._with_offers.pop(call.arrived_at, None)

    def _delivered_before(self, moment: int) -> list[Call]:
        return [call for call in self._with_offers.values() if call.delivered_at and call.delivered_at < moment]
