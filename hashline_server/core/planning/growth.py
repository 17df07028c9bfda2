"""Counts the text that a batch is about to build, so that too much is refused before it exists.

A few bytes of request can ask for gigabytes: a long `new` at every match, or one large span copied many times. So each
step that builds text first says here how much. These counts only bound the work. `Draft.finish` checks the exact size.
"""

from collections import Counter

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.protocol.limits import MAX_BUILT_BYTES, MAX_BUILT_LINES, MAX_BYTES, MAX_LINES, MAX_MATCHES
from hashline_server.protocol.refusal import Refusal


class TooLarge(Exception):
    """Ends the planning at once. After a plain Refusal it goes on, to name every other edit that fails."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


class Growth:
    """Counts what one batch builds. Its methods raise TooLarge when a limit is passed."""

    def __init__(self) -> None:
        self._bytes = self._lines = self._matches = 0
        self._bytes_by_path, self._lines_by_path = Counter[str](), Counter[str]()

    def add(self, file: File, size: int = 0, lines: int = 0) -> None:
        """Counts new text that will stand in a file."""
        self._bytes_by_path[file.path] += size
        self._lines_by_path[file.path] += lines
        if self._bytes_by_path[file.path] > MAX_BYTES:
            raise TooLarge(messages.too_large(file.name, "bytes"))
        if self._lines_by_path[file.path] > MAX_LINES:
            raise TooLarge(messages.too_large(file.name, "lines"))
        self._count(size, lines)

    def take(self, file: File, lines: range) -> None:
        """Counts lines of a file that are taken to be copied, moved or indented."""
        text = file.document.text
        self._count(text.offset(lines.stop) - text.offset(lines.start), len(lines))

    def count_match(self) -> None:
        self._matches += 1
        if self._matches > MAX_MATCHES:
            raise TooLarge(messages.builds_too_much())

    def _count(self, size: int, lines: int) -> None:
        self._bytes += size
        self._lines += lines
        if self._bytes > MAX_BUILT_BYTES or self._lines > MAX_BUILT_LINES:
            raise TooLarge(messages.builds_too_much())
