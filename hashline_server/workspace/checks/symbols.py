"""Puts the question of a `uses` or a `rename_symbol` to the right server, and refuses the call if none answers."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from hashline_server.core import messages
from hashline_server.core.problems.quoting import fit_to_show
from hashline_server.system.servers.connection import ServerFailed, ServerRefused
from hashline_server.workspace.checks.asking import asker_of
from hashline_server.workspace.servers.runner import Requester, Runner
from hashline_server.workspace.servers.symbols import Mention
from hashline_server.workspace.state import Caller

WAIT_SECONDS = 15  # Within the time that a stopping daemon gives its calls.

Answer = TypeVar("Answer")


async def ask_about(
    caller: Caller, mention: Mention, question: Callable[[Runner, Requester], Coroutine[Any, Any, Answer]], by_text: str
) -> Answer:
    """Returns the answer to `question` from the server of the mention's file.

    Raises Refusal if no whole answer comes. The refusal ends with `by_text`, which says how to do without a server.
    """
    servers = caller.workspace.servers
    choice = servers.for_file(mention.path, caller.settings, caller.guard)
    if not caller.settings.checks:
        raise messages.no_server("the setting `checks` is off", by_text)
    if choice.unallowed:
        raise messages.no_server(f"{choice.unallowed.name} {messages.NEEDS_CONSENT}", by_text)
    if not choice.of_project:
        raise messages.no_server("none is known for this kind of file", by_text)
    runner = choice.of_project.runner
    answer = servers.in_background(question(runner, asker_of(caller)))
    if not (await asyncio.wait([answer], timeout=WAIT_SECONDS))[0]:
        raise messages.no_server(f"{runner.kind.name} is still at work, and may answer if you ask again", by_text)
    try:
        return answer.result()
    except ServerFailed as failure:
        reason = fit_to_show(failure.reason, mention.text) if isinstance(failure, ServerRefused) else ""
        raise messages.no_server(f"{runner.kind.name} {failure}{reason and f' ({reason})'}", by_text) from None
