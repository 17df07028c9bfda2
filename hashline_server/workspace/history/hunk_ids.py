"""A hunk's id names its pieces: `e1a2d4649f0b.0.2+e1a2d4649f3c.1.0` has each one's entry, file and delta."""

from collections.abc import Iterable

from hashline_server.core import messages
from hashline_server.core.authorship.review import Piece, pieces_of
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.past import Past
from hashline_server.system.store.history import Edit
from hashline_server.workspace.history.entries import entry_by_id, past_of
from hashline_server.workspace.state import Caller


def id_of(pieces: Iterable[Piece]) -> str:
    return "+".join(f"{public_id(piece.part.entry)}.{piece.key}" for piece in pieces)


async def pieces_in(caller: Caller, hunk_ids: list[str]) -> tuple[list[Edit], Past, list[Piece]]:
    """With their entries, and what has happened since. Raises Refusal for an id that names no hunk."""
    names = dict.fromkeys(name for hunk_id in hunk_ids for name in hunk_id.split("+"))
    entries = [entry_by_id(caller, each) for each in dict.fromkeys(name.partition(".")[0] for name in names)]
    past, parts = await past_of(caller, entries)
    known = {id_of([piece]): piece for part in parts for piece in pieces_of(part)}
    if unknown := [name for name in names if name not in known]:
        raise messages.unknown_edit(unknown[0])
    return entries, past, [known[name] for name in names]
