"""LSP positions, in the encoding that was negotiated."""

from lsprotocol import types

from hashline_server.core.text.text import Text, body_of
from hashline_server.workspace.editors.text_changes import Point

# Each encoding's codec, and the bytes in one of its units.
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """Converts between LSP's columns, in the units that were negotiated, and our columns in bytes."""

    def __init__(self, encoding: str) -> None:
        self._codec, self._unit = CODECS[encoding]

    def point(self, text: Text, position: types.Position) -> Point:
        """Returns the place in the text of an LSP position. One past the end of its line means that end."""
        if position.line >= text.line_count:
            return Point(text.line_count, 0)
        body = body_of(text.line(position.line))
        if body.isascii() or self._unit == 1:
            return Point(position.line, min(position.character, len(body)))
        before = self._encoded(body)[: position.character * self._unit]
        return Point(position.line, len(to_bytes(before.decode(self._codec, "surrogatepass"))))

    def start_of(self, text: Text, line: int) -> types.Position:
        """Returns where a line starts. For the line after an unended last one, that is where the text ends."""
        if line >= text.line_count and not text.data.endswith((b"\n", b"\r")):
            return self.end_of(text, text.line_count - 1)
        return types.Position(line, 0)

    def end_of(self, text: Text, line: int) -> types.Position:
        """Returns where a line ends, before its line break."""
        return types.Position(line, len(self._encoded(body_of(text.line(line)))) // self._unit)

    def range_of(self, text: Text, lines: range) -> types.Range:
        """Returns the LSP range that covers these lines, kept within the text and never less than one line."""
        last = text.line_count - 1
        return types.Range(
            types.Position(min(lines.start, last), 0), self.end_of(text, min(max(lines.stop - 1, lines.start), last))
        )

    def _encoded(self, body: bytes) -> bytes:
        return body if self._unit == 1 else body.decode("utf-8", "surrogatepass").encode(self._codec, "surrogatepass")


def lines_of(span: types.Range) -> range:
    """Returns the lines that an LSP range touches: at least one, and not one at whose very start it ends."""
    return range(span.start.line, max(span.end.line + bool(span.end.character), span.start.line + 1))


def to_bytes(text: str) -> bytes:
    """Encodes an editor's text as UTF-8, even if it holds half of a surrogate pair."""
    return text.encode("utf-8", "surrogatepass")
