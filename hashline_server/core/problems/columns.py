"""LSP's columns, which count UTF-16 units, and offsets in a line's bytes."""


def column_at(line: bytes, offset: int) -> int:
    """Returns LSP's column for an offset in a line's bytes."""
    return len(line[:offset].decode(errors="replace").encode("utf-16-le")) // 2


def offset_at(line: bytes, column: int) -> int:
    """Returns the offset in a line's bytes for LSP's column. A column past the end of the line means that end."""
    units = line.rstrip(b"\r\n").decode(errors="replace").encode("utf-16-le")
    return len(units[: 2 * column].decode("utf-16-le", errors="ignore").encode())
