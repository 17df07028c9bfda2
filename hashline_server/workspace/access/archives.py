"""Reads what an archive holds, so that a secret is found inside one."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress

from hashline_server.system.files.patterns import MAX_FILE_BYTES

MAX_UNPACKED_BYTES = 32 * 2**20
ZIP = b"PK\x03\x04"
COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def is_an_archive(content: bytes) -> bool:
    """Tells whether these bytes are a zip, a tar or a compressed file."""
    return content.startswith((ZIP, *COMPRESSIONS)) or content[257:262] == b"ustar"


def unpacked(content: bytes) -> bytes:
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
