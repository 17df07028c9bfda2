"""git's binary patch, for a change that a text patch cannot carry."""

import hashlib
import string
import zlib
from base64 import b85encode

from hashline_server.core.text.text import common_prefix, common_suffix, differs_over

LINE_BYTES = 52
LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase
MAX_INSERT_BYTES = 127
MAX_DELTA_BYTES = 8 * 2**20
MAX_COPY_BYTES = 2**24 - 1
COPY = b"\xff"  # Four bytes of offset and three of size follow.


def binary_patch(old: bytes | None, new: bytes | None) -> str:
    """Returns what follows a binary file's `diff --git` header. None stands for no file."""
    is_literal = not old or not new or differs_over(MAX_DELTA_BYTES, old, new)
    kind, data = ("literal", new or b"") if is_literal else ("delta", _delta(old or b"", new or b""))
    chunks = _pieces(zlib.compress(data, 1), LINE_BYTES)
    rows = "".join([f"{LINE_LENGTHS[len(chunk) - 1]}{b85encode(chunk, pad=True).decode()}\n" for chunk in chunks])
    return f"index {blob_name(old)}..{blob_name(new)}\nGIT binary patch\n{kind} {len(data)}\n{rows}\n"


def _delta(old: bytes, new: bytes) -> bytes:
    """Returns git's delta from `old` to `new`, which copies their common start and end, and inserts the rest."""
    head = common_prefix(old, new)
    tail = common_suffix(old, new, min(len(old), len(new)) - head)
    inserts = [bytes([len(piece)]) + piece for piece in _pieces(new[head : len(new) - tail], MAX_INSERT_BYTES)]
    sizes = _varint(len(old)) + _varint(len(new))
    return b"".join([sizes, *_copies(0, head), *inserts, *_copies(len(old) - tail, len(old))])


def _copies(start: int, stop: int) -> list[bytes]:
    """Returns the delta's instructions that copy these bytes of the old file."""
    return [
        COPY + at.to_bytes(4, "little") + min(stop - at, MAX_COPY_BYTES).to_bytes(3, "little")
        for at in range(start, stop, MAX_COPY_BYTES)
    ]


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number // 128)


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def blob_name(content: bytes | None, algorithm: str = "sha1") -> str:
    """Returns the name that git gives a blob with this content, or zeros for no file."""
    if content is None:
        return "0" * 40
    digest = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()
