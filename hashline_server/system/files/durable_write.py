"""Changes files so that a failure or a crash at any point can be taken back."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum

from msgspec import Struct, structs

from hashline_server.core.planning.file import Attributes
from hashline_server.core.text.text import common_prefix, fingerprint_of
from hashline_server.system.files.disk import CAN_COPY_XATTRS, Disk


class Write(Struct, array_like=True):
    """One file's way from `old` to `new`, each None for no file, and then to its `destination`."""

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

    @property
    def rewrites(self) -> bool:
        return self.new is not None and self.new != self.old

    @property
    def final_path(self) -> str:
        return self.destination or self.path

    def old_and_new(self) -> tuple[str | None, str | None]:
        return self.fingerprints or (fingerprint_of(self.old), fingerprint_of(self.new))


class Progress(Enum):
    UNTOUCHED = "untouched"
    PARTLY_DONE = "partly done"
    DONE = "done"
    CHANGED_BY_OTHERS = "changed by others"


class FileMoved(Exception):
    """A file is no longer what the plan was made from."""


def needs_write_in_place(disk: Disk, path: str, status: os.stat_result) -> bool:
    """Whether a rename would lose the file's other names, its owner or its attributes."""
    user = os.geteuid()
    can_own = user == 0 or (status.st_uid == user and status.st_gid in (os.getegid(), *os.getgroups()))
    return status.st_nlink > 1 or not (CAN_COPY_XATTRS and can_own and disk.may_write(os.path.dirname(path)))


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """Changes with a file's mode, owner, links and attributes."""
    return status.st_ino, status.st_mode, status.st_nlink, status.st_uid, status.st_gid, status.st_ctime_ns


def missing_folders(disk: Disk, path: str) -> list[str]:
    """The folders that must be made for `path`, innermost first."""
    folders = []
    while disk.status(path := os.path.dirname(path)) is None:
        folders.append(path)
    return folders


def for_the_record(writes: list[Write]) -> list[Write]:
    """The writes with only those contents that a rollback after a crash would need."""
    recorded = []
    for write in writes:
        is_atomic = len(writes) == 1 and write.new is not None and not (write.in_place or write.destination)
        old = None if is_atomic or write.old == write.new else write.old
        fingerprints = write.old_and_new()
        new = write.new if write.in_place else None
        recorded.append(structs.replace(write, old=old, new=new, fingerprints=fingerprints))
    return recorded


def stage(disk: Disk, writes: list[Write]) -> None:
    """Does all that needs space, while no file has changed yet."""
    for write in writes:
        if write.new_folders:
            disk.make_folder(write.new_folders[0])
            _sync_folders(disk, {os.path.dirname(folder) for folder in write.new_folders})
        if write.new is not None and write.rewrites and not write.in_place:
            _write_temp(disk, write, write.new)


@contextmanager
def verified(disk: Disk, writes: list[Write]) -> Iterator[None]:
    """Locks the folders and looks once more. After the body, the folders are synced.

    Raises BlockingIOError if a folder is locked, and FileMoved if a file has changed.
    """
    with ExitStack() as stack:
        folders = [stack.enter_context(_closing(disk.open_folder(path))) for path in sorted(_folders_of(writes))]
        for folder in folders:
            disk.lock(folder)
        for write in writes:
            if disk.read(write.path) != write.old or (write.destination and disk.status(write.destination)):
                raise FileMoved
            if write.stamp and not ((status := disk.status(write.path)) and stamp_of(status) == write.stamp):
                raise FileMoved
        yield
        for folder in folders:
            disk.sync(folder)


def land(disk: Disk, writes: list[Write]) -> None:
    # Deletions go last: until then, no file's only copy has been given up.
    for write in sorted(writes, key=lambda write: write.new is None):
        if write.new is None:
            disk.remove(write.path)
        elif write.in_place:
            _overwrite(disk, write, write.new)
        elif write.rewrites:
            disk.rename(write.temp, write.path)
        if write.destination:
            disk.rename(write.path, write.destination)


def progress_of(disk: Disk, write: Write) -> Progress:
    old, new = write.old_and_new()
    content = _content(disk, write.path)
    if write.destination and content is None:
        arrived = fingerprint_of(_content(disk, write.destination)) == new
        return Progress.DONE if arrived else Progress.CHANGED_BY_OTHERS
    if fingerprint_of(content) == old:
        return Progress.UNTOUCHED
    if fingerprint_of(content) == new:
        return Progress.PARTLY_DONE if write.destination else Progress.DONE
    if write.in_place and content is not None and write.old is not None and write.new is not None:
        # The old text's start is there if a rollback was itself cut off. Truncating comes last in both.
        restored = common_prefix(content, write.old)
        written = restored + common_prefix(content[restored:], write.new[restored:])
        is_long_enough = len(content) >= min(len(write.old), len(write.new))
        if is_long_enough and content[written:] in (b"", write.old[written:]):
            return Progress.PARTLY_DONE
    return Progress.CHANGED_BY_OTHERS


def roll_back(disk: Disk, write: Write, progress: Progress) -> None:
    if progress not in (Progress.PARTLY_DONE, Progress.DONE):
        return
    old, new = write.old_and_new()
    if write.destination and progress is Progress.DONE:
        disk.rename(write.destination, write.path)
    if old is None:
        disk.remove(write.path)
    elif write.old is not None and old != new:
        if write.in_place:
            _overwrite(disk, write, write.old)
        else:
            _remove_temp(disk, write)
            _write_temp(disk, write, write.old)
            disk.rename(write.temp, write.path)
    _sync_folders(disk, _folders_of([write]))


def clean_up(disk: Disk, writes: list[Write]) -> None:
    """Removes the temp files, and the new folders that stayed empty."""
    for write in writes:
        _remove_temp(disk, write)
    remove_empty_folders(disk, [folder for write in writes for folder in write.new_folders])


def remove_empty_folders(disk: Disk, folders: list[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            disk.remove_folder(folder)


def rename_is_ruled_out(error: OSError) -> bool:
    """Whether a write in place could succeed, as for a mount point or a label that we may not set."""
    return error.errno in (errno.EBUSY, errno.EPERM, errno.ENOTSUP)


def _write_temp(disk: Disk, write: Write, content: bytes) -> None:
    # Private until it has the old file's mode: the content may be a secret.
    with _closing(disk.create(write.temp, 0o600 if write.attributes else 0o666)) as temp:
        disk.write(temp, content)
        if write.attributes:
            try:
                disk.set_attributes(temp, write.attributes)
            except PermissionError:
                if write.old is not None and write.new is not None:
                    raise
                # A deleted file comes back as ours, rather than not at all.
                disk.set_attributes(temp, Attributes(write.attributes.mode & 0o777, os.geteuid(), os.getegid(), {}))
        disk.sync(temp)


def _overwrite(disk: Disk, write: Write, content: bytes) -> None:
    with _closing(disk.open_in_place(write.path)) as file:
        disk.write(file, content)
        disk.truncate(file, len(content))
        if write.attributes and write.attributes.mode & (stat.S_ISUID | stat.S_ISGID):
            with suppress(PermissionError):  # Writing cleared these bits, and only the owner may set them.
                disk.set_attributes(file, write.attributes)
        disk.sync(file)


def _remove_temp(disk: Disk, write: Write) -> None:
    if disk.status(write.temp):
        disk.remove(write.temp)


def _content(disk: Disk, path: str) -> bytes | None:
    try:
        return disk.read(path)
    except OSError as error:
        if error.errno in (errno.EISDIR, errno.ELOOP):
            return b"\0something else took its place"
        raise


def _sync_folders(disk: Disk, folders: set[str]) -> None:
    for path in folders:
        with _closing(disk.open_folder(path)) as folder:
            disk.sync(folder)


def _folders_of(writes: list[Write]) -> set[str]:
    return {os.path.dirname(path) for write in writes for path in (write.path, write.final_path)}


@contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
