"""Changes files so that a failure or a crash at any point can be taken back, and nobody's write is lost.

    stage      the new text goes to a temp file, and is synced          a.py: old     temp: new
    verified   the folder is locked, and the file is read once more
    land       the two are swapped, and the folder is synced            a.py: new     temp: old
    release    what came out is looked at, and only then removed        a.py: new

Other programs ignore our lock, so one can write between the last look and the swap. What came out then is not
`old`. If it only has more at its end, that is appended to the new file. Otherwise it is swapped back, and the
edit is planned again. Bytes that neither way can place go to `keep`.

A link takes the same way as a file. A folder is only ever made or removed while it is empty, so the files in it are
writes of their own, in the order of `in_landing_order`.
"""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from hashline_server.core.planning.file import Attributes, Form
from hashline_server.core.text.text import fingerprint_of
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.file_write import (
    MARKS,
    FileWrite,
    Progress,
    content_at,
    content_for,
    progress_of,
    stamp_of,
)
from hashline_server.system.files.holders import has_writer_at_an_offset
from hashline_server.system.files.renaming import Manner
from hashline_server.system.files.symlinks import is_real_folder

WRITER_WAIT_SECONDS = 0.1
CHUNK_BYTES = 2**20
MAC_FLAGS = stat.UF_HIDDEN | stat.UF_NODUMP  # Those that a person sets with `chflags`.

# Puts another program's bytes, which were meant for a path, in a safe place.
Keep = Callable[[str, bytes], None]


class FileMoved(Exception):
    """A file is no longer what the plan was made from."""


class OpenForWriting(BlockingIOError):
    """Another program holds a file open, and would go on writing to the old one, or at the old place."""


def needs_write_in_place(disk: Disk, path: str, status: os.stat_result) -> bool:
    """Whether a rename would lose the file's other names, its owner or its attributes."""
    folder = os.path.dirname(path)
    has_flags = getattr(status, "st_flags", 0) & MAC_FLAGS
    return status.st_nlink > 1 or bool(has_flags) or not (_can_own(disk, folder, status) and disk.may_write(folder))


def rename_is_ruled_out(error: OSError) -> bool:
    """Whether a write in place could succeed, as for a mount point or a label that we may not set."""
    return isinstance(error, OpenForWriting) or error.errno in (errno.EBUSY, errno.EPERM, errno.ENOTSUP)


def missing_folders(disk: Disk, path: str) -> list[str]:
    """The folders that must be made for `path`, innermost first."""
    folders = []
    while disk.status(path := os.path.dirname(path)) is None:
        folders.append(path)
    return folders


def stage(disk: Disk, writes: list[FileWrite]) -> None:
    """Does all that needs space, while no file has changed yet."""
    for write in writes:
        if write.new_folders:
            disk.make_folder(write.new_folders[0], write.umask)
            _sync_folders(disk, {os.path.dirname(folder) for folder in write.new_folders})
        if write.new is not None and write.rewrites and not write.in_place:
            _write_temp(disk, write, write.temp, write.new, write.new_form, write.new_mode)


@contextmanager
def verified(disk: Disk, writes: list[FileWrite]) -> Iterator[list[int]]:
    """Locks the folders, looks once more, and gives the folders' descriptors.

    Raises BlockingIOError if it is worth waiting, and FileMoved if a file has changed.
    """
    with ExitStack() as stack:
        folders = [stack.enter_context(_closing(disk.open_folder(path))) for path in sorted(_folders_of(writes))]
        for folder in folders:
            disk.lock(folder)
        for write in writes:
            if write.rewrites and _is_swapped_out(write) and disk.is_open_for_writing(write.path):
                raise OpenForWriting
            is_taken = write.destination and not write.respells and _has_name(disk, write.destination)
            if is_taken or content_for(disk, write) != write.old:
                raise FileMoved
            if write.stamp and not ((status := disk.status(write.path)) and stamp_of(status) == write.stamp):
                raise FileMoved
            is_resized_in_place = write.in_place and len(write.new or b"") != len(write.old or b"")
            if is_resized_in_place and disk.is_open_for_writing(write.path) and has_writer_at_an_offset(write.path):
                raise OpenForWriting
        yield folders


def in_landing_order(writes: list[FileWrite]) -> list[FileWrite]:
    """Sorts a batch so that a folder is made before what goes into it, and removed after what leaves it.

    Deletions go last, so that no file's only copy is given up early, but for those in a folder that gives way.
    """
    giving_way = tuple(f"{write.path}/" for write in writes if write.old_form is Form.FOLDER and not write.deletes)

    def turn_of(write: FileWrite) -> tuple[int, int]:
        depth = write.final_path.count("/")
        if write.new_form is Form.FOLDER:
            return 0, depth
        if write.path.startswith(giving_way):
            return 1, -depth
        return (3, -depth) if write.deletes else (2, 0)

    return sorted(writes, key=turn_of)


def land(disk: Disk, writes: list[FileWrite], folders: list[int]) -> None:
    """Raises FileMoved if a file has come or gone in this very instant."""
    try:
        for write in in_landing_order(writes):
            if write.old is None and os.path.dirname(write.path) != os.path.dirname(write.temp):
                disk.make_folder(os.path.dirname(write.path), write.umask)
            if write.has_folder:
                _land_folder(disk, write)
            elif write.new is None:
                disk.rename(write.path, write.temp, Manner.REPLACE)
            elif write.old is None:
                disk.rename(write.temp, write.path, Manner.NO_REPLACE)
            elif write.in_place and write.rewrites:
                _overwrite(disk, write, write.path, len(write.old), write.new)
            elif write.rewrites:
                disk.rename(write.temp, write.path, Manner.SWAP)
            if write.new_mode is not None and (write.in_place or write.new_form is Form.FOLDER):
                disk.set_mode(write.path, write.new_mode)
            if write.destination:
                _move(disk, write, write.path, write.destination)
    except (FileExistsError, FileNotFoundError):
        raise FileMoved from None
    for folder in folders:
        disk.sync(folder)
    _sync_folders(disk, {write.path for write in writes if write.new_form is Form.FOLDER and write.old != write.new})


def release(disk: Disk, writes: list[FileWrite], keep: Keep) -> None:
    """Gives up the old files of a change that has landed. Raises FileMoved if it must be rolled back."""
    swapped = list(filter(_is_swapped_out, writes))
    # A program that opened the file just before the swap may not have written yet.
    must_go_back = not _writers_finish(disk, [write.temp for write in swapped if write.rewrites])
    foreign = []
    for write in swapped:
        if (came_out := content_at(disk, write.temp)) not in (None, write.old):
            assert came_out is not None and write.old is not None
            foreign.append((write, came_out))
            must_go_back |= not write.rewrites or not came_out.startswith(write.old)
    if must_go_back and all(progress_of(disk, write) is Progress.DONE for write in writes):
        raise FileMoved
    for write, came_out in foreign:
        if not _carry_appended(disk, write, write.final_path, came_out, write.old, write.new):
            keep(write.final_path, came_out)
    for write in swapped:
        _remove(disk, write.temp)


def roll_back(disk: Disk, write: FileWrite, progress: Progress, keep: Keep) -> None:
    if progress not in (Progress.PARTLY_DONE, Progress.DONE):
        return
    old, new = write.old_and_new()
    if write.destination and progress is Progress.DONE:
        _move(disk, write, write.destination, write.path)
    elif write.respells and disk.status(write.stopover):
        disk.rename(write.stopover, write.path, Manner.NO_REPLACE)
    if write.has_folder:
        _roll_back_folder(disk, write)
    elif old is None:
        disk.rename(write.path, write.temp, Manner.REPLACE)
    elif old == new and not disk.status(write.temp):
        pass
    elif write.in_place and write.old is not None:
        _overwrite(disk, write, write.path, len(content_at(disk, write.path) or b""), write.old)
    elif disk.status(write.temp):
        _swap_back(disk, write, keep)
    elif write.old is not None:
        _write_again(disk, write, write.old)
    if write.old_mode is not None:
        disk.set_mode(write.path, write.old_mode)
    _sync_folders(disk, _folders_of([write]))


def clean_up(disk: Disk, writes: list[FileWrite], keep: Keep | None) -> None:
    """Removes the temp files, and the new folders that stayed empty. With no `keep`, nothing was ever swapped."""
    for write in writes:
        if keep and (content := content_at(disk, write.temp)) is not None and _is_foreign(disk, write, content):
            keep(write.final_path, content)
        if keep and write.respells and (content := content_at(disk, write.stopover)) is not None:
            keep(write.final_path, content)  # Another file has taken its name meanwhile.
            disk.remove(write.stopover)
        _remove(disk, write.temp)
        _remove(disk, write.second_temp)
    remove_empty_folders(disk, [folder for write in writes for folder in write.new_folders])


def remove_empty_folders(disk: Disk, folders: list[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            disk.remove_folder(folder)


def _land_folder(disk: Disk, write: FileWrite) -> None:
    if write.old == write.new:
        return
    if write.old_form is Form.FOLDER:
        disk.remove_folder(write.path)
    elif write.old is not None:
        disk.rename(write.path, write.temp, Manner.REPLACE)
    if write.new_form is Form.FOLDER:
        disk.make_folder(write.path, write.umask)
    elif write.new is not None:
        disk.rename(write.temp, write.path, Manner.NO_REPLACE)


def _roll_back_folder(disk: Disk, write: FileWrite) -> None:
    if write.old_form is write.new_form:
        return
    if write.new_form is Form.FOLDER:
        remove_empty_folders(disk, [write.path])
    elif content_at(disk, write.path) not in (None, MARKS[Form.FOLDER]):
        disk.rename(write.path, write.temp, Manner.REPLACE)
    if write.old_form is Form.FOLDER:
        disk.make_folder(write.path, write.umask)
    elif disk.status(write.temp):
        disk.rename(write.temp, write.path, Manner.NO_REPLACE)
    elif write.old is not None:
        _write_again(disk, write, write.old)


def _write_again(disk: Disk, write: FileWrite, old: bytes) -> None:
    """Brings the old file back from its bytes, where the file itself has been given up."""
    _remove(disk, write.second_temp)
    _write_temp(disk, write, write.second_temp, old, write.old_form, write.old_mode)
    disk.rename(write.second_temp, write.path, Manner.REPLACE)


def _has_name(disk: Disk, path: str) -> bool:
    return disk.status(path) is not None and is_real_folder(os.path.dirname(path))


def _can_own(disk: Disk, folder: str, status: os.stat_result) -> bool:
    if (user := os.geteuid()) != status.st_uid:
        return user == 0
    if user == 0 or status.st_gid in (os.getegid(), *os.getgroups()):
        return True
    # On macOS, a new file has its folder's group.
    return (folders := disk.status(folder)) is not None and folders.st_gid == status.st_gid


def _move(disk: Disk, write: FileWrite, source: str, destination: str) -> None:
    if write.respells:
        disk.rename(source, write.stopover, Manner.NO_REPLACE)
        source = write.stopover
    disk.rename(source, destination, Manner.NO_REPLACE)


def _is_swapped_out(write: FileWrite) -> bool:
    """Whether landing leaves the old file under the temp file's name."""
    is_replaced = write.new != write.old or write.rewrites
    return write.old is not None and write.old_form is not Form.FOLDER and is_replaced and not write.in_place


def _is_foreign(disk: Disk, write: FileWrite, temp_content: bytes) -> bool:
    if fingerprint_of(temp_content) in write.old_and_new():
        return False
    may_be_half_staged = write.new is None and (write.new_size is None or len(temp_content) < write.new_size)
    return not (may_be_half_staged and progress_of(disk, write) is Progress.UNTOUCHED)


def _writers_finish(disk: Disk, paths: list[str]) -> bool:
    deadline = time.monotonic() + WRITER_WAIT_SECONDS
    for path in paths:
        while disk.is_open_for_writing(path):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)
    return True


def _swap_back(disk: Disk, write: FileWrite, keep: Keep) -> None:
    if write.old_and_new()[1] is None:
        disk.rename(write.temp, write.path, Manner.NO_REPLACE)
        return
    restored = content_at(disk, write.temp)
    disk.rename(write.temp, write.path, Manner.SWAP)
    _writers_finish(disk, [write.temp])
    came_out = content_at(disk, write.temp)
    if came_out is not None and fingerprint_of(came_out) != write.old_and_new()[1]:
        if not _carry_appended(disk, write, write.path, came_out, write.new, restored):
            keep(write.path, came_out)
        _remove(disk, write.temp)


def _carry_appended(
    disk: Disk, write: FileWrite, path: str, came_out: bytes, expected: bytes | None, ours: bytes | None
) -> bool:
    """Puts what `came_out` has beyond `expected` behind `ours`, and so before whatever has been appended since."""
    if expected is None or ours is None or not came_out.startswith(expected):
        return False
    try:
        file = disk.open_in_place(path)
    except FileNotFoundError:
        return False
    with _closing(file):
        # Through the descriptor, since another file may take the name at any moment.
        if is_ours := disk.read_part(file, 0, len(ours)) == ours:
            _overwrite_open(disk, write, file, len(ours), ours + came_out[len(expected) :])
    return is_ours and came_out[len(expected) :] in (content_at(disk, path) or b"")


def _write_temp(disk: Disk, write: FileWrite, path: str, content: bytes, form: Form, mode: int | None) -> None:
    if form is Form.LINK:
        disk.make_link(path, content.removeprefix(MARKS[form]))
        return
    # Private until it has its mode: the content may be a secret.
    with _closing(disk.create(path, 0o600 if write.attributes or mode is not None else 0o666, write.umask)) as temp:
        disk.write(temp, content)
        if write.attributes:
            try:
                disk.set_attributes(temp, write.attributes)
            except PermissionError:
                if write.old is not None and write.new is not None:
                    raise
                # A deleted file comes back as ours, rather than not at all.
                disk.set_attributes(temp, Attributes(write.attributes.mode & 0o777, os.geteuid(), os.getegid(), {}))
        if mode is not None:
            disk.set_mode(path, mode)
        disk.sync(temp)


def _overwrite(disk: Disk, write: FileWrite, path: str, size: int, content: bytes) -> None:
    with _closing(disk.open_in_place(path)) as file:
        _overwrite_open(disk, write, file, size, content)


def _overwrite_open(disk: Disk, write: FileWrite, file: int, size: int, content: bytes) -> None:
    """Puts `content` in place of a file's first `size` bytes. What others append meanwhile follows it."""
    if len(content) > size:
        # Appending takes the room without racing them, and shows how much they have added.
        end = disk.append(file, content[size:])
        disk.write(file, content + disk.read_part(file, size, end - len(content)))
    else:
        disk.write(file, content)
    if len(content) < size:
        moved = 0
        while appended := disk.read_part(file, size + moved, CHUNK_BYTES):
            disk.write(file, appended)
            moved += len(appended)
        disk.truncate(file, len(content) + moved)
    if write.attributes and write.attributes.mode & (stat.S_ISUID | stat.S_ISGID):
        with suppress(PermissionError):  # Writing cleared these bits, and only the owner may set them.
            disk.set_attributes(file, write.attributes)
    disk.sync(file)


def _remove(disk: Disk, path: str) -> None:
    if disk.status(path):
        disk.remove(path)


def _sync_folders(disk: Disk, folders: set[str]) -> None:
    for path in folders:
        with _closing(disk.open_folder(path)) as folder:
            disk.sync(folder)


def _folders_of(writes: list[FileWrite]) -> set[str]:
    """Gives the folders in which names change, less those that the batch has yet to make, or has removed."""
    lasting = {os.path.dirname(write.temp) for write in writes}
    others = {os.path.dirname(path) for write in writes for path in (write.path, write.final_path)} - lasting
    return lasting | set(filter(is_real_folder, others))


@contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
