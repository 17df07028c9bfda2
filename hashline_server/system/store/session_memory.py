"""Stores each session's registers, its turn, and its runs of edits that changed nothing."""

from collections.abc import Iterable

from msgspec import msgpack

from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.system.store.agents import conversation_of
from hashline_server.system.store.clock import Clock
from hashline_server.system.store.database import Database
from hashline_server.system.store.values import UNDER, decoded


class SessionMemory:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._turns: dict[str, int] = dict(database.rows("SELECT conversation, number FROM turns"))

    def turn_of(self, session: str) -> int | None:
        """Returns the number of a session's latest turn. A subagent shares the turn of its conversation."""
        return self._turns.get(conversation_of(session))

    def begin_turn(self, conversation: str) -> int:
        """Starts a conversation's next turn, and returns its number."""
        number = self._turns[conversation] = self._turns.get(conversation, 0) + 1
        self._database.queue("REPLACE INTO turns VALUES (?, ?, ?)", conversation, self._clock.now(), number)
        return number

    def registers(self, session: str, names: Iterable[str]) -> dict[str, list[bytes]]:
        sql = "SELECT lines FROM registers WHERE session = ? AND name = ?"
        return {name: msgpack.decode(blob) for name in names for (blob,) in self._database.rows(sql, session, name)}

    def save_registers(self, session: str, registers: dict[str, tuple[str, list[bytes]]]) -> None:
        for name, (path, lines) in registers.items():
            row = session, name, self._clock.now(), path, msgpack.encode(lines)
            self._database.queue("REPLACE INTO registers VALUES (?, ?, ?, ?, ?)", *row)

    def register_sources(self) -> list[str]:
        return [path for (path,) in self._database.rows("SELECT DISTINCT path FROM registers")]

    def forget_registers(self, path: str) -> None:
        """Erases the registers whose lines were cut from this file or folder."""
        self._database.queue(f"DELETE FROM registers WHERE {UNDER}", path.rstrip("/"))

    def move_registers(self, path: str, destination: str) -> None:
        self._database.queue("UPDATE registers SET path = ? WHERE path = ?", destination, path)

    def noop_guard(self, session: str) -> NoopGuard:
        (blob,) = next(self._database.rows("SELECT guard FROM noop_guards WHERE session = ?", session), (b"",))
        return decoded(blob, NoopGuard) or NoopGuard()

    def save_noop_guard(self, session: str, guard: NoopGuard) -> None:
        row = session, self._clock.now(), msgpack.encode(guard)
        self._database.queue("REPLACE INTO noop_guards VALUES (?, ?, ?)", *row)

    def prune(self, cutoff: float) -> None:
        for table in ("registers", "noop_guards", "turns"):
            self._database.queue(f"DELETE FROM {table} WHERE time < ?", cutoff)
