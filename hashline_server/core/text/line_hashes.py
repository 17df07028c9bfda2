"""A text that can be compared line by line, and says nothing of what the lines hold.

The store keeps this in place of a file that git ignores, and as the base of an editor's buffer.
"""

from xxhash import xxh3_64_hexdigest

from hashline_server.core.text.indentation import indent_of, is_decorator
from hashline_server.core.text.text import Text, body_of, identity_of


def hash_lines(text: Text) -> Text:
    """Returns a text with each line's hash, between the white space that the line had. Decorators are marked `@`."""
    return Text(b"".join(map(_hash_line, text.lines())))


def _hash_line(line: bytes) -> bytes:
    identity = identity_of(line)
    indent = indent_of(identity)
    digest = xxh3_64_hexdigest(identity[indent:]).encode() if identity else b""
    if is_decorator(identity):
        digest = b"@" + digest
    return b"%b%b%b\n" % (identity[:indent], digest, body_of(line)[len(identity) :])
