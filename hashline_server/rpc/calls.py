"""Carries out one call of an agent's method, whichever protocol brought it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from hashline_server.protocol.params import Params, check
from hashline_server.protocol.refusal import Refusal, opening
from hashline_server.system.bugs import log_bug
from hashline_server.workspace.methods import diagnostics, edit, forget, history, outline, read, search, undo
from hashline_server.workspace.replies.delivering import accept_before
from hashline_server.workspace.replies.reply import Result, refusal_text
from hashline_server.workspace.state import Caller

HANDLERS: dict[str, Callable[[Caller, Params], Awaitable[Result]]] = {
    "read": read.read,
    "replace": edit.replace,
    "edit": edit.edit,
    "patch": edit.patch,
    "write": edit.write,
    "undo": undo.undo,
    "history": history.history,
    "show": history.show,
    "forget": forget.forget,
    "search": search.search,
    "outline": outline.outline,
    "diagnostics": diagnostics.diagnostics,
}


class Bug(Refusal):
    """The daemon itself failed."""


async def carry_out(caller: Caller, method: str, params: object) -> Result:
    """Raises a Refusal whose message is complete. A change that has begun is finished, even if it is cancelled."""
    if not caller.call.changes_files:
        return await _carry_out(caller, method, params)
    change = asyncio.ensure_future(_carry_out(caller, method, params))
    while not change.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([change])
    return change.result()


async def _carry_out(caller: Caller, method: str, params: object) -> Result:
    workspace, session, call = caller.workspace, caller.session, caller.call
    try:
        await accept_before(workspace, session, call)
        result = await HANDLERS[method](caller, check(method, params))
    except Refusal as refusal:
        call.is_refused = True
        raise Refusal(refusal.code, refusal_text(refusal, caller, (method, params))) from None
    except Exception as error:
        log_bug(error)
        call.is_cancelled = True
        raise bug(workspace.locations.log, call.changes_files) from None
    finally:
        session.deliveries.end(call)
    session.last_refusal = (0, 0)
    return result


def bug(log: str, may_have_changed_files: bool) -> Bug:
    code = "E_OUTCOME_UNKNOWN" if may_have_changed_files else "E_IO"
    return Bug(code, f"{opening(code)}hashline failed, and {log} says where. Read the file, then try again.")
