"""A file as one request found it, and what a plan would make of it."""

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import Struct

from hashline_server.core import messages
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.hunks import Hunk
from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal


class Attributes(Struct, array_like=True):
    mode: int
    owner: int
    group: int
    xattrs: dict[bytes, bytes]


@dataclass(slots=True)
class File:
    """`path` is real and absolute; `name` is how the caller would write it.

    `raw` is None if there is no such file. `obstacle` says why a file that exists has no rows.
    """

    path: str
    name: str
    document: Document
    raw: bytes | None
    encoding: Encoding = field(default_factory=Encoding)
    obstacle: Refusal | None = None
    is_loaded: bool = True  # If not, as for a folder, nothing at all can be done with it.
    in_buffer: bool = False
    typed_until: int = -1  # Tells whether an editor has changed the file since.
    near_names: Callable[[], list[str]] = list

    @property
    def exists(self) -> bool:
        return self.raw is not None

    def require_known(self) -> None:
        """Raises Refusal if the look itself failed, so that nobody knows what is there."""
        if self.obstacle and self.obstacle.code not in ("E_NOT_TEXT", "E_FILE_TOO_LARGE", "E_ENCODING"):
            self.require_text()

    def require_text(self) -> Document:
        if not self.exists:
            raise messages.not_found(self.name, self.near_names())
        if self.obstacle:
            raise Refusal(self.obstacle.code, self.obstacle.message)
        return self.document


@dataclass(slots=True)
class FileChange:
    """`raw` is the file's new content, or None to delete it.

    `text` and `hunks` say the same in lines, unless the file changes only as a whole.
    """

    file: File
    raw: bytes | None
    text: Text | None = None
    hunks: list[Hunk] = field(default_factory=list)
    encoding: Encoding | None = None  # If not the file's.
    destination: File | None = None
    rewritten: str = ""
    is_write: bool = False
    attributes: Attributes | None = None  # For a file that comes back.
    spare_folders: list[str] = field(default_factory=list)  # To remove, if this leaves them empty.

    @property
    def gains_bom(self) -> bool:
        """Whether a U+FEFF comes to stand first, so that the file will read as another text than `text`."""
        return not (self.encoding or self.file.encoding).bom and (self.raw or b"").startswith(BOM_UTF8)

    @property
    def final(self) -> File:
        return self.destination or self.file


@dataclass(slots=True)
class Plan:
    """The files that change, and those that were addressed but already have the text."""

    changes: list[FileChange]
    unchanged: list[File] = field(default_factory=list)
    warnings: list[messages.Caution] = field(default_factory=list)
    registers: dict[str, tuple[str, list[bytes]]] = field(default_factory=dict)  # Source and lines.
    addressed: dict[str, range] = field(default_factory=dict)  # The first lines cited in each file.
    attempted: dict[str, tuple[int, int]] = field(default_factory=dict)  # Edits, and no-ops among them.
