"""One file's change, as the store keeps it. A file's weave is made by replaying these in order."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, structs

from hashline_server.core.planning.file import Attributes, File, Form
from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.text import Text, body_of, ending_of, fingerprint_of

UNKNOWN = b"\0unknown\n"  # Stands for a line whose text was not kept. No text has a NUL.
MAX_SPLICES = 10_000


class HunkId(NamedTuple):
    """The `order` of the change that made a hunk, and which of that change's hunks it is."""

    order: int
    number: int


class FileState(Struct, array_like=True, frozen=True):
    """What a path held at one moment, but for the bytes themselves. With no `form`, there was nothing.

    Whatever is not text counts as one line.
    """

    form: Form | None = None
    fingerprint: str = ""
    line_count: int = 0
    is_text: bool = False
    encoding: Encoding = Encoding()
    is_unsaved: bool = False  # It was an editor's text.
    ending: bytes = b""
    is_unended: bool = False  # Its last line had no ending.
    mode: int | None = None

    @classmethod
    def of(cls, raw: bytes | None, text: Text | None, encoding: Encoding, form: Form, mode: int | None) -> "FileState":
        """Describes a file from its bytes, which are None if there is no file, and its text, if it is one."""
        if raw is None:
            return cls()
        if text is None:
            prefix = "" if form is Form.FILE else f"{form.value} "
            return cls(form, f"{prefix}{fingerprint_of(raw)}", line_count=1, mode=mode)
        fingerprint = text.fingerprint if raw is text.data else fingerprint_of(raw) or ""
        is_unended = bool(text.data) and not text.data.endswith((b"\n", b"\r"))
        line_count = text.line_count if text.data else 0
        return cls(form, fingerprint, line_count, True, encoding, False, text.ending, is_unended, mode)

    @classmethod
    def of_file(cls, file: File) -> "FileState":
        version = cls.of(file.raw, file.document.text if file.has_rows else None, file.encoding, file.form, file.mode)
        return structs.replace(version, is_unsaved=True) if file.in_buffer else version

    @property
    def exists(self) -> bool:
        return self.form is not None

    def lines_in(self, raw: bytes | None) -> list[bytes]:
        """Gives this version's lines, from its bytes. If those are None, the lines are unknown."""
        if raw is None or not self.exists:
            return [UNKNOWN] * self.line_count
        if not self.is_text:
            return [raw]
        return self.encoding.to_utf8(raw[len(self.encoding.bom) :]).splitlines(keepends=True)


class Splice(Struct, array_like=True):
    """From line `start` on, `removed` lines gave way to `added` ones. `old` and `new` are empty if not kept."""

    start: int
    removed: int
    added: int
    old: list[bytes] = []
    new: list[bytes] = []
    anchors: str = ""  # Those of the old lines, or of an empty text's row, to be had again if they come back.
    is_layout: bool = False  # It changes only how the code is laid out.
    is_moved_away: bool = False  # The same entry wrote the old lines in another file.
    lost_ending: bytes = b""  # That of the line above, if this left it as the last line, with none.

    @classmethod
    def of(cls, start: int, old: list[bytes], new: list[bytes], anchors: str = "") -> "Splice":
        """Leaves out an empty text's one row, and a line that only gains or loses its ending by an added neighbour."""
        old, new = (lines if lines != [b""] else [] for lines in (old, new))
        lost_ending = b""
        if old and new and len(old) != len(new) and is_only_ended(old[0], new[0]):
            lost_ending = ending_of(old[0])
            start, old, new, anchors = start + 1, old[1:], new[1:], anchors[1:]
        return cls(start, len(old), len(new), old, new, anchors, lost_ending=lost_ending)

    @property
    def changes_only_endings(self) -> bool:
        return self.old != self.new and bodies_of(self.old) == bodies_of(self.new)

    @property
    def stop(self) -> int:
        return self.start + self.removed

    @property
    def old_lines(self) -> list[bytes]:
        return self.old or [UNKNOWN] * self.removed

    @property
    def new_lines(self) -> list[bytes]:
        return self.new or [UNKNOWN] * self.added


class Clash(Struct, array_like=True):
    """Git's other side has replaced the `old` lines, which the file had replaced too, from `start` up to `stop`."""

    start: int
    stop: int
    old: list[bytes]


class Change(Struct, omit_defaults=True):
    """What one entry did to one file: its `splices`, or else a change as a whole, which keeps the old `content`.

    A file whose next change may be missed has its old `content` beside the splices.
    """

    path: str
    before: FileState
    after: FileState
    order: int = 0  # An id drawn when it was made or found, which places it among its file's changes.
    splices: list[Splice] | None = None
    content: bytes | None = None
    renamed_from: str | None = None
    switches: list[HunkId] = []  # For an undo, the hunks that it switched off or on.
    attributes: Attributes | None = None  # Of a file that it removed.
    new_folders: list[str] = []
    generation: tuple[int, int] = (0, 0)  # That of the document which had the splices' anchors.
    is_kept: bool = True  # If not, it has only its shape, and cannot be undone.
    patch: str = ""
    time: float = 0  # If it was observed, the latest that it can have happened. Its entry's time may be later.
    may_be_remains: bool = False  # It made a file, and the same command removed something that was not kept.
    moves_with_repository: bool = False  # It is a rename that only the move of the whole repository takes back.
    last_commit: str = ""  # If a command left it uncommitted, the last commit by then. Only a later one settles it.
    clashes: list[Clash] = []

    @property
    def is_of_a_folder(self) -> bool:
        """Tells whether it only makes, removes or changes a folder, so that git would see nothing in it."""
        return {self.before.form, self.after.form} <= {None, Form.FOLDER}

    def line_counts(self) -> tuple[int, int]:
        """Gives how many lines it added, and how many it removed."""
        if self.splices is not None:
            return sum(each.added for each in self.splices), sum(each.removed for each in self.splices)
        if self.before.fingerprint == self.after.fingerprint:
            return 0, 0
        added, removed = (state.line_count if state.is_text else 0 for state in (self.after, self.before))
        return added, removed

    def size(self) -> int:
        """Gives the bytes that it removed or wrote, whichever are more."""
        removed = sum(sum(map(len, splice.old)) for splice in self.splices or []) + len(self.content or b"")
        return max(removed, sum(sum(map(len, splice.new)) for splice in self.splices or []))

    def shape(self) -> "Change":
        """Gives this without any of the file's text: enough for other changes to keep their places."""
        splices = self.splices and [Splice(each.start, each.removed, each.added) for each in self.splices]
        return structs.replace(
            self, splices=splices, content=None, attributes=None, is_kept=False, patch="", clashes=[]
        )


def spliced(lines: list[bytes], splices: Iterable[Splice], offset: int = 0) -> list[bytes]:
    """Gives the lines after these splices. `offset` is the number of the first of the lines."""
    result: list[bytes] = []
    position = 0
    for splice in splices:
        result += lines[position : splice.start - offset]
        result += splice.new_lines
        position = splice.stop - offset
    return result + lines[position:]


def bodies_of(lines: Iterable[bytes]) -> list[bytes]:
    """Gives the lines without their endings, by which the weave never tells lines apart."""
    return list(map(body_of, lines))


def is_only_ended(one: bytes, other: bytes) -> bool:
    """Tells whether two lines are the same, but that one has no ending."""
    return one != other and (one == body_of(other) or other == body_of(one))
