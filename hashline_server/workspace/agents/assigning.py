"""`assign`: gives an entry that was only observed to an agent, or to the person."""

from hashline_server.core import messages
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.agents.choosing import whole_name
from hashline_server.workspace.chronicle.judging import judge_layout
from hashline_server.workspace.history.entries import NO_SESSION, entry_by_id, refresh_history
from hashline_server.workspace.state import Caller


async def assign(caller: Caller, params: methods.Assign) -> Result[results.Details]:
    """Makes `params.to` the author of an entry. Refuses an edit through hashline, whose author is certain."""
    workspace = caller.workspace
    await refresh_history(caller, only=[])
    await judge_layout(workspace.chronicle, workspace.grammars, entry_by_id(caller, params.id).paths)
    entry = entry_by_id(caller, params.id)
    if entry.kind is Kind.EDIT:
        raise messages.author_is_certain(params.id, entry.session)
    known = {session for root in caller.roots.folders for session in workspace.store.history.sessions(root)}
    name = whole_name(caller, params.to, known.union(entry.candidates))
    session = "" if name == NO_SESSION else name
    agents_kind = Kind.HOST if entry.kind is Kind.HOST else Kind.SHELL
    kind = Kind.OUTSIDE if session in ("", messages.PERSON) else agents_kind
    workspace.chronicle.close(lambda each: each.id == entry.id)
    turn = workspace.store.sessions.turn_of(session)
    workspace.store.history.assign(entry._replace(session=session, kind=kind, turn=turn, candidates=()))
    workspace.tell_editors_of(entry.paths)
    return Result(f"{params.id} is now by {printable(name)}.", {"warnings": []})
