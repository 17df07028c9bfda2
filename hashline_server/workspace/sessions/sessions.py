"""One agent's memory, apart from the lines it has seen, which each document keeps."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.core.text.text import Text
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Excerpt
from hashline_server.protocol.results import Invalidated, ReadDetails
from hashline_server.system.store.store import Store
from hashline_server.workspace.servers.inbox import Inbox
from hashline_server.workspace.sessions.deliveries import Deliveries
from hashline_server.workspace.sessions.instructions import KnownInstructions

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
    changed_paths: dict[str, int] = field(default_factory=dict)  # For its next result, with the version before.
    inbox: Inbox = field(default_factory=Inbox)
    undo_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_refusal: tuple[int, int] = (0, 0)  # Its hash, and how often it came in a row.
    # For one that may be several agents: by path, the version at which it last saw all of its own edits.
    whole_reads: dict[str, int] | None = None
    # By path, while its host's own tool is at work: the text, and the lines of it that the session had not seen.
    before_own_edit: dict[str, tuple[Text, list[range]]] = field(default_factory=dict)
    turned_away: int = 0  # The hash of the last call of its host's own tool that it was told to make with ours.
    stopped_commands: dict[int, float] = field(default_factory=dict)  # By hash, when the guard stopped each.
    last_read: tuple[object, Result[ReadDetails]] | None = None  # What it depended on, and the result.
    instructions: KnownInstructions = field(default_factory=KnownInstructions)

    def note_sharing(self) -> None:
        if self.whole_reads is None:
            self.whole_reads = {}

    def note_whole_read(self, path: str, document: Document) -> None:
        if self.whole_reads is not None:
            self.whole_reads[path] = document.lineage.version

    def require_no_siblings_edit(self, path: str, name: str, document: Document) -> None:
        """Before a whole file is replaced. It raises Refusal once for each edit that a sibling may have made."""
        if self.whole_reads is not None:
            places = document.lineage.written_by(self.name, since=self.whole_reads.get(path, 0))
            self.note_whole_read(path, document)
            if places:
                lines = range(document.text.line_count)
                around = [lines[max(place.start - 1, 0) : place.stop + 1] for place in places]
                raise messages.siblings_edit(name, Excerpt(path, range(0), around))

    def tell_of_loss(self, path: str, anchors: list[str], version: int) -> None:
        if len(self.changed_paths) < MAX_NOTICES:
            self.changed_paths.setdefault(path, version)
        for listener in self.listeners:
            listener({"path": path, "anchors": names_of(anchors[:MAX_ANCHORS_TOLD])})


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sessions: dict[str, Session] = {}
        self.connections = 0

    def __iter__(self) -> Iterator[Session]:
        return iter(self._sessions.values())

    def get(self, name: str) -> Session | None:
        return self._sessions.get(name)

    def connected(self) -> list[str]:
        return sorted(session.name for session in self if session.listeners and session.name != messages.PERSON)

    def named(self, name: str) -> Session:
        session = self._sessions.pop(name, None) or Session(name, self._store.sessions.noop_guard(name))
        if len(self._sessions) > MAX_IDLE_SESSIONS and (idle := next((s for s in self if not s.listeners), None)):
            del self._sessions[idle.name]
        self._sessions[name] = session
        return session

    def join(self, name: str, listener: Listener) -> Session:
        session = self.named(name)
        session.listeners.append(listener)
        self.connections += 1
        return session

    def leave(self, session: Session, listener: Listener) -> None:
        session.listeners.remove(listener)
        self.connections -= 1
        session.last_read = None

    def tell_of_losses(self, path: str, document: Document) -> None:
        for name, anchors in document.take_losses().items():
            if anchors and (session := self.get(name)):
                session.tell_of_loss(path, anchors, document.served(name).version)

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
