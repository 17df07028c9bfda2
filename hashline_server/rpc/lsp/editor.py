"""An editor over LSP: its buffers come in, and edits, diagnostics and news go out."""

import asyncio
import os
from collections.abc import Awaitable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from urllib.parse import quote

from attrs import define
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from hashline_server.core.text.text import LineSplice, Text, has_lone_cr, with_lf
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.uris import UNDECODABLE, path_of
from hashline_server.rpc.lsp.positions import Positions, lines_of, to_bytes
from hashline_server.rpc.peer import Peer
from hashline_server.system.files.spelling import real_path
from hashline_server.workspace.access.roots import Roots, is_under
from hashline_server.workspace.editors.buffer import Buffer, DirtyFlag, Opening, Tracking
from hashline_server.workspace.editors.notices import Announcement, EditorDiagnostic
from hashline_server.workspace.looks import editor_views
from hashline_server.workspace.sessions.deliveries import Call
from hashline_server.workspace.state import Caller

SEVERITIES = {severity.name.lower(): severity for severity in types.DiagnosticSeverity}
MAX_FINDINGS = 1000
# Any answer will do, and LSP has every client answer an unknown request that starts with `$/`.
PING = "$/hashline/ping"
PING_SECONDS = 3


@define
class DirtyParams:
    """The params of `hashline/dirty`."""

    uri: str
    dirty: bool


@define
class WillSaveParams:
    """The params of `hashline/willSave`."""

    text_document: types.TextDocumentIdentifier


class LspEditor:
    """The editor at the other end of one connection, and its buffers by URI. It implements `Editor`.

    Every connection has one, but it counts as an editor only from `attach` on.
    """

    def __init__(self, peer: Peer, server: LanguageServer, params: types.InitializeParams, encoding: str) -> None:
        self.peer, self.server = peer, server
        self.positions = Positions(encoding)
        self._buffers: dict[str, Buffer] = {}
        self.is_answering = True
        self.wants_messages = True
        self._folders = [params.root_uri, *(folder.uri for folder in params.workspace_folders or [])]
        self._dirty_before_opening: dict[str, DirtyFlag] = {}
        self._comparisons: set[asyncio.Task[None]] = set()
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._refresh: Future[None] | None = None
        self._is_refresh_due = False
        offered = params.capabilities.workspace or types.WorkspaceClientCapabilities()
        self._can_refresh = bool(offered.inlay_hint and offered.inlay_hint.refresh_support)
        # Neovim checks versions without saying so.
        self._is_neovim = params.client_info is not None and params.client_info.name == "Neovim"
        checks_versions = self._is_neovim or bool(offered.workspace_edit and offered.workspace_edit.document_changes)
        self._takes_edits = checks_versions and bool(offered.apply_edit)
        shown = params.capabilities.text_document or types.TextDocumentClientCapabilities()
        self.takes_action_literals = bool(shown.code_action and shown.code_action.code_action_literal_support)
        formats = shown.hover and shown.hover.content_format
        self.takes_markdown = not formats or types.MarkupKind.Markdown in formats

    def attach(self) -> None:
        """Makes this connection an editor, which from now on is told of edits and diagnostics."""
        if not self.peer.is_editor:
            self.peer.is_editor = True
            self.peer.workspace.buffers.editors.append(self)
            self._ask_for_diagnostics()

    def detach(self) -> None:
        """Closes all this editor's buffers, and stops telling it anything."""
        while self._buffers:
            self.peer.workspace.buffers.close(self._buffers.popitem()[1])
        if self in self.peer.workspace.buffers.editors:
            self.peer.workspace.buffers.editors.remove(self)

    def visible_buffer(self, uri: str) -> Buffer | None:
        """Returns the buffer in which anchors and hovers may be shown, or None.

        A buffer outside the roots is followed, so that no agent writes behind it, but shows nothing.
        """
        buffer = self._buffers.get(uri)
        if buffer is None or buffer.tracking is not Tracking.EXACT:
            return None
        return buffer if self._can_see(buffer.path) else None

    def caller(self) -> Caller:
        """Returns the person at this editor, as the caller of a request.

        With no folder open, the open files are the roots.
        """
        self.attach()
        roots = self.peer.roots
        if not roots.folders:
            roots = Roots([buffer.path for buffer in self._buffers.values()], "/")
        return self.peer.caller(Call(changes_files=False), self.peer.session, roots)

    def uri_of(self, path: str) -> str:
        """Returns the URI of a real path as this editor spells it, which may lead through a symlinked folder."""
        if buffers := self._buffers_of(path):
            return buffers[0].uri
        for folder in filter(None, map(path_of, filter(None, self._folders))):
            if is_under(path, real := real_path(folder)):
                return f"file://{quote(os.path.join(folder, os.path.relpath(path, real)))}"
        return f"file://{quote(path)}"

    # From the editor

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        """Makes a buffer for a file that the editor has opened, and has it compared with the disk."""
        self.attach()
        self._note_sign_of_life()
        opened = params.text_document
        self._close(opened.uri)
        dirty_flag = self._dirty_before_opening.pop(opened.uri, DirtyFlag.UNKNOWN)
        if (path := path_of(opened.uri)) and not UNDECODABLE.search(path := real_path(path)):
            data = to_bytes(opened.text.removeprefix("\ufeff"))
            ending = Text(data[:65536]).ending or b"\n"
            buffer = Buffer(self, opened.uri, path, opened.version, Opening(Text(with_lf(data)), dirty_flag), ending)
            if _has_stray_cr(data):
                buffer.tracking = Tracking.LOST
            self.show_diagnostics_in_closed(path, buffer.text, [])  # They may stand under another spelling of its URI.
            self._buffers[opened.uri] = buffer
            self.peer.workspace.buffers.open(buffer)
            self._compare_soon(buffer)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """Applies the editor's changes to a buffer. From a change with a stray CR on, the buffer cannot be followed."""
        if not (buffer := self._buffers.get(params.text_document.uri)):
            return
        self._note_sign_of_life()
        buffer.version = params.text_document.version
        for change in params.content_changes:
            is_stray = buffer.ending != b"\r" and has_lone_cr(to_bytes(change.text))
            if is_stray or buffer.tracking is not Tracking.EXACT:
                buffer.miss_change()
            elif isinstance(change, types.TextDocumentContentChangePartial):
                start, end = sorted(
                    self.positions.point(buffer.text, at) for at in (change.range.start, change.range.end)
                )
                buffer.replace(start, end, to_bytes(change.text))
            else:
                buffer.replace_all(to_bytes(change.text.removeprefix("\ufeff")))
        self.peer.workspace.activity.note_use(buffer.path)

    def take_dirty(self, params: DirtyParams) -> None:
        """Takes the editor's word on whether a buffer is dirty. It may come just before that buffer's `didOpen`."""
        flag = DirtyFlag.DIRTY if params.dirty else DirtyFlag.CLEAN
        if buffer := self._buffers.get(params.uri):
            buffer.set_dirty_flag(flag)
            self.peer.workspace.activity.note_use(buffer.path)
        else:
            self._dirty_before_opening[params.uri] = flag

    def missed_a_change(self, uri: object) -> None:
        """Stops following a buffer for which a malformed `didChange` had to be dropped."""
        if isinstance(uri, str) and (buffer := self._buffers.get(uri)):
            buffer.miss_change()

    async def will_save(self, params: WillSaveParams) -> dict[str, str] | None:
        """Prepares a buffer for a save, and tells the editor what that save would replace on the disk."""
        buffer = self._buffers.get(params.text_document.uri)
        if not buffer or buffer.tracking is not Tracking.EXACT:
            return None
        self._note_sign_of_life()
        standing = await editor_views.prepare_save(self.peer.workspace, buffer)
        return {"disk": standing} if standing else None

    def did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        """Notes a save, and has the buffer compared with the disk."""
        if buffer := self._buffers.get(params.text_document.uri):
            self.peer.workspace.buffers.note_save(buffer)
            if buffer.has_kept_typing:
                self.peer.workspace.fates.note_holder(buffer.path, buffer.text)
            self._compare_soon(buffer)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._close(params.text_document.uri)

    def did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        """Updates the connection's roots to the editor's workspace folders."""
        removed = {real_path(path) for folder in params.event.removed if (path := path_of(folder.uri))}
        added = [path for folder in params.event.added if (path := path_of(folder.uri))]
        self._folders += [folder.uri for folder in params.event.added]
        self.peer.set_folders([folder for folder in self.peer.roots.folders if folder not in removed] + added)
        self._ask_for_diagnostics()

    def take_diagnostics(self, params: types.PublishDiagnosticsParams) -> None:
        """Keeps what the editor's other language servers say of a buffer's present version, for agents to read."""
        if (buffer := self._buffers.get(params.uri)) and params.version in (None, buffer.version):
            buffer.diagnostics = list(map(_as_editor_diagnostic, params.diagnostics[:MAX_FINDINGS]))

    # To the editor

    @property
    def takes_final_newline(self) -> bool:
        return not self._is_neovim

    async def check_presence(self) -> None:
        answer = asyncio.wrap_future(self.server.protocol.send_request(PING))
        answer.add_done_callback(self._take_ping_answer)
        if not (await asyncio.wait([answer], timeout=PING_SECONDS))[0]:
            self._set_answering(False)

    def takes_edits(self, buffer: Buffer) -> bool:
        # Neovim skips its check for version 0, and would put a stale edit on the wrong line.
        checks_version = self._takes_edits and buffer.version != 0
        return checks_version and buffer.tracking is Tracking.EXACT

    def apply_edit(self, buffer: Buffer, splices: Sequence[LineSplice]) -> Awaitable[bool]:
        """Sends the splices as a `workspace/applyEdit` for the buffer's version, and gives the editor's answer."""
        edits: list[types.TextEdit] = []
        for splice in splices:
            text = with_lf(b"".join(splice.lines)).replace(b"\n", buffer.ending)
            span = types.Range(*(self.positions.start_of(buffer.text, line) for line in (splice.start, splice.stop)))
            if self._is_neovim and span.start.line == buffer.text.line_count:
                # Past its last line it would add one more, for what follows the text's final newline.
                end = self.positions.end_of(buffer.text, splice.start - 1)
                span, text = types.Range(end, end), buffer.ending + text.removesuffix(buffer.ending)
            edits.append(types.TextEdit(span, text.decode(errors="replace")))
        document = types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version)
        edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
        return _was_applied(self.server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, "Agent edit")))

    def announce(self, edit: Announcement) -> None:
        if self._can_see(edit.path):
            ranges = [{"first": lines.start + 1, "last": lines.stop} for lines in edit.lines]
            about = {"editId": edit.edit_id, "session": edit.session, "time": edit.time, "target": edit.target}
            uri = self.uri_of(edit.path)
            self.peer.notify("hashline/changed", {"path": edit.path, "uri": uri, **about, "ranges": ranges})
            if self._buffers_of(edit.path):
                self.refresh_anchors()

    def note_entry(self, paths: list[str]) -> None:
        if visible := list(filter(self._can_see, paths)):
            self.peer.notify("hashline/entries", {"paths": visible})

    def note_commit(self) -> None:
        self.peer.notify("hashline/headMoved", {})

    def show_diagnostics(self, buffer: Buffer, diagnostics: list[EditorDiagnostic]) -> None:
        if self.visible_buffer(buffer.uri) is buffer:
            self._publish(buffer.uri, self._diagnostics(buffer.text, diagnostics))

    def show_diagnostics_in_closed(self, path: str, text: Text, diagnostics: list[EditorDiagnostic]) -> None:
        if (diagnostics or self._published) and path in self.peer.roots and not self._buffers_of(path):
            self._publish(self.uri_of(path), self._diagnostics(text, diagnostics))

    def tell(self, message: str, is_warning: bool) -> None:
        """Shows the person a message, unless the editor shows its own."""
        if self.wants_messages:
            kind = types.MessageType.Warning if is_warning else types.MessageType.Info
            self.server.window_show_message(types.ShowMessageParams(kind, message))

    def show_agents(self, sessions: list[str]) -> None:
        self.peer.notify("hashline/agents", {"sessions": sessions})

    def refresh_anchors(self) -> None:
        """Has the editor ask for its inlay hints again.

        Only one request is out at a time, so that an editor which never answers is not sent ever more.
        """
        if self._can_refresh:
            self._is_refresh_due = True
            if self._refresh is None or self._refresh.done():
                self._is_refresh_due = False
                self._refresh = self.server.workspace_inlay_hint_refresh(None)
                self._refresh.add_done_callback(lambda _: self.refresh_anchors() if self._is_refresh_due else None)

    def _compare_soon(self, buffer: Buffer) -> None:
        """Starts a task that compares a buffer with the disk, before the disk can change again."""
        comparison = asyncio.create_task(editor_views.compare_and_store(self.peer.workspace, buffer))
        self._comparisons.add(comparison)
        comparison.add_done_callback(self._comparisons.discard)

    def _take_ping_answer(self, answer: asyncio.Future[object]) -> None:
        """Takes any answer to a ping, however late, as a sign that the editor is there."""
        if not answer.cancelled():
            answer.exception()  # An error is an answer too.
            self._note_sign_of_life()

    def _note_sign_of_life(self) -> None:
        """Counts an editor that was away as back.

        Not every message is such a sign: an extension that has lost its window still asks for anchors and the like.
        """
        if not self.is_answering:
            self._set_answering(True)

    def _set_answering(self, is_answering: bool) -> None:
        """Marks the editor as there or away, and has its files looked at, since other texts now count for them."""
        self.is_answering = is_answering
        for buffer in self._buffers.values():
            buffer.in_step_at = None
            self.peer.workspace.buffers.store_base(buffer)
            self.peer.workspace.activity.suspect(buffer.path)

    def _buffers_of(self, path: str) -> list[Buffer]:
        return [buffer for buffer in self._buffers.values() if buffer.path == path]

    def _can_see(self, path: str) -> bool:
        # An editor that was opened on a lone file has no root.
        return path in self.peer.roots or not self.peer.roots.folders

    def _close(self, uri: str) -> None:
        if buffer := self._buffers.pop(uri, None):
            self.peer.workspace.buffers.close(buffer)
            self._publish(uri, [])

    def _ask_for_diagnostics(self) -> None:
        """Has each file in the roots looked at in which an agent left a syntax error, which publishes that error."""
        with suppress(Refusal):
            for path in filter(self.peer.roots.__contains__, self.peer.workspace.store.journals.blamed_paths()):
                self.peer.workspace.activity.suspect(path)

    def _diagnostics(self, text: Text, diagnostics: list[EditorDiagnostic]) -> list[types.Diagnostic]:
        return [
            types.Diagnostic(self.positions.range_of(text, lines), message, SEVERITIES[severity], code, source=source)
            for lines, severity, message, source, code in diagnostics
        ]

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        """Sends a file's diagnostics, unless the editor already has just these."""
        if diagnostics != self._published.pop(uri, []):
            self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))
        if diagnostics:
            self._published[uri] = diagnostics


def _has_stray_cr(data: bytes) -> bool:
    """Tells whether a text with LF endings also has a lone CR.

    LSP ends a line there, but Neovim does not, and all its later line numbers are then off.
    """
    return b"\n" in data and has_lone_cr(data)


async def _was_applied(answer: Future[types.ApplyWorkspaceEditResult]) -> bool:
    """Tells whether the editor says that it applied an edit. An error counts as no."""
    try:
        result = await asyncio.wrap_future(answer)
    except JsonRpcException:
        return False
    return bool(result and result.applied)


def _as_editor_diagnostic(diagnostic: types.Diagnostic) -> EditorDiagnostic:
    severity = types.DiagnosticSeverity(diagnostic.severity or types.DiagnosticSeverity.Error).name.lower()
    message, source, code = (
        UNDECODABLE.sub("\ufffd", str(text))
        for text in (diagnostic.message, diagnostic.source or "editor", diagnostic.code or "")
    )
    return EditorDiagnostic(lines_of(diagnostic.range), severity, message, " ".join(source.split()), code or None)
