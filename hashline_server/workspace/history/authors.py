"""Names the authors of changes for a person, who knows an agent by what it was first asked."""

from collections.abc import Iterable, Sequence
from functools import cache

from hashline_server.core import messages
from hashline_server.core.weave.model import Maker
from hashline_server.system.store.entries import HistoryEntry, Kind
from hashline_server.workspace.state import Caller


class Authors:
    """It lasts for one call. A title is for the person alone, so no name from here may reach an agent."""

    def __init__(self, caller: Caller) -> None:
        agents = caller.workspace.store.agents
        self.title_of, self._turns_of = cache(agents.title_of), cache(agents.turns_of)

    def named(self, session: str, kind: str = "", program: str = "", candidates: Sequence[str] = ()) -> str:
        if candidates and not session:
            return " or ".join(map(self.named, candidates))
        return messages.author_for_person(session, kind, program, self.title_of(session))

    def of(self, entry: HistoryEntry | Maker) -> str:
        return self.named(entry.session, entry.kind, entry.program, entry.candidates)

    def with_turns(self, makers: Iterable[Maker]) -> list[str]:
        """Gives each author once, with the turns in which it made these changes."""
        turns: dict[str, set[int]] = {}
        for maker in sorted(makers, key=lambda maker: maker.entry):
            own = turns.setdefault(self.of(maker), set())
            if maker.turn and maker.kind != Kind.GIT:
                own.add(maker.turn)
        return [messages.in_turns(author, sorted(numbers)) for author, numbers in turns.items()]

    def prompt_of(self, session: str, turn: int | None) -> str | None:
        return next((each.prompt for each in self._turns_of(session) if each.number == turn), None)
