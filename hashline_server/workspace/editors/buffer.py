"""The text that one editor holds of a file, and whether it is unsaved.

LSP has no dirty flag, so that is worked out. A buffer rests on a *base*, the last text of the disk that it had:

    disk_versions    its text is        so it is
    [A]              A                  clean
    [A, B]           A                  clean, and behind until it reloads
    [A]              anything else      unsaved: it is the truth, and edits go to it
    [A, B]           anything else      unsaved while the disk has moved: B is merged in, or it is a conflict

Texts are compared by their `lf_hash`. An editor that says whether a buffer is dirty overrules all this.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.identity.diff import gaps_within
from hashline_server.core.identity.duplicates import lost_between, with_doubtful_duplicates
from hashline_server.core.identity.outside import splices_over
from hashline_server.core.planning.hunks import Hunk, NewLine
from hashline_server.core.text.editor_hashes import ascii_hash, lf_hash
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import LineSplice, Text, ending_of, with_lf
from hashline_server.workspace.editors.notices import Announcement, EditorDiagnostic

MAX_DISK_VERSIONS = 64
MAX_TEXTS = 1000

_moments = itertools.count()


class Point(NamedTuple):
    """A place in a buffer. `column` counts bytes."""

    line: int
    column: int


class Base(NamedTuple):
    lf_hash: str
    text: Text
    is_hashed: bool = False

    def line_hashes(self) -> Text:
        return self.text if self.is_hashed else hash_lines(self.text)


UNKNOWN_BASE = Base("unknown", Text(b""))


class Editor(Protocol):
    """What the workspace may ask of a buffer's editor. `rpc` implements it."""

    @property
    def is_answering(self) -> bool:
        """False from a `check_presence` that got no answer, until that comes or the person is seen to be back."""

    def check_presence(self) -> Awaitable[None]: ...

    def apply_edit(self, buffer: "Buffer", splices: Sequence[LineSplice]) -> Awaitable[bool]:
        """Asks for a change of the buffer's current version. True is only the editor's word."""

    def takes_edits(self, buffer: "Buffer") -> bool: ...

    def announce(self, edit: Announcement) -> None: ...

    def note_entry(self, paths: list[str]) -> None:
        """The history has a new entry for these files, or one has changed."""

    def note_commit(self) -> None:
        """HEAD has moved in a repository, which may have settled some work."""

    def show_diagnostics(self, buffer: "Buffer", diagnostics: list[EditorDiagnostic]) -> None: ...

    def show_diagnostics_in_closed(self, path: str, text: Text, diagnostics: list[EditorDiagnostic]) -> None:
        """It does nothing if it has the file open."""

    def show_agents(self, sessions: list[str]) -> None: ...

    def refresh_anchors(self) -> None: ...


@dataclass(eq=False)
class Buffer:
    """Its `text` has LF endings, whatever the editor's `ending` is."""

    editor: Editor
    uri: str
    path: str
    version: int
    text: Text
    ending: bytes
    said_dirty: bool | None = None  # The editor's own word, while that holds.
    is_open: bool = True
    is_unsaved: bool = False
    changed_at: int = field(default_factory=lambda: next(_moments))
    base: Base = UNKNOWN_BASE
    disk_versions: list[str] = field(default_factory=list)  # From the base on. Empty until it has been given one.
    # The document's seed and version when it last had these lines, and the changes since.
    in_step_at: tuple[int, int] | None = None
    keystrokes: list[list[AnchorSplice]] = field(default_factory=list)
    awaited: tuple[Text, asyncio.Future[None]] | None = None
    diagnostics: list[EditorDiagnostic] = field(default_factory=list)
    must_reach: str | None = None  # The disk's text when it attached, or as an agent's edit left it.
    is_followed: bool = True
    has_unknown_changes: bool = False
    stored_as: tuple[str, str | None] | None = None  # The LF hashes that the store has of its base and its text.
    loaded: str | None = None  # The disk's LF hash when this last was clean and had that text.
    unmergeable_at: tuple[int, str] | None = None  # Its version, and the disk's LF hash.
    # Its texts since it last equalled the disk: it may do so again for just a moment.
    _texts: list[str] = field(default_factory=list)
    _saved_as: Base | None = None
    _decoded_as: dict[str, str] = field(default_factory=dict)  # Its text, to the disk's that it stands for.

    def __post_init__(self) -> None:
        self.first_text: Text | None = self.text  # Until it has a base.
        self.first_word = self.said_dirty
        self._texts.append(lf_hash(self.text.data))

    @property
    def disk_has_moved(self) -> bool:
        return len(self.disk_versions) > 1

    @property
    def is_in_conflict(self) -> bool:
        return self.is_unsaved and self.disk_has_moved

    @property
    def lacks_work(self) -> bool:
        """Whether it would hide work on the disk, other than what another program has done under it."""
        return self.must_reach in self.disk_versions[1:]

    @property
    def may_be_unsaved(self) -> bool:
        """Without waiting for the next comparison."""
        return self.is_unsaved or bool(self.keystrokes or self.said_dirty) or not self.disk_versions

    def rest_on(self, base: Base, later_versions: Sequence[str] = ()) -> None:
        self.base, self.disk_versions, self.first_text = base, [base.lf_hash, *later_versions], None
        self.must_reach = self.disk_versions[-1]

    def replace_all(self, data: bytes) -> None:
        text = Text(with_lf(data))
        self.ending = Text(data).ending or self.ending
        self._take(text, splices_over(lost_between(self.text, text)))

    def replace(self, start: Point, end: Point, data: bytes) -> None:
        """Takes one change, whose range says exactly which lines it leaves alone."""
        count, data = self.text.line_count, with_lf(data)
        first, last = min(start.line, count - 1), min(end.line, count - 1)
        old = self.text.lines(first, last + 1)
        head = old[0][: start.column] if start.line < count else old[0]
        tail = old[-1][end.column :] if end.line < count else b""
        new = (head + data + tail).splitlines(keepends=True)
        if not new and len(old) == count:
            new = [b""]
        text = self.text.splice([Hunk(first, last + 1, list(map(NewLine, new)))])

        top = bottom = 0
        if end.line < count and end.column == 0 and tail and (head + data)[-1:] in (b"", b"\n"):
            bottom = 1
        elif head and (ending_of(head) or (head == old[0].removesuffix(b"\n") and (data + tail)[:1] in (b"", b"\n"))):
            top = 1
        gaps = gaps_within(old[top : len(old) - bottom], new[top : len(new) - bottom], first + top)
        self._take(
            text, splices_over(with_doubtful_duplicates(gaps, self.text, text, range(first + top, last + 1 - bottom)))
        )

    def saved(self) -> None:
        self._saved_as = Base(self._texts[-1], self.text)
        self.has_unknown_changes, self.said_dirty = False, None

    def say_dirty(self, is_dirty: bool) -> None:
        self.said_dirty, self.changed_at = is_dirty, next(_moments)
        if not is_dirty:
            self._saved_as, self.has_unknown_changes = Base(self._texts[-1], self.text), False

    def lose_track(self, has_changed: bool) -> None:
        """For an editor whose lines may not be ours. Its text is left as it last stood."""
        self.is_followed, self.changed_at = False, next(_moments)
        self.has_unknown_changes |= has_changed

    def note_disk(self, disk_lf_hash: str) -> None:
        if self.disk_versions and self.disk_versions[-1] != disk_lf_hash:
            self.disk_versions.append(disk_lf_hash)
            del self.disk_versions[1:-MAX_DISK_VERSIONS]

    def compare(self, disk: Base, disk_ascii_hash: str | None) -> None:
        """Decides whether this is unsaved. There is an ASCII hash if an editor may decode the disk in another way."""
        is_unmatched = disk_ascii_hash and disk.lf_hash not in self._decoded_as.values()
        if is_unmatched and ascii_hash(self.text.data) == disk_ascii_hash:
            self._decoded_as = {self._texts[-1]: disk.lf_hash}
        texts = [self._decoded_as.get(text, text) for text in self._texts]
        # A save is known by the disk's text, as a notice of one may come late, or be for a copy.
        saved, self._saved_as = self._saved_as, None
        is_behind = self.said_dirty is False and texts[-1] != disk.lf_hash
        if saved and (is_behind or (self.disk_versions[0] != disk.lf_hash and disk.lf_hash not in texts)):
            self.rest_on(saved, [disk.lf_hash] if is_behind else [])
        self.note_disk(disk.lf_hash)

        versions = self.disk_versions
        if reached := max((at for at, version in enumerate(versions) if at and version in texts), default=0):
            if versions[reached] != versions[0]:
                self.keystrokes = []  # It was reloaded or saved, and a reload's ranges are only a guess.
            del versions[:reached]
        elif versions[0] == disk.lf_hash:
            del versions[1:]
        if versions[0] == disk.lf_hash:
            self.base = disk
        self.is_unsaved = bool(self.said_dirty) or texts[-1] not in versions
        if not self.is_unsaved:
            self.loaded = texts[-1]
        if versions[0] in texts:
            del self._texts[: len(texts) - 1 - texts[::-1].index(versions[0])]

    def _take(self, text: Text, splices: list[AnchorSplice]) -> None:
        self.text, self.changed_at = text, next(_moments)
        self.said_dirty = self.said_dirty or None
        self.keystrokes.append(splices)
        if len(self.keystrokes) > MAX_TEXTS:  # Nobody is looking.
            self.keystrokes, self.in_step_at = [splices], None
        self._texts.append(lf_hash(text.data))
        del self._texts[:-MAX_TEXTS]
        if self._texts[-1] in self.disk_versions[1:]:
            self.base = Base(self._texts[-1], text)  # The disk may move on before the next comparison.
        if self.awaited and not self.awaited[1].done() and self.awaited[0].data == text.data:
            self.keystrokes.clear()  # The edit that was awaited knows its lines better.
            self.awaited[1].set_result(None)
