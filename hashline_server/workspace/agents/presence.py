"""Keeps track of which agents are running, and of what they were asked."""

from typing import Any

from hashline_server.core import messages
from hashline_server.protocol import methods
from hashline_server.system.files.repositories import Repositories
from hashline_server.system.store.agents import AgentState
from hashline_server.workspace.state import Caller, Workspace

MAX_PROMPT_CHARACTERS = 120


def worktree_around(folder: str) -> str:
    """Gives the worktree that a real path lies in or, outside a repository, the folder itself."""
    return Repositories().worktree_of(folder) or folder


def note_call(caller: Caller, method: type[methods.Method[Any]]) -> None:
    """Notes a call that has succeeded. A session with no host becomes an agent by its first change.

    Taking work back or committing it is no change of its own: a person's script does that too.
    """
    is_own_change = caller.call.changes_files and method not in (methods.Undo, methods.MergeRewrites)
    agents, session = caller.workspace.store.agents, caller.session.name
    if session != messages.PERSON and (is_own_change or agents.presence_of(session)):
        agents.note_act(session, caller.guard.worktree_of(caller.roots.cwd) or caller.roots.cwd)


def begin_turn(workspace: Workspace, conversation: str, worktree: str, prompt: str) -> None:
    """Counts a turn, and keeps the first line of its prompt. Raises Refusal if the settings are not valid."""
    store = workspace.store
    turn = store.sessions.begin_turn(conversation)
    store.agents.note_act(conversation, worktree, AgentState.WORKING)
    if workspace.settings.current().prompts and (line := _first_line(prompt)):
        store.agents.note_prompt(conversation, turn, worktree, line)


def _first_line(prompt: str) -> str:
    line = next(iter(prompt.lstrip()[:MAX_PROMPT_CHARACTERS].splitlines()), "")
    return "".join(character if character.isprintable() else " " for character in line).strip()
