"""Looks back through a file's changes, across its renames, to tell who made it and when."""

from collections.abc import Iterator

from hashline_server.core.history.names import FileId, Rename
from hashline_server.core.weave.change import Change
from hashline_server.system.store.changes import Changes


def life_of(path: str, order: float, past: Changes) -> Iterator[tuple[str, Change]]:
    """Yields the session and the shape of each earlier change of the file at a path, newest first, up to its making.

    If the file gave up its name to another and was brought back, as by an undo, neither of those changes counts.
    """
    changes = past.before(path, order)
    while (found := next(changes, None)) and (change := found[1]).after.exists:
        if not change.renamed_from:
            yield found
            if not change.before.exists:
                return
            continue
        source = FileId.of_source(Rename(change.order, change.renamed_from, change.path))
        changes = past.before(*source)
        if source.path == change.renamed_from:
            yield found
        else:
            next(changes, None)


def is_a_draft(path: str, order: float, session: str, past: Changes) -> bool:
    """Tells whether this session made the file that was at a path before this order, and nobody else has changed it."""
    for author, change in life_of(path, order, past):
        if author != session or _makes_file(change):
            return author == session
    return False


def made_at(path: str, order: float, past: Changes) -> int:
    """Gives the order of the change that made the file, or 0 if the file is older than that can be told."""
    return next((change.order for _, change in life_of(path, order, past) if _makes_file(change)), 0)


def _makes_file(change: Change) -> bool:
    return not (change.before.exists or change.renamed_from)
