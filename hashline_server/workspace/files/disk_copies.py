"""What the disk holds for a path, read again only when it may have changed."""

import errno
import os
import stat
import time
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz, process

from hashline_server.core import messages
from hashline_server.core.text.editor_hashes import ascii_hash, lf_hash
from hashline_server.core.text.encoding import Encoding, decode
from hashline_server.core.text.text import Text, fingerprint_of
from hashline_server.protocol.limits import MAX_BYTES, MAX_LINES
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.durable_write import missing_folders
from hashline_server.system.files.tree import is_fresh_at
from hashline_server.workspace.access.roots import Roots

NEAR_NAMES = 3

Signature = tuple[int, int, int, int, int]


@dataclass
class DiskCopy:
    """A file's bytes as they were last read, and their text. If they are no text, `obstacle` says why.

    While the file's status matches `signature`, it need not be read again. That is None if the file had changed so
    recently that its timestamps prove nothing. `named_encoding` is the encoding that a caller has asked for.
    """

    raw: bytes
    text: Text | None
    encoding: Encoding
    named_encoding: str | None
    obstacle: Refusal | None = None
    signature: Signature | None = None
    mode: int | None = None
    changed_at: float = 0
    # Its lines' anchors and the document's version, when the document last had this text.
    anchored: tuple[str, int] | None = None

    @classmethod
    def of_bytes(cls, raw: bytes, name: str, named_encoding: str | None) -> "DiskCopy":
        """Decodes a file's bytes. Those that cannot be anchored give a copy with an obstacle and no text."""
        try:
            text, encoding = decode(name, raw, named_encoding)
        except Refusal as obstacle:
            return cls(raw, None, Encoding(), named_encoding, obstacle.with_traceback(None))
        if text.line_count > MAX_LINES:
            return cls(raw, None, encoding, named_encoding, messages.too_large(name, "lines"))
        return cls(raw, text, encoding, named_encoding)

    @cached_property
    def fingerprint(self) -> str:
        return self.text.fingerprint if self.text and self.text.data is self.raw else fingerprint_of(self.raw) or ""

    @cached_property
    def lf_hash(self) -> str:
        return lf_hash(self.text.data if self.text else b"")

    @cached_property
    def ascii_hash(self) -> str | None:
        """The hash of the text's ASCII alone, or None if every editor decodes these bytes as we do."""
        if self.text is None or self.encoding.bom or (self.encoding.name == "utf-8" and self.text.is_utf8):
            return None
        return ascii_hash(self.text.data)


def signature_of(status: os.stat_result) -> Signature:
    """Returns the parts of a status of which at least one changes with the file's content."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_copy(
    disk: Disk, path: str, name: str, status: os.stat_result, named_encoding: str | None, known: DiskCopy | None
) -> DiskCopy | None:
    """Reads a file, and reuses the `known` copy if the bytes are the same. Returns None if the file has gone.

    Raises Refusal for what is too large or is no regular file, and OSError.
    """
    if not stat.S_ISREG(status.st_mode):
        raise messages.not_text(name, "a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file")
    if status.st_size > MAX_BYTES:
        raise messages.too_large(name, "bytes")
    signature = None if is_fresh_at(status.st_ctime_ns, time.time_ns()) else signature_of(status)
    raw = disk.read(path)
    if raw is None:
        return None
    is_same = known and known.raw == raw and known.named_encoding == named_encoding
    copy = known if known and is_same else DiskCopy.of_bytes(raw, name, named_encoding)
    copy.signature, copy.mode, copy.changed_at = signature, stat.S_IMODE(status.st_mode), status.st_ctime
    return copy


def refusal_for(error: OSError, name: str) -> Refusal:
    """Returns the refusal that tells a caller of this error of the file system."""
    reason = error.strerror or type(error).__name__
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return messages.no_access(name, f"cannot be used: {reason}")
    if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
        return messages.impossible_path(name, reason)
    return messages.io_failed(name, reason)


def near_names(disk: Disk, roots: Roots, path: str) -> list[str]:
    """Suggests paths for one that is missing, by putting similar names in place of its first missing part."""
    try:
        missing = [path, *missing_folders(disk, path)][-1]
        folder, wanted = os.path.split(missing)
        names = [name for name in disk.names_in(folder) if name != wanted]
    except OSError:
        return []
    near = process.extract(wanted, names, scorer=fuzz.ratio, processor=str.lower, limit=NEAR_NAMES, score_cutoff=70)
    return [roots.name_of(os.path.join(folder, name) + path[len(missing) :]) for name, _, _ in near]
