"""LSP's framing: headers, a blank line, then so many bytes of JSON."""

import re

MAX_HEADER_BYTES = 4096
MAX_BODY_BYTES = 256 * 2**20
CONTENT_LENGTH = rb"(?im)^content-length:[ \t]*([0-9]{1,20})[ \t]*\r?$"


class BrokenFraming(Exception):
    """The stream cannot be followed any further."""


class Frames:
    """Takes bytes as they come, and gives whole bodies."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._length: int | None = None
        self.headers = b""  # Those of the last body that was given.

    def __len__(self) -> int:
        return len(self._pending)

    def feed(self, data: bytes) -> None:
        self._pending += data

    def next_body(self) -> bytearray | None:
        """Raises BrokenFraming."""
        if self._length is None:
            end = self._pending.find(b"\r\n\r\n", 0, MAX_HEADER_BYTES)
            if end < 0:
                if len(self._pending) >= MAX_HEADER_BYTES or self._pending.startswith((b"{", b"[")):
                    raise BrokenFraming("A message must start with `Content-Length: N`, CRLF and a blank line.")
                return None
            if not (header := re.search(CONTENT_LENGTH, self._pending[:end])):
                raise BrokenFraming("The headers have no valid Content-Length.")
            if (length := int(header[1])) > MAX_BODY_BYTES:
                raise BrokenFraming(f"Content-Length is over the limit of {MAX_BODY_BYTES} bytes.")
            self._length, self.headers = length, bytes(self._pending[: end + 2])
            del self._pending[: end + 4]
        if len(self._pending) < self._length:
            return None
        body = self._pending[: self._length]
        del self._pending[: self._length]
        self._length = None
        return body


def framed(body: bytes, header: bytes = b"") -> bytes:
    """`header` is any further one, with its CRLF."""
    return b"Content-Length: %d\r\n%b\r\n%b" % (len(body), header, body)
