"""A person's Keep and Undo. Unlike an agent's, such an undo does all that it can, and says what it has left."""

import os
from dataclasses import dataclass, field

from msgspec import Struct

from hashline_server.core import messages
from hashline_server.core.authorship.review import Piece, blocked_hunks, pieces_of, text_without, try_undo, undoings_of
from hashline_server.core.history.past import Past
from hashline_server.core.history.undo import Leniency
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import printable
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.history import Edit, Kind
from hashline_server.workspace.history.entries import catch_up, entries_of, entry_by_id, past_of, work_in
from hashline_server.workspace.history.hunk_ids import pieces_in
from hashline_server.workspace.history.review import mark_kept
from hashline_server.workspace.history.timeline import author_of, role_of
from hashline_server.workspace.history.undo import Task, take_back
from hashline_server.workspace.history.unreviewed import Pieces, files_of, size_of, unreviewed
from hashline_server.workspace.replies.edit_report import Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import work

NO_TURN = 0


class Choice(Struct, forbid_unknown_fields=True):
    """Some `hunks`, or some `entries`; or else all that is not yet reviewed, as far as the other fields allow."""

    hunks: list[str] | None = None
    entries: list[str] | None = None
    sessions: list[str] | None = None
    turn: int | None = None
    paths: list[str] | None = None
    kept: bool = False  # What has been kept, too.

    def takes_in(self, entry: Edit) -> bool:
        is_theirs = self.sessions is None or entry.session in self.sessions
        return is_theirs and self.turn in (None, entry.turn or NO_TURN)


@dataclass
class Verdict:
    """`entries` are the undo's own, by which it is undone in turn."""

    done: str = ""
    left: list[str] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    is_redo: bool = False


async def keep(caller: Caller, choice: Choice) -> None:
    pieces = await _pieces_for(caller, choice)
    mark_kept(caller, pieces.past, pieces.all)


async def text_before(caller: Caller, choice: Choice) -> str | None:
    """The chosen file without the chosen changes. None if it has none."""
    pieces = await _pieces_for(caller, choice)
    if not (own := next(iter(pieces.by_file().values()), None)):
        return None
    async with files_of(caller, pieces.past, own) as files:
        return (await work(size_of(files, own), text_without, files, pieces.past, own)).decode(errors="replace")


async def undo(caller: Caller, choice: Choice) -> Verdict:
    """As one change if it can be. But a change goes to the disk or to one buffer, so it may take several."""
    async with caller.session.undo_turn:
        pieces = await _pieces_for(caller, choice)
        roles = {role_of(caller, entry) for entry in pieces.entries.values()}
        verdict, taken, by_file = Verdict(is_redo=roles == {"undo"}), list[Piece](), pieces.by_file()
        batches = [list(by_file)] if by_file else []
        while batches:
            paths = batches.pop()
            try:
                taken += await _undo_at_once(
                    caller, pieces, [each for path in paths for each in by_file[path]], verdict
                )
            except Refusal as refusal:
                if len(paths) > 1 and refusal.code != Code.E_OUTCOME_UNKNOWN:
                    batches += _split(caller, paths)
                else:
                    reason = messages.reason_for_person(refusal)
                    verdict.left += [messages.left_in(_name(caller, path), reason, verdict.is_redo) for path in paths]
    if choice.entries or choice.kept:
        verdict.left += [messages.left_for_want_of_a_copy(e.not_kept) for e in pieces.entries.values() if e.not_kept]
    if names := sorted({_name(caller, pieces.past.path_now(piece.part)) for piece in taken}):
        authors = _authors_of(list(map(pieces.entry_of, taken)))
        is_one_hunk = len(choice.hunks or []) == 1
        verdict.done = messages.redid(names) if verdict.is_redo else messages.undid(authors, names, is_one_hunk)
    elif not verdict.left:
        verdict.left.append(messages.NOTHING_LEFT_FOR_YOU)
    return verdict


async def _pieces_for(caller: Caller, choice: Choice) -> Pieces:
    paths = ["/"] if choice.paths is None else list(map(caller.access.to_name, choice.paths))
    if choice.hunks is None and choice.entries is None and not choice.kept:
        return await unreviewed(caller, paths, choice.takes_in)
    await catch_up(caller)
    if choice.hunks is not None:
        entries, past, pieces = await pieces_in(caller, choice.hunks)
    else:
        if choice.entries is None:
            found = {entry.id: entry for path in paths for entry in entries_of(caller, path) if choice.takes_in(entry)}
            entries = [entry for entry in await work_in(caller, found.values()) if entry.kind is not Kind.GIT]
        else:
            entries = [entry_by_id(caller, each) for each in choice.entries]
        past, parts = await past_of(caller, entries)
        pieces = [piece for part in parts for piece in pieces_of(part)]
    standing = sorted((piece for piece in pieces if piece.part.stands), key=lambda piece: piece.part.order)
    return Pieces({entry.id: entry for entry in entries}, past, standing)


async def _undo_at_once(caller: Caller, pieces: Pieces, own: list[Piece], verdict: Verdict) -> list[Piece]:
    """Gives those that it took back. Raises Refusal, and then leaves the verdict as it is."""
    past, left = pieces.past, []
    async with files_of(caller, past, own) as files:
        trial = await work(size_of(files, own), try_undo, files, past, own)
        for path, blocked in Pieces(pieces.entries, past, trial.blocked).by_file().items():
            if reason := _why_blocked(caller, files[path], past, own, blocked):
                left.append(messages.left_in(_name(caller, path), reason, verdict.is_redo))
    taken = trial.taken if trial.rewind.changes() else []
    if taken:
        task = Task(list(pieces.entries.values()), past, undoings_of(past, taken), leniency=Leniency.WIPED_OUT)
        verdict.entries += filter(None, [(await take_back(caller, task, Style())).edit_id])
    verdict.left += left
    return taken


def _why_blocked(caller: Caller, file: File, past: Past, chosen: list[Piece], blocked: list[Piece]) -> str:
    """Empty if nothing is left of those pieces anyway."""
    wholes = [piece for piece in blocked if not piece.lines]
    hunks = blocked_hunks(file.document, past, chosen, blocked) if file.has_rows else []
    if not (shown := wholes + [piece for hunk in hunks for piece in hunk.pieces]):
        return ""
    own = {piece.part for piece in chosen}
    ids = {part.entry for piece in shown for part in past.in_the_way(piece.part, piece.lines) if part not in own}
    authors = _authors_of(list(filter(None, map(caller.workspace.store.history.edit, sorted(ids)))))
    return messages.changed_since(authors or [messages.YOU if file.in_buffer else "someone"], bool(wholes))


def _authors_of(entries: list[Edit]) -> list[str]:
    turns: dict[str, set[int]] = {}
    for entry in entries:
        turns.setdefault(author_of(entry), set()).update([entry.turn] if entry.turn and entry.kind != Kind.GIT else [])
    return [messages.in_turns(author, sorted(numbers)) for author, numbers in turns.items()]


def _split(caller: Caller, paths: list[str]) -> list[list[str]]:
    """The saved files stay together, unless they are all that there is."""
    saved = [path for path in paths if not caller.workspace.buffers.unsaved(path)]
    together = saved if len(saved) < len(paths) else []
    return [batch for batch in [*([path] for path in paths if path not in together), together] if batch]


def _name(caller: Caller, path: str) -> str:
    name = caller.roots.name_in_root(path)
    return printable(os.path.basename(path) if name == "." else name)
