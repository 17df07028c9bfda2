"""One file's part of a change on the disk, and how far it has got."""

import errno
import os
import stat
from enum import Enum

from msgspec import Struct, structs

from hashline_server.core.planning.file import Attributes, Form
from hashline_server.core.text.text import common_prefix, fingerprint_of
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.spelling import as_stored
from hashline_server.system.files.symlinks import is_real_folder

# A write compares and records a link or a folder as if it were a file with these bytes, and then the link's target.
MARKS = {Form.FILE: b"", Form.LINK: b"\0a link to ", Form.FOLDER: b"\0a folder"}


class FileWrite(Struct, array_like=True):
    """One file's way from `old` to `new`, each None for no file, and then to its `destination`.

    `temp` is beside the file or, where the same batch makes or removes a folder above it, beside that folder.
    """

    path: str
    destination: str | None
    temp: str
    old: bytes | None
    new: bytes | None
    attributes: Attributes | None = None
    in_place: bool = False
    new_folders: list[str] = []
    stamp: tuple[int, ...] | None = None  # Of the file whose `attributes` were taken.
    fingerprints: tuple[str | None, str | None] | None = None  # Of `old` and `new`, where those are left out.
    umask: int = 0o022
    new_size: int | None = None  # Where `new` is left out.
    respells: bool = False  # The destination is the same name to this file system.
    old_form: Form = Form.FILE
    new_form: Form = Form.FILE
    old_mode: int | None = None  # Each is set only where the write has to set it.
    new_mode: int | None = None
    is_unstored: bool = False  # It may be a secret, so no copy of it is ever put in the daemon's folder.

    @property
    def rewrites(self) -> bool:
        """Whether it writes a file or a link. A new mode alone takes a new file, unless it is set in place."""
        is_new = self.new != self.old or (self.new_mode is not None and not self.in_place)
        return self.new is not None and self.new_form is not Form.FOLDER and is_new

    @property
    def deletes(self) -> bool:
        return self.new is None and (self.fingerprints is None or self.fingerprints[1] is None)

    @property
    def has_folder(self) -> bool:
        return Form.FOLDER in (self.old_form, self.new_form)

    @property
    def final_path(self) -> str:
        return self.destination or self.path

    @property
    def second_temp(self) -> str:
        """For a rollback, whose half-written file must not be taken for one that was swapped out."""
        return self.temp.removesuffix(".tmp") + "-back.tmp"

    @property
    def stopover(self) -> str:
        """For a file whose name is respelled, since some file systems do nothing when asked for that directly."""
        return self.temp.removesuffix(".tmp") + "-moving.tmp"

    def is_atomic(self, batch: list["FileWrite"]) -> bool:
        """Whether one rename does the whole batch, so that there can be nothing to roll back."""
        return len(batch) == 1 and self.new is not None and not (self.in_place or self.destination or self.has_folder)

    def old_and_new(self) -> tuple[str | None, str | None]:
        return self.fingerprints or (fingerprint_of(self.old), fingerprint_of(self.new))


class Progress(Enum):
    UNTOUCHED = "untouched"
    PARTLY_DONE = "partly done"
    DONE = "done"
    CHANGED_BY_OTHERS = "changed by others"


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """Changes with a file's mode, owner, links and attributes."""
    return status.st_ino, status.st_mode, status.st_nlink, status.st_uid, status.st_gid, status.st_ctime_ns


def for_the_record(writes: list[FileWrite]) -> list[FileWrite]:
    """The writes with only those contents that a rollback after a crash would need."""
    recorded = []
    for write in writes:
        old = None if write.is_atomic(writes) or write.old == write.new else write.old
        new = write.new if write.in_place else None
        if write.is_unstored:
            old = new = None  # A rollback has the temp file to go by.
        recorded.append(
            structs.replace(write, old=old, new=new, fingerprints=write.old_and_new(), new_size=len(write.new or b""))
        )
    return recorded


def progress_of(disk: Disk, write: FileWrite) -> Progress:
    old, new = write.old_and_new()
    if write.respells and disk.status(write.stopover):
        return Progress.CHANGED_BY_OTHERS if disk.status(write.path) else Progress.PARTLY_DONE
    content = content_for(disk, write)
    if write.destination and (content is None or (write.respells and as_stored(write.path) != write.path)):
        arrived = fingerprint_of(content_at(disk, write.destination)) == new
        return Progress.DONE if arrived else Progress.CHANGED_BY_OTHERS
    if fingerprint_of(content) == old and (old != new or _has_mode(disk, write.path, write.old_mode)):
        return Progress.UNTOUCHED
    if fingerprint_of(content) == new:
        is_done = not write.destination and _has_mode(disk, write.path, write.new_mode)
        return Progress.DONE if is_done else Progress.PARTLY_DONE
    if content is None and write.has_folder and old != new:
        return Progress.PARTLY_DONE  # A file and a folder cannot change places in one step.
    if write.in_place and content is not None and _is_mixture(content, write.old or b"", write.new or b""):
        return Progress.PARTLY_DONE
    return Progress.CHANGED_BY_OTHERS


def content_at(disk: Disk, path: str) -> bytes | None:
    try:
        return disk.read(path)
    except OSError as error:
        if error.errno == errno.EISDIR:
            return MARKS[Form.FOLDER]
        if error.errno == errno.ELOOP:
            return MARKS[Form.LINK] + disk.read_link(path)
        raise


def content_for(disk: Disk, write: FileWrite) -> bytes | None:
    """Gives what the write's path holds now. It holds nothing while a link stands in for a folder above it."""
    folder = os.path.dirname(write.path)
    is_reachable = folder == os.path.dirname(write.temp) or is_real_folder(folder)
    return content_at(disk, write.path) if is_reachable else None


def _has_mode(disk: Disk, path: str, mode: int | None) -> bool:
    return mode is None or ((status := disk.status(path)) is not None and stat.S_IMODE(status.st_mode) == mode)


def _is_mixture(content: bytes, old: bytes, new: bytes) -> bool:
    """Whether a write in place that was cut off, or its rollback, could have left this.

    Either writes the longer text's end first, then from the start, and truncates last.
    """
    position = 0
    for source in (old, new, old, new):
        position += common_prefix(content[position:], source[position:])
    return min(len(old), len(new)) <= len(content) == position
