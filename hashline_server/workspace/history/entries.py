"""Finds entries of the history for a caller: by id, by session, and with what has happened since."""

import heapq
import re
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from rapidfuzz import fuzz, process

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import private_id, public_id
from hashline_server.core.weave.model import Maker
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import other_spellings
from hashline_server.system.store.entries import HistoryEntry, Kind
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.head_moves import sort_out_moves
from hashline_server.workspace.watching.known_files import look_at, notice_changes_of, notice_changes_under
from hashline_server.workspace.watching.renamed_files import follow_renames
from hashline_server.workspace.watching.running_commands import uncredited
from hashline_server.workspace.workers import paced

NO_SESSION = "outside"
NEAR_NAMES = 3
SPAN = re.compile(r"([0-9]{1,6})([smhdw])")
SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
MAX_COMPARED_IDS = 2000


async def refresh_history(caller: Caller, folder: str = EVERYWHERE, only: Collection[str] | None = None) -> None:
    """Brings the history up to the files at or below a path, or to `only` these, and to the fates of unsaved edits."""
    workspace = caller.workspace
    with_unsaved_edits = workspace.fates.paths()
    for path in filter(caller.roots.__contains__, with_unsaved_edits):
        await look_at(workspace, caller.guard, path)
    if only is None:
        await notice_changes_under(workspace, caller.roots.folders if folder == EVERYWHERE else [folder])
    else:
        await notice_changes_of(workspace, only)
    await follow_renames(workspace, caller.environment, caller.roots.folders)
    await sort_out_moves(workspace, caller.environment, caller.roots.folders)
    for path in workspace.fates.paths():
        if path not in with_unsaved_edits and path in caller.roots:  # A rename has just led there.
            await look_at(workspace, caller.guard, path)


def as_recorded(caller: Caller, sent: str) -> str:
    """Gives the real path for a name that was sent. Of a file that has gone, only the history knows the spelling."""
    path, history = caller.access.to_name(sent), caller.workspace.store.history
    if path_info.is_taken(path) or history.ids_touching(path):
        return path
    return next(iter(other_spellings(path, history.paths())), path)


def entries_of(
    caller: Caller, path: str = EVERYWHERE, session: str | None = None, since: int = 0
) -> Iterator[HistoryEntry]:
    """Gives the entries at or below a path that lie wholly in the caller's roots, newest first."""
    entries = caller.workspace.store.history.edits(path, session, since)
    return (entry for entry in entries if all(each in caller.roots for each in entry.paths))


def entry_by_id(caller: Caller, public: str) -> HistoryEntry:
    """Gives the entry with this public id. Raises Refusal if there is none, or it reaches outside the roots."""
    entry_id = private_id(public)
    if entry_id is None or not (entry := caller.workspace.store.history.edit(entry_id)):
        recent = [public_id(each.id) for each in islice(entries_of(caller), MAX_COMPARED_IDS)]
        raise messages.unknown_edit(public, _near(public, recent, least=85))
    if not all(path in caller.roots for path in entry.paths):
        raise messages.outside_root(f"a file of the edit {public}", caller.roots.folders)
    return entry


def selected(
    caller: Caller, path: str, by: list[str] | None, since: str | None, turn: int | None
) -> Iterator[HistoryEntry]:
    """Gives the entries of these sessions, newest first. `by` has whole names."""
    first = first_id_since(caller, since)
    sessions = [None] if by is None else ["" if name == NO_SESSION else name for name in by]
    entries = heapq.merge(*(entries_of(caller, path, session, first) for session in sessions), reverse=True)
    return (entry for entry in entries if turn is None or entry.turn == turn)


def first_id_since(caller: Caller, since: str | None) -> int:
    """Gives the lowest id that `since` takes in, whether that is an entry's id or a span such as `2h`."""
    if span := SPAN.fullmatch(since or ""):
        return int(1000 * (time.time() - int(span[1]) * SECONDS_IN[span[2]]))  # An id is a time in milliseconds.
    return 0 if since is None else entry_by_id(caller, since).id


async def work_in(caller: Caller, entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Gives the entries that stand, less the undos of others among them, which have come to nothing together."""
    entries = [entry async for entry in paced(entries)]
    ids, history = {entry.id for entry in entries}, caller.workspace.store.history

    def goes_back_to_them(undone_id: int) -> bool:
        """Tells whether an entry is one of these, or an undo of one, however many undos lie between."""
        while undone_id not in ids:
            if not (undone := history.edit(undone_id)) or not undone.undoes:
                return False
            undone_id = undone.undoes[0]
        return True

    return [e for e in entries if e.stands and not (e.undoes and all(map(goes_back_to_them, e.undoes)))]


def doubtful_notes(caller: Caller, path: str, by: list[str] | None, since: str | None) -> list[str]:
    """Names the entries that these sessions may have made, and that are left out since another may have.

    It also names those of the sessions whose running commands are left out.
    """
    found = caller.workspace.store.history.with_candidates(path, first_id_since(caller, since)) if by else []
    ids = [public_id(entry.id) for entry in found if entry.stands and not set(by or ()).isdisjoint(entry.candidates)]
    notes = [messages.left_in_doubt(ids)] if ids else []
    return notes + [messages.command_still_runs(session) for session in uncredited(caller, by or [])]


def named(entry: HistoryEntry) -> str:
    return named_maker(entry.as_maker(0))


def named_maker(maker: Maker) -> str:
    """Names an entry and its author for an agent to read, as in a refusal."""
    if not maker.entry:
        return messages.OUTSIDE_CHANGE
    means = maker.kind if maker.kind == Kind.EDIT else maker.program or maker.kind
    return messages.edit_named(public_id(maker.entry), messages.author_named(maker.session, means))


def is_readable(caller: Caller, path: str) -> bool:
    """Tells whether the caller may see this file's history."""
    try:
        caller.access.require_recorded(path)
    except Refusal:
        return False
    return True


def _near(name: str, names: list[str], least: int) -> list[str]:
    near = process.extract(name, names, scorer=fuzz.WRatio, limit=NEAR_NAMES, score_cutoff=least)
    return [each for each, _, _ in near]
