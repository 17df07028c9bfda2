"""The function that carries out each method."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from hashline_server.protocol import methods
from hashline_server.protocol.methods import Method, Result
from hashline_server.workspace.agents import assigning, committing, rewrites
from hashline_server.workspace.agents.choosing import with_agents_found
from hashline_server.workspace.agents.listing import agents
from hashline_server.workspace.history import blame, diff, forget, listing, review, stage, undo
from hashline_server.workspace.methods import diagnostics, edit, outline, read, search
from hashline_server.workspace.state import Caller

Details = TypeVar("Details")


def _handles(
    method: type[Method[Details]], handler: Callable[[Caller, Any], Awaitable[Result[Details]]]
) -> tuple[str, Callable[[Caller, Any], Awaitable[Result[Any]]]]:
    """Pairs a method's name with its handler, so that the type checker compares their types of result."""
    return method.name, handler


HANDLERS = dict(
    [
        _handles(methods.Read, read.read),
        _handles(methods.Replace, edit.replace),
        _handles(methods.Edit, edit.edit),
        _handles(methods.Patch, edit.patch),
        _handles(methods.Write, edit.write),
        _handles(methods.Undo, with_agents_found(undo.undo)),
        _handles(methods.History, with_agents_found(listing.history)),
        _handles(methods.Show, listing.show),
        _handles(methods.Diff, with_agents_found(diff.diff)),
        _handles(methods.Blame, blame.blame),
        _handles(methods.Stage, with_agents_found(stage.stage)),
        _handles(methods.PrepareCommit, with_agents_found(committing.prepare_commit)),
        _handles(methods.MergeRewrites, rewrites.merge_rewrites),
        _handles(methods.Review, with_agents_found(review.review)),
        _handles(methods.Keep, with_agents_found(review.keep)),
        _handles(methods.Unkeep, review.unkeep),
        _handles(methods.Assign, assigning.assign),
        _handles(methods.Agents, agents),
        _handles(methods.Search, search.search),
        _handles(methods.Outline, outline.outline),
        _handles(methods.Diagnostics, diagnostics.diagnostics),
        _handles(methods.Forget, forget.forget),
    ]
)
