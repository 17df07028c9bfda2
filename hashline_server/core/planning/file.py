"""A file as one request found it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from msgspec import Struct

from hashline_server.core import messages
from hashline_server.core.identity.document import Document
from hashline_server.core.text.encoding import Encoding
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal


class Form(Enum):
    """The kind of thing that is at a path. A link's bytes are its target, and a folder has no bytes."""

    FILE = "file"
    LINK = "link"
    FOLDER = "folder"


class Attributes(Struct, array_like=True):
    """A file's permissions, owners and extended attributes, which it keeps when it is replaced or restored."""

    mode: int
    owner: int
    group: int
    xattrs: dict[bytes, bytes]


@dataclass(slots=True)
class File:
    """A path's content and document, as one request found them.

    `path` is real and absolute; `name` is how the caller would write it.

    `raw` is None if there is no such file. `obstacle` says why a file that exists has no rows.
    """

    path: str
    name: str
    document: Document
    raw: bytes | None
    encoding: Encoding = field(default_factory=Encoding)
    obstacle: Refusal | None = None
    is_loaded: bool = True  # If not, as for a folder, no edit can do anything with it.
    in_buffer: bool = False
    typed_until: int = -1  # A mark by which to tell whether an editor has changed the file since.
    near_names: Callable[[], list[str]] = list
    form: Form = Form.FILE
    mode: int | None = None  # Its permissions on the disk. A link has none.
    names: Sequence[str] = ()  # Those in it, if it is a folder.

    @property
    def exists(self) -> bool:
        return self.raw is not None

    @property
    def has_rows(self) -> bool:
        """Whether the file exists and can be shown as lines."""
        return self.exists and not self.obstacle

    def require_known(self) -> None:
        """Raises Refusal if the look itself failed, so that nobody knows what is there."""
        if self.obstacle and self.obstacle.code not in (Code.E_NOT_TEXT, Code.E_FILE_TOO_LARGE, Code.E_ENCODING):
            self.require_text()

    def require_text(self) -> Document:
        """Returns the document. Raises Refusal if the file is missing, or cannot be shown as lines."""
        if not self.exists:
            raise messages.not_found(self.name, self.near_names())
        if self.obstacle:
            raise Refusal(self.obstacle.code, self.obstacle.message)
        return self.document
