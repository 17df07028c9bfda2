"""Entries of the history, as a person at an editor is told of them."""

from typing import Literal

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import private_id
from hashline_server.protocol import methods, results
from hashline_server.system.store.entries import Edit, Kind
from hashline_server.workspace.history.blame import blame
from hashline_server.workspace.history.listing import history
from hashline_server.workspace.state import Caller

Role = Literal["change", "undo", "redo"]


class TimelineEntry(results.Entry):
    author: str
    isByAgent: bool
    role: Role
    wipedOutByAuthor: str | None


async def timeline(caller: Caller, limit: int) -> list[TimelineEntry]:
    """Newest first."""
    found: list[TimelineEntry] = []
    for details in (await history(caller, methods.History(limit=limit))).details["edits"]:
        if entry := _entry(caller, details["id"]):
            wiper = _entry(caller, details["wipedOutBy"])
            # An undo that goes file by file, or hunk by hunk, takes back no entry whole.
            was_undone = wiper is not None and wiper.is_undo
            found.append(
                {
                    **details,
                    "undone": details["undone"] or was_undone,
                    "author": author_of(entry),
                    "isByAgent": is_by_agent(entry),
                    "role": role_of(caller, entry),
                    "wipedOutByAuthor": author_of(wiper) if wiper and not was_undone else None,
                }
            )
    return found


async def writer_of(caller: Caller, path: str, line: int) -> Edit | None:
    """`line` counts from 0. Raises Refusal."""
    lines = (await blame(caller, methods.Blame(path, offset=line + 1, limit=1))).details["lines"]
    return _entry(caller, lines[0]["id"]) if lines else None


def author_of(entry: Edit) -> str:
    return messages.author_for_person(entry.session, entry.kind, entry.program)


def is_by_agent(entry: Edit) -> bool:
    return entry.session not in ("", messages.PERSON) and entry.kind is not Kind.GIT


def role_of(caller: Caller, entry: Edit) -> Role:
    """An undo of an undo is a redo, and an undo of that is an undo again."""
    depth, undo = 0, entry if entry.is_undo else None
    while undo and undo.is_undo:
        depth += 1
        undo = caller.workspace.store.history.edit(undo.undoes[0]) if undo.undoes else None
    if not depth:
        return "change"
    return "undo" if depth % 2 else "redo"


def _entry(caller: Caller, public: str | None) -> Edit | None:
    return caller.workspace.store.history.edit(private_id(public) or 0) if public else None
