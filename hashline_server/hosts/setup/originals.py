"""How each file that set-up has changed can be made what it was, to the byte, while nothing else has changed it.

It holds no copy of a file, since settings hold secrets: only which parts of the new text make up the old.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from rapidfuzz.distance import LCSseq
from xxhash import xxh3_128_hexdigest


class Original(msgspec.Struct):
    """How to restore one file. Each of `parts` is a range of the file as set-up left it, or bytes that it lacks."""

    digest: str  # Of the file as set-up left it.
    parts: list[tuple[int, int] | bytes] | None  # None if there was no file.
    top: str  # The nearest folder above it that set-up did not make.
    own_names: list[str] = []  # Those of our `ListedStrings` that the person had there before.

    def fits(self, content: bytes) -> bool:
        """Tells whether the file is still as set-up left it."""
        return self.digest == xxh3_128_hexdigest(content)

    def restored_from(self, content: bytes) -> bytes | None:
        if self.parts is None:
            return None
        return b"".join(part if isinstance(part, bytes) else content[slice(*part)] for part in self.parts)


def original_of(content: bytes, old: bytes | None, top: str, own_names: list[str]) -> Original:
    """Describes the `old` content of a file in terms of its new `content`."""
    parts: list[tuple[int, int] | bytes] | None = None
    if old is not None:
        steps = [step for step in LCSseq.opcodes(content, old) if step.tag != "delete"]
        parts = [
            (step.src_start, step.src_end) if step.tag == "equal" else old[step.dest_start : step.dest_end]
            for step in steps
        ]
    return Original(xxh3_128_hexdigest(content), parts, top, own_names)


def load(path: str) -> dict[str, Original]:
    """Reads the originals, by path. Without them, set-up is still taken back, but for white space and empty tables."""
    with suppress(OSError, msgspec.DecodeError), open(path, "rb") as file:
        return msgspec.json.decode(file.read(), type=dict[str, Original])
    return {}


def save(path: str, originals: dict[str, Original]) -> None:
    with suppress(OSError, UnicodeEncodeError):
        if not originals:
            os.remove(path)
            return
        Path(path).write_bytes(msgspec.json.encode(originals))
