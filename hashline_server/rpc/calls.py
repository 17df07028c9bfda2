"""Carries out one call of an agent's method, whichever protocol brought it."""

from typing import Any

from hashline_server.protocol.checks import check
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Method, Result
from hashline_server.protocol.refusal import Refusal, completed
from hashline_server.system.bugs import log_bug
from hashline_server.workspace.agents.presence import note_call
from hashline_server.workspace.checks.telling import with_news
from hashline_server.workspace.methods.handlers import HANDLERS
from hashline_server.workspace.replies.accepting_offers import accept_before
from hashline_server.workspace.replies.reply import refusal_text
from hashline_server.workspace.state import Caller


class Bug(Refusal):
    """The refusal that a caller gets when the daemon itself has failed."""


async def carry_out(caller: Caller, method: type[Method[Any]], params: object) -> Result[Any]:
    """Checks a call's params, runs its handler, and returns the result with any news of the checks.

    Raises a Refusal whose message is complete. A call that changes files must not be cancelled while it is here.
    """
    workspace, session, call = caller.workspace, caller.session, caller.call
    try:
        if call.is_cancelled:
            raise Refusal(Code.E_CANCELLED, "The call was cancelled.")
        call.is_changing = call.changes_files
        caller.guard.require_call_allowed(method.changes_files)
        await accept_before(workspace, session, call)
        record = check(method, params)
        result = await with_news(caller, record, await HANDLERS[method.name](caller, record))
    except Refusal as refusal:
        call.is_refused = True
        raise Refusal(refusal.code, refusal_text(refusal, caller, (method.name, params))) from None
    except Exception as error:
        log_bug(error)
        call.is_cancelled = True
        raise bug(workspace.locations.log, call.changes_files) from None
    finally:
        session.deliveries.end(call)
    session.last_refusal = (0, 0)
    note_call(caller, method)
    return result


def bug(log: str, may_have_changed_files: bool) -> Bug:
    """Returns the refusal for a failure of the daemon, which names its log."""
    code = Code.E_OUTCOME_UNKNOWN if may_have_changed_files else Code.E_IO
    message = f"hashline failed, and {log} says where. Read the file, then try again."
    return Bug(code, completed(code, message, may_have_changed_files))
