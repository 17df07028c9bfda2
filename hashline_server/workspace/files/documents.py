"""The documents in memory: where they come from, when they are saved, and when they are dropped."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.identity.anchors import SLOTS
from hashline_server.core.identity.document import Document, EarlierText, VersionedText
from hashline_server.core.identity.events import MISSING, Pruned
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text
from hashline_server.core.weave.change import Change
from hashline_server.system.store.journals import StoredStatus, StoredText
from hashline_server.system.store.store import MAX_AGE_SECONDS, Store
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.workers import paced

MAX_BYTES_IN_MEMORY = 48 * 2**20
MAX_EARLIER_TEXT_BYTES = 8 * 2**20
BYTES_PER_SERVED_LINE = 250
POOL_BYTES = SLOTS // 8
MAX_NAMED_STEPS = 50
JOURNAL_BYTES = 512 * 1024
ROW_BYTES = 1024  # What replaying a row costs, beside its size.
PRUNE_INTERVAL_SECONDS = MAX_AGE_SECONDS + 2 * 86_400  # The history is pruned only now and then.

_seeds = random.SystemRandom()


@dataclass
class Credit:
    """Who made a change that was observed, as far as is known yet."""

    session: str = ""
    means: str = ""

    def named_for(self, reader: str) -> str:
        """Returns the author in words, for the session `reader`."""
        return messages.author_named(self.session, self.means, reader)


class Unsaved(NamedTuple):
    """A buffer's text as the history last had it, and the ids of the entries that record the typing in it.

    If the history has since gone on with the disk's text, `way_back` is the change that leads from there to this one.
    """

    text: Text
    typing: list[int]
    way_back: Change | None = None


@dataclass(eq=False)
class CachedDocument:
    """A document, and how it stands with the disk and the store."""

    document: Document
    store_generation: int  # If the store's own differs, the store was made anew, and needs the whole document.
    journal_room: int = JOURNAL_BYTES  # Until the journal is folded into one row.
    saved_text_version: int | None = None
    saved_status: StoredStatus | None = None
    copy: DiskCopy | None = None  # What the disk held at the last look.
    was_ignored: bool = False  # By git, when the file had that text. Its `.gitignore` may since have gone with it.
    unsaved: Unsaved | None = None
    credits: dict[range, Credit] = field(default_factory=dict)  # For its latest observed changes, by their versions.
    weight: int = 0
    is_known_missing: bool = False
    removed_by: str | None = None  # The session whose edit removed the file.
    loops: dict[str, str] = field(default_factory=dict)  # The anchors at which each session is stuck.

    def changers_since(self, version: int, reader: str) -> list[str]:
        """Names who has changed the file since a version, the latest first, leaving out the reader's own edits."""
        lineage, names = self.document.lineage, []
        if self.is_known_missing:
            return [self.removed_by or next(reversed(self.credits.values()), Credit()).named_for(reader)]
        for age, step in enumerate(reversed(lineage.since(version)[-MAX_NAMED_STEPS:])):
            credits = (credit for versions, credit in self.credits.items() if lineage.version - age in versions)
            if not step.author:
                names.append(next(credits, Credit()).named_for(reader))
            elif step.author.session != reader:
                names.append(step.author.session)
        return list(dict.fromkeys(names))

    @property
    def status(self) -> StoredStatus:
        """The mode and signature of the file as the history last had it. A missing file has an empty signature."""
        if self.document.state.accounted == MISSING:
            return StoredStatus(None, ())
        is_current = self.copy and self.copy.fingerprint == self.document.state.accounted
        # The store lacks the bytes of what is not text, so after a restart that must be read again.
        is_stored = self.copy and is_current and self.copy.text
        return StoredStatus(self.copy.mode, self.copy.signature) if self.copy and is_stored else StoredStatus()


class Documents:
    """The documents in memory, by path. One may be used only while its path's lock is held.

    `is_busy` tells which paths must stay in memory, and `new_guard` how much of a text may be stored.
    """

    def __init__(self, store: Store, is_busy: Callable[[str], bool], new_guard: Callable[[], Guard]) -> None:
        self._store, self._is_busy, self._new_guard = store, is_busy, new_guard
        self._cached: dict[str, CachedDocument] = {}  # Least recently used first.
        self._weight = 0
        # Of documents that were dropped. The store has no copy, and an agent may come back long after a formatter.
        self._earlier_texts: dict[str, tuple[tuple[int, int], list[EarlierText]]] = {}
        self.with_lone_cr: set[str] = set()  # The files whose lines end in CR, which ripgrep cannot split.

    def __len__(self) -> int:
        return len(self._cached)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._cached))

    @property
    def weigh_too_much(self) -> bool:
        return self._weight > MAX_BYTES_IN_MEMORY

    def peek(self, path: str) -> CachedDocument | None:
        """Returns a document only if it is in memory, and does not count that as a use."""
        return self._cached.get(path)

    def get(self, path: str) -> CachedDocument | None:
        """Returns a document from memory, or else from the store. One from the store has no text until a look."""
        cached = self._cached.pop(path, None) or self.load(path)
        if cached:
            self._cached[path] = cached
            generation, earlier_texts = self._earlier_texts.pop(path, (None, []))
            if generation == cached.document.generation:
                cached.document.earlier_texts = earlier_texts
        return cached

    def load(self, path: str) -> CachedDocument | None:
        """Rebuilds a document from its events in the store, without keeping it in memory."""
        if not (journal := self._store.journals.events(path)):
            return None
        document = Document(event for row in journal for event in row)
        return CachedDocument(document, self._store.generation, JOURNAL_BYTES - len(journal) * ROW_BYTES)

    def add(self, path: str, document: Document) -> CachedDocument:
        cached = self._cached[path] = CachedDocument(document, self._store.generation)
        return cached

    def stored_version(self, path: str, document: Document) -> tuple[VersionedText, bool] | None:
        """Returns the latest text that the store has of a document, and whether that has only the lines' hashes."""
        stored = self._store.journals.text(path)
        if stored is None or stored.seed != document.state.seed:
            return None
        text = Text(stored.data)
        if text.fingerprint != stored.fingerprint:
            return None  # The row is damaged.
        is_current = text.fingerprint == document.state.fingerprint
        version = document.lineage.version if is_current else stored.version
        return VersionedText(text, version), bool(stored.is_hashed)

    def save(self, path: str, session: str | None = None) -> None:
        """Queues a document's new events for the store, or its whole state once the stored events have grown long."""
        cached = self._cached.get(path)
        if cached is None or not (document := cached.document).unsaved:
            return
        if cached.store_generation != self._store.generation:
            cached.store_generation, cached.saved_text_version, cached.journal_room = self._store.generation, None, 0
        now, last_pruned = self._store.now(), document.state.last_pruned
        if not last_pruned or now - last_pruned[0] > PRUNE_INTERVAL_SECONDS:
            document.record(Pruned(now))
            if last_pruned:
                cached.journal_room = 0
        if cached.journal_room > 0:
            size = self._store.journals.append(path, document.unsaved, [session] if session else [])
            cached.journal_room -= size + ROW_BYTES
        else:
            # With room in proportion, rewriting a large state costs each event no more than a small one does.
            cached.journal_room = JOURNAL_BYTES + self._store.journals.replace(path, document.state)
        document.unsaved = []
        weight = _weight_of(document) + (len(cached.copy.raw) if cached.copy and not cached.copy.text else 0)
        self._weight, cached.weight = self._weight + weight - cached.weight, weight

    def save_text(self, path: str) -> None:
        """Queues a document's text for the store, if an agent knows the file.

        Of an ignored file only the line hashes are stored, and of a secret nothing.
        """
        cached, journals = self._cached[path], self._store.journals
        document = cached.document
        if not (document.is_known and document.has_text):
            return
        if cached.saved_text_version != document.lineage.version:
            cached.saved_text_version, cached.saved_status, guard = document.lineage.version, None, self._new_guard()
            if guard.secret_rule(path):
                journals.drop_text(path)
                return
            is_hashed = cached.was_ignored or guard.is_ignored(path)
            text = hash_lines(document.text) if is_hashed else document.text
            stored = StoredText(document.state.seed, document.lineage.version, text.fingerprint, is_hashed, text.data)
            cached.saved_status = cached.status  # With the text, or the store would write that a second time.
            journals.save_text(path, stored, cached.saved_status)
        if (status := cached.status) != cached.saved_status:
            cached.saved_status = status
            journals.save_status(path, status)

    def move(self, path: str, destination: str) -> None:
        """Makes a renamed file's document that of its new path, in memory and in the store."""
        self.save(path)
        self._store.journals.move(path, destination)
        self._store.sessions.move_registers(path, destination)
        if self._new_guard().is_ignored(destination):
            self._store.journals.drop_text(destination)
        self.drop(destination)
        if cached := self._cached.pop(path, None):
            self._cached[destination], cached.is_known_missing, cached.saved_text_version = cached, False, None

    def drop(self, path: str) -> None:
        """Removes a document from memory, without saving it."""
        self._earlier_texts.pop(path, None)
        self.with_lone_cr.discard(path)
        if cached := self._cached.pop(path, None):
            self._weight -= cached.weight

    def forget_earlier_texts(self) -> None:
        self._earlier_texts.clear()

    async def shrink(self, most_bytes: int = MAX_BYTES_IN_MEMORY) -> None:
        """Drops the least recently used documents, once the store has all that is known of them."""
        if self._weight <= most_bytes:
            return
        async for path in paced(self):
            if self._weight <= most_bytes * 7 // 8:
                break
            is_latest = path == next(reversed(self._cached), None)
            must_stay = self._is_busy(path) or (is_latest and most_bytes > 0)
            if path in self._cached and not must_stay:
                self.save(path)
                self.save_text(path)
                if not self._store.flush():
                    break
                document = self._cached[path].document
                self.drop(path)
                if document.earlier_texts:
                    self._earlier_texts[path] = document.generation, document.earlier_texts
        size = sum(_size_of(earlier_texts) for _, earlier_texts in self._earlier_texts.values())
        while size > MAX_EARLIER_TEXT_BYTES:
            size -= _size_of(self._earlier_texts.pop(next(iter(self._earlier_texts)))[1])


def new_document(text: Text) -> Document:
    """Makes the document of a file that is met for the first time."""
    # With a seed of its own, an anchor that is cited with the wrong path fits nothing.
    return Document.meet(text, _seeds.getrandbits(32))


def _weight_of(document: Document) -> int:
    """Estimates the bytes of memory that a document takes."""
    served = sum(len(record.follows) for record in document.state.records.values()) * BYTES_PER_SERVED_LINE
    texts = 2 * len(document.text.data) + _size_of(document.earlier_texts)
    return POOL_BYTES + texts + served + document.lineage.weight * 8


def _size_of(earlier_texts: list[EarlierText]) -> int:
    return sum(len(earlier.text.data) + 4 * len(earlier.anchors) for earlier in earlier_texts)
