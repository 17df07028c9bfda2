"""One client: its messages in, and an answer to every request out."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Protocol

import msgspec
from lsprotocol.types import WORKSPACE_EXECUTE_COMMAND, ErrorCodes

from hashline_server.protocol.refusal import CHANGING_METHODS, REFUSAL_ERROR, Refusal, opening
from hashline_server.rpc import methods
from hashline_server.rpc.framing import BrokenFraming, Frames, framed
from hashline_server.rpc.peer import Peer
from hashline_server.rpc.server import ProtocolError, Server
from hashline_server.system.bugs import log_bug
from hashline_server.workspace.state import Caller, Workspace

MAX_CALLS_AT_ONCE = 8
MAX_CALLS_UNDER_WAY = 128
MAX_BYTES_UNDER_WAY = 64 * 2**20
MAX_BYTES_ARRIVING = 512 * 2**20  # From all clients together.
MAX_VALUES = 1_000_000
MAX_UNREAD_BYTES = 4 * 2**20


class Host(Protocol):
    """The daemon, as a connection needs it."""

    workspace: Workspace

    def admit(self, connection: "Connection", transport: asyncio.Transport) -> bool: ...

    def release(self, connection: "Connection") -> None: ...

    def spawn(self, work: Awaitable[None]) -> None:
        """Runs work that must finish before the daemon exits, even if its client has gone."""

    def bytes_arriving(self) -> int: ...

    def status(self) -> dict[str, object]: ...

    def stop(self, if_alone: bool) -> bool: ...


class Connection(asyncio.Protocol):
    """Agents' calls skip pygls, whose conversions would cost more than a read does. The rest is its server's."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._frames = Frames()
        self._peer = Peer(host.workspace, self._notify)
        self._server = Server(self._peer, self)
        self._calls = self._bytes = 0
        self._has_ended = False
        self._turns = asyncio.Semaphore(MAX_CALLS_AT_ONCE)
        self._is_drained = asyncio.Event()
        self._is_drained.set()

    @property
    def bytes_arriving(self) -> int:
        return len(self._frames)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport
        if not self._host.admit(self, transport):
            transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self._is_drained.set()
        self._frames = Frames()
        self._server.disconnect()
        self._peer.leave()
        self._host.release(self)

    def data_received(self, data: bytes) -> None:
        self._frames.feed(data)
        self._take_messages()

    def eof_received(self) -> bool:
        """A client may close its sending side, and still wait for its answers."""
        self._has_ended = True
        self._take_messages()
        return True

    def pause_writing(self) -> None:
        self._is_drained.clear()

    def resume_writing(self) -> None:
        self._is_drained.set()
        # Not at once: asyncio calls this in the middle of a write, where the transport must not be closed.
        asyncio.get_running_loop().call_soon(self._take_messages)

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)

    def close(self) -> None:
        self._transport.close()

    def finish(self) -> None:
        """Takes no more requests, and closes once those under way are answered."""
        self._has_ended, self._frames = True, Frames()
        if not self._is_drained.is_set():
            self._transport.abort()  # It is not reading, and must not hold up the stop.
        self._take_messages()

    def _take_messages(self) -> None:
        """Stops reading from a client that sends faster than it is served, or than it reads."""
        while not self._transport.is_closing():
            if not self._is_drained.is_set() or self._calls >= MAX_CALLS_UNDER_WAY or self._bytes > MAX_BYTES_UNDER_WAY:
                self._transport.pause_reading()
                return
            try:
                body = self._frames.next_body()
                if self.bytes_arriving > 2**20 and self._host.bytes_arriving() > MAX_BYTES_ARRIVING:
                    raise BrokenFraming("Too many large messages are arriving at once. Send this one again.")
            except BrokenFraming as error:
                self._send_error(None, ProtocolError(ErrorCodes.ParseError, str(error)))
                self._has_ended, self._frames, body = True, Frames(), None
            if body is None:
                if not self._has_ended:
                    self._transport.resume_reading()
                elif self._calls:
                    self._transport.pause_reading()
                else:
                    self.close()
                return
            self._take(body)

    def _take(self, body: bytearray) -> None:
        request_id = None
        try:
            message = _parsed(body)
            request_id, method = message.get("id"), message.get("method")
            if method is None and ("result" in message or "error" in message):
                self._server.take_answer(message)
            elif not isinstance(method, str) or message.get("jsonrpc") != "2.0":
                raise ProtocolError(ErrorCodes.InvalidRequest, 'A request needs "jsonrpc": "2.0" and a `method`.')
            elif "id" not in message:
                self._server.take_notification(method, message.get("params"))
            else:
                self._calls, self._bytes = self._calls + 1, self._bytes + len(body)
                self._begin(request_id, method, message.get("params"), len(body))
        except ProtocolError as error:
            self._send_error(request_id, error)
        except Exception as error:
            log_bug(error)

    def _begin(self, request_id: object, method: str, params: Any, size: int) -> None:
        # `initialize` and `shutdown` take effect at once, before the messages that follow them.
        try:
            answer = self._route(method, params)
        except Exception as error:
            answer = partial(_raise, error)
        self._host.spawn(self._answer(request_id, method, answer, size))

    def _route(self, method: str, params: Any) -> Callable[[], Awaitable[object]]:
        name = method.removeprefix("hashline/")
        if method == "hashline/status":
            return partial(_ready, self._host.status())
        if method == "hashline/stop":
            return partial(
                _ready, {"stopping": self._host.stop(isinstance(params, dict) and bool(params.get("ifAlone")))}
            )
        if name != method and name in methods.HANDLERS:
            self._server.require_running()
            return partial(self._call, self._peer.caller(), name, params)
        return self._server.take_request(method, params)

    async def _call(self, caller: Caller, name: str, params: object) -> object:
        """Few at a time, and none while replies lie unread: each may be as large as a file."""
        async with self._turns:
            if not self._is_drained.is_set():
                await self._is_drained.wait()
                if self._transport.is_closing():
                    return None
            return await methods.call(caller, name, params)

    async def _answer(
        self, request_id: object, method: str, answer: Callable[[], Awaitable[object]], size: int
    ) -> None:
        try:
            self._send({"jsonrpc": "2.0", "id": request_id, "result": await answer()})
        except Refusal as refusal:
            self._send_error(request_id, ProtocolError(REFUSAL_ERROR, refusal.message, refusal.code))
        except ProtocolError as error:
            self._send_error(request_id, error)
        except Exception as error:
            log_bug(error)
            may_have_changed = method.removeprefix("hashline/") in {*CHANGING_METHODS, WORKSPACE_EXECUTE_COMMAND}
            code = "E_OUTCOME_UNKNOWN" if may_have_changed else "E_IO"
            message = (
                f"hashline failed, and {self._host.workspace.locations.log} says where. Read the file, then try again."
            )
            self._send_error(request_id, ProtocolError(ErrorCodes.InternalError, message, code))
        self._calls, self._bytes = self._calls - 1, self._bytes - size
        self._take_messages()

    def _notify(self, method: str, params: object) -> None:
        if self._transport.get_write_buffer_size() < MAX_UNREAD_BYTES:
            self._send({"jsonrpc": "2.0", "method": method, "params": params})

    def _send_error(self, request_id: object, error: ProtocolError) -> None:
        start = opening(error.code)
        message = error.message if error.message.startswith(start) else start + error.message
        body = {"code": int(error.number), "message": message, "data": {"code": error.code}}
        # The standard encoder takes whatever the client sent, a lone surrogate too.
        self.write(framed(json.dumps({"jsonrpc": "2.0", "id": request_id, "error": body}).encode()))

    def _send(self, message: dict[str, object]) -> None:
        self.write(framed(msgspec.json.encode(message)))


def _parsed(body: bytearray) -> dict[str, Any]:
    if len(body) > MAX_VALUES and _has_too_many_values(body):
        raise ProtocolError(ErrorCodes.ParseError, f"A message may hold at most {MAX_VALUES:,} JSON values.")
    try:
        # Not msgspec, which would refuse a lone surrogate without saying in which field.
        message = json.loads(body.decode())
    except RecursionError:
        raise ProtocolError(ErrorCodes.ParseError, "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise ProtocolError(ErrorCodes.ParseError, f"The message is not JSON in UTF-8: {error}.") from None
    if not isinstance(message, dict):
        raise ProtocolError(ErrorCodes.InvalidRequest, "A message must be one JSON object.")
    request_id = message.get("id")
    if not (
        request_id is None or type(request_id) is int or (isinstance(request_id, str) and request_id.isprintable())
    ):
        raise ProtocolError(ErrorCodes.InvalidRequest, "`id` must be a whole number or a printable string.")
    return message


def _has_too_many_values(body: bytearray) -> bool:
    """Parsed, `[{},{},...]` takes 25 times its size, so it is counted first."""
    if sum(map(body.count, b",[{")) <= MAX_VALUES:
        return False
    unescaped = bytes(body).replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 2 * MAX_VALUES:
        return True
    outside_strings = b"".join(unescaped.split(b'"')[::2])
    return sum(map(outside_strings.count, b",[{")) > MAX_VALUES


async def _ready(result: object) -> object:
    return result


async def _raise(error: Exception) -> object:
    raise error
