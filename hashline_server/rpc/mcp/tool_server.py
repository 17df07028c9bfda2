"""The MCP server of one agent host: each tool call becomes one call of a method."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import anyio
import msgspec
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from hashline_server.core import messages
from hashline_server.core.render.diff_rows import Brevity
from hashline_server.hosts.events import TICKET_FIELD, Agent
from hashline_server.hosts.host import Host, Json
from hashline_server.hosts.known import host_called
from hashline_server.hosts.rules import CallSite
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Method, Result
from hashline_server.protocol.refusal import Refusal, completed
from hashline_server.protocol.relay import PERSONS_FIELDS, ROW_FORMATS, TOOL_METHODS, TOOL_NAMES
from hashline_server.protocol.version import VERSION
from hashline_server.rpc import calls
from hashline_server.rpc.connection import Connection
from hashline_server.rpc.mcp.host_roots import HostRoots
from hashline_server.rpc.peer import Peer
from hashline_server.workspace.replies.accepting_offers import accept_due
from hashline_server.workspace.sessions.deliveries import Call
from hashline_server.workspace.sessions.sessions import Session
from hashline_server.workspace.state import Caller, Output

# Gemini CLI adds `wait_for_previous` to every schema, and forwards it.
NOT_PARAMS = ("session", TICKET_FIELD, "wait_for_previous")
MAX_JOINED_SESSIONS = 32
MAX_NAME_CHARACTERS = 100


class Options(msgspec.Struct):
    """The params of `hashline/mcp`. `token` is the relay's own, so that its sessions' names outlive the daemon."""

    dialect: str
    token: str
    started_in: str = msgspec.field(name="startedIn")
    variables: dict[str, str] = {}


@dataclass(eq=False)
class ToolCall:
    """One `tools/call`, with its session once that is known."""

    call: Call
    session: Session | None = None
    task: asyncio.Task[object] | None = None  # While it runs.

    def cancel(self) -> None:
        """Marks the call as cancelled, and stops it unless it has begun to change files."""
        if self.task and not self.call.is_cancelled and not self.call.is_changing:
            self.task.cancel()
        self.call.is_cancelled = True


@dataclass
class _Lane:
    """A session, whose calls run in the order of their arrival."""

    session: Session
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def carry_out(self, caller: Caller, method: type[Method[Any]], params: object) -> Result[Any]:
        """Runs a call in its turn. A slow one only starts in its turn, and does not hold up the next."""
        async with self.turn:
            if not method.is_slow:
                return await calls.carry_out(caller, method, params)
        return await calls.carry_out(caller, method, params)


class ToolServer:
    """Answers one host's tool calls, each for the agent that made it and under that agent's rules."""

    def __init__(
        self, connection: Connection, peer: Peer, options: object, call_of: Callable[[object], ToolCall | None]
    ) -> None:
        self._connection, self._peer, self._call_of = connection, peer, call_of
        self._options = msgspec.convert(options, Options)
        self.roots = HostRoots(peer, self._options.started_in)
        self._lanes: dict[str, _Lane] = {}  # The least recently used comes first.
        self._chores: set[asyncio.Task[None]] = set()
        self.server = Server("hashline", version=VERSION, on_call_tool=self._call_tool)
        self.server.middleware.clear()  # Its tracing goes nowhere, and costs a tenth of a read.

    def accept_soon(self, tool_call: ToolCall) -> None:
        """Starts to accept a delivered reply's offers while the model thinks, so that its next call need not."""
        if tool_call.session:
            chore = asyncio.create_task(accept_due(self._peer.workspace, tool_call.session))
            self._chores.add(chore)
            chore.add_done_callback(self._chores.discard)

    def close(self) -> None:
        while self._lanes:
            self._peer.part_from(self._lanes.popitem()[1].session)

    async def _call_tool(
        self, context: ServerRequestContext[object], request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """Handles one `tools/call`. A refusal becomes a result that is marked as an error."""
        if request.name not in (known := TOOL_NAMES[self._options.dialect]):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {request.name!a}. Use one of: {', '.join(known)}.")
        if not (tool_call := self._call_of(context.request_id)):
            return _error("Nothing was written. The call was cancelled.")
        method, arguments = TOOL_METHODS[request.name], request.arguments or {}
        client = context.session.client_params.client_info.name if context.session.client_params else ""
        try:
            if question := await self.roots.update(context, request):
                return question
            lane, caller = self._identify(client, request.meta or {}, arguments, tool_call.call)
            params = _params_for(method, arguments, self._options.dialect)
            return _success(await self._run(tool_call, lane, caller, method, params))
        except Refusal as refusal:
            return _error(completed(refusal.code, refusal.message, method.changes_files))

    def _identify(self, client: str, meta: Json, arguments: Json, call: Call) -> tuple[_Lane, Caller]:
        """Works out which agent makes a call, and returns its lane and its caller, with the host's rules."""
        host, peer, options = host_called(client), self._peer, self._options
        place = CallSite(peer.environment.home, options.started_in, options.variables, None, self.roots.added, meta)
        agent, roots = self._agent_calling(host, place, arguments), peer.roots
        rules = host.binding_rules(replace(place, agent=agent), peer.workspace.settings.current().skipHostHooks)
        # People see this name in the history, and in their editor.
        name = f"{host.label or re.sub('[^A-Za-z0-9-]', '', client)[:24] or 'mcp'}-{options.token}"
        if agent:
            name, call.response = host.session_of(agent), agent.response
            roots = roots.for_agent_in(agent.folder) if agent.folder else roots
        lane = self._lane(name, arguments.get("session"))
        if not host.names_subagents:
            lane.session.note_sharing()
        peer.output = Output(peer.output.max_bytes, host.page_bytes, Brevity.TERSE, has_details=False)
        return lane, peer.caller(call, lane.session, roots, rules)

    def _agent_calling(self, host: Host, place: CallSite, arguments: Json) -> Agent | None:
        """Gives the agent that a hook has announced, or else the one that the host names with the call.

        Raises Refusal if the announcement is missing, since the agent's own rules and folder come with that.
        """
        tickets, ticket = self._peer.workspace.tickets, arguments.get(TICKET_FIELD)
        call_id = host.call_id_in(place.meta, arguments, self._peer.roots.cwd)
        announced, sent = tickets.holder(host.label, call_id or ticket), host.agent_in(place.meta, place)
        conversation = host.session_of(sent) if sent and call_id and host.only_hooks_name_subagents else None
        if announced:
            if conversation:
                # The bridge knows only its first conversation, and the hook only the present one.
                tickets.require_from_now_on(conversation)
            return announced
        if ticket or (conversation and tickets.are_required_of(conversation)):
            raise messages.unknown_caller()
        return sent

    async def _run(
        self, tool_call: ToolCall, lane: _Lane, caller: Caller, method: type[Method[Any]], params: object
    ) -> Result[Any]:
        """Carries out a call, and turns its cancellation into a refusal.

        It is shielded, since the library would cancel it again and again, with no time to let go of a file.
        """
        tool_call.session, tool_call.task = lane.session, asyncio.current_task()
        lane.session.deliveries.begin(caller.call)
        self._connection.begin_request(0)
        try:
            with anyio.CancelScope(shield=True):
                result = await lane.carry_out(caller, method, params)
        except asyncio.CancelledError:
            if not (caller.call.is_cancelled and tool_call.task):
                raise
            tool_call.task.uncancel()  # The task is the library's, and goes on.
            raise Refusal(Code.E_CANCELLED, "The call was cancelled.") from None
        finally:
            tool_call.task = None
            lane.session.deliveries.end(caller.call)
            self._connection.end_request(0)
        return result

    def _lane(self, name: str, subagent: object) -> _Lane:
        """Returns the lane of a session, or of the `subagent` that the model has named, and drops old lanes."""
        if subagent not in (None, ""):
            if not isinstance(subagent, str) or len(subagent) > MAX_NAME_CHARACTERS or not subagent.isprintable():
                message = f"`session` must be a name of at most {MAX_NAME_CHARACTERS} characters."
                raise Refusal(Code.E_BAD_SHAPE, f"{message} Send the corrected call.")
            name += f"/{subagent}"  # Two hosts may well both have a subagent called "worker".
        lane = self._lanes[name] = self._lanes.pop(name) if name in self._lanes else _Lane(self._peer.join(name))
        for old_name in list(self._lanes)[:-MAX_JOINED_SESSIONS]:
            if not self._lanes[old_name].turn.locked():
                self._peer.part_from(self._lanes.pop(old_name).session)
        return lane


def _params_for(method: type[Method[Any]], arguments: Json, dialect: str) -> dict[str, object]:
    """Returns a method's params for a tool's arguments. Unknown arguments stay, so that the check names them."""
    if barred := sorted(PERSONS_FIELDS.get(method.name, set[str]()) & arguments.keys()):
        raise Refusal(Code.E_BAD_SHAPE, f"`{barred[0]}` is not a field here (use path, id). Send the corrected call.")
    params = {name: value for name, value in arguments.items() if name not in NOT_PARAMS}
    if "format" in method.fields:
        params["format"] = ROW_FORMATS[dialect]
    return params


def _success(result: Result[Any]) -> types.CallToolResult:
    """Returns a result's text and images as MCP content."""
    # No structured content: Claude Code and Codex would show the model that JSON in place of the rows.
    content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
    for shown in result.details.get("items", [result.details]):
        if image := shown.get("image"):
            content.append(types.ImageContent(data=image["data"], mime_type=image["mimeType"]))
    return types.CallToolResult(content=content)


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
