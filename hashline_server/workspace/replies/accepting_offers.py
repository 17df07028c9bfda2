"""Lets the rows of delivered replies count as seen. `sessions/deliveries.py` says when they may."""

from collections.abc import Callable

from hashline_server.workspace.sessions.deliveries import Call, now
from hashline_server.workspace.sessions.sessions import Session
from hashline_server.workspace.state import Workspace


async def accept_before(workspace: Workspace, session: Session, call: Call) -> None:
    """Before a call runs: all that the session had been sent when it arrived."""
    await session.deliveries.wait_for_calls_that_must_not_see(call)
    await accept_due(workspace, session, call)


async def accept_due(workspace: Workspace, session: Session, arriving: Call | None = None) -> None:
    if due := session.deliveries.due(arriving):
        async with workspace.locked([path for call in due for path in call.offered_paths], session.name, is_use=False):
            for call in due:
                _accept(workspace, session, call)


async def accept_on_sending(
    workspace: Workspace, session: Session, call: Call, goes_out_now: Callable[[], bool]
) -> None:
    """Just before a reply is written, so that the store has its rows as seen when the client has them."""
    await accept_due(workspace, session)
    if call.offered_paths:
        async with workspace.locked(call.offered_paths, session.name, is_use=False):
            if goes_out_now() and not session.deliveries.is_changing_since_before(now()):
                _accept(workspace, session, call)


def _accept(workspace: Workspace, session: Session, call: Call) -> None:
    session.deliveries.count(call)
    # A refusal's rows wait for evidence.
    for path in [] if call.is_refused else call.offered_paths:
        if cached := workspace.documents.get(path):
            cached.document.accept(session.name, call.arrived_at)
