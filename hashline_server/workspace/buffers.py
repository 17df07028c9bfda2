"""The text that editors hold, and whether it or the disk is the truth."""

import asyncio
import itertools
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from xxhash import xxh3_64_hexdigest

from hashline_server.core.anchors import Shift
from hashline_server.core.deltas import Delta
from hashline_server.core.diff import gaps_between, gaps_within
from hashline_server.core.hunks import Hunk, NewLine
from hashline_server.core.outside import shifts_over
from hashline_server.core.text import Text, ending_of, with_lf

MAX_DISK_VERSIONS = 64
NON_ASCII = bytes(range(128, 256))

_moments = itertools.count()


class Point(NamedTuple):
    """A place in a buffer. `column` counts bytes."""

    line: int
    column: int


class Finding(NamedTuple):
    """Something wrong in a file, by our own checks or by another language server's."""

    lines: range
    severity: str
    message: str
    source: str = "hashline"
    code: str | None = None


class Announcement(NamedTuple):
    path: str
    edit_id: str
    session: str
    time: str
    target: str
    lines: list[range]


class Editor(Protocol):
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
    # Each text since the last comparison: it may have equalled the disk for just a moment.
    _recent_texts: list[str] = field(default_factory=list)
    _is_legacy: bool = False

    @property
    def disk_has_moved(self) -> bool:
        return len(self.disk_versions) > 1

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
        elif head and (
            ending_of(head) or (head == old[0].removesuffix(b"\n") and (data + tail)[:1] in (b"", b"\n"))
        ):
            top = 1
        gaps = gaps_within(old[top : len(old) - bottom], new[top : len(new) - bottom], first + top)
        self._take(text, shifts_over(gaps))

    def saved(self) -> None:
        self.disk_versions = [likeness(self.text.data, self._is_legacy)]

    def note_disk(self, disk_likeness: str) -> None:
        if self.disk_versions[-1:] != [disk_likeness]:
            self.disk_versions.append(disk_likeness)
            del self.disk_versions[1:-MAX_DISK_VERSIONS]

    def compare(self, disk_likeness: str, is_legacy: bool) -> None:
        """Decides whether this is unsaved, given what the disk holds now."""
        if is_legacy != self._is_legacy or not self._recent_texts:
            self._is_legacy, self._recent_texts = is_legacy, [likeness(self.text.data, is_legacy)]
        self.note_disk(disk_likeness)
        versions, own = self.disk_versions, self._recent_texts[-1]
        recent = {*self._recent_texts, versions[0]}
        reached = [at for at, version in enumerate(versions) if version in recent]
        if versions[reached[-1]] != versions[0]:
            # It was reloaded or saved, and a reload's ranges are only the editor's guess.
            self.keystrokes = []
        del versions[: reached[-1]]
        self.is_unsaved, self._recent_texts = own not in versions, [own]

    def _take(self, text: Text, shifts: list[Shift]) -> None:
        self.text, self.changed_at = text, next(_moments)
        self.keystrokes.append(shifts)
        self._recent_texts.append(likeness(text.data, self._is_legacy))
        if self.awaited and not self.awaited[1].done() and self.awaited[0].data == text.data:
            self.keystrokes.clear()  # The edit that was awaited knows its lines better.
            self.awaited[1].set_result(None)


def likeness(data: bytes, is_legacy: bool) -> str:
    """Equal for texts that differ only in what editors change by themselves."""
    data = with_lf(data.translate(None, NON_ASCII) if is_legacy else data)
    return xxh3_64_hexdigest(memoryview(data)[: len(data) - data.endswith(b"\n")])
