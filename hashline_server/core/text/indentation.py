"""What indentation says of a text's shape, in any language."""

from collections.abc import Iterable

# A formatter adds and drops these, and leaves the rest.
LAYOUT = b" \t\r\n\f,;()'\"`"


def indent_of(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))


def is_blank(line: bytes) -> bool:
    return not line.strip()


def is_decorator(line: bytes) -> bool:
    """Tells whether a line is a decorator or attribute of the line below, as in Python, Java, Rust and C#."""
    return line.lstrip().startswith((b"@", b"#[", b"["))


def squeezed(data: bytes) -> bytes:
    """Returns the text without white space and the punctuation that a formatter adds or drops."""
    return data.translate(None, LAYOUT)


def first_indent(lines: Iterable[bytes]) -> int | None:
    """Returns the indentation of the first line that is not blank."""
    return next((indent_of(line) for line in lines if not is_blank(line)), None)


def heading_of(line: bytes) -> bytes:
    """Returns a header up to its first parenthesis, which stays the same when its parameters change."""
    return line.partition(b"(")[0].strip()


def shifted_line(body: bytes, unit: bytes, levels: int) -> bytes | None:
    """Returns a line indented by some levels, or dedented if they are negative. None if it has too few to lose."""
    if is_blank(body):
        return body
    if levels >= 0:
        return unit * levels + body
    for _ in range(-levels):
        if not body.startswith((unit, b"\t")):
            return None
        body = body[1:] if body.startswith(b"\t") else body[len(unit) :]
    return body
