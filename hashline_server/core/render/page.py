"""A reply's text. It stays within its budget, and only the rows that fit count as served."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.file import File
from hashline_server.core.render.pictures import Fold, folds_in, without_pictures
from hashline_server.core.text.text import Text, body_of
from hashline_server.protocol.refusal import Excerpt

MAX_PAGE_LINES = 1900
CLOSING_BYTES = 220
CLOSING_LINES = 3
PREFIX_BYTES = len("aB3│\n".encode())
MARKER_BYTES = 400
MARKER_START_BYTES = 160
SHORT_EXCERPT_LINES = 12


class Page:
    """Builds the text of one reply within a budget of bytes, and offers the rows that fit to the `session`.

    With no session, rows are shown as they are, and no anchor is handed out.
    """

    def __init__(self, session: str | None, budget: int, numbered: bool = False) -> None:
        self.session, self.numbered = session, numbered
        self.room = self._capacity = budget - CLOSING_BYTES
        self.long_lines: list[int] = []
        self._lines_left = MAX_PAGE_LINES - CLOSING_LINES
        self._parts: list[str] = []
        self._has_rows = False
        self._unfolded = -1

    def text(self, since: int = 0) -> str:
        """Returns the page's text, or only what was added after the position `since`."""
        return "\n".join(self._parts[since:])

    def position(self) -> int:
        """Returns a mark for the current end of the page, for `text` and `rearrange`."""
        return len(self._parts)

    def rearrange(self, stretches: Sequence[range]) -> None:
        """Puts these stretches of positions in the order given. Whatever lies outside them comes first."""
        inside = [position for stretch in stretches for position in stretch]
        outside = sorted(set(range(len(self._parts))).difference(inside))
        self._parts = [self._parts[position] for position in outside + inside]

    def say(self, text: str, share: float = 1) -> bool:
        """Adds prose, cut to a share of the room that is left. Tells whether it all went in."""
        data, most = text.encode(errors="replace"), int(self.room * share)
        lines = text.count("\n") + 1
        if len(data) < most and lines <= self._lines_left:
            self._add(data.decode(), len(data) + 1, lines)
            return True
        if most > MARKER_BYTES and self._lines_left:
            kept = data[: most - 4].decode(errors="ignore").split("\n")[: max(self._lines_left // 2, 1)]
            self.say("\n".join(kept) + "…")
        return False

    def close(self, note: str) -> None:
        """Adds the last line, for which room was kept."""
        self._parts.append(note.encode()[: CLOSING_BYTES - 1].decode(errors="ignore"))

    def heading(self, file: File, always: bool = False, lines: range | None = None, title: str = "") -> bool:
        """Names the file whose rows follow, where that is needed. Tells whether there is room for them.

        `title` says what the lines are, such as the name of a definition.
        """
        if self.room < 2 * PREFIX_BYTES + len(file.name.encode()) or self._lines_left < 2:
            return False
        extent = f"{lines.start + 1}-{lines.stop}" if lines else ""
        place = f"{printable(file.name)}:{extent} {title}".rstrip()
        if self.numbered and self.session and file.exists:
            # A patch repeats this header, so it has nothing added.
            header = f"[{printable(file.name)}#{file.document.tag(self.session)}]"
            return self.say(f"{place}\n{header}" if title else header)
        return self.say(place) if always else True

    def rows(self, document: Document, lines: range, sign: str = "", label: str = "") -> int:
        """Shows and serves as many lines as fit, and gives the index of the first that did not.

        `label` goes before each row, with the line's number in place of any `{}`. A picture in a notebook is folded
        into one row, which may be cited but does not count as seen.
        """
        start = lines.start
        for fold in folds_in(document.text, lines):
            is_wanted = fold.lines.start >= start and fold.lines.start != self._unfolded
            if is_wanted and len(fold.body) < self._capacity // 2:
                reached = self._plain_rows(document, range(start, fold.lines.start), sign, label)
                if reached < fold.lines.start or not self._add_fold(document, fold, sign, label):
                    return reached
                start = min(fold.lines.stop, lines.stop)
        return self._plain_rows(document, range(start, lines.stop), sign, label)

    def _plain_rows(self, document: Document, lines: range, sign: str, label: str) -> int:
        """Shows and serves lines with no picture among them, and returns the first that did not fit."""
        start = lines.start
        while start < lines.stop:
            markup = len(sign) + len(label.format(lines.stop)) + self._prefix_bytes(lines.stop)
            bodies, whole = self._fitting(document.text, range(start, lines.stop), markup)
            if not bodies:
                break
            stop = start + len(bodies)
            if self.session:
                document.show(self.session, start, stop, whole)
            self._add_rows(document, start, bodies, sign, label)
            start = stop
        return start

    def part_of_line(self, document: Document, index: int, column: int, label: str) -> bool:
        """Shows what stands around a column of a long line, which may then be cited. Tells whether that fitted."""
        if self.room < 2 * MARKER_BYTES or not self._lines_left:
            return False
        if (fold := next(folds_in(document.text, range(index, index + 1)), None)) and len(fold.body) < MARKER_BYTES:
            return self._add_fold(document, fold, "", label)
        line, start = body_of(document.text.line(index)), max(column - MARKER_START_BYTES // 2, 0)
        part = line[start : start + MARKER_START_BYTES + MARKER_START_BYTES // 2].decode(errors="ignore")
        body = f"{'…' if start else ''}{part}{messages.line_shortened(index, len(line))}"
        if self.session:
            document.show(self.session, index, index + 1, whole=False)
        self._add_rows(document, index, [body.encode()], "", label)
        return True

    @contextmanager
    def within(self, size: int) -> Iterator[None]:
        """Gives what is added meanwhile no more than this much of the room, and as much of the lines."""
        kept_room = max(self.room - size, 0)
        kept_lines = self._lines_left * kept_room // max(self.room, 1)
        self.room, self._lines_left = self.room - kept_room, self._lines_left - kept_lines
        try:
            yield
        finally:
            self.room, self._lines_left = self.room + kept_room, self._lines_left + kept_lines

    def allow_long_line(self, index: int, size: int) -> None:
        """Makes room for one line that the budget would cut, and does not fold it."""
        self._unfolded = index
        self.room += size
        self._capacity += size

    def excerpts(self, excerpts: Sequence[Excerpt], files: Mapping[str, File]) -> int:
        """Shows what a retry needs, and gives the number of urgent lines that did not fit."""
        by_path: dict[str, list[Excerpt]] = {}
        for excerpt in excerpts:
            by_path.setdefault(excerpt.path, []).append(excerpt)
        wanted = {
            path: joined([run for one in found for run in _worth_showing(one)]) for path, found in by_path.items()
        }
        urgent = {path: joined([run for one in found for run in one.urgent]) for path, found in by_path.items()}
        size = sum(self.size_of(files[path].document.text, run) for path in wanted for run in wanted[path])
        count = sum(len(run) + 1 for runs in wanted.values() for run in runs)
        missing = 0
        has_room_for_all = size < self.room - MARKER_BYTES and count < self._lines_left
        for path, runs in (wanted if has_room_for_all else urgent).items():
            fits = self.heading(files[path], always=len(files) > 1)
            for index, run in enumerate(runs):
                needs_ellipsis = index > 0 and not len(run) == len(runs[index - 1]) == 1
                fits = fits and (not needs_ellipsis or self.say("…"))
                reached = self.rows(files[path].document, run) if fits else run.start
                missing += run.stop - reached
                fits = fits and reached == run.stop
        return missing

    def unserved_rows(self, sign: str, lines: list[bytes], anchors: str, start: int | None) -> bool:
        """Shows rows that do not count as seen, and so may be shortened. Tells whether they all fitted."""
        for index, (line, name) in enumerate(zip(lines, names_of(anchors[: len(lines)]), strict=True)):
            kept = without_pictures(line) if len(line) > MARKER_BYTES else line
            body = kept[:MARKER_BYTES].rstrip(b"\r\n").decode(errors="replace")
            number = "" if start is None else f"{start + index + 1}:"
            row = sign + (number if self.numbered else f"{name}│") + body
            if len(kept) > MARKER_BYTES + 2:
                row += "…"
            if (size := len(row.encode()) + 1) > self.room or not self._lines_left:
                return False
            self._add(row, size, 1)
        return True

    def _fitting(self, text: Text, lines: range, markup: int) -> tuple[list[bytes], bool]:
        """Returns the first of these lines that fit, without endings, and whether they are whole.

        A line that would never fit is returned as its start and a note. `markup` is the bytes that each row adds.
        """
        reach = text.line_at(text.offset(lines.start) + max(self.room, 0)) + 1
        raw = text.lines(lines.start, min(lines.stop, reach, lines.start + self._lines_left))
        bodies = [line.rstrip(b"\r\n") for line in raw]
        if not text.is_utf8:
            bodies = [body[: self._capacity].decode(errors="replace").encode() for body in bodies]
        if count := bisect(list(accumulate([len(body) + markup for body in bodies])), self.room):
            return bodies[:count], True
        is_hopeless = bodies and (len(bodies[0]) + markup > self._capacity or not self._has_rows)
        if not is_hopeless or self.room < MARKER_BYTES:
            return [], True
        self.long_lines.append(lines.start)
        start = bodies[0][:MARKER_START_BYTES].decode(errors="ignore")
        return [(start + messages.long_line(lines.start, len(body_of(raw[0])))).encode()], False

    def _add_fold(self, document: Document, fold: Fold, sign: str, label: str) -> bool:
        """Shows a folded picture as one row, which counts as partly seen. Tells whether that fitted."""
        index = fold.lines.start
        size = len(f"{sign}{label.format(index + 1)}".encode()) + self._prefix_bytes(index + 1) + len(fold.body)
        if size > self.room or not self._lines_left:
            return False
        if self.session:
            document.show(self.session, index, index + 1, whole=False)
        self.long_lines.append(index)
        self._add_rows(document, index, [fold.body], sign, label)
        return True

    def _add_rows(self, document: Document, start: int, bodies: list[bytes], sign: str, label: str) -> None:
        """Writes rows that are known to fit, each after its anchor or its number."""
        stop = start + len(bodies)
        if self.numbered:
            prefixes, bar = list(map(str, range(start + 1, stop + 1))), ":"
            if self.session:
                document.show_numbers(self.session, start, stop)
        else:
            prefixes, bar = names_of(document.anchors[start:stop]), "│"
        if label:
            prefixes = [label.format(number) + prefix for number, prefix in enumerate(prefixes, start + 1)]
        texts = b"\n".join(bodies).decode().split("\n")
        rows = sign + f"\n{sign}".join(map(bar.join, zip(prefixes, texts, strict=True)))
        self._add(rows, len(rows.encode()) + 1, len(bodies))
        self._has_rows = True

    def _prefix_bytes(self, highest_number: int) -> int:
        return len(f"{highest_number}:\n") if self.numbered else PREFIX_BYTES

    def size_of(self, text: Text, lines: range) -> int:
        """Estimates the bytes that these lines take as rows."""
        return text.offset(lines.stop) - text.offset(lines.start) + (len(lines) + 1) * (PREFIX_BYTES + 1)

    def _add(self, text: str, size: int, lines: int) -> None:
        self._parts.append(text)
        self.room -= size
        self._lines_left -= lines


def _worth_showing(excerpt: Excerpt) -> list[range]:
    """Returns the lines of an excerpt to show: all of a short one, or else the urgent lines and their neighbours."""
    lines = excerpt.lines
    if 0 < len(lines) <= SHORT_EXCERPT_LINES:
        return [lines]
    if not lines:
        return excerpt.urgent
    return [range(max(run.start - 1, lines.start), min(run.stop + 1, lines.stop)) for run in excerpt.urgent]


def printable(name: str) -> str:
    """Returns a file's name on one line, so that it cannot pass for rows. Bytes that are not UTF-8 are escaped."""
    name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return name.replace("\n", "\\n").replace("\r", "\\r")


def joined(runs: list[range]) -> list[range]:
    """Returns the same lines as runs that are in order and do not touch."""
    found: list[range] = []
    for run in sorted(filter(None, runs), key=lambda run: run.start):
        if found and run.start <= found[-1].stop:
            found[-1] = range(found[-1].start, max(found[-1].stop, run.stop))
        else:
            found.append(run)
    return found
