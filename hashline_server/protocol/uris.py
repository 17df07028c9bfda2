"""File URIs, as editors and agent hosts send them."""

import re
from urllib.parse import unquote, urlsplit

UNDECODABLE = re.compile("[\ud800-\udfff]")
ABSOLUTE_PATH = re.compile("/[^\0\ud800-\udfff]*")


def path_of(uri: str) -> str | None:
    """None for what names no file on this machine."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(parts.path, errors="surrogateescape")
    return (
        path if parts.scheme == "file" and parts.netloc in ("", "localhost") and ABSOLUTE_PATH.fullmatch(path) else None
    )
