"""The files into which a shell command has copied or moved a secret. Each is a secret while it has those bytes.

No pattern takes in `env.bak`, so after `mv .env env.bak` only this list does. It holds a hash of each, and no bytes.
"""

import bz2
import gzip
import io
import json
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress

from xxhash import xxh3_64_hexdigest

from hashline_server.system.files import own_files, path_info
from hashline_server.system.files.patterns import MAX_FILE_BYTES, start_of

MAX_COPIES = 1000
SAMPLE_BYTES = 4096
MIN_QUOTED_BYTES = 32  # A text may well hold a shorter one by chance, such as `save-exact=true`.
MAX_UNPACKED_BYTES = 32 * 2**20
ZIP = b"PK\x03\x04"
COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

log = logging.getLogger(__name__)


class SecretCopies:
    """The paths of the copies, which `file` keeps across restarts. A path is in it while its file is unchanged."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._marks: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self._marks = dict(json.loads(own_files.read(file)))

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and path in self._marks and _mark_of(path) in self._marks[path].split(",")

    def add(self, paths: Collection[str]) -> None:
        """Notes these files as copies of a secret, with the content that they have now."""
        if paths:
            marks = self._marks | {path: mark for path in paths if (mark := _mark_of(path))}
            self._marks = dict(list(marks.items())[-max(MAX_COPIES, len(paths)) :])
            self._save()

    def expect(self, path: str, content: bytes) -> None:
        """Marks a path before a secret with these bytes is put there. A copy that is there now stays marked too."""
        present = [_mark_of(path) or ""] if path in self else []
        self._marks[path] = ",".join([*present, _mark(len(content), content[:MAX_FILE_BYTES])])
        self._save()

    def _save(self) -> None:
        try:
            own_files.replace(self._file, json.dumps(self._marks).encode())
        except OSError as error:
            log.warning("The copies of secrets are known only until the daemon stops: %s", error)


def sample_of(path: str) -> bytes:
    """Gives the start of a secret, by which its copies are known."""
    return start_of(path)[:SAMPLE_BYTES]


def brings_a_secret(before: bytes, after: bytes, samples: Collection[bytes]) -> bool:
    """Tells whether a file's change makes it one of the sampled secrets, or makes it hold one, as an archive does."""
    if not samples:
        return False
    is_archive, contents = is_an_archive(after), _unpacked(after)

    def has_come(sample: bytes) -> bool:
        if after == sample:
            return before != after
        if is_archive:
            return sample in contents
        return len(sample) >= MIN_QUOTED_BYTES and sample in after and sample not in before

    return any(has_come(sample) for sample in samples if sample.strip())


def is_an_archive(content: bytes) -> bool:
    """Tells whether these bytes are a zip, a tar or a compressed file."""
    return content.startswith((ZIP, *COMPRESSIONS)) or content[257:262] == b"ustar"


def _unpacked(content: bytes) -> bytes:
    """Returns the start of what a zip or a compressed file holds, and any other content as it is."""
    with suppress(*DAMAGED):
        if content.startswith(ZIP):
            return _unzipped(io.BytesIO(content))
        for magic, opener in COMPRESSIONS.items():
            if content.startswith(magic):
                with opener(io.BytesIO(content)) as file:
                    return file.read(MAX_UNPACKED_BYTES)
    return content


def _unzipped(archive: io.BytesIO) -> bytes:
    """Returns the starts of a zip's members, joined."""
    starts, room = [], MAX_UNPACKED_BYTES
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            with members.open(member) as file:
                starts.append(file.read(min(room, MAX_FILE_BYTES)))
            room -= len(starts[-1])
    return b"".join(starts)


def _mark_of(path: str) -> str | None:
    """Returns a file's size and the hash of its start, or None if it is missing."""
    try:
        return _mark(path_info.status(path).st_size, start_of(path))
    except OSError:
        return None


def _mark(size: int, start: bytes) -> str:
    return f"{size} {xxh3_64_hexdigest(start)}"
