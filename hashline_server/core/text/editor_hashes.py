"""Fingerprints by which an editor's text is compared with the disk's."""

from xxhash import xxh3_64_hexdigest

from hashline_server.core.text.text import with_lf

NON_ASCII = bytes(range(128, 256))


def lf_hash(data: bytes) -> str:
    """Equal for texts that differ only in their endings, which editors change by themselves."""
    data = with_lf(data)
    return xxh3_64_hexdigest(memoryview(data)[: -1 if data.endswith(b"\n") else None])


def ascii_hash(data: bytes) -> str:
    """Equal also for texts that are the same bytes in different encodings."""
    return lf_hash(data.translate(None, NON_ASCII))


NO_FILE = lf_hash(b"")
