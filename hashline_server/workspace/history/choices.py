"""What a person has picked in an editor, such as a hunk, a turn or an agent, and which acts that is."""

from msgspec import Struct

from hashline_server.core.weave.model import Maker
from hashline_server.system.store.agents import conversation_of
from hashline_server.system.store.entries import HistoryEntry
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import entries_of, entry_by_id, refresh_history
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.state import Caller

NO_TURN = 0


class Choice(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Some `hunks`, or some `entries`; or else all that is not yet reviewed, as far as the other fields allow."""

    hunks: list[str] | None = None
    entries: list[str] | None = None
    sessions: list[str] | None = None
    subagents: bool = True  # Those of the `sessions`, too.
    candidates: list[str] | None = None  # What one of just these sessions did, but nobody knows which.
    turn: int | None = None
    paths: list[str] | None = None
    kept: bool = False  # What has been kept, too.

    @property
    def is_by_id(self) -> bool:
        return self.hunks is not None or self.entries is not None

    def names(self, session: str) -> bool:
        if self.sessions is None:
            return True
        return session in self.sessions or (self.subagents and conversation_of(session) in self.sessions)

    def takes_in(self, entry: HistoryEntry | Maker) -> bool:
        has_the_candidates = self.candidates is None or sorted(self.candidates) == sorted(entry.candidates)
        return self.names(entry.session) and has_the_candidates and self.turn in (None, entry.turn or NO_TURN)


async def selection_for(caller: Caller, choice: Choice) -> tuple[Selection, list[HistoryEntry]]:
    """Gives the acts that a choice means, and its entries where whole ones are chosen."""
    paths = paths_of(caller, choice)
    if not choice.is_by_id and not choice.kept:
        return await selections.unreviewed(caller, paths, choice.takes_in), []
    await refresh_history(caller)
    if choice.hunks is not None:
        return selections.of_hunks(caller, choice.hunks), []
    if choice.entries is not None:
        entries = [entry_by_id(caller, each) for each in choice.entries]
        return selections.of_entries(caller, {entry.id for entry in entries}), entries
    found = {entry.id: entry for path in paths for entry in entries_of(caller, path) if choice.takes_in(entry)}
    entries = [entry for entry in found.values() if entry.is_reviewed]
    selection = selections.of_authors(caller, {entry.id for entry in entries})
    selection.files = [known for known in selection.files if any(is_under(known.path, path) for path in paths)]
    return await selection.only_pending(caller), [entry for entry in entries if entry.stands and not entry.is_undo]


def paths_of(caller: Caller, choice: Choice) -> list[str]:
    return [EVERYWHERE] if choice.paths is None else list(map(caller.access.to_name, choice.paths))
