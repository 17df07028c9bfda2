"""Brings together the parts of the store. `migrations/` defines their tables.

Writes are queued until `flush`, except for `History.record`. Reads raise Refusal if they fail.
"""

from collections.abc import Callable, Iterable

from hashline_server.system.store.agents import Agents
from hashline_server.system.store.changes import Changes
from hashline_server.system.store.clock import Clock
from hashline_server.system.store.database import Database
from hashline_server.system.store.history import History
from hashline_server.system.store.journals import Journals
from hashline_server.system.store.session_memory import SessionMemory

MAX_AGE_SECONDS = 30 * 86_400
LONG_QUEUE = 100


class Store:
    def __init__(self, database: Database) -> None:
        self._database, self._clock = database, Clock(database)
        self.journals = Journals(database, self._clock)
        self.history = History(database, self._clock)
        self.changes = Changes(database)
        self.sessions = SessionMemory(database, self._clock)
        self.agents = Agents(database, self._clock)

    @property
    def generation(self) -> int:
        """Counts how often the store was lost and begun again."""
        return self._database.generation

    def now(self) -> float:
        """Returns the time by the clock by which the store's contents age."""
        return self._clock.now()

    def rebuild_only_if(self, condition: Callable[[], bool]) -> None:
        self._database.may_rebuild = condition

    def flush(self, durable: bool = False) -> bool:
        """Commits the queue, and tells whether it could."""
        return self._database.flush(durable)

    def flush_if_long(self) -> None:
        """Commits the queue if it is long, so that a long loop never leaves one large commit to the next call."""
        if self._database.queued >= LONG_QUEUE:
            self.flush()

    async def scrub(self) -> None:
        """Removes every trace of what was deleted, while other calls go on. Raises Refusal."""
        await self._database.scrub()

    def clear_log(self) -> None:
        """Removes the traces of what was just deleted, if it can. It is much quicker than `scrub`."""
        self._database.clear_log()

    def prune(self, in_use: Iterable[str]) -> None:
        """Drops what is too old, and the oldest of what is too much."""
        cutoff = self._clock.now() - MAX_AGE_SECONDS
        self.history.prune(cutoff)
        self.journals.prune(cutoff, in_use)
        self.sessions.prune(cutoff)
        self.agents.prune(cutoff)
        self._clock.save()

    def close(self) -> None:
        self._clock.save()
        self._database.close()
