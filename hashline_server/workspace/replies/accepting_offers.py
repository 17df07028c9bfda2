"""Lets the rows of delivered replies count as seen. `sessions/deliveries.py` says when they may."""

from collections.abc import Callable

from hashline_server.workspace.sessions.deliveries import Call, now
from hashline_server.workspace.sessions.sessions import Session
from hashline_server.workspace.state import Workspace


async def accept_before(workspace: Workspace, session: Session, call: Call) -> None:
    """Accepts, before a call runs, the offers of all the replies that the session had been sent when it arrived."""
    await session.deliveries.wait_for_calls_that_must_not_see(call)
    await accept_due(workspace, session, call)


async def accept_due(workspace: Workspace, session: Session, arriving: Call | None = None) -> None:
    """Accepts the offers of the delivered replies that may count by now, or by the time of an `arriving` call."""
    if due := session.deliveries.due(arriving):
        async with workspace.locked([path for call in due for path in call.offered_paths], session.name, is_use=False):
            for call in due:
                _accept(workspace, session, call)


async def accept_on_sending(
    workspace: Workspace, session: Session, call: Call, goes_out_now: Callable[[], bool]
) -> None:
    """Accepts a reply's offers just before it is written, unless a changing call of the session is under way.

    The store then has the rows as seen by the time that the client has them.
    """
    await accept_due(workspace, session)
    if call.offered_paths:
        async with workspace.locked(call.offered_paths, session.name, is_use=False):
            if goes_out_now() and not session.deliveries.is_changing_since_before(now()):
                _accept(workspace, session, call)


def _accept(workspace: Workspace, session: Session, call: Call) -> None:
    """Marks a call's reply as counted, and accepts its offers unless it is a refusal."""
    session.deliveries.count(call)
    # A refusal's rows wait for evidence.
    for path in [] if call.is_refused else call.offered_paths:
        if cached := workspace.documents.get(path):
            cached.document.accept(session.name, call.arrived_at)
