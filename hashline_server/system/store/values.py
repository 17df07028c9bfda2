"""Encodes and decodes the values in the store's columns."""

from typing import TypeVar

from msgspec import DecodeError, json, msgpack

# For a table with a `path`: the file or folder that is the statement's first argument.
UNDER = "(path = ?1 OR substr(path, 1, length(?1) + 1) = ?1 || '/')"

Value = TypeVar("Value")


def as_json(value: object) -> str:
    return json.encode(value).decode()


def decoded(blob: bytes, kind: type[Value]) -> Value | None:
    """Decodes a MessagePack blob, or returns None if the blob is damaged."""
    try:
        return msgpack.decode(blob, type=kind)
    except (DecodeError, UnicodeError, TypeError):
        return None
