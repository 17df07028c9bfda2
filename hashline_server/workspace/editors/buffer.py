"""The text that one editor holds of a file, and how that text stands with the disk.

LSP has no dirty flag, so the state is worked out. A buffer rests on a *base*: the last text of the disk that it had.
Two questions then give the state. Has the person typed on top of the base? Has the disk changed since the base?

                  ┌───────┐ ──── the person types ────▶ ┌──────────┐
    OPENED ─ ─ ─▶ │ CLEAN │                             │ UNSAVED  │
                  └───────┘ ◀─── saves or reverts ───── └──────────┘
           the disk │   ▲ the editor             the disk │   ▲ the disk's changes
            changes ▼   │ reloads                 changes ▼   │ are merged in
                  ┌────────┐                            ┌──────────┐
                  │ BEHIND │ ─── the person types ────▶ │ CONFLICT │ ── saves or reloads ──▶ CLEAN
                  └────────┘                            └──────────┘

The first look at the file gives an OPENED buffer its base (`bases.py`), which may lead to any of the four. Every look
calls `compare`, and only then does typing, a save or a reload show in the state. `disk_merge.py` does the merging.
Any state ends in CLOSED.

Beside the state, `Tracking` says whether our copy of the text can be trusted, and `DirtyFlag` is what the editor has
said itself, which overrules the comparison.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from typing import NamedTuple, Protocol

from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import LineSplice, Text
from hashline_server.workspace.editors.disk_versions import UNKNOWN_BASE, Base, DiskVersions, RecentTexts
from hashline_server.workspace.editors.notices import Announcement, EditorDiagnostic
from hashline_server.workspace.editors.text_changes import ChangedText, Point, with_all_replaced, with_range_replaced

MAX_KEYSTROKES = 1000

_moments = itertools.count()


class BufferState(Enum):
    """How a buffer stands with the disk."""

    OPENED = auto()  # It has no base yet.
    CLEAN = auto()  # It has the disk's text. Edits go to the disk.
    BEHIND = auto()  # It has an earlier text of the disk, and no typing. Edits go to the disk.
    UNSAVED = auto()  # It has typing on top of the disk's text. Agents read the buffer, and their edits go to it.
    CONFLICT = auto()  # It has typing on top of an earlier text of the disk. Edits are refused.
    CLOSED = auto()

    @property
    def has_typing(self) -> bool:
        return self in (BufferState.UNSAVED, BufferState.CONFLICT)


class Tracking(Enum):
    """Whether we can follow the editor's changes. Once we cannot, only opening the file anew mends that."""

    EXACT = auto()
    LOST = auto()  # The editor may count lines in another way, but it has nothing unsaved that we lack.
    LOST_WITH_TYPING = auto()  # It has changes that we lack, so edits are refused. A save leads back to LOST.


class DirtyFlag(Enum):
    """What the editor has said of a buffer by `hashline/dirty`, for as long as that holds."""

    UNKNOWN = auto()
    CLEAN = auto()  # It holds until the next change.
    DIRTY = auto()  # It holds until the next save.


class Opening(NamedTuple):
    """A buffer as its editor opened it. The base is worked out from this, whatever has been typed since."""

    text: Text
    dirty_flag: DirtyFlag


class Editor(Protocol):
    """What the workspace may ask of an editor, and tell it. `rpc/lsp/editor.py` implements it."""

    @property
    def is_answering(self) -> bool:
        """Whether the editor is there. It is False from an unanswered `check_presence` until a sign of life."""

    @property
    def takes_final_newline(self) -> bool:
        """Whether an edit can add or remove a buffer's final newline. In Neovim that is an option, and not text."""

    def check_presence(self) -> Awaitable[None]:
        """Pings the editor, and waits a few seconds for its answer."""

    def apply_edit(self, buffer: "Buffer", splices: Sequence[LineSplice]) -> Awaitable[bool]:
        """Asks the editor to change the buffer's current version, and gives whether it says that it has."""

    def takes_edits(self, buffer: "Buffer") -> bool:
        """Tells whether an edit can safely be sent: the editor would decline one that is out of date."""

    def announce(self, edit: Announcement) -> None:
        """Tells the editor of an edit that has just been made."""

    def note_entry(self, paths: list[str]) -> None:
        """Tells the editor that the history of these files has a new entry, or that one has changed."""

    def note_commit(self) -> None:
        """Tells the editor that HEAD has moved in a repository, so that some work may now be committed."""

    def show_diagnostics(self, buffer: "Buffer", diagnostics: list[EditorDiagnostic]) -> None:
        """Replaces all the diagnostics that the editor shows for us in an open file."""

    def show_diagnostics_in_closed(self, path: str, text: Text, diagnostics: list[EditorDiagnostic]) -> None:
        """Replaces the diagnostics of a file, unless this editor has the file open."""

    def show_agents(self, sessions: list[str]) -> None:
        """Tells the editor which agents are connected."""

    def refresh_anchors(self) -> None:
        """Has the editor ask again for the anchors that it shows."""


class _Expected(NamedTuple):
    """The text that an edit which we have sent will lead to, and a future that is done once the buffer has it."""

    text: Text
    arrived: asyncio.Future[None]


class Buffer:
    """One file, as one editor has it open.

    `text` has LF endings, whatever the editor's own `ending` is. `version` is the editor's number for that text.
    """

    def __init__(self, editor: Editor, uri: str, path: str, version: int, opening: Opening, ending: bytes) -> None:
        self.editor, self.uri, self.path = editor, uri, path
        self.version, self.text, self.ending = version, opening.text, ending
        self.changed_at = next(_moments)  # Of two buffers, the one that changed later has the greater number.
        self.tracking, self.dirty_flag = Tracking.EXACT, opening.dirty_flag
        self.diagnostics: list[EditorDiagnostic] = []  # From the editor's other language servers.

        # What the state comes from.
        self.opening: Opening | None = opening  # It is dropped once the buffer has a base.
        self.disk_versions = DiskVersions(UNKNOWN_BASE)
        self._recent_texts = RecentTexts(lf_hash(opening.text.data))
        self._reported_save: Base | None = None  # The text that the editor says it saved, until the next comparison.
        self._has_typing = self._is_closed = False
        self._was_reverted = False  # It has had a text of the disk since the last comparison.

        # The seed and version of the file's document when that last had this buffer's lines, and each change since.
        self.in_step_at: tuple[int, int] | None = None
        self.keystrokes: list[list[AnchorSplice]] = []
        self._expected: _Expected | None = None

        self.last_loaded: str | None = None  # The LF hash of the last text of the disk that it had without typing.
        self.last_merge: tuple[int, str] | None = None  # Its `version` and the disk's LF hash, when a merge was tried.
        self.stored_as: tuple[str, str | None] | None = None  # The LF hashes that the store has of its base and text.

    @property
    def state(self) -> BufferState:
        """How the buffer stands with the disk. Typing counts only from the next `compare` on."""
        if self._is_closed:
            return BufferState.CLOSED
        if self.opening:
            return BufferState.OPENED
        if self.disk_versions.since_base:
            return BufferState.CONFLICT if self._has_typing else BufferState.BEHIND
        return BufferState.UNSAVED if self._has_typing else BufferState.CLEAN

    @property
    def lf_hash(self) -> str:
        return self._recent_texts.latest

    @property
    def base(self) -> Base | None:
        """The text that the buffer rests on. It is None if there is no base yet, or if only its hash is known."""
        base = self.disk_versions.base
        return base if not self.opening and base.lf_hash == self.disk_versions.base_hash else None

    @property
    def is_known_unsaved(self) -> bool:
        """Whether the last comparison found typing, or the editor has said since then that there is some."""
        return self.state.has_typing or self.dirty_flag is DirtyFlag.DIRTY

    @property
    def has_kept_typing(self) -> bool:
        """Whether the last comparison found typing, and the buffer has not been reverted since."""
        return self.state.has_typing and not self._was_reverted

    @property
    def may_be_unsaved(self) -> bool:
        """Whether the next comparison could find typing. This is for callers that cannot wait for a look."""
        return self.is_known_unsaved or bool(self.keystrokes) or self.state is BufferState.OPENED

    @property
    def is_in_step(self) -> bool:
        """Whether the file's document has just this buffer's lines, so that a line number means the same in both."""
        return self.in_step_at is not None and not self.keystrokes

    # What the editor reports

    def replace_all(self, data: bytes) -> None:
        """Takes a change for which the editor has sent the whole new text."""
        self.ending = Text(data).ending or self.ending
        self._take_change(with_all_replaced(self.text, data))

    def replace(self, start: Point, end: Point, data: bytes) -> None:
        """Takes a change that has put `data` in place of the text between two points."""
        if start.line == 0 and end.line >= self.text.data.count(b"\n"):  # None of the old line endings is left.
            self.ending = Text(data).ending or self.ending
        self._take_change(with_range_replaced(self.text, start, end, data))

    def note_save(self) -> None:
        """Takes the editor's word that it has saved the present text. The next comparison checks that on the disk."""
        self._reported_save, self.dirty_flag = Base(self.lf_hash, self.text), DirtyFlag.UNKNOWN
        if self.tracking is Tracking.LOST_WITH_TYPING:
            self.tracking = Tracking.LOST

    def set_dirty_flag(self, flag: DirtyFlag) -> None:
        """Takes the editor's word on whether the buffer is dirty. A clean buffer's text is as good as saved."""
        if flag is DirtyFlag.CLEAN:
            self.note_save()
        self.dirty_flag, self.changed_at = flag, next(_moments)

    def miss_change(self) -> None:
        """Notes that the editor has made a change which we cannot follow. Our text stays as it last was."""
        self.tracking, self.changed_at = Tracking.LOST_WITH_TYPING, next(_moments)

    def close(self) -> None:
        self._is_closed = True

    # What the workspace does with it

    def rest_on(self, base: Base, since_base: Sequence[str] = ()) -> None:
        """Gives the buffer a new base. `since_base` has the LF hashes of the texts that the disk has had after that."""
        self.disk_versions, self.opening = DiskVersions(base, since_base), None

    def note_merged(self, disk: Base) -> None:
        """Makes the disk's text the base, now that the buffer has its changes.

        The buffer's earlier texts lack those. So if the disk goes back to one of them, that is a change to merge too.
        """
        self.rest_on(disk)
        self._recent_texts = RecentTexts(self._recent_texts.latest)

    def compare(self, disk: Base, disk_ascii_hash: str | None) -> None:
        """Brings the state up to date, by comparing the buffer's recent texts with those of the disk.

        `disk` is the disk's text now. It has an ASCII hash only if an editor may decode it in another way than we do.
        """
        if disk_ascii_hash:
            self._recent_texts.match_other_decoding(self.text, disk.lf_hash, disk_ascii_hash)
        texts = self._recent_texts.as_on_disk()
        self._settle_reported_save(disk.lf_hash, texts)

        old_base, old_base_hash = self.disk_versions.base, self.disk_versions.base_hash
        self.disk_versions.advance(disk, texts)
        if old_base.lf_hash == disk.lf_hash and not old_base.is_hashed and self.text.is_unended != disk.text.is_unended:
            self.disk_versions.base = old_base  # An LF hash does not tell which side has changed the final newline.
        if self.disk_versions.base_hash != old_base_hash:
            self.keystrokes = []  # The buffer was reloaded or saved, and the ranges of a reload are only a guess.
        self._recent_texts.drop_before(self.disk_versions.base_hash)

        self._has_typing = self.dirty_flag is DirtyFlag.DIRTY or texts[-1] not in self.disk_versions
        self._was_reverted = False
        if not self._has_typing:
            self.last_loaded = texts[-1]

    @contextmanager
    def expecting(self, text: Text) -> Iterator[asyncio.Future[None]]:
        """Yields a future that is done once the editor's changes have given the buffer this text."""
        self._expected = _Expected(text, asyncio.get_running_loop().create_future())
        try:
            yield self._expected.arrived
        finally:
            self._expected = None

    def _settle_reported_save(self, disk_lf_hash: str, texts: list[str]) -> None:
        """Makes the text of a reported save the base, where the disk's own text cannot show that save.

        A report alone proves nothing, since it may come late, or be for a copy under another name. It counts if the
        editor calls the buffer clean, or if the disk has a new text that the buffer never had, as after a formatter.
        """
        saved, self._reported_save = self._reported_save, None
        if saved is None:
            return
        if self.dirty_flag is DirtyFlag.CLEAN and texts[-1] != disk_lf_hash:
            self.rest_on(saved, [disk_lf_hash])
        elif disk_lf_hash != self.disk_versions.base_hash and disk_lf_hash not in texts:
            self.rest_on(saved)

    def _take_change(self, changed: ChangedText) -> None:
        """Makes a changed text the buffer's own, and keeps its splices for the next look."""
        self.text, self.changed_at = changed.text, next(_moments)
        self._recent_texts.add(lf_hash(self.text.data))
        if self.dirty_flag is DirtyFlag.CLEAN:
            self.dirty_flag = DirtyFlag.UNKNOWN
        self.keystrokes.append(changed.splices)
        if len(self.keystrokes) > MAX_KEYSTROKES:  # No look has taken them, so the next one will use a diff.
            self.keystrokes, self.in_step_at = [changed.splices], None
        self._was_reverted |= self.lf_hash in self.disk_versions
        if self.lf_hash in self.disk_versions.since_base:
            # This is a reload. Its text is kept now, as the disk may change again before the next comparison.
            self.disk_versions.base = Base(self.lf_hash, self.text)
        expected = self._expected
        if expected and expected.text.data == self.text.data and not expected.arrived.done():
            self.keystrokes.clear()  # They were our own edit, which knows better which lines it has changed.
            expected.arrived.set_result(None)
