"""The MCP server of one agent host: each tool call becomes one call of a method."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from hashline_server.core.render.diff_rows import Brevity
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Method, Result
from hashline_server.protocol.refusal import Refusal, completed
from hashline_server.protocol.uris import path_of
from hashline_server.protocol.version import VERSION
from hashline_server.rpc import calls
from hashline_server.rpc.connection import Connection
from hashline_server.rpc.mcp import tools
from hashline_server.rpc.mcp.pages import PAGE_BYTES
from hashline_server.rpc.peer import Peer
from hashline_server.workspace.replies.delivering import accept_due
from hashline_server.workspace.sessions.deliveries import Call, now
from hashline_server.workspace.sessions.sessions import Session
from hashline_server.workspace.state import Output

ROOTS_TIMEOUT_SECONDS = 10
MAX_JOINED_SESSIONS = 32
MAX_NAME_CHARACTERS = 100


class Options(msgspec.Struct):
    """`token` is the relay's own, so that its sessions outlive the daemon."""

    dialect: str
    token: str
    started_in: str = msgspec.field(name="startedIn")


@dataclass(eq=False)
class ToolCall:
    call: Call
    session: Session | None = None


@dataclass
class _Lane:
    """A session, whose calls run in the order of their arrival."""

    session: Session
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class ToolServer:
    def __init__(
        self, connection: Connection, peer: Peer, options: object, call_of: Callable[[object], ToolCall | None]
    ) -> None:
        self._connection, self._peer, self._call_of = connection, peer, call_of
        self._options = msgspec.convert(options, Options)
        self._dialect = tools.DIALECTS[self._options.dialect]
        self._lanes: dict[str, _Lane] = {}  # The least recently used comes first.
        self._chores: set[asyncio.Task[None]] = set()
        self.server = Server("hashline", version=VERSION, on_list_tools=self._list_tools, on_call_tool=self._call_tool)

    def accept_soon(self, tool_call: ToolCall) -> None:
        """While the model thinks, so that its next call need not."""

        async def accept(session: Session) -> None:
            await accept_due(self._peer.workspace, session, now())
            self._peer.workspace.store.flush()

        if tool_call.session:
            chore = asyncio.create_task(accept(tool_call.session))
            self._chores.add(chore)
            chore.add_done_callback(self._chores.discard)

    def close(self) -> None:
        while self._lanes:
            self._peer.part_from(self._lanes.popitem()[1].session)

    async def _list_tools(self, _context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": tools.definitions(self._dialect)})

    async def _call_tool(
        self, context: ServerRequestContext[object], request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if not (tool := self._dialect.tools.get(request.name)):
            known = ", ".join(self._dialect.tools)
            raise MCPError(types.INVALID_PARAMS, f"There is no tool `{request.name}`. Use one of: {known}.")
        if not (tool_call := self._call_of(context.request_id)):
            return _error("Nothing was written. The call was cancelled.")
        arguments = request.arguments or {}
        try:
            if not self._peer.roots.folders and (question := await self._ask_for_roots(context, request)):
                return question
            host = context.session.client_params.client_info.name if context.session.client_params else ""
            self._peer.output = Output(self._peer.output.max_bytes, PAGE_BYTES.get(host), Brevity.TERSE, False)
            lane = self._lane(host, arguments.get("session"))
            params = tools.params_for(self._dialect, tool.method, arguments)
            return _success(await self._run(lane, tool_call, tool.method, params))
        except Refusal as refusal:
            return _error(completed(refusal.code, refusal.message, tool.method.changes_files))

    async def _run(self, lane: _Lane, tool_call: ToolCall, method: type[Method[Any]], params: object) -> Result[Any]:
        """In a task of its own, since the library would cancel it again and again, with no time to let go of a file."""
        tool_call.session = lane.session
        lane.session.deliveries.begin(tool_call.call)
        self._connection.begin_request(0)
        running = asyncio.create_task(self._run_in_turn(lane, tool_call.call, method, params))
        running.add_done_callback(lambda _: self._end(lane, tool_call.call, running))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            running.cancel()
            raise

    async def _run_in_turn(self, lane: _Lane, call: Call, method: type[Method[Any]], params: object) -> Result[Any]:
        caller = self._peer.caller(call, lane.session, self._peer.roots)
        async with lane.turn:
            if not method.is_slow:
                return await calls.carry_out(caller, method, params)
        return await calls.carry_out(caller, method, params)

    def _end(self, lane: _Lane, call: Call, running: asyncio.Task[Result[Any]]) -> None:
        if not running.cancelled():
            running.exception()  # Nobody else asks for that of a call that was cancelled.
        lane.session.deliveries.end(call)
        self._connection.end_request(0)

    def _lane(self, host: str, subagent: object) -> _Lane:
        # People see this name in the history, and in their editor.
        name = f"{re.sub('[^A-Za-z0-9-]', '', host)[:24] or 'mcp'}-{self._options.token}"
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

    async def _ask_for_roots(
        self, context: ServerRequestContext[object], request: types.CallToolRequestParams
    ) -> types.InputRequiredResult | None:
        """Takes the host's roots, or gives the reply that makes it repeat the call with them. Raises Refusal."""
        session, answer = context.session, (request.input_responses or {}).get("roots")
        if session.client_capabilities and session.client_capabilities.roots is not None:
            if session.can_send_request:
                try:
                    answer = await session.send_request(
                        types.ListRootsRequest(), types.ListRootsResult, ROOTS_TIMEOUT_SECONDS
                    )
                except MCPError:
                    answer = None
            elif answer is None:
                # From its 2026 revision on, MCP has no requests from the server.
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
        uris = [str(root.uri) for root in answer.roots] if isinstance(answer, types.ListRootsResult) else []
        self._peer.set_folders(list(filter(None, map(path_of, uris))))
        if not self._peer.roots.folders:
            message = f"hashline was started in {self._options.started_in}, and its host names no project folder."
            raise Refusal(
                Code.E_OUTSIDE_ROOT,
                f"{message} Ask the user to add `--root DIR` to `hashline mcp` in the host's MCP settings.",
            )
        return None


def _success(result: Result[Any]) -> types.CallToolResult:
    # No structured content: Claude Code and Codex would show the model that JSON in place of the rows.
    content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
    for shown in result.details.get("items", [result.details]):
        if image := shown.get("image"):
            content.append(types.ImageContent(data=image["data"], mime_type=image["mimeType"]))
    return types.CallToolResult(content=content)


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
