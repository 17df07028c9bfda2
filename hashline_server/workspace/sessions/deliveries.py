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
    def __init__(self) -> None:
        self._changing: set[Call] = set()
        self._with_offers: dict[int, Call] = {}  # By serial, until they count.

    def begin(self, call: Call) -> None:
        if call.changes_files:
            self._changing.add(call)

    def end(self, call: Call) -> None:
        self._changing.discard(call)
        call.has_ended.set()
        if len(self._with_offers) > MAX_UNDELIVERED:
            del self._with_offers[next(iter(self._with_offers))]

    def note_offer(self, call: Call, path: str) -> None:
        call.offered_paths.append(path)
        call.is_uncounted = True
        self._with_offers[call.arrived_at] = call

    def uncounted(self) -> Collection[int]:
        """The serials of the offers that a running call cannot have read."""
        return set(self._with_offers)

    def is_changing_since_before(self, moment: int) -> bool:
        return any(call.arrived_at < moment for call in self._changing)

    async def wait_for_calls_that_must_not_see(self, call: Call) -> None:
        """Until every reply that was delivered before this call arrived may count."""
        if delivered := self._delivered_before(call.arrived_at):
            latest = max(each.delivered_at or 0 for each in delivered)
            for earlier in [each for each in self._changing if each.arrived_at < latest]:
                await earlier.has_ended.wait()

    def due(self, arriving: Call | None) -> list[Call]:
        """The replies that count for a call, or with none, for whichever call comes next."""
        delivered = [
            call
            for call in self._delivered_before(arriving.arrived_at if arriving else now())
            if not call.response or (arriving and arriving.response != call.response)
        ]
        return [call for call in delivered if not self.is_changing_since_before(call.delivered_at or 0)]

    def count(self, call: Call) -> None:
        call.is_uncounted = False
        self._with_offers.pop(call.arrived_at, None)

    def _delivered_before(self, moment: int) -> list[Call]:
        return [call for call in self._with_offers.values() if call.delivered_at and call.delivered_at < moment]
