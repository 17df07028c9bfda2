"""Hashes by which an editor's text is compared with the disk's, although editors change endings and encodings."""

from xxhash import xxh3_64_hexdigest

from hashline_server.core.text.text import with_lf

NON_ASCII = bytes(range(128, 256))


def lf_hash(data: bytes) -> str:
    """Hashes a text with LF endings and no final newline, so that texts which differ only in those are equal."""
    data = with_lf(data)
    return xxh3_64_hexdigest(memoryview(data)[: -1 if data.endswith(b"\n") else None])


def ascii_hash(data: bytes) -> str:
    """Hashes only a text's ASCII, as `lf_hash` does, so that it is equal in whichever encoding the file is read."""
    return lf_hash(data.translate(None, NON_ASCII))


NO_FILE = lf_hash(b"")
