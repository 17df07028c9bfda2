"""Encodes a change as a row of the table `changes`."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import msgpack, structs

from hashline_server.core.weave.change import Change
from hashline_server.system.store.values import as_json

INSERT = """INSERT INTO changes
    (edit, position, place, path, renamed_from, fingerprint, kept, size, shape, whole, patch)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
ROW_BYTES = 100  # Beside its texts.


class ChangeRow(NamedTuple):
    """Holds a row's values, in the order of `INSERT`."""

    edit: int
    position: int
    place: int
    path: str
    renamed_from: str | None
    fingerprint: str
    kept: str | None
    size: int
    shape: bytes
    whole: bytes | None
    patch: str

    @classmethod
    def of(cls, edit_id: int, position: int, change: Change, kept: Collection[str] | None) -> "ChangeRow":
        """Encodes a change. `kept` names the parts that a person has kept, or is None if none needs a review."""
        shape = msgpack.encode(change.shape())
        whole = msgpack.encode(structs.replace(change, patch="")) if change.is_kept else None
        size = ROW_BYTES + len(shape) + len(whole or b"") + len(change.patch)
        place = change.order, change.path, change.renamed_from, change.after.fingerprint
        return cls(edit_id, position, *place, None if kept is None else as_json(kept), size, shape, whole, change.patch)
