"""A file's bytes to a `Text` and back, exactly."""

import codecs
import re
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal

SAMPLE_BYTES = 8192
CONTROL_BYTE = re.compile(rb"[\x01-\x06\x0e-\x19\x1c-\x1f]")

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Encoding(NamedTuple):
    """A file's codec, and the byte order mark that the file starts with, if any."""

    name: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def all_for(cls, named: str | None) -> list["Encoding"]:
        """Returns each encoding that a file may have had: the `named` one or else UTF-8, and each that has a mark."""
        return [cls(named or "utf-8"), *(cls(codec, bom) for bom, codec in BOMS.items())]

    def to_bytes(self, data: bytes) -> bytes | None:
        """Returns a whole file's bytes for this UTF-8 text, or None if the encoding cannot hold it."""
        try:
            return self.bom + self.from_utf8(data)
        except UnicodeError:
            return None

    def to_utf8(self, raw: bytes) -> bytes:
        """Converts bytes in this encoding to UTF-8. UTF-8 itself is not checked, so that invalid bytes survive."""
        if self.name == "utf-8":
            return raw
        return raw.decode(self.name, "surrogatepass").encode("utf-8", "surrogatepass")

    def from_utf8(self, data: bytes) -> bytes:
        if self.name == "utf-8":
            return data
        return data.decode("utf-8", "surrogatepass").encode(self.name, "surrogatepass")


def codec_name(name: str) -> str:
    """Returns Python's own spelling of an encoding's name. Raises Refusal if it is not a text encoding."""
    try:
        "a".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise messages.unknown_encoding(name) from None


def decode(name: str, raw: bytes, named: str | None = None) -> tuple[Text, Encoding]:
    """Returns a file's text, and its encoding: that of its byte order mark, or the `named` one, or UTF-8.

    Raises Refusal if the file `name` is not text, or would not be written back as it is.
    """
    marked = (Encoding(codec, bom) for bom, codec in BOMS.items() if raw.startswith(bom))
    encoding = next(marked, Encoding(named or "utf-8"))
    body = raw[len(encoding.bom) :]
    try:
        data = encoding.to_utf8(body)
        exact = encoding.from_utf8(data) == body
    except ValueError:
        exact = False
    if not exact:
        raise messages.not_text(name) if encoding.bom else messages.wrong_encoding(name, encoding.name)
    if b"\0" in data:
        raise _nul_in(name, data)
    return Text(data), encoding


def _nul_in(name: str, data: bytes) -> Refusal:
    """Returns the refusal for a file that holds a NUL. It says where that is, if the rest looks like text."""
    start = data[:SAMPLE_BYTES]
    runs = list(filter(None, start.split(b"\0")))
    # UTF-16 without its mark has a NUL in every other place.
    has_many_nuls = not runs or len(runs) > 3 + sum(map(len, runs)) // 8
    if has_many_nuls or CONTROL_BYTE.search(start):
        return messages.not_text(name)
    at = data.index(b"\0")
    line = data.count(b"\n", 0, at) + data.count(b"\r", 0, at) - data.count(b"\r\n", 0, at) + 1
    return messages.stray_nul(name, line, data.count(b"\0"))


def encode(name: str, text: Text, encoding: Encoding) -> bytes:
    """Returns the bytes of the file `name` for a text. Raises Refusal if the encoding cannot hold the text."""
    try:
        body = encoding.from_utf8(text.data)
    except UnicodeError as error:
        raise messages.unencodable(name, encoding.name, error) from None
    if encoding.to_utf8(body) != text.data:
        raise messages.unencodable(name, encoding.name, "a character would read back as another")
    return encoding.bom + body
