"""Finds the agents that `by` means: by any part of a name, with their subagents, in any worktree of the repository."""

import os
from collections.abc import Awaitable, Callable, Collection, Mapping
from copy import copy
from typing import Any, TypeVar

from rapidfuzz import fuzz, process

from hashline_server.core import messages
from hashline_server.protocol import methods
from hashline_server.protocol.codes import Code
from hashline_server.system.files.repositories import worktrees_of
from hashline_server.system.store.agents import conversation_of
from hashline_server.workspace.access.roots import EVERYWHERE, Roots, is_under
from hashline_server.workspace.history.entries import NO_SESSION
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.running_commands import credit_so_far

ME = "me"
NEAR_NAMES = 3

Outcome = TypeVar("Outcome")
Handler = Callable[[Caller, Any], Awaitable[Outcome]]


def with_agents_found(handler: Handler[Outcome]) -> Handler[Outcome]:
    """Wraps a handler, so that its `params.by` has whole names of sessions, and its caller is where they work."""

    async def handle(caller: Caller, params: Any) -> Outcome:
        await credit_so_far(caller, params.by)  # First, since an agent is known only by its entries.
        if params.by is not None:
            unknown = Code.E_NOTHING_TO_UNDO if isinstance(params, methods.Undo) else Code.E_NOT_FOUND
            params = copy(params)
            caller, params.by = find_agents(caller, params.by, unknown)
        return await handler(caller, params)

    return handle


def find_agents(caller: Caller, names: list[str], unknown: Code = Code.E_NOT_FOUND) -> tuple[Caller, list[str]]:
    """Returns the caller, moved to where these agents work, and their sessions with those of their subagents.

    `unknown` is the code of the refusal for a name that matches nobody.
    """
    history, others = caller.workspace.store.history, other_worktrees(caller)
    elsewhere = {worktree: set(history.sessions(worktree)) for worktree in others}
    known = {session for root in caller.roots.folders for session in history.sessions(root)}.union(*elsewhere.values())
    chosen = [whole_name(caller, name, known, unknown) for name in names]
    subagents = [session for session in sorted(known) if conversation_of(session) in chosen]
    sessions = list(dict.fromkeys([*chosen, *subagents]))
    agents = set(sessions) - {messages.PERSON}
    theirs = [worktree for worktree in others if agents & elsewhere[worktree]]
    if theirs:
        folder = caller.roots.cwd if _works_here(caller, sessions, elsewhere) else _folder_of(caller, chosen[0], theirs)
        caller = standing_in(caller, folder, theirs)
    return caller, sessions


def whole_name(caller: Caller, name: str, known: Collection[str], unknown: Code = Code.E_NOT_FOUND) -> str:
    """Returns the one session whose name is or contains `name`. Raises Refusal if there is none, or several.

    A subagent's name contains its parent's, and where both match, the parent is meant.
    """
    agents = {*known, *map(conversation_of, known)} - {messages.PERSON}
    if name in agents or name in (NO_SESSION, messages.PERSON):
        return name
    if name == ME:
        return messages.PERSON
    is_known_conversation = "/" not in name and caller.workspace.store.agents.presence_of(name)
    if caller.workspace.sessions.get(name) or is_known_conversation:
        return name  # It has changed nothing here.
    holders = {agent for agent in agents if name and name in agent}
    match sorted({conversation_of(agent) if conversation_of(agent) in holders else agent for agent in holders}):
        case [only]:
            return only
        case []:
            near = process.extract(name, [*sorted(agents), NO_SESSION], scorer=fuzz.WRatio, score_cutoff=60)
            raise messages.unknown_session(unknown, name, [each for each, _, _ in near[:NEAR_NAMES]])
        case several:
            raise messages.several_sessions(name, several)


def other_worktrees(caller: Caller) -> list[str]:
    """Gives the repository's other worktrees, unless the caller is confined to a part of its own."""
    own = caller.guard.worktree_of(caller.roots.cwd)
    return [worktree for worktree in worktrees_of(own) if worktree != own] if own and own in caller.roots else []


def standing_in(caller: Caller, folder: str, worktrees: list[str]) -> Caller:
    """Gives the same caller with another working folder, and with these worktrees among its roots."""
    roots = Roots([*worktrees, *caller.roots.folders], folder)
    rules = caller.guard.host_rules
    return Caller(caller.workspace, caller.call, caller.session, roots, caller.environment, caller.output, rules)


def _works_here(caller: Caller, sessions: list[str], elsewhere: Mapping[str, set[str]]) -> bool:
    """Tells whether the first of these sessions is at work in the caller's worktree, or a subagent has worked there.

    `elsewhere` has the sessions of each other worktree.
    """
    store, own = caller.workspace.store, _own_worktree(caller)
    presence = store.agents.presence_of(sessions[0])
    if presence and presence.worktree == own and sessions[0] == conversation_of(sessions[0]):
        return True
    nested = (each for worktree, each in elsewhere.items() if is_under(worktree, own))
    here = set(store.history.sessions(own)).difference(*nested)
    return any(session in here for session in sessions if session != conversation_of(session))


def _folder_of(caller: Caller, session: str, worktrees: list[str]) -> str:
    """Gives the folder like the caller's own, in the one of these worktrees where the session last acted."""
    presence = caller.workspace.store.agents.presence_of(session)
    worktree = presence.worktree if presence and presence.worktree in worktrees else worktrees[0]
    return os.path.normpath(os.path.join(worktree, os.path.relpath(caller.roots.cwd, _own_worktree(caller))))


def _own_worktree(caller: Caller) -> str:
    return caller.guard.worktree_of(caller.roots.cwd) or EVERYWHERE
