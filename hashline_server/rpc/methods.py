"""The `hashline/` methods that agents call."""

from collections.abc import Awaitable, Callable

from hashline_server.protocol.params import Params, check
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.methods import diagnostics, edit, forget, history, outline, read, search, undo
from hashline_server.workspace.replies import Result, refusal_text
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


async def call(caller: Caller, method: str, params: object) -> Result:
    """Raises a Refusal whose message is complete."""
    workspace = caller.workspace
    try:
        caller.settings = workspace.settings.current()
        result = await HANDLERS[method](caller, check(method, params))
    except Refusal as refusal:
        raise Refusal(refusal.code, refusal_text(refusal, caller, (method, params))) from None
    finally:
        workspace.store.database.flush()  # Before the reply. If the disk is full, reads go on from memory.
    caller.session.last_refusal = (0, 0)
    return result
