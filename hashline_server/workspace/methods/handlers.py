"""The function that carries out each method."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from hashline_server.protocol import methods
from hashline_server.protocol.methods import Method, Result
from hashline_server.workspace.methods import diagnostics, edit, forget, history, outline, read, search, undo
from hashline_server.workspace.state import Caller

Details = TypeVar("Details")


def _handles(
    method: type[Method[Details]], handler: Callable[[Caller, Any], Awaitable[Result[Details]]]
) -> tuple[str, Callable[[Caller, Any], Awaitable[Result[Any]]]]:
    """Has the type checker hold the handler's result against the method's."""
    return method.name, handler


HANDLERS = dict(
    [
        _handles(methods.Read, read.read),
        _handles(methods.Replace, edit.replace),
        _handles(methods.Edit, edit.edit),
        _handles(methods.Patch, edit.patch),
        _handles(methods.Write, edit.write),
        _handles(methods.Undo, undo.undo),
        _handles(methods.History, history.history),
        _handles(methods.Show, history.show),
        _handles(methods.Search, search.search),
        _handles(methods.Outline, outline.outline),
        _handles(methods.Diagnostics, diagnostics.diagnostics),
        _handles(methods.Forget, forget.forget),
    ]
)
