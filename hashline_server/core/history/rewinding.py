"""Takes back any number of entries as one change.

Each part is undone in turn, newest first, on what the files would be after the undos before it. Only the sum is
written:

    alice   `a = 1` to `a = 2`, then to `a = 3`, and she made new.py
    the plan    `a = 3` to `a = 1`, and new.py is deleted
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.past import Part
from hashline_server.core.history.undo import Undoing, moved_anchors
from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import Shift
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.lineage import Author
from hashline_server.core.planning.file import Attributes, File
from hashline_server.core.planning.hunks import Hunk, NewLine
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.encoding import decode
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal

NO_SEED = -1


class Step(NamedTuple):
    """One undo of one file. A session may have thousands, so it holds no whole text that lines can tell."""

    path: str
    hunks: list[Hunk]
    redo: list[Hunk] | None  # None if it changed the file as a whole.
    raw: bytes | None  # Then, the file before it.
    attributes: Attributes | None
    spare_folders: list[str]


class Track(NamedTuple):
    """A `file` as it would be, the real one that it comes of, and the undos between them."""

    file: File
    origin: File
    steps: tuple[tuple[Undoing, Step], ...] = ()
    first: FileChange | None = None

    @property
    def is_by_lines(self) -> bool:
        return all(step.redo is not None for _, step in self.steps)


class Rewind:
    """Raises Refusal if it is not known what one of the files holds."""

    def __init__(self, files: Mapping[str, File]) -> None:
        for file in files.values():
            file.require_known()
        self._real = files
        self._taken: dict[Part, Undoing] = {}
        self.tracks = {path: Track(file, file) for path, file in files.items()}  # By the path that each would have.
        self.displaced: list[Track] = []  # Files that would be gone, and whose names others would have.

    def take_back(self, undoings: list[Undoing]) -> bool:
        """All of them or none, in this order. Tells whether anything was left of them. Raises Refusal."""
        changed: dict[str, Track] = {}
        displaced = []
        try:
            for undoing in undoings:
                undoing.after = self._taken
                tracks = {path: changed.get(path) or self.tracks[path] for path in undoing.paths}
                if change := undoing.change_for({path: track.file for path, track in tracks.items()}):
                    track = tracks[change.file.path]
                    if change.destination:
                        displaced.append(tracks[change.destination.path])
                        vacated = replace(track.file, raw=None)
                        changed[change.file.path] = Track(vacated, vacated)
                    steps = (*track.steps, (undoing, _step_of(change)))
                    first = track.first or change
                    changed[change.final.path] = Track(_after(change, undoing), track.origin, steps, first)
                if not undoing.was_blocked:
                    self._taken[undoing.part] = undoing
        except Refusal:
            for undoing in undoings:
                self._taken.pop(undoing.part, None)
            raise
        self.tracks |= changed
        self.displaced += displaced
        return bool(changed)

    def changes(self) -> list[FileChange]:
        renames = {track.origin.path: path for path, track in self.tracks.items() if self._is_a_rename(path, track)}
        found = []
        for path, track in self.tracks.items():
            real, final = self._real[path], track.file
            if renames.get(track.origin.path) == path:
                found.append(_sum_of(track, destination=real))
            elif path not in renames and (final.raw != real.raw or (track.origin is real and len(track.steps) == 1)):
                found.append(_sum_of(track if track.origin is real else track._replace(origin=real), destination=None))
        return found

    def _is_a_rename(self, path: str, track: Track) -> bool:
        """Where files take each other's names, each name just gets its content."""
        source = track.origin.path
        is_real = track.origin is self._real[source] and track.origin.exists and track.file.exists
        return source != path and is_real and not self._real[path].exists and not self.tracks[source].file.exists


def hunks_of(track: Track) -> Iterator[Hunk]:
    """What the steps come to, as changes of the real file. Each step must be one of lines."""
    document, position, first_new = track.file.document, 0, 0
    *_, last_origins = _origins(track)
    for index, origin in enumerate([*last_origins, track.origin.document.text.line_count]):
        if origin is not None:
            if origin > position or index > first_new:
                new = zip(document.text.lines(first_new, index), document.anchors[first_new:index], strict=True)
                yield Hunk(position, origin, [NewLine(line, anchor, False) for line, anchor in new])
            position, first_new = origin + 1, index + 1


def places_of(track: Track) -> Iterator[tuple[Part, int, range]]:
    """Each delta that the steps take back, and the real lines between which that happens."""
    count = track.origin.document.text.line_count
    for (undoing, _), lines in zip(track.steps, _origins(track), strict=False):
        for index, place in undoing.places.items():
            above = next((lines[at] for at in reversed(range(place.start)) if lines[at] is not None), None)
            below = next((lines[at] for at in range(place.stop, len(lines)) if lines[at] is not None), None)
            yield undoing.part, index, range(0 if above is None else above + 1, count if below is None else below)


def _origins(track: Track) -> Iterator[list[int | None]]:
    """Before each step, and after the last: which real line each line is."""
    lines: list[int | None] = list(range(track.origin.document.text.line_count))
    for _, step in track.steps:
        yield lines
        for hunk in reversed(step.hunks):
            lines[hunk.start : hunk.stop] = [None] * len(hunk.new)
    yield lines


def _step_of(change: FileChange) -> Step:
    file, redo, growth = change.file, [], 0
    if not change.text and change.raw != file.raw:
        return Step(file.path, [], None, file.raw, change.attributes, change.spare_folders)
    for hunk in change.hunks:
        start, removed = hunk.start + growth, file.document.text.lines(hunk.start, hunk.stop)
        redo.append(Hunk(start, start + len(hunk.new), list(map(NewLine, removed))))
        growth += len(hunk.new) - len(removed)
    return Step(file.path, change.hunks, redo, None, change.attributes, change.spare_folders)


def _after(change: FileChange, undoing: Undoing) -> File:
    file, final = change.file, replace(change.final, raw=change.raw, obstacle=None, in_buffer=change.file.in_buffer)
    if change.text:
        shifts = [Shift(hunk.start, hunk.stop, "".join([line.anchor for line in hunk.new])) for hunk in change.hunks]
        author = Author("", "", 0, public_id(undoing.part.entry) if undoing.chosen is None else "in part")
        changed = events.Changed(change.text.fingerprint, shifts, author, rewritten=change.rewritten)
        return replace(final, document=file.document.supposing(changed, change.text), encoding=file.encoding)
    if change.raw in (None, file.raw):
        obstacle = None if change.raw is None else file.obstacle
        return replace(final, document=file.document, encoding=file.encoding, obstacle=obstacle)
    return _holding(final, file.document)


def _holding(file: File, document: Document) -> File:
    """A file that has come back has its anchors again, if its document still has that text."""
    try:
        text, encoding = decode(file.name, file.raw or b"", document.state.encoding)
    except Refusal as obstacle:
        return replace(file, document=Document.meet(Text(b""), NO_SEED), obstacle=obstacle)
    is_same = document.has_text and document.text.data == text.data
    return replace(file, document=document if is_same else Document.meet(text, NO_SEED), encoding=encoding)


def _sum_of(track: Track, destination: File | None) -> FileChange:
    real, final, steps = track.origin, track.file, [step for _, step in track.steps]
    starts_at_real = track.first is not None and track.first.file is real
    if track.first and starts_at_real and len(steps) == 1:
        return track.first
    attributes = next((step.attributes for step in reversed(steps) if step.attributes), None)
    spare_folders = [folder for step in steps for folder in step.spare_folders]
    whole = FileChange(real, final.raw, destination=destination, attributes=attributes, spare_folders=spare_folders)
    if not (starts_at_real and track.is_by_lines) or final.raw == real.raw:
        return whole
    hunks = list(hunks_of(track))
    return replace(whole, text=final.document.text, hunks=hunks, rewritten=moved_anchors(hunks, real.document))
