"""What a batch, or an undo, would make of each file."""

from codecs import BOM_UTF8
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import Attributes, File, Form
from hashline_server.core.planning.hunks import PlannedHunk
from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.text import Text


class Action(Enum):
    """What a change does to a file as a whole."""

    CREATE = "created"
    EDIT = "edited"
    RENAME = "renamed"  # Its lines may change too.
    DELETE = "deleted"


class Gist(NamedTuple):
    """How lines came to change, so that a result need not show each. All but `arrivals` count the old lines."""

    substituted: Set[int] = frozenset()
    indented: Sequence[range] = ()
    arrivals: Sequence[int] = ()  # The first of each run of lines that was moved or copied here.
    samples: Sequence[range] = ()  # The first match of each regex.


@dataclass(slots=True, frozen=True)
class FileChange:
    """What a plan does to one file. `raw` is the file's new content, or None to delete it.

    `text` and `hunks` say the same in lines, unless the file changes only as a whole.
    """

    file: File
    raw: bytes | None
    text: Text | None = None
    hunks: list[PlannedHunk] = field(default_factory=list)
    encoding: Encoding | None = None  # If not the file's.
    destination: File | None = None
    rewritten: str = ""
    is_write: bool = False
    gist: Gist = field(default_factory=Gist)
    attributes: Attributes | None = None  # For a file that comes back.
    spare_folders: list[str] = field(default_factory=list)  # To remove, if this leaves them empty.
    switches: Sequence[tuple[int, int]] = ()  # For an undo, the ids of the weave's hunks.
    is_recorded: bool = True  # If not, it is a part of an exchange of names, which is recorded file by file.
    form: Form = Form.FILE
    mode: int | None = None  # If it is to have other permissions, which may be all that changes.
    replaces: bool = False  # As with `mv`, the old file's other names keep it, and it may be read-only.
    is_unstored: bool = False  # It may be a secret, so none of its bytes go into the store, a patch or a document.

    @property
    def action(self) -> Action:
        if self.raw is None:
            return Action.DELETE
        if self.destination:
            return Action.RENAME
        return Action.EDIT if self.file.exists else Action.CREATE

    @property
    def gains_bom(self) -> bool:
        """Whether a U+FEFF comes to stand first, so that the file will read as another text than `text`."""
        return not (self.encoding or self.file.encoding).bom and (self.raw or b"").startswith(BOM_UTF8)

    @property
    def final(self) -> File:
        """The file at the path where the content ends up."""
        return self.destination or self.file


class ShellCredit(NamedTuple):
    """Makes a change a `shell` entry of this session, though another session's call brings it in."""

    session: str
    program: str


@dataclass(slots=True)
class Plan:
    """The files that a batch changes, and those that it addressed but that already have the text."""

    changes: list[FileChange]
    unchanged: list[File] = field(default_factory=list)
    warnings: list[messages.Caution] = field(default_factory=list)
    registers: dict[str, tuple[str, list[bytes]]] = field(default_factory=dict)  # Source and lines.
    addressed: dict[str, range] = field(default_factory=dict)  # The first lines cited in each file.
    attempted: dict[str, tuple[int, int]] = field(default_factory=dict)  # Edits, and no-ops among them.
    is_undo: bool = False
    undoes: list[int] = field(default_factory=list)  # The entries that it takes back, newest first.
    notes: list[str] = field(default_factory=list)  # For its result.
    credit: ShellCredit | None = None

    @property
    def stored_changes(self) -> list[FileChange]:
        return [change for change in self.changes if not change.is_unstored]
