"""One relay's connection, as the streams of the `mcp` library, and when each of its replies reached the host.

The relay sends a receipt after it has written a reply, and before that all that its host had sent until then.
So a call, or a cancellation, that comes before the receipt was sent without that reply.
"""

import asyncio
import math
from collections import deque

import anyio
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from hashline_server.protocol.relay import RECEIPT_HEADER, changes_files
from hashline_server.rpc.connection import Connection
from hashline_server.rpc.json_rpc import ProtocolError, parsed
from hashline_server.rpc.mcp.host_roots import mend_roots
from hashline_server.rpc.mcp.tool_server import ToolCall, ToolServer
from hashline_server.rpc.peer import Peer
from hashline_server.system.bugs import log_bug
from hashline_server.workspace.sessions.deliveries import Call


class McpLink:
    """Speaks MCP on one connection: it passes frames to the library's server, and is that server's stream back."""

    def __init__(self, connection: Connection, peer: Peer, options: object) -> None:
        self._connection, self._peer = connection, peer
        self._unanswered: dict[types.RequestId, tuple[ToolCall, int]] = {}  # With the request's size.
        self._unconfirmed: deque[tuple[types.RequestId, ToolCall]] = deque()
        self._tools = ToolServer(connection, peer, options, self._call_of)
        self._to_library, from_host = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
        server = self._tools.server
        self._task = asyncio.create_task(server.run(from_host, self, server.create_initialization_options()))
        self._task.add_done_callback(self._end_with)

    # From the connection

    def take(self, body: bytearray) -> None:
        """Handles one frame from the relay. An empty one is a receipt, and any other an MCP message."""
        if not body:
            self._take_receipt()
            return
        request_id = None
        try:
            raw = parsed(body)
            request_id = raw.get("id")
            mend_roots(raw)
            message = types.jsonrpc_message_adapter.validate_python(raw, by_name=False)
        except (ProtocolError, ValidationError):
            if request_id is not None:
                error = types.ErrorData(code=types.INVALID_REQUEST, message="Invalid request")
                self._write(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error))
            return
        if isinstance(message, types.JSONRPCRequest) and message.method == "tools/call":
            self._forget(message.id)
            call = Call(changes_files((message.params or {}).get("name")))
            self._unanswered[message.id] = ToolCall(call), len(body)
            self._connection.begin_request(len(body))
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._cancel((message.params or {}).get("requestId"))
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/roots/list_changed":
            self._tools.roots.note_change()
        self._to_library.send_nowait(SessionMessage(message))

    def report_broken_framing(self, reason: str) -> None:
        """Says nothing. The connection closes, and the relay then answers its host."""

    def disconnect(self) -> None:
        for request_id in list(self._unanswered):
            self._cancel(request_id)
        self._to_library.close()
        self._tools.close()

    # The library's stream to the host

    async def send(self, item: SessionMessage, /) -> None:
        """Writes a message for the host, and asks for a receipt if it has rows that do not count as seen yet."""
        message = item.message
        answered = message.id if isinstance(message, types.JSONRPCResponse | types.JSONRPCError) else None
        self._peer.workspace.store.flush()  # Before the reply. If the disk is full, reads go on from memory.
        if answered in self._unanswered and self._unanswered[answered][0].call.is_uncounted:
            self._unconfirmed.append((answered, self._unanswered[answered][0]))
            self._write(message, RECEIPT_HEADER)
        else:
            self._write(message)
        self._forget(answered)

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> "McpLink":
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def _end_with(self, task: asyncio.Task[None]) -> None:
        """Drops the connection if the library's server has failed. The relay tells its host, and connects again."""
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            log_bug(error)
            self._connection.abort()

    def _call_of(self, request_id: object) -> ToolCall | None:
        """Returns the tool call with this id, or None if it has been answered or cancelled."""
        return next((tool_call for each, (tool_call, _) in self._unanswered.items() if each == request_id), None)

    def _take_receipt(self) -> None:
        """Notes that the oldest unconfirmed reply has reached the host."""
        _, tool_call = self._unconfirmed.popleft()
        if not tool_call.call.is_cancelled:
            tool_call.call.note_delivery()
            # A call that is on its way through the library is not yet known to its session.
            if not self._unanswered:
                self._tools.accept_soon(tool_call)

    def _cancel(self, request_id: object) -> None:
        """Cancels the call with this id. If its reply is unconfirmed, that reply's rows will never count."""
        waiting = [(each, tool_call) for each, (tool_call, _) in self._unanswered.items()]
        for each, tool_call in [*waiting, *self._unconfirmed]:
            if each == request_id:
                tool_call.cancel()
                self._forget(each)

    def _forget(self, request_id: types.RequestId | None) -> None:
        """Counts a request as no longer under way."""
        if request_id in self._unanswered:
            self._connection.end_request(self._unanswered.pop(request_id)[1])

    def _write(self, message: types.JSONRPCMessage, header: bytes = b"") -> None:
        self._connection.send(message.model_dump_json(by_alias=True, exclude_unset=True).encode(), header)
