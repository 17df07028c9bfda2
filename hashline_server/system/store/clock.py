"""Keeps the time by which the store's contents age, so that a wrong system clock costs no history.

The clock runs while the daemon does. For a gap that it did not witness, such as one between two runs of the daemon,
it advances by half a day at most.
"""

import time

from hashline_server.system.store.database import Database

MAX_GAP_SECONDS = 12 * 3600


class Clock:
    def __init__(self, database: Database) -> None:
        self._database = database
        facts = dict(database.rows("SELECT name, value FROM facts"))
        self._now, self._latest_wall_time = float(facts.get("clock", 0)), float(facts.get("latest wall time", 0))
        self._ticked_at = time.monotonic()

    def now(self) -> float:
        wall_time, tick = time.time(), time.monotonic()
        self._now += max(tick - self._ticked_at, min(wall_time - self._latest_wall_time, MAX_GAP_SECONDS))
        # The latest, so that a clock which jumps to and fro is believed only once.
        self._ticked_at, self._latest_wall_time = tick, max(wall_time, self._latest_wall_time)
        return self._now

    def save(self) -> None:
        sql = "REPLACE INTO facts VALUES ('clock', ?), ('latest wall time', ?)"
        self._database.queue(sql, self.now(), self._latest_wall_time)
