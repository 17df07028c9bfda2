"""`hashline/hook`: takes a host's event as it was sent, and gives the answer in the form that the host wants."""

import json

import msgspec

from hashline_server.hosts.events import Answer
from hashline_server.hosts.known import HOSTS
from hashline_server.hosts.rules import CallSite
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.hooks.answering import Hook
from hashline_server.workspace.state import Workspace


class Params(msgspec.Struct, rename="camel"):
    """What `hashline hook` sends: the host's name, its `event` as JSON text, and the hook's environment."""

    host: str
    event: str
    exclusive: bool
    home: str
    search_path: str
    variables: dict[str, str]


async def answer(workspace: Workspace, given: object) -> str:
    """Handles one event, and returns what the hook is to print. Raises Refusal."""
    try:
        params = msgspec.convert(given, Params)
        host, payload = HOSTS[params.host], json.loads(params.event.removeprefix("\ufeff"))
        found = host.event_in(payload)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else type(error).__name__
        raise Refusal(Code.E_BAD_SHAPE, f"This is not an event of a host that hashline knows: {cause}.") from None
    if not found:
        return ""
    agent, event = found
    place = CallSite(params.home, host.started_in(agent, params.variables), params.variables, agent)
    hook = Hook(workspace, host, agent, place, Environment(search_path=params.search_path, home=params.home))
    said = await hook.answer(event, params.exclusive)
    return "" if said == Answer() else json.dumps(host.output_for(payload, said))
