"""Everything that one daemon knows, and the one way to a file: lock it, then look."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from hashline_server.core.messages import Caution
from hashline_server.protocol.locations import Locations
from hashline_server.system.files.disk import Disk
from hashline_server.system.settings import Settings
from hashline_server.system.store.store import Store
from hashline_server.system.syntax.grammars import TreeSitterGrammars
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.commit.intents import Intent
from hashline_server.workspace.editors.buffers import Buffer, Editor
from hashline_server.workspace.files.documents import Documents
from hashline_server.workspace.sessions import Session, Sessions


class Workspace:
    def __init__(self, locations: Locations, disk: Disk, store: Store) -> None:
        self.locations, self.disk, self.store = locations, disk, store
        self.settings = Settings(locations.settings)
        self.grammars = TreeSitterGrammars()
        self.sessions = Sessions(store)
        self.documents = Documents(store, lambda path: self.is_locked(path) or path in self.buffers)
        self.editors: list[Editor] = []
        self.buffers: dict[str, list[Buffer]] = {}
        self.unsettled: list[Intent] = []  # Edits that could be neither finished nor taken back yet.
        self.recovery_warnings: dict[str, Caution] = {}  # By path, until its next read.
        # For the next upkeep, which `activity` wakes.
        self.used_paths: dict[str, None] = {}
        self.suspected_paths: dict[str, None] = {}
        self.activity = asyncio.Event()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def is_locked(self, path: str) -> bool:
        return path in self._locks and self._locks[path].locked()

    @asynccontextmanager
    async def locked(
        self, paths: Iterable[str], session: str | None = None, is_use: bool = True
    ) -> AsyncIterator[None]:
        """Owns these paths' documents. What happened to them is then queued for the store."""
        held = {}
        try:
            for path in sorted(set(paths)):
                lock = self._locks.get(path) or self._locks.setdefault(path, asyncio.Lock())
                await lock.acquire()
                held[path] = lock
            yield
        finally:
            for path, lock in held.items():
                lock.release()
                self.documents.save(path, session)
                if is_use:
                    self.note_use(path)
            self.documents.shrink()

    def note_use(self, path: str) -> None:
        self.used_paths[path] = None
        self.activity.set()

    def suspect(self, path: str) -> None:
        """Has the file looked at soon, as it may have changed."""
        self.suspected_paths[path] = None
        self.activity.set()

    def note_presence(self, path: str, exists: bool, removed_by: str | None = None) -> None:
        """Tells sessions once that a file has gone. Its anchors stay, as it may come back."""
        if not (entry := self.documents.peek(path)):
            return
        if not exists and not entry.is_known_missing:
            document = entry.document
            for session, record in document.state.records.items():
                if session != removed_by:
                    document.losses[session] = list(filter(record.follows.__contains__, document.anchors))
            self.tell_of_losses(path)
        entry.is_known_missing = not exists

    def tell_of_losses(self, path: str) -> None:
        if (entry := self.documents.peek(path)) and entry.document.losses:
            losses, entry.document.losses = entry.document.losses, {}
            for name, anchors in losses.items():
                if anchors and (session := self.sessions.get(name)):
                    session.tell_of_loss(path, anchors)


@dataclass(slots=True)
class Caller:
    """Who asks, and what they may reach."""

    workspace: Workspace
    session: Session
    roots: Roots
    max_output_bytes: int | None
    settings: dict[str, int]  # As they were when the call came.

    @property
    def budget(self) -> int:
        return self.max_output_bytes or self.settings["maxOutputBytes"]
