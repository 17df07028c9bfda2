"""The pygls server of one connection.

pygls structures each message, finds its feature, runs it and answers. Its defaults suit a server that one editor
owns, so the protocol here drops them: a copy of every buffer, tracebacks in replies, an `exit` that ends the
process, and silence after a request that is malformed or out of turn. `features.py` has the handlers.

pygls has no public way to change those defaults, so this overrides private methods, and `pyproject.toml` pins pygls.
"""

import json
import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.feature_manager import FeatureManager
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCResponseMessage, LanguageServerProtocol

from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import METHODS
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.version import VERSION
from hashline_server.rpc.calls import Bug, bug
from hashline_server.rpc.connection import Connection
from hashline_server.rpc.json_rpc import ProtocolError, parsed
from hashline_server.rpc.lsp.converter import invalid_params, shared_converter
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.rpc.peer import Peer
from hashline_server.system.bugs import log_bug
from hashline_server.workspace.sessions.deliveries import Call

ALWAYS_ANSWERED = (types.INITIALIZE, types.EXIT, "hashline/status", "hashline/stop", "hashline/hook")

log = logging.getLogger(__name__)


@dataclass(eq=False)
class OpenRequest:
    """A request that has not been answered yet. It has a `call` if it is an agent's."""

    id: object
    method: str
    size: int
    call: Call | None = None


# pygls runs each handler, and sends its answer, in a copy of the context in which the message was taken.
current_request: ContextVar[OpenRequest] = ContextVar("current_request")


class Server(LanguageServer):
    """Speaks LSP and the `hashline/*` methods on one connection. `attached` is None until `initialize`."""

    protocol: "Protocol"

    def __init__(self, features: FeatureManager, connection: Connection) -> None:
        super().__init__("hashline", VERSION, protocol_cls=Protocol, converter_factory=shared_converter)
        self.protocol.fm = features  # Shared, since registering them would cost a connection more than its call.
        self.connection = connection
        self.peer = Peer(connection.host.workspace, connection.socket, self._notify)
        self.attached: LspEditor | None = None
        self.is_shut_down = False

    @property
    def editor(self) -> LspEditor:
        """The connection's editor. Raises ProtocolError before `initialize` and after `shutdown`."""
        if self.attached is None:
            raise ProtocolError(types.ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        if self.is_shut_down:
            raise ProtocolError(types.ErrorCodes.InvalidRequest, "This connection is shut down. Open another.")
        return self.attached

    def take(self, body: bytearray) -> None:
        self.protocol.take(body)

    def report_broken_framing(self, reason: str) -> None:
        self.protocol.send_error(None, ProtocolError(types.ErrorCodes.ParseError, reason))

    def disconnect(self) -> None:
        self.stop_editing()
        self.peer.leave()

    def stop_editing(self) -> None:
        """Closes the editor's buffers, and refuses its further requests."""
        self.is_shut_down = True
        if self.attached:
            self.attached.detach()

    def report_server_error(self, error: Exception, source: object) -> None:
        """Does nothing. pygls would show the error in the editor, and the error could quote a file."""

    def _notify(self, method: str, params: object) -> None:
        """Sends a notification, unless the connection now speaks MCP or its client has stopped reading."""
        if self.connection.speaker is self and not self.connection.is_overdue:
            self.protocol.notify(method, params)


class Protocol(LanguageServerProtocol):
    """pygls's handling of messages, with the changes that this module's docstring lists."""

    _server: Server

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._requests: list[OpenRequest] = []

    def take(self, body: bytearray) -> None:
        """Handles one frame's body: a request, a notification, or the client's answer to a request of ours."""
        message: dict[str, Any] = {}
        try:
            message = parsed(body)
            if message.get("method") is None and ("result" in message or "error" in message):
                self._take_answer(message)
                return
            if not isinstance(message.get("method"), str) or message.get("jsonrpc") != "2.0":
                raise ProtocolError(types.ErrorCodes.InvalidRequest, 'A request needs "jsonrpc": "2.0" and a `method`.')
        except ProtocolError as error:
            self.send_error(message.get("id"), error)
            return
        try:
            self._take_call(message, len(body))
        except JsonRpcException as error:
            if "id" in message:
                self.send_error(message["id"], error)
            else:
                self._drop(message)

    def send_error(self, request_id: object, error: JsonRpcException) -> None:
        reply = {"code": error.code, "message": error.message, "data": error.data}
        # The standard encoder takes whatever the client sent, a lone surrogate too.
        self._server.connection.send(json.dumps({"jsonrpc": "2.0", "id": request_id, "error": reply}).encode())

    def _take_call(self, message: dict[str, Any], size: int) -> None:
        """Checks a request or a notification, and hands it to its feature. Raises JsonRpcException."""
        method = message["method"]
        if method != types.CANCEL_REQUEST:
            self._get_handler(method)  # Before its params, so that an unknown method is called that.
        try:
            structured = self.structure_message(message)
        except JsonRpcException as error:
            raise invalid_params(error.__cause__ or error) from None
        if "id" in message:
            current_request.set(self._begin(message["id"], method, size))
        self.handle_message(structured)

    def _take_answer(self, message: dict[str, Any]) -> None:
        """Hands the client's answer to the request of ours that awaits it. A malformed one counts as null."""
        if message.get("id") in self._result_types:
            try:
                self.handle_message(self.structure_message({**message, "jsonrpc": "2.0"}))
            except JsonRpcException:
                self._handle_response(message["id"], None)

    def _drop(self, notification: dict[str, Any]) -> None:
        """Drops a notification that could not be handled. If it was a change, its buffer can no longer be followed."""
        match notification:
            case {"method": types.TEXT_DOCUMENT_DID_CHANGE, "params": {"textDocument": {"uri": uri}}}:
                log.warning("Dropped a change that was out of place or malformed.")
                if self._server.attached:
                    self._server.attached.missed_a_change(uri)

    def _begin(self, request_id: object, method: str, size: int) -> OpenRequest:
        """Notes a request as open. A call is known to its session from its arrival, long before it may run."""
        request = OpenRequest(request_id, method, size)
        if declared := METHODS.get(method.removeprefix("hashline/")):
            request.call = Call(declared.changes_files)
            self._server.peer.session.deliveries.begin(request.call)
        self._requests.append(request)
        self._server.connection.begin_request(size)
        return request

    def _end(self, request: OpenRequest) -> None:
        """Notes a request as answered. Its reply counts as delivered once all before it has been sent too."""
        connection = self._server.connection
        if call := request.call:
            self._server.peer.session.deliveries.end(call)
            if call.is_uncounted and not call.is_cancelled and connection.can_deliver():
                connection.after_backlog(call.note_delivery)
        self._requests.remove(request)
        connection.end_request(request.size)

    # What pygls would do otherwise

    def _register_builtin_features(self) -> None:
        pass

    def _get_handler(self, feature_name: str) -> Callable[[Any], Any]:
        """Returns a method's feature. Raises ProtocolError if there is none, or if the connection is not ready."""
        if feature_name not in ALWAYS_ANSWERED:
            _ = self._server.editor
        if feature_name not in self.fm.features:
            raise ProtocolError(types.ErrorCodes.MethodNotFound, f"There is no method {feature_name[:100]!a}.")
        return partial(self.fm.features[feature_name], self._server)

    def _handle_cancel_notification(self, msg_id: str | int) -> None:
        """Cancels a request, unless it has begun to change files."""
        for request in self._requests:
            if request.id == msg_id and request.method == types.WORKSPACE_EXECUTE_COMMAND:
                return  # An undo that has begun is finished.
            if request.id == msg_id and request.call:
                request.call.is_cancelled = True
                if request.call.is_changing:
                    return
        super()._handle_cancel_notification(msg_id)

    def _send_handler_result(self, future: Future[Any], *, msg_id: str | int) -> None:
        """Writes the store, and then sends a request's result or error."""
        workspace = self._server.peer.workspace
        workspace.store.flush()  # Before the reply. If the disk is full, reads go on from memory.
        error = (
            ProtocolError(types.LSPErrorCodes.RequestCancelled, "It was cancelled.", Code.E_CANCELLED)
            if future.cancelled()
            else future.exception()
        )
        if error is None:
            super()._send_handler_result(future, msg_id=msg_id)
        else:
            self._request_futures.pop(msg_id, None)
            self.send_error(msg_id, _as_reply(error, workspace.locations.log))
        self._end(current_request.get())

    def _check_handler_result(self, future: Future[Any]) -> None:
        """Logs a bug in the handler of a notification."""
        error = None if future.cancelled() else future.exception()
        if isinstance(error, Exception) and not isinstance(error, ProtocolError):
            log_bug(error)

    def _send_data(self, data: Any) -> None:
        """Sends a message. Our own methods' results skip the converter, which would cost more than a read."""
        is_plain = isinstance(data, JsonRPCResponseMessage) and isinstance(data.result, dict)
        self._server.connection.send(msgspec.json.encode(data if is_plain else self._converter.unstructure(data)))


def _as_reply(error: BaseException, log_path: str) -> JsonRpcException:
    """Returns the JSON-RPC error for what a handler raised. Anything but a refusal is logged as a bug."""
    if isinstance(error, JsonRpcException):
        return error
    if not isinstance(error, Refusal):
        log_bug(error)
        error = bug(log_path, may_have_changed_files=False)
    if isinstance(error, Bug):
        return ProtocolError(types.ErrorCodes.InternalError, error.message, error.code)
    return ProtocolError.of_refusal(error)
