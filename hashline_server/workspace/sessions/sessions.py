"""One agent's memory, apart from the lines it has seen, which each document keeps."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from hashline_server.core.identity.anchors import names_of
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.protocol.methods import Result
from hashline_server.protocol.results import Invalidated, ReadDetails
from hashline_server.system.store.store import Store
from hashline_server.workspace.sessions.deliveries import Deliveries

MAX_IDLE_SESSIONS = 1000
MAX_NOTICES = 100
MAX_ANCHORS_TOLD = 10_000

Listener = Callable[[Invalidated], None]


@dataclass(eq=False)
class Session:
    name: str
    guard: NoopGuard
    deliveries: Deliveries = field(default_factory=Deliveries)
    listeners: list[Listener] = field(default_factory=list)
    changed_paths: dict[str, None] = field(default_factory=dict)  # To mention in its next result.
    undo_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_refusal: tuple[int, int] = (0, 0)  # Its hash, and how often it came in a row.
    last_read: tuple[object, Result[ReadDetails]] | None = None  # What it depended on, and the result.

    def tell_of_loss(self, path: str, anchors: list[str]) -> None:
        if len(self.changed_paths) < MAX_NOTICES:
            self.changed_paths[path] = None
        for listener in self.listeners:
            listener({"path": path, "anchors": names_of(anchors[:MAX_ANCHORS_TOLD])})


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sessions: dict[str, Session] = {}

    def __iter__(self) -> Iterator[Session]:
        return iter(self._sessions.values())

    def get(self, name: str) -> Session | None:
        return self._sessions.get(name)

    def connected(self) -> list[str]:
        return sorted(session.name for session in self if session.listeners)

    def join(self, name: str, listener: Listener) -> Session:
        session = self._sessions.pop(name, None) or Session(name, self._store.sessions.noop_guard(name))
        self._sessions[name] = session
        session.listeners.append(listener)
        return session

    def leave(self, session: Session, listener: Listener) -> None:
        session.listeners.remove(listener)
        session.last_read = None
        if len(self._sessions) > MAX_IDLE_SESSIONS and (idle := next((s for s in self if not s.listeners), None)):
            del self._sessions[idle.name]

    def tell_of_losses(self, path: str, document: Document) -> None:
        for name, anchors in document.take_losses().items():
            if anchors and (session := self.get(name)):
                session.tell_of_loss(path, anchors)

    def count_noop(self, session: Session, paths: list[str], payload: str) -> int:
        count = session.guard.count(paths, payload)
        self._store.sessions.save_noop_guard(session.name, session.guard)
        return count

    def clear_noops(self, session: Session, paths: list[str]) -> None:
        if session.guard.runs:
            session.guard.clear(paths)
            self._store.sessions.save_noop_guard(session.name, session.guard)


def unique_name(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(4)}"
