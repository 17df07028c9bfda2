"""The text that editors hold, and whether it or the disk is the truth."""

import asyncio
import itertools
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from xxhash import xxh3_64_hexdigest

from hashline_server.core.history.outcome import Delta
from hashline_server.core.identity.anchors import Shift
from hashline_server.core.identity.diff import gaps_between, gaps_within
from hashline_server.core.identity.outside import shifts_over
from hashline_server.core.planning.hunks import Hunk, NewLine
from hashline_server.core.text.text import Text, ending_of, with_lf
from hashline_server.workspace.editors.notices import Announcement, Finding

MAX_DISK_VERSIONS = 64
MAX_TEXTS = 1000
NON_ASCII = bytes(range(128, 256))

_moments = itertools.count()


class Point(NamedTuple):
    """A place in a buffer. `column` counts bytes."""

    line: int
    column: int


class Editor(Protocol):
    """What the workspace may ask of a buffer's editor. `rpc` implements it."""

    def apply_edit(self, buffer: "Buffer", deltas: list[Delta]) -> Awaitable[bool]:
        """Asks for a change of the buffer's current version. True is only the editor's word."""

    def takes_edits(self, buffer: "Buffer") -> bool: ...

    def announce(self, edit: Announcement) -> None: ...

    def show_findings(self, buffer: "Buffer", findings: list[Finding]) -> None: ...

    def show_agents(self, sessions: list[str]) -> None: ...

    def refresh_anchors(self) -> None: ...


@dataclass(eq=False)
class Buffer:
    """One editor's copy of a file. Its `text` has LF endings, whatever the editor's `ending` is."""

    editor: Editor
    uri: str
    path: str
    version: int
    text: Text
    ending: bytes
    is_open: bool = True
    is_unsaved: bool = False
    changed_at: int = field(default_factory=lambda: next(_moments))
    # The disk's texts, from the last one that this equalled. A buffer that is one of them is clean.
    disk_versions: list[str] = field(default_factory=list)
    # The document's seed and clock when it last had these lines, and the changes since.
    in_step_at: tuple[int, int] | None = None
    keystrokes: list[list[Shift]] = field(default_factory=list)
    awaited: tuple[Text, asyncio.Future[None]] | None = None
    findings: list[Finding] = field(default_factory=list)
    is_followed: bool = True
    has_unknown_changes: bool = False
    # Its texts since it last equalled the disk: it may do so again for just a moment.
    _texts: list[str] = field(default_factory=list)
    _saved_as: str | None = None
    _decoded_as: dict[str, str] = field(default_factory=dict)  # Its text, to the disk's that it stands for.

    @property
    def disk_has_moved(self) -> bool:
        return len(self.disk_versions) > 1

    @property
    def may_be_unsaved(self) -> bool:
        """Without waiting for the next comparison."""
        return self.is_unsaved or bool(self.keystrokes) or not self.disk_versions

    def replace_all(self, data: bytes) -> None:
        text = Text(with_lf(data))
        self.ending = Text(data).ending or self.ending
        self._take(text, shifts_over(gaps_between(self.text, text)))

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
        self._take(text, shifts_over(gaps))

    def saved(self) -> None:
        self._saved_as, self.has_unknown_changes = likeness(self.text.data), False

    def lose_track(self, has_changed: bool) -> None:
        """For an editor whose lines may not be ours. Its text is left as it last stood."""
        self.is_followed, self.changed_at = False, next(_moments)
        self.has_unknown_changes |= has_changed

    def note_disk(self, disk_likeness: str) -> None:
        if self.disk_versions[-1:] != [disk_likeness]:
            self.disk_versions.append(disk_likeness)
            del self.disk_versions[1:-MAX_DISK_VERSIONS]

    def compare(self, disk_likeness: str, disk_skeleton: str | None) -> None:
        """Decides whether this is unsaved. There is a skeleton if an editor may decode the disk in another way."""
        if not self._texts:
            self._texts.append(likeness(self.text.data))
        is_unmatched = disk_skeleton and disk_likeness not in self._decoded_as.values()
        if is_unmatched and skeleton(self.text.data) == disk_skeleton:
            self._decoded_as = {self._texts[-1]: disk_likeness}
        texts = [self._decoded_as.get(text, text) for text in self._texts] if self._decoded_as else self._texts
        versions = self.disk_versions
        # A save is known by the disk's text, as a notice of one may come late, or be for a copy.
        if self._saved_as and versions[:1] != [disk_likeness] and disk_likeness not in texts:
            versions[:] = [self._saved_as]
        self._saved_as = None
        self.note_disk(disk_likeness)

        if reached := max((at for at, version in enumerate(versions) if at and version in texts), default=0):
            if versions[reached] != versions[0]:
                self.keystrokes = []  # It was reloaded or saved, and a reload's ranges are only a guess.
            del versions[:reached]
        elif versions[0] == disk_likeness:
            del versions[1:]
        self.is_unsaved = texts[-1] not in versions
        if versions[0] in texts:
            del self._texts[: len(texts) - 1 - texts[::-1].index(versions[0])]

    def _take(self, text: Text, shifts: list[Shift]) -> None:
        self.text, self.changed_at = text, next(_moments)
        self.keystrokes.append(shifts)
        if len(self.keystrokes) > MAX_TEXTS:  # Nobody is looking.
            self.keystrokes, self.in_step_at = [shifts], None
        self._texts.append(likeness(text.data))
        del self._texts[:-MAX_TEXTS]
        if self.awaited and not self.awaited[1].done() and self.awaited[0].data == text.data:
            self.keystrokes.clear()  # The edit that was awaited knows its lines better.
            self.awaited[1].set_result(None)


def likeness(data: bytes) -> str:
    """Equal for texts that differ only in their endings, which editors change by themselves."""
    data = with_lf(data)
    return xxh3_64_hexdigest(memoryview(data)[: len(data) - data.endswith(b"\n")])


def skeleton(data: bytes) -> str:
    """Equal also for texts that are the same bytes in different encodings."""
    return likeness(data.translate(None, NON_ASCII))
