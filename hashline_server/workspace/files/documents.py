"""The documents in memory: where they come from, when they are saved, and when they are dropped."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from hashline_server.core.identity.anchors import SLOTS
from hashline_server.core.identity.document import Document
from hashline_server.core.text.text import Text
from hashline_server.system.store.store import Store, StoredText
from hashline_server.workspace.files.disk_copies import DiskCopy

MAX_BYTES_IN_MEMORY = 48 * 2**20
BYTES_PER_SERVED_LINE = 250
JOURNAL_BYTES = 512 * 1024
ROW_BYTES = 1024  # What replaying a row costs, beside its size.

_seeds = random.SystemRandom()


@dataclass
class Blame:
    """Where an agent's edit broke the syntax, as of `clock`."""

    session: str
    places: list[range]
    clock: int


@dataclass(eq=False)
class Entry:
    """A document, and how it stands with the disk and the store."""

    document: Document
    store_generation: int
    journal_room: int = JOURNAL_BYTES  # Until the journal is folded into one row.
    saved_text_clock: int | None = None
    copy: DiskCopy | None = None
    weight: int = 0
    is_known_missing: bool = False
    blames: list[Blame] = field(default_factory=list)
    loops: dict[str, str] = field(default_factory=dict)  # The anchors at which each session is stuck.


class Documents:
    """An entry may be used only while its path's lock is held. `is_busy` tells which paths to keep."""

    def __init__(self, store: Store, is_busy: Callable[[str], bool]) -> None:
        self._store, self._is_busy = store, is_busy
        self._entries: dict[str, Entry] = {}  # Least recently used first.
        self._weight = 0

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._entries))

    def peek(self, path: str) -> Entry | None:
        return self._entries.get(path)

    def get(self, path: str) -> Entry | None:
        """The entry from memory, else from the store, whose document then has no text yet."""
        entry = self._entries.pop(path, None) or self.load(path)
        if entry:
            self._entries[path] = entry
        return entry

    def load(self, path: str) -> Entry | None:
        if not (journal := self._store.events(path)):
            return None
        document = Document(event for row in journal for event in row)
        return Entry(document, self._store.database.generation, JOURNAL_BYTES - len(journal) * ROW_BYTES)

    def add(self, path: str, document: Document) -> Entry:
        entry = self._entries[path] = Entry(document, self._store.database.generation)
        return entry

    def restore_text(self, path: str, entry: Entry) -> None:
        """Gives a document that came from the store its text, or failing that an earlier one."""
        document, stored = entry.document, self._store.text(path)
        if (
            stored
            and stored.seed == document.state.seed
            and (text := Text(stored.data)).fingerprint == stored.fingerprint
        ):
            if text.fingerprint == document.state.fingerprint:
                document.text, entry.saved_text_clock = text, document.lineage.clock
            else:
                document.last_whole = text, stored.clock

    def save(self, path: str, session: str | None = None) -> None:
        """Queues the document's new events for the store."""
        entry = self._entries.get(path)
        if entry is None or not (document := entry.document).unsaved:
            return
        generation = self._store.database.generation
        if entry.store_generation != generation:
            entry.store_generation, entry.saved_text_clock, entry.journal_room = generation, None, 0
        if entry.journal_room > 0:
            size = self._store.append_events(path, document.unsaved, [session] if session else [])
            entry.journal_room -= size + ROW_BYTES
        else:
            # With room in proportion, rewriting a large state costs each event no more than a small one does.
            entry.journal_room = JOURNAL_BYTES + self._store.replace_events(path, document.state)
        document.unsaved = []
        served = sum(len(record.follows) for record in document.state.records.values())
        weight = SLOTS + 2 * len(document.text.data) + served * BYTES_PER_SERVED_LINE + document.lineage.weight * 8
        self._weight, entry.weight = self._weight + weight - entry.weight, weight

    def save_text(self, path: str) -> None:
        """Queues the text too, if a session has seen any of it."""
        entry = self._entries[path]
        document = entry.document
        clock, state = document.lineage.clock, document.state
        if entry.saved_text_clock != clock and state.records and document.text.fingerprint == state.fingerprint:
            self._store.save_text(path, StoredText(state.seed, clock, state.fingerprint, document.text.data))
            entry.saved_text_clock = clock

    def move(self, path: str, destination: str) -> None:
        self.save(path)
        self._store.move_document(path, destination)
        self.drop(destination)
        if entry := self._entries.pop(path, None):
            self._entries[destination], entry.is_known_missing = entry, False

    def drop(self, path: str) -> None:
        if entry := self._entries.pop(path, None):
            self._weight -= entry.weight

    def shrink(self, most_bytes: int = MAX_BYTES_IN_MEMORY) -> None:
        """Drops the least recently used documents, once the store has all that is known of them."""
        if self._weight <= most_bytes:
            return
        for path in self:
            if self._weight <= most_bytes * 7 // 8:
                break
            if not self._is_busy(path) and (not most_bytes or path != next(reversed(self._entries))):
                self.save(path)
                self.save_text(path)
                if not self._store.database.flush():
                    break
                self.drop(path)


def new_document(text: Text) -> Document:
    # With a seed of its own, an anchor that is cited with the wrong path fits nothing.
    return Document.meet(text, _seeds.getrandbits(32))
