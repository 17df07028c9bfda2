"""Stores where each agent works, whether it is running, and what it was asked.

A subagent counts as its conversation here.
"""

import time
from enum import StrEnum
from typing import NamedTuple

from hashline_server.system.store.clock import Clock
from hashline_server.system.store.database import Database
from hashline_server.system.store.values import UNDER

RUNNING_SECONDS = 30 * 60
SAVED_EVERY_SECONDS = 30  # An agent that only goes on working is not worth a write for each call.


class AgentState(StrEnum):
    WORKING = "working"  # In a turn.
    WAITING = "waiting"  # Between turns, or with no host that tells of turns.
    ENDED = "ended"  # Its host has closed the conversation.


class Presence(NamedTuple):
    """Says where and when an agent last acted."""

    acted_at: float
    worktree: str
    state: AgentState

    @property
    def is_running(self) -> bool:
        return self.state is not AgentState.ENDED and time.time() - self.acted_at < RUNNING_SECONDS


class Turn(NamedTuple):
    """Holds the prompt that began one turn of a conversation."""

    number: int
    asked_at: float
    prompt: str


def conversation_of(session: str) -> str:
    """Returns the session itself, or the parent of a subagent's session."""
    return session.partition("/")[0]


class Agents:
    """Reads and writes the tables `agents` and `prompts`, and keeps each agent's presence in memory."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._load()

    def running(self) -> dict[str, Presence]:
        return {name: presence for name, presence in self._presences.items() if presence.is_running}

    def presence_of(self, session: str) -> Presence | None:
        return self._presences.get(conversation_of(session))

    def note_act(self, session: str, worktree: str, state: AgentState | None = None) -> None:
        """Notes that an agent has just done something.

        Without a `state`, the agent keeps the state that it has. An agent that is new or had ended becomes `WAITING`.
        """
        last = self.presence_of(session)
        if last and session != conversation_of(session):
            worktree = last.worktree  # A subagent may have a worktree of its own.
        state = state or (last.state if last and last.state is not AgentState.ENDED else AgentState.WAITING)
        presence = Presence(time.time(), worktree, state)
        is_as_before = last and (last.worktree, last.state) == (worktree, state)
        if last and is_as_before and 0 <= presence.acted_at - last.acted_at < SAVED_EVERY_SECONDS:
            return
        self._presences[conversation_of(session)] = presence
        row = conversation_of(session), self._clock.now(), *presence
        self._database.queue("REPLACE INTO agents VALUES (?, ?, ?, ?, ?)", *row)

    def note_prompt(self, conversation: str, turn: int, worktree: str, prompt: str) -> None:
        row = conversation, turn, self._clock.now(), time.time(), worktree, prompt
        self._database.queue("REPLACE INTO prompts VALUES (?, ?, ?, ?, ?, ?)", *row)

    def turns_of(self, session: str) -> list[Turn]:
        """Returns the turns whose prompts are kept, oldest first."""
        sql = "SELECT turn, asked_at, prompt FROM prompts WHERE conversation = ? ORDER BY turn"
        return list(map(Turn._make, self._database.rows(sql, conversation_of(session))))

    def title_of(self, session: str) -> str | None:
        """Returns the agent's first prompt."""
        sql = "SELECT prompt FROM prompts WHERE conversation = ? ORDER BY turn LIMIT 1"
        return next((prompt for (prompt,) in self._database.rows(sql, conversation_of(session))), None)

    def forget_prompts(self, folder: str) -> None:
        """Erases the prompts that were given at or below this folder."""
        self._database.queue(f"DELETE FROM prompts WHERE {UNDER}", folder.rstrip("/"))

    def prune(self, cutoff: float) -> None:
        for table in ("agents", "prompts"):
            self._database.queue(f"DELETE FROM {table} WHERE time < ?", cutoff)
        self._load()

    def _load(self) -> None:
        rows = self._database.rows("SELECT conversation, acted_at, worktree, state FROM agents")
        self._presences = {name: Presence(when, worktree, AgentState(state)) for name, when, worktree, state in rows}
