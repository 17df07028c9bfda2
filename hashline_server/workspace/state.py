"""The owners of all that one daemon knows, and who is asking."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from hashline_server.core.render.diff_rows import Brevity
from hashline_server.hosts.rules import NO_RULES, Rules
from hashline_server.protocol.locations import Locations
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.system.files.disk import Disk
from hashline_server.system.servers.consent import Consent
from hashline_server.system.settings import SettingsFile
from hashline_server.system.store.store import Store
from hashline_server.workspace.access.access import Access
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.once_ignored import OnceIgnored
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.access.secret_copies import SecretCopies
from hashline_server.workspace.chronicle.chronicle import Chronicle
from hashline_server.workspace.chronicle.survey import Survey
from hashline_server.workspace.editors.buffers import Buffers
from hashline_server.workspace.editors.fates import Fates
from hashline_server.workspace.files.activity import Activity
from hashline_server.workspace.files.documents import Documents
from hashline_server.workspace.files.locks import Locks
from hashline_server.workspace.recovery.kept_copies import KeptCopies
from hashline_server.workspace.recovery.recovery import Recovery
from hashline_server.workspace.servers.pool import ServerPool
from hashline_server.workspace.sessions.deliveries import Call
from hashline_server.workspace.sessions.sessions import Session, Sessions
from hashline_server.workspace.sessions.tickets import Tickets
from hashline_server.workspace.weaves.heads import Heads
from hashline_server.workspace.weaves.weaves import Weaves
from hashline_server.workspace.workers import paced


class Workspace:
    """All that one daemon knows, shared by every call. Building it settles the edits that the last daemon left open."""

    def __init__(self, locations: Locations, disk: Disk, store: Store) -> None:
        self.locations, self.disk, self.store = locations, disk, store
        self.settings = SettingsFile(locations.settings)
        self.secret_copies = SecretCopies(locations.secret_copies)
        self.once_ignored = OnceIgnored(locations.once_ignored)
        self.activity = Activity()
        self.locks = Locks()
        self.sessions = Sessions(store)
        self.grammars = TreeSitterGrammars(is_shared=lambda: self.sessions.connections > 1)
        self.tickets = Tickets(locations.announcing)
        self.buffers = Buffers(store.journals, self.activity)
        self.documents = Documents(store, lambda path: self.locks.is_held(path) or path in self.buffers, self.new_guard)
        self.recovery = Recovery(disk, store, self.documents, KeptCopies(locations.recovered))
        self.recovery.recover()
        self.fates = Fates(store, self.activity, self.tell_editors_of)
        self.chronicle = Chronicle(store, self.note_entry)
        self.servers = ServerPool(Consent(locations.consent), disk, self.buffers, self.grammars)
        self.weaves, self.heads = Weaves(store), Heads()
        self.surveys: dict[str, Survey] = {}  # By worktree.
        self.stashers: dict[str, str] = {}  # The session whose command made each stash, by the stash's commit.
        self.head_logs: set[str] = set()  # git's logs of HEAD, in the repositories that editors review.

    def new_guard(self, host_rules: Rules = NO_RULES) -> Guard:
        """Returns a guard for work that has no caller, such as upkeep or an editor's request."""
        return Guard(self.settings.last_valid(), [], host_rules, self.secret_copies, self.once_ignored)

    @asynccontextmanager
    async def locked(
        self, paths: Iterable[str], session: str | None = None, is_use: bool = True
    ) -> AsyncIterator[None]:
        """Holds the locks of these paths, so that their documents may be used.

        Afterwards, sessions are told of the lines that they have lost, and the documents are queued for the store.
        Without `is_use`, upkeep is not woken for these files.
        """
        paths = list(paths)
        async with self.locks.holding(paths):
            try:
                yield
            finally:
                async for path in paced(paths):
                    if cached := self.documents.peek(path):
                        self.sessions.tell_of_losses(path, cached.document)
                    self.documents.save(path, session)
                    if is_use:
                        self.activity.note_use(path)
                    self.store.flush_if_long()
        if self.documents.weigh_too_much:
            self.activity.needs_room.set()

    def note_entry(self, paths: list[str]) -> None:
        """Takes note of an entry that has been written for these files, and that may have renamed some."""
        self.fates.follow_renames(paths)
        self.tell_editors_of(paths)

    def tell_editors_of(self, paths: list[str]) -> None:
        """Tells every editor that the history of these files has changed."""
        for editor in self.buffers.editors:
            editor.note_entry(paths)

    def note_presence(self, path: str, exists: bool, removed_by: str | None = None) -> None:
        """Notes whether a file exists. When it has just gone, each session that knew it is told."""
        if cached := self.documents.peek(path):
            if not exists and not cached.is_known_missing:
                cached.document.lose_all_lines(removed_by)
                cached.removed_by = removed_by
            cached.is_known_missing = not exists
            self.sessions.tell_of_losses(path, cached.document)


class Output(NamedTuple):
    """How a client wants its results. One that passes only the text on to a model needs no diff in the details."""

    max_bytes: int | None = None
    host_bytes: int | None = None  # What its host can take. The person's setting comes first.
    brevity: Brevity = Brevity.BRIEF
    has_details: bool = True
    has_prompts: bool = True  # A command in an agent's shell prints into a tool's result.


class Caller:
    """One call: who makes it, and what they may reach. Raises Refusal if the settings are not valid."""

    def __init__(
        self,
        workspace: Workspace,
        call: Call,
        session: Session,
        roots: Roots,
        environment: Environment,
        output: Output,
        host_rules: Rules = NO_RULES,
    ) -> None:
        self.workspace, self.call, self.session = workspace, call, session
        self.roots, self.environment = roots, environment
        self.settings = workspace.settings.current()
        host_bytes = None if workspace.settings.is_chosen("maxOutputBytes") else output.host_bytes
        self.output, self.budget = output, output.max_bytes or host_bytes or self.settings.maxOutputBytes
        self.guard = Guard(self.settings, roots.folders, host_rules, workspace.secret_copies, workspace.once_ignored)
        workspace.chronicle.note_roots(roots.folders)
        self.access = Access(roots, self.guard, environment, workspace.locations)
