"""An editor, on pygls's LSP client, attached through `hashline lsp`."""

import asyncio
import re
import threading
from contextlib import contextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tests.support.daemons import HASHLINE
from tests.support.wire import TIMEOUT_SECONDS

UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    """It keeps its own texts, and takes versioned edits as LSP says.

    Set `on_edit` to a function of the edit's params to answer in another way; it runs on the editor's thread.
    Each method returns once the daemon has taken in what it sent.
    """

    def __init__(self, daemon, root, encoding="utf-16", name="test", versioned_edits=True, rooted=True):
        self.root, self.encoding = root, encoding
        self.texts, self.versions, self.diagnostics = {}, {}, {}
        self.changes, self.messages, self.edits_asked = [], [], 0
        self.on_edit = self.apply
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.client = client = LanguageClient(name, "1")
        client.feature(types.WORKSPACE_APPLY_EDIT)(lambda params: self._answer(params))
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.diagnostics.update({params.uri: params.diagnostics})
        )
        client.feature("hashline/changed")(lambda params: self.changes.append(params))
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params.message))
        for ignored in ("hashline/agents", "hashline/entries"):
            client.feature(ignored)(lambda params: None)
        self._wait(lambda: client.start_io(*HASHLINE, "lsp", "--stdio", env=daemon.env))
        capabilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=[encoding]),
            workspace=types.WorkspaceClientCapabilities(
                apply_edit=True,
                workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=versioned_edits),
            ),
        )
        hello = types.InitializeParams(
            capabilities, root_uri=root.as_uri() if rooted else None, client_info=types.ClientInfo(name)
        )
        self.capabilities = self._wait(lambda: client.initialize_async(hello)).capabilities

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.quit()

    # What a person does

    def open(self, name, text=None, version=1):
        self.texts[name] = self._on_disk(name) if text is None else text
        self.versions[name] = version
        item = types.TextDocumentItem(self.uri(name), "plaintext", version, self.texts[name])
        self._do(lambda: self.client.text_document_did_open(types.DidOpenTextDocumentParams(item)))
        self.hints(name, range(1))

    def type(self, name, start, text, stop=None):
        """Puts `text` at an index of the buffer's text, or in place of the indexes up to `stop`."""
        self._do(lambda: self.change(name, start, start if stop is None else stop, text))

    def retype(self, name, old, new):
        start = self.texts[name].index(old)
        self.type(name, start, new, start + len(old))

    def save(self, name):
        (self.root / name).write_bytes(self.texts[name].encode())
        self._do(lambda: self.client.text_document_did_save(types.DidSaveTextDocumentParams(self._document(name))))

    def reload(self, name):
        self.type(name, 0, self._on_disk(name), len(self.texts[name]))

    def close(self, name):
        del self.texts[name]
        self._do(lambda: self.client.text_document_did_close(types.DidCloseTextDocumentParams(self._document(name))))

    def quit(self):
        if self._thread.is_alive():
            self._wait(self._quit)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()

    @contextmanager
    def frozen(self):
        """It answers nothing meanwhile, and its connection stays open."""
        thawed = threading.Event()
        self._loop.call_soon_threadsafe(thawed.wait)
        try:
            yield
        finally:
            thawed.set()

    # What a person sees

    def hints(self, name, lines=range(10_000)):
        params = types.InlayHintParams(self._document(name), _whole_lines(lines))
        return [
            hint.label.removesuffix("│")
            for hint in self._wait(lambda: self.client.text_document_inlay_hint_async(params))
        ]

    def hover(self, name, line):
        params = types.HoverParams(self._document(name), types.Position(line, 0))
        found = self._wait(lambda: self.client.text_document_hover_async(params))
        return found and found.contents.value

    def actions(self, name, line):
        params = types.CodeActionParams(
            self._document(name), _whole_lines(range(line, line + 1)), types.CodeActionContext([])
        )
        return list(self._wait(lambda: self.client.text_document_code_action_async(params)))

    def titles(self, name, line):
        return [action.title for action in self.actions(name, line)]

    def choose(self, name, line, title):
        """Runs the code action whose title starts so."""
        [action] = [action for action in self.actions(name, line) if action.title.startswith(title)]
        params = types.ExecuteCommandParams(action.command, action.arguments)
        return self._wait(lambda: self.client.workspace_execute_command_async(params))

    def problems(self, name):
        return [diagnostic.code for diagnostic in self.diagnostics.get(self.uri(name), [])]

    def notify(self, method, params):
        self._do(lambda: self.client.protocol.notify(method, params))

    def request(self, method, params):
        return self._wait(lambda: self.client.protocol.send_request_async(method, params))

    def uri(self, name):
        return (self.root / name).as_uri()

    # For `on_edit`

    def apply(self, params):
        [change] = params.edit.document_changes
        name = next(name for name in self.texts if self.uri(name) == change.text_document.uri)
        if change.text_document.version != self.versions[name]:
            return False
        for edit in reversed(change.edits):
            self.change(name, self._index(name, edit.range.start), self._index(name, edit.range.end), edit.new_text)
        return True

    def change(self, name, start, stop, text):
        span = types.Range(self._position(name, start), self._position(name, stop))
        self.texts[name] = self.texts[name][:start] + text + self.texts[name][stop:]
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        change = types.TextDocumentContentChangePartial(span, text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def _answer(self, params):
        self.edits_asked += 1
        return types.ApplyWorkspaceEditResult(self.on_edit(params))

    def _position(self, name, index):
        *above, before = re.split(r"\r\n|\r|\n", self.texts[name][:index])
        codec, unit = UNITS[self.encoding]
        return types.Position(len(above), len(before.encode(codec)) // unit)

    def _index(self, name, position):
        text = self.texts[name]
        start = [0, *(ending.end() for ending in re.finditer(r"\r\n|\r|\n", text))][position.line]
        codec, unit = UNITS[self.encoding]
        return start + len(text[start:].encode(codec)[: position.character * unit].decode(codec))

    def _on_disk(self, name):
        return (self.root / name).read_bytes().decode("utf-8-sig", "replace")

    def _document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def _do(self, action):
        async def then_a_round_trip():
            action()
            await self.client.protocol.send_request_async("hashline/status", {})

        self._wait(then_a_round_trip)

    async def _quit(self):
        if not self.client.stopped:
            await self.client.shutdown_async(None)
            self.client.exit(None)
        await self.client.stop()

    def _wait(self, start):
        async def started():
            return await start()

        return asyncio.run_coroutine_threadsafe(started(), self._loop).result(TIMEOUT_SECONDS)


def _whole_lines(lines):
    return types.Range(types.Position(lines.start, 0), types.Position(lines.stop - 1, 0))
