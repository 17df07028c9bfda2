"""Entries of the history, as a person at an editor is told of them."""

from typing import Literal

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import private_id
from hashline_server.protocol import methods, results
from hashline_server.system.store.agents import conversation_of
from hashline_server.system.store.entries import Fate, HistoryEntry, Kind
from hashline_server.workspace.history.authors import Authors
from hashline_server.workspace.history.blame import blame
from hashline_server.workspace.history.listing import history
from hashline_server.workspace.state import Caller

Role = Literal["change", "undo", "redo"]


class TimelineEntry(results.Entry):
    """An entry with its authors named for a person."""

    author: str
    title: str | None
    prompt: str | None
    isByAgent: bool
    isKept: bool
    role: Role
    wipedOutByAuthor: str | None


async def timeline(caller: Caller, limit: int, agent: str | None = None) -> list[TimelineEntry]:
    """Gives the entries of everyone, or of one agent and its subagents, newest first."""
    store, authors, found = caller.workspace.store, Authors(caller), list[TimelineEntry]()
    by = None if agent is None else [each for each in sessions_here(caller) if agent in (each, conversation_of(each))]
    for details in (await history(caller, methods.History(limit=limit, by=by))).details["edits"]:
        if entry := _entry(caller, details["id"]):
            wiper = _entry(caller, details["wipedOutBy"])
            # An undo that goes file by file, or hunk by hunk, takes back no entry whole.
            was_undone = wiper is not None and wiper.is_undo
            found.append(
                {
                    **details,
                    "undone": (details["undone"] and entry.fate is not Fate.DISCARDED) or was_undone,
                    "author": authors.of(entry),
                    "title": authors.title_of(entry.session),
                    "prompt": authors.prompt_of(entry.session, entry.turn),
                    "isByAgent": is_by_agent(entry),
                    "isKept": entry.is_reviewed and store.changes.has_kept_acts(entry.id),
                    "role": role_of(caller, entry),
                    "wipedOutByAuthor": authors.of(wiper) if wiper and not was_undone else None,
                }
            )
    return found


def sessions_here(caller: Caller) -> list[str]:
    """Gives those that have changed a file in the caller's roots."""
    history = caller.workspace.store.history
    return sorted({session for root in caller.roots.folders for session in history.sessions(root)})


async def writer_of(caller: Caller, path: str, line: int) -> HistoryEntry | None:
    """Gives the entry that wrote a line, which counts from 0. Raises Refusal."""
    lines = (await blame(caller, methods.Blame(path, offset=line + 1, limit=1))).details["lines"]
    return _entry(caller, lines[0]["id"]) if lines else None


def is_by_agent(entry: HistoryEntry) -> bool:
    return entry.session not in ("", messages.PERSON) and entry.kind is not Kind.GIT


def role_of(caller: Caller, entry: HistoryEntry) -> Role:
    """Tells whether an entry is a change, an undo or a redo. An undo of a redo is an undo again."""
    depth, undo = 0, entry if entry.is_undo else None
    while undo and undo.is_undo:
        depth += 1
        undo = caller.workspace.store.history.edit(undo.undoes[0]) if undo.undoes else None
    if not depth:
        return "change"
    return "undo" if depth % 2 else "redo"


def _entry(caller: Caller, public: str | None) -> HistoryEntry | None:
    return caller.workspace.store.history.edit(private_id(public) or 0) if public else None
