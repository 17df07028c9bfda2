"""MCP on stdio: each tool call becomes one call to the daemon, which the first one starts."""

import signal
from collections.abc import Sequence

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from hashline_server.bridges import mcp_roots, mcp_tools
from hashline_server.bridges.mcp_sessions import Sessions
from hashline_server.client.connection import Result
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.version import VERSION

ROOTS_TIMEOUT_SECONDS = 10


def serve(dialect: str, extra_roots: Sequence[str], max_output_bytes: int | None) -> None:
    """Serves until the host closes stdin."""
    bridge = Bridge(mcp_tools.DIALECTS[dialect], extra_roots, max_output_bytes)
    server = Server("hashline", version=VERSION, on_list_tools=bridge.list_tools, on_call_tool=bridge.call_tool)

    async def run() -> None:
        async with stdio_server() as (from_host, to_host):
            await server.run(from_host, to_host, server.create_initialization_options())

    # A KeyboardInterrupt would wait for the thread that reads stdin, and there is nothing here to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(run)


class Bridge:
    """The handlers for one host."""

    def __init__(self, dialect: mcp_tools.Dialect, extra_roots: Sequence[str], max_output_bytes: int | None) -> None:
        self._dialect = dialect
        self._max_output_bytes = max_output_bytes
        self._folders = mcp_roots.from_launch(extra_roots)
        self._sessions: Sessions | None = None

    async def list_tools(self, _context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": mcp_tools.definitions(self._dialect)})

    async def call_tool(
        self, context: ServerRequestContext[object], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if not (tool := self._dialect.tools.get(call.name)):
            known = ", ".join(self._dialect.tools)
            raise MCPError(types.INVALID_PARAMS, f"There is no tool `{call.name}`. Use one of: {known}.")
        arguments = call.arguments or {}
        params = mcp_tools.params_for(self._dialect, tool.method, arguments)
        try:
            if not self._folders:
                uris = await _host_roots(context, call)
                if isinstance(uris, types.InputRequiredResult):
                    return uris
                self._folders = mcp_roots.from_host(uris)
            if not self._sessions:
                host = context.session.client_params
                self._sessions = Sessions(self._folders, self._max_output_bytes, host.client_info.name if host else "")
            return _success(await self._sessions.call(arguments.get("session"), tool.method, params))
        except Refusal as refusal:
            return _error(refusal.message)
        except DaemonUnavailable as error:
            return _error(f"Nothing was written. Tell the user: {error}")


async def _host_roots(
    context: ServerRequestContext[object], call: types.CallToolRequestParams
) -> list[str] | types.InputRequiredResult:
    """The URIs of the host's roots, or the reply that makes the host repeat this call with them."""
    session = context.session
    if not session.client_capabilities or session.client_capabilities.roots is None:
        return []
    answer = (call.input_responses or {}).get("roots")
    if session.can_send_request:
        try:
            answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult, ROOTS_TIMEOUT_SECONDS)
        except MCPError:
            return []
    elif answer is None:
        # From its 2026 revision on, MCP has no requests from the server.
        return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
    return [str(root.uri) for root in answer.roots] if isinstance(answer, types.ListRootsResult) else []


def _success(result: Result) -> types.CallToolResult:
    # No structured content: Claude Code and Codex would show the model that JSON in place of the rows.
    content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
    if image := result.details.get("image"):
        content.append(types.ImageContent(data=image["data"], mime_type=image["mimeType"]))
    return types.CallToolResult(content=content)


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
