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
    """What the daemon remembers of one agent between its calls. It has a listener for each open connection."""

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
        """Notes that several agents may use this session, as subagents that their host does not tell apart."""
        if self.whole_reads is None:
            self.whole_reads = {}

    def note_whole_read(self, path: str, document: Document) -> None:
        """Notes that a shared session has seen the file with all the edits made under its name."""
        if self.whole_reads is not None:
            self.whole_reads[path] = document.lineage.version

    def require_no_siblings_edit(self, path: str, name: str, document: Document) -> None:
        """Raises Refusal if another agent of a shared session may have edited the file since it was read whole.

        This is asked before a whole file is replaced. The refusal shows those edits, so it comes only once for each.
        """
        if self.whole_reads is not None:
            places = document.lineage.written_by(self.name, since=self.whole_reads.get(path, 0))
            self.note_whole_read(path, document)
            if places:
                lines = range(document.text.line_count)
                around = [lines[max(place.start - 1, 0) : place.stop + 1] for place in places]
                raise messages.siblings_edit(name, Excerpt(path, range(0), around))

    def tell_of_loss(self, path: str, anchors: list[str], version: int) -> None:
        """Tells the session that lines which it had seen have changed: its connections now, and its next result."""
        if len(self.changed_paths) < MAX_NOTICES:
            self.changed_paths.setdefault(path, version)
        for listener in self.listeners:
            listener({"path": path, "anchors": names_of(anchors[:MAX_ANCHORS_TOLD])})


class Sessions:
    """The sessions in memory, by name. Beyond a limit, the least recently used one with no connection is dropped."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sessions: dict[str, Session] = {}
        self.connections = 0

    def __iter__(self) -> Iterator[Session]:
        return iter(self._sessions.values())

    def get(self, name: str) -> Session | None:
        return self._sessions.get(name)

    def connected(self) -> list[str]:
        """Returns the names of the agents that have a connection open."""
        return sorted(session.name for session in self if session.listeners and session.name != messages.PERSON)

    def named(self, name: str) -> Session:
        """Returns the session of this name, which is made if need be."""
        session = self._sessions.pop(name, None) or Session(name, self._store.sessions.noop_guard(name))
        if len(self._sessions) > MAX_IDLE_SESSIONS and (idle := next((s for s in self if not s.listeners), None)):
            del self._sessions[idle.name]
        self._sessions[name] = session
        return session

    def join(self, name: str, listener: Listener) -> Session:
        """Adds a connection to the session of this name, and returns that session."""
        session = self.named(name)
        session.listeners.append(listener)
        self.connections += 1
        return session

    def leave(self, session: Session, listener: Listener) -> None:
        """Removes a connection from a session."""
        session.listeners.remove(listener)
        self.connections -= 1
        session.last_read = None

    def tell_of_losses(self, path: str, document: Document) -> None:
        """Tells each session which of the lines that it had seen in a file have changed since it was last told."""
        for name, anchors in document.take_losses().items():
            if anchors and (session := self.get(name)):
                session.tell_of_loss(path, anchors, document.served(name).version)

    def count_noop(self, session: Session, paths: list[str], payload: str) -> int:
        """Counts an edit that changed nothing, and returns how often in a row the session has sent it."""
        count = session.guard.count(paths, payload)
        self._store.sessions.save_noop_guard(session.name, session.guard)
        return count

    def clear_noops(self, session: Session, paths: list[str]) -> None:
        """Starts the count of edits that changed nothing anew for these files, after one that did change them."""
        if session.guard.runs:
            session.guard.clear(paths)
            self._store.sessions.save_noop_guard(session.name, session.guard)


def unique_name(kind: str) -> str:
    """Returns a new session name that starts with `kind`."""
    return f"{kind}-{secrets.token_hex(4)}"
