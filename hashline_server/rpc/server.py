"""The pygls server of one connection: LSP's life cycle, and the table of what editors may send."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

from cattrs import transform_error
from lsprotocol import types
from pygls.capabilities import ServerCapabilitiesBuilder
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from hashline_server.protocol.uris import path_of
from hashline_server.protocol.version import PROTOCOL, VERSION
from hashline_server.rpc.lsp import code_actions, hover, inlay_hints
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.rpc.peer import Peer

# Building a converter takes 20 ms, so every connection shares one.
shared_converter = cache(default_converter)

log = logging.getLogger(__name__)


class ProtocolError(Exception):
    """An error reply. `number` is JSON-RPC's code for it, and `code` is ours."""

    def __init__(self, number: int, message: str, code: str = "E_BAD_SHAPE") -> None:
        super().__init__(message)
        self.number, self.message, self.code = number, message, code


class Writer(Protocol):
    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class Route(NamedTuple):
    params: type
    handler: Callable[[LspEditor, Any], Any]


REQUESTS = {
    types.TEXT_DOCUMENT_INLAY_HINT: Route(types.InlayHintParams, inlay_hints.inlay_hints),
    types.TEXT_DOCUMENT_HOVER: Route(types.HoverParams, hover.hover),
    types.TEXT_DOCUMENT_CODE_ACTION: Route(types.CodeActionParams, code_actions.code_actions),
    types.WORKSPACE_EXECUTE_COMMAND: Route(types.ExecuteCommandParams, code_actions.execute),
    "hashline/anchors": Route(types.InlayHintParams, inlay_hints.anchors),
    "hashline/locate": Route(inlay_hints.LocateParams, inlay_hints.locate),
}
NOTIFICATIONS = {
    types.TEXT_DOCUMENT_DID_OPEN: Route(types.DidOpenTextDocumentParams, LspEditor.did_open),
    types.TEXT_DOCUMENT_DID_CHANGE: Route(types.DidChangeTextDocumentParams, LspEditor.did_change),
    types.TEXT_DOCUMENT_DID_SAVE: Route(types.DidSaveTextDocumentParams, LspEditor.did_save),
    types.TEXT_DOCUMENT_DID_CLOSE: Route(types.DidCloseTextDocumentParams, LspEditor.did_close),
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: Route(
        types.DidChangeWorkspaceFoldersParams, LspEditor.did_change_folders
    ),
    "hashline/findings": Route(types.PublishDiagnosticsParams, LspEditor.take_findings),
}


class Server:
    """pygls carries what we send to the editor, and its answers.

    What comes in is dispatched here: pygls would keep a second copy of every buffer, leave bad requests
    unanswered, send tracebacks, and end the process on `exit`.
    """

    def __init__(self, peer: Peer, writer: Writer) -> None:
        self._peer, self._writer = peer, writer
        self._editor: LspEditor | None = None
        self._is_shut_down = False

    def require_running(self) -> LspEditor:
        if self._editor is None:
            raise ProtocolError(types.ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        if self._is_shut_down:
            raise ProtocolError(types.ErrorCodes.InvalidRequest, "This connection is shut down. Open another.")
        return self._editor

    def take_request(self, method: str, params: object) -> Callable[[], Awaitable[object]]:
        """Checks a request, and gives the work that answers it."""
        if method == types.INITIALIZE:
            return partial(_unstructured, self._initialize(params))
        editor = self.require_running()
        if method == types.SHUTDOWN:
            self.disconnect()
            return partial(_unstructured, None)
        if method not in REQUESTS:
            raise ProtocolError(types.ErrorCodes.MethodNotFound, f"There is no method {method[:100]!a}.")
        route = REQUESTS[method]
        return partial(_handled, route.handler, editor, _structured(params, route.params))

    def take_notification(self, method: str, params: object) -> None:
        if method == types.EXIT:
            self._writer.close()
        elif method in NOTIFICATIONS:
            try:
                NOTIFICATIONS[method].handler(self.require_running(), _structured(params, NOTIFICATIONS[method].params))
            except ProtocolError:
                log.warning("Dropped a %s that was out of place or malformed.", method)
                match self._editor, method, params:
                    case LspEditor() as editor, types.TEXT_DOCUMENT_DID_CHANGE, {"textDocument": {"uri": uri}}:
                        editor.missed_a_change(uri)

    def take_answer(self, message: dict[str, Any]) -> None:
        if self._editor and "id" in message:
            protocol = self._editor.server.protocol
            with suppress(JsonRpcException):  # Malformed, and nobody is owed a reply to a reply.
                protocol.handle_message(protocol.structure_message({**message, "jsonrpc": "2.0"}))

    def disconnect(self) -> None:
        self._is_shut_down = True
        if self._editor:
            self._editor.detach()

    def _initialize(self, raw: object) -> types.InitializeResult:
        if self._editor:
            raise ProtocolError(types.ErrorCodes.InvalidRequest, "This connection is already initialized.")
        params: types.InitializeParams = _structured(raw, types.InitializeParams)
        options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
        uris = [params.root_uri, *(folder.uri for folder in params.workspace_folders or [])]
        self._peer.introduce([path for uri in uris if uri and (path := path_of(uri))], options)

        server = LanguageServer("hashline", VERSION, converter_factory=shared_converter)
        server.protocol.set_writer(self._writer)
        encoding = ServerCapabilitiesBuilder.choose_position_encoding(params.capabilities)
        self._editor = LspEditor(self._peer, server, params, encoding)
        if options.get("editor"):
            self._editor.attach()
        capabilities = types.ServerCapabilities(
            position_encoding=encoding,
            text_document_sync=types.TextDocumentSyncOptions(True, types.TextDocumentSyncKind.Incremental, save=True),
            inlay_hint_provider=options.get("inlayHints") is not False,
            hover_provider=True,
            code_action_provider=True,
            execute_command_provider=types.ExecuteCommandOptions([code_actions.UNDO_COMMAND]),
            workspace=types.WorkspaceOptions(types.WorkspaceFoldersServerCapabilities(True, True)),
            experimental={"hashline": {"protocol": PROTOCOL}},
        )
        return types.InitializeResult(capabilities, types.ServerInfo("hashline", VERSION))


def _structured(params: object, kind: type) -> Any:
    try:
        return shared_converter().structure(params, kind)
    except Exception as error:
        causes = "; ".join(transform_error(error, "params"))[:1000]
        raise ProtocolError(types.ErrorCodes.InvalidParams, f"These are not valid {kind.__name__}: {causes}.") from None


async def _handled(handler: Callable[[LspEditor, Any], Awaitable[object]], editor: LspEditor, params: object) -> object:
    return await _unstructured(await handler(editor, params))


async def _unstructured(result: object) -> object:
    return shared_converter().unstructure(result)
