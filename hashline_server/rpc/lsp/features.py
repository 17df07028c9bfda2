"""Every method and notification of the socket, as a pygls feature."""

import asyncio
import gc
import importlib
import sys
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.capabilities import ServerCapabilitiesBuilder
from pygls.feature_manager import FeatureManager

from hashline_server.protocol import results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import METHODS, Method
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.uris import path_of
from hashline_server.protocol.version import PROTOCOL, VERSION
from hashline_server.rpc import calls, hooks
from hashline_server.rpc.json_rpc import ProtocolError
from hashline_server.rpc.lsp import agents, code_actions, commands, hover, inlay_hints, review
from hashline_server.rpc.lsp.converter import strictly, structured
from hashline_server.rpc.lsp.editor import DirtyParams, LspEditor, WillSaveParams
from hashline_server.rpc.lsp.server import Server, current_request
from hashline_server.workspace.history import verdicts
from hashline_server.workspace.history.choices import Choice
from hashline_server.workspace.replies.accepting_offers import accept_on_sending

FEATURES = FeatureManager()  # type: ignore[no-untyped-call]
feature = FEATURES.feature

# The connection's life


@feature(types.INITIALIZE)
def initialize(server: Server, params: types.InitializeParams) -> types.InitializeResult:
    """Takes the client's roots and options, and answers with what the server can do."""
    if server.attached:
        raise ProtocolError(types.ErrorCodes.InvalidRequest, "This connection is already initialized.")
    options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
    uris = [params.root_uri, *(folder.uri for folder in params.workspace_folders or [])]
    server.peer.introduce([path for uri in uris if uri and (path := path_of(uri))], options)
    encoding = ServerCapabilitiesBuilder.choose_position_encoding(params.capabilities)
    server.attached = LspEditor(server.peer, server, params, encoding)
    server.attached.wants_messages = options.get("showMessage") is not False
    if options.get("editor"):
        server.attached.attach()
    capabilities = types.ServerCapabilities(
        position_encoding=encoding,
        text_document_sync=types.TextDocumentSyncOptions(True, types.TextDocumentSyncKind.Incremental, save=True),
        inlay_hint_provider=options.get("inlayHints") is not False,
        hover_provider=True,
        code_action_provider=True,
        execute_command_provider=types.ExecuteCommandOptions(list(commands.COMMANDS)),
        workspace=types.WorkspaceOptions(types.WorkspaceFoldersServerCapabilities(True, True)),
        experimental={"hashline": {"protocol": PROTOCOL}},
    )
    return types.InitializeResult(capabilities, types.ServerInfo("hashline", VERSION))


@feature(types.SHUTDOWN)
def shutdown(server: Server, _: None) -> None:
    server.stop_editing()


@feature(types.EXIT)
def leave(server: Server, _: None) -> None:
    server.connection.close()


@feature("hashline/status")
def status(server: Server, _: object) -> results.Status:
    return server.connection.host.status()


@feature("hashline/servers")
def servers(server: Server, _: object) -> results.Servers:
    """Reports the running language servers, after ending those that are no longer allowed."""
    workspace = server.peer.workspace
    workspace.servers.end_disallowed(workspace.settings.last_valid(), workspace.new_guard())
    return {
        "running": workspace.servers.running(),
        "commandsOf": workspace.chronicle.claims.sessions_in_a_command(),
        "untold": [session.name for session in workspace.sessions if session.inbox],
    }


@feature("hashline/stop")
def stop(server: Server, params: object) -> dict[str, bool]:
    """Stops the daemon. With `ifAlone`, it does so only if no other client is connected."""
    return {"stopping": server.connection.host.stop(isinstance(params, dict) and bool(params.get("ifAlone")))}


@feature("hashline/mcp")
async def speak_mcp(server: Server, params: object) -> None:
    """Switches this connection to MCP, from the reply on."""
    was_loaded = "mcp" in sys.modules
    # In a thread, since loading the library would hold up every other client.
    try:
        link = await asyncio.to_thread(importlib.import_module, "hashline_server.rpc.mcp.link")
    except ImportError:
        message = "The running daemon's installation has been removed or replaced. Run `hashline stop`, and try again."
        raise Refusal(Code.E_IO, message) from None
    if not was_loaded:
        gc.freeze()  # Spares every later collection a walk through it.
    server.connection.speaker = link.McpLink(server.connection, server.peer, params)


@feature("hashline/hook")
async def hook(server: Server, params: object) -> dict[str, str]:
    """Answers one event of a host's hook with the text that the hook is to print."""
    return {"output": await hooks.answer(server.peer.workspace, params)}


# Agents


async def call_method(method: type[Method[Any]], server: Server, params: object) -> dict[str, object]:
    """Carries out one of the agents' methods, such as `read` or `edit`, and lets its reply's rows count as seen."""
    connection, peer, call = server.connection, server.peer, current_request.get().call
    assert call is not None
    caller = peer.caller(call, peer.session, peer.roots)

    def goes_out_now() -> bool:
        return not call.is_cancelled and connection.can_deliver() and not connection.backlog()

    async with connection.turns:
        if not await connection.has_room_for_a_reply():
            raise asyncio.CancelledError
        try:
            result = await calls.carry_out(caller, method, params)
        except Refusal:
            await accept_on_sending(peer.workspace, peer.session, call, goes_out_now)
            raise
        await accept_on_sending(peer.workspace, peer.session, call, goes_out_now)
        return vars(result)


for declared in METHODS.values():
    feature(f"hashline/{declared.name}")(partial(call_method, declared))

# Editors


@feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    server.editor.did_open(params)


@feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    server.editor.did_change(params)


@feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    server.editor.did_save(params)


@feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.editor.did_close(params)


@feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    server.editor.did_change_folders(params)


@feature("hashline/dirty")
def dirty(server: Server, params: object) -> None:
    server.editor.take_dirty(structured(params, DirtyParams))


@feature("hashline/willSave")
async def will_save(server: Server, params: object) -> dict[str, str] | None:
    return await server.editor.will_save(structured(params, WillSaveParams))


@feature("hashline/findings")
def diagnostics(server: Server, params: object) -> None:
    server.editor.take_diagnostics(structured(params, types.PublishDiagnosticsParams))


@feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hint(server: Server, params: types.InlayHintParams) -> list[dict[str, object]]:
    return await inlay_hints.inlay_hints(server.editor, params)


@feature("hashline/anchors")
async def anchors(server: Server, params: object) -> dict[str, object] | None:
    return await inlay_hints.anchors(server.editor, structured(params, types.InlayHintParams))


@feature("hashline/locate")
async def locate(server: Server, params: object) -> dict[str, int] | None:
    return await inlay_hints.locate(server.editor, structured(params, inlay_hints.LocateParams))


@feature(types.TEXT_DOCUMENT_HOVER)
async def hover_at(server: Server, params: types.HoverParams) -> types.Hover | None:
    return await hover.hover(server.editor, params)


@feature(types.TEXT_DOCUMENT_CODE_ACTION)
async def code_action(server: Server, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    return await code_actions.code_actions(server.editor, params)


@feature(types.WORKSPACE_EXECUTE_COMMAND)
async def execute_command(server: Server, params: types.ExecuteCommandParams) -> dict[str, object]:
    return await commands.run_command(server.editor, params)


@feature("hashline/unreviewed")
async def unreviewed(server: Server, params: object) -> dict[str, object]:
    return await review.files_to_review(server.editor, strictly(params, review.PathsParams))


@feature("hashline/before")
async def before(server: Server, params: object) -> dict[str, str | None]:
    return {"text": await verdicts.text_before(server.editor.caller(), strictly(params, Choice))}


@feature("hashline/timeline")
async def timeline(server: Server, params: object) -> dict[str, object]:
    return await review.recent_entries(server.editor, strictly(params, review.TimelineParams))


@feature("hashline/losses")
async def losses(server: Server, params: object) -> dict[str, object]:
    return await review.lost_work(server.editor, strictly(params, review.PathsParams))


@feature("hashline/knownAgents")
def known_agents(server: Server, _: object) -> dict[str, object]:
    return agents.known_agents(server.editor)


@feature("hashline/uncommitted")
async def uncommitted(server: Server, _: object) -> dict[str, object]:
    return await agents.uncommitted(server.editor)
